"""cuRAND's host generators, which give the device's streams without a GPU."""

from __future__ import annotations

import ctypes
import ctypes.util
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from upstream.cases import Case, Sweep
from upstream.framework import Framework, Output, Unavailable

# curandRngType values, and the words that one pass over all of a generator's streams makes.
GENERATORS = {
    "curand-philox": (161, 4 * 65536),
    "curand-xorwow": (101, 4096),
    "curand-mtgp32": (141, 192 * 256),
}


def on_host() -> Framework:
    library = _load_library()

    def call(function: str, *arguments: object) -> None:
        status = getattr(library, function)(*arguments)
        if status != 0:
            raise RuntimeError(f"{function} returned status {status}")

    def generate(generator: ctypes.c_void_p, case: Case, n: int) -> bytes:
        out = (ctypes.c_uint32 * n)()
        function = "curandGenerate" if case.op == "bits" else "curandGenerateUniform"
        call(function, generator, out, ctypes.c_size_t(n))
        return bytes(out)

    def run(case: Case) -> Output:
        generator = ctypes.c_void_p()
        call("curandCreateGeneratorHost", ctypes.byref(generator), GENERATORS[case.profile][0])
        try:
            call("curandSetPseudoRandomGeneratorSeed", generator, ctypes.c_uint64(case.seed))
            if case.offset:
                call("curandSetGeneratorOffset", generator, ctypes.c_uint64(case.offset))
            return Output([generate(generator, case, n) for n in case.sizes][-1])
        finally:
            call("curandDestroyGenerator", generator)

    parts = [ctypes.c_int() for _ in range(3)]
    for index, part in enumerate(parts):
        call("curandGetProperty", index, ctypes.byref(part))
    version = ".".join(str(part.value) for part in parts)
    return Framework("curand", version, "the host", list(_cases()), run)


def _load_library() -> ctypes.CDLL:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    local = toolkit / "lib64" / "libcurand.so"
    path = str(local) if local.exists() else ctypes.util.find_library("curand")
    if path is None:
        raise Unavailable(f"no libcurand in {local.parent} or on the loader's path; set CUDA_HOME")
    return ctypes.CDLL(path)


def _cases() -> Iterator[Case]:
    for name, (_, lap) in GENERATORS.items():
        sweep = Sweep((1, 257, lap - 1, lap + 1, 2 * lap + 7), [(3, 5, 1000), (lap - 1, lap + 2)])
        if name != "curand-mtgp32":  # It refuses an offset.
            sweep = replace(sweep, offsets=(3, lap - 2, 2**32 - 5, 2**52 + 1))
        yield from sweep.cases(name, "bits", ["u32"])
        yield from sweep.cases(name, "uniform", ["f32"])
