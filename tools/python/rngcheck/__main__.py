"""`python -m rngcheck` is the `rngcheck` command, or with one of these options prints a path."""

import sys

from rngcheck._installation import get_cmake_dir, get_include, run_command

if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--include-dir"]:
            print(get_include())
        case ["--cmake-dir"]:
            print(get_cmake_dir())
        case _:
            run_command()
