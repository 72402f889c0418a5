#!/usr/bin/env python3
"""Record golden cases from the real frameworks that this Python can import."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from upstream import (
    curand_cases,
    jax_cases,
    mxnet_cases,
    paddle_cases,
    store,
    torch_cases,
    triton_cases,
)
from upstream.framework import Framework, Unavailable

FRAMEWORKS: dict[str, Callable[[], Framework]] = {
    "torch-cpu": torch_cases.on_cpu,
    "torch-cuda": torch_cases.on_gpu,
    "torch-cpu-2.16": partial(torch_cases.on_cpu, "torch-cpu-2.16"),
    "torch-cuda-2.16": partial(torch_cases.on_gpu, "torch-cuda-2.16"),
    "paddle-cpu": paddle_cases.on_cpu,
    "paddle-cuda": paddle_cases.on_gpu,
    "mxnet-cpu": mxnet_cases.on_cpu,
    "mxnet-cuda": mxnet_cases.on_gpu,
    "curand": curand_cases.on_host,
    "triton": triton_cases.on_gpu,
    "jax": jax_cases.on_default_device,
}
# These take gigabytes, so they are recorded only when named.
LARGE: dict[str, Callable[[], Framework]] = {
    "torch-cpu-large": partial(torch_cases.on_cpu, large=True),
    "torch-cuda-large": partial(torch_cases.on_gpu, large=True),
}

EPILOG = """\
example: did an upgrade of PyTorch change a stream?
  tools/maintenance/record_upstream.py --store /tmp/upgraded torch-cpu torch-cuda
  rngcheck golden verify --store /tmp/upgraded

exit codes: 0 recorded; 1 a framework failed while recording; 2 bad usage or an unwritable store;
77 nothing could be recorded
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--store",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder that gets recorded-NAME.golden for each NAME; made if missing",
    )
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"any of {', '.join(FRAMEWORKS)} (default: all those), and {', '.join(LARGE)}",
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in FRAMEWORKS | LARGE:
            parser.error(f"unknown framework '{name}'; use any of {', '.join(FRAMEWORKS)}")
    return arguments


def record_all(names: list[str], folder: Path) -> int:
    recorded = failed = False
    for name in names:
        try:
            framework = (FRAMEWORKS | LARGE)[name]()
            lines = store.record(framework)
        except Unavailable as why:
            print(f"{name}: skipped: {why}")
            continue
        except Exception as error:  # noqa: BLE001 - the other frameworks still get their files
            print(f"{name}: failed: {type(error).__name__}: {error}", file=sys.stderr)
            failed = True
            continue
        path = folder / f"recorded-{name}.golden"
        store.write(path, framework, lines)
        print(f"{name}: {len(lines)} cases from {framework.origin} in {path}")
        recorded = True
    if failed:
        return 1
    if not recorded:
        print("nothing was recorded; run this with a Python that has a framework", file=sys.stderr)
        return 77
    return 0


def main() -> int:
    arguments = parse_arguments()
    try:
        return record_all(list(dict.fromkeys(arguments.names or FRAMEWORKS)), arguments.store)
    except OSError as error:
        print(f"cannot write to {arguments.store}: {error.strerror}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
