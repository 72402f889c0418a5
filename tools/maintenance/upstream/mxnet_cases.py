"""MXNet 1.x, on the CPU and on a GPU."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from upstream.cases import NORMALS, UNIFORMS, Case, Sweep
from upstream.framework import Framework, Output, Unavailable, load

DTYPES = {"f16": "float16", "f32": "float32", "f64": "float64"}


def on_cpu() -> Framework:
    mxnet = load("mxnet")
    return _framework(mxnet, mxnet.cpu(), "a CPU", _cases("mxnet-cpu", 1024))


def on_gpu() -> Framework:
    mxnet = load("mxnet")
    if not mxnet.runtime.Features().is_enabled("CUDA") or mxnet.context.num_gpus() == 0:
        raise Unavailable("MXNet finds no CUDA GPU")
    return _framework(mxnet, mxnet.gpu(0), "a GPU", _cases("mxnet-cuda", 32768))


def _framework(mxnet: Any, context: Any, device: str, cases: Iterator[Case]) -> Framework:
    def run(case: Case) -> Output:
        draw = getattr(mxnet.nd.random, case.op)
        names = ("low", "high") if case.op == "uniform" else ("mean", "std")
        params = [case.params[name] for name in names]
        mxnet.random.seed(case.seed)
        outputs = [
            draw(*params, shape=n, dtype=DTYPES[case.dtype], ctx=context).asnumpy()
            for n in case.sizes
        ]
        return Output(outputs[-1].tobytes())

    return Framework("mxnet", mxnet.__version__, device, list(cases), run)


def _cases(name: str, states: int) -> Iterator[Case]:
    full = 64 * states
    sizes = (1, 63, 64, 65, 129, full - 64, full, full + 1, 3 * full + 77, 5003)
    # A GPU has four pools, so there it is the fifth call that continues the first.
    histories = [(1, 1, 1), (40, 5120), (65, 1, 1, 1, 200), (full + 1, 3, 1000, 7, 2 * full + 5)]
    sweep = Sweep(sizes, histories)
    # Python writes these with an exponent, which takes MXNet's reader down another path.
    tiny = {"low": 3.3e-7, "high": 1.7e-5}
    yield from sweep.cases(name, "uniform", list(DTYPES), [*UNIFORMS, tiny])
    yield from sweep.cases(name, "normal", list(DTYPES), NORMALS)
    vast = {"low": -3.7e21, "high": 3e38}
    yield Case(name, "uniform", "f32", n=100, params=vast)
