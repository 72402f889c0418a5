"""What the tests of traces share."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import rngcheck
from rngcheck._installation import get_program


def traced(program, *arguments):
    with rngcheck.trace() as run:
        program(*arguments)
    return run


def source_of(place):
    file, _, line = place["line"].rpartition(":")
    return Path(file).read_text().splitlines()[int(line) - 1]


def assert_finds(report, contract):
    """One finding, which names a line that is marked and says what to do."""
    assert [each.contract for each in report.failures] == [contract], report.text()
    assert any("# here" in source_of(each) for each in report[contract].places), report.text()
    assert report[contract].fix


def assert_passes(report, contract):
    assert report.ok and report[contract].verdict == "pass", report.text()


def script(folder, text, name="job.py"):
    path = folder / name
    path.write_text(textwrap.dedent(text))
    return path


def command(*words):
    return [get_program(), "trace", *map(str, words)]


def cli(*words, **options):
    return subprocess.run(command(*words), capture_output=True, text=True, check=False, **options)


def record(folder, *words, **options):
    return cli("run", "-o", folder, "--", sys.executable, *words, **options)


def failures_in(folder):
    results = json.loads(cli("check", folder, "--format", "json").stdout)["results"]
    return [each for each in results if each["verdict"] == "fail"]
