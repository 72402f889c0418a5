#!/usr/bin/env python3
"""Record golden cases from the real frameworks that this Python can import."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from upstream import (
    curand_source,
    jax_source,
    mxnet_source,
    paddle_source,
    store,
    torch_source,
    triton_source,
)
from upstream.source import Source, Unavailable

SOURCES: dict[str, Callable[[], Source]] = {
    "torch-cpu": torch_source.on_cpu,
    "torch-cuda": torch_source.on_gpu,
    "paddle-cpu": paddle_source.on_cpu,
    "paddle-cuda": paddle_source.on_gpu,
    "mxnet-cpu": mxnet_source.on_cpu,
    "mxnet-cuda": mxnet_source.on_gpu,
    "curand": curand_source.on_host,
    "triton": triton_source.on_gpu,
    "jax": jax_source.on_default_device,
}

EPILOG = """\
example: did an upgrade of PyTorch change a stream?
  tools/record_upstream.py --store /tmp/upgraded torch-cpu torch-cuda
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
        "names", nargs="*", metavar="NAME", help=f"any of {', '.join(SOURCES)} (default: all)"
    )
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in SOURCES:
            parser.error(f"unknown framework '{name}'; use any of {', '.join(SOURCES)}")
    return arguments


def record_all(names: list[str], folder: Path) -> int:
    recorded = failed = False
    for name in names:
        try:
            source = SOURCES[name]()
            lines = store.record(source)
        except Unavailable as why:
            print(f"{name}: skipped: {why}")
            continue
        except Exception as error:  # noqa: BLE001 - the other frameworks still get their files
            print(f"{name}: failed: {type(error).__name__}: {error}", file=sys.stderr)
            failed = True
            continue
        path = folder / f"recorded-{name}.golden"
        store.write(path, source, lines)
        print(f"{name}: {len(lines)} cases from {source.origin} in {path}")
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
        return record_all(list(dict.fromkeys(arguments.names or SOURCES)), arguments.store)
    except OSError as error:
        print(f"cannot write to {arguments.store}: {error.strerror}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
