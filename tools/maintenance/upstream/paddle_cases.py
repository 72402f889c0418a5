"""PaddlePaddle, on the CPU and on a GPU."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any

from upstream.cases import FLOATS, NORMALS, UNIFORMS, Case, Params, Sweep
from upstream.framework import Framework, Output, Unavailable, load

DTYPES = {"u8": "float32", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}

TRUNCATIONS: Sequence[Params] = (
    {"mean": 0, "std": 1, "low": -2, "high": 2},
    {"mean": 0.1, "std": 0.02, "low": -2, "high": 2},
    {"mean": 0, "std": 1.3, "low": 3.1, "high": 9},
    {"mean": 0, "std": 1, "low": -2, "high": 2, "seed": 7},
)
DROPOUTS: Sequence[Params] = (
    {"p": 0.1},
    {"p": 1},
    {"p": 0.3, "mode": "downscale_in_infer"},
    {"p": 0.3, "mode": "downscale_in_infer", "is_test": 1},
    {"p": 0.3, "is_test": 1},
    {"p": 0.75, "fix_seed": 1, "seed": -7},
    {"p": 0.75, "fix_seed": 1},
    {"p": 0.75, "seed": 7},
)

# CUdevice_attribute values of the driver API.
MULTIPROCESSOR_COUNT = 16
MAX_THREADS_PER_MULTIPROCESSOR = 39


def on_cpu() -> Framework:
    paddle = load("paddle")

    def run(case: Case) -> Output:
        return Output(_last_output(paddle, case, "cpu"))

    sweep = Sweep((1, 7, 312, 313, 5003), [(3, 309, 5), (700, 701)])
    return Framework("paddle", paddle.__version__, "a CPU", list(_cases("paddle-cpu", sweep)), run)


def on_gpu() -> Framework:
    paddle = load("paddle")
    if not paddle.is_compiled_with_cuda() or paddle.device.cuda.device_count() == 0:
        raise Unavailable("Paddle finds no CUDA GPU")
    sms, threads = (
        _gpu_attribute(MULTIPROCESSOR_COUNT),
        _gpu_attribute(MAX_THREADS_PER_MULTIPROCESSOR),
    )

    def run(case: Case) -> Output:
        data = _last_output(paddle, case, "gpu:0")
        # A state prints as its device, seed and offset, and then its CPU engine.
        return Output(data, int(str(paddle.get_cuda_rng_state()[0]).split()[2]))

    grid = sms * threads
    sweep = Sweep((1, 257, grid + 1, 4 * grid, 5 * grid + 3), [(3 * grid, 1000), (5, 7, 9)])
    cases = list(_cases("paddle-cuda", sweep))
    gpu = paddle.device.cuda.get_device_name(0)
    return Framework("paddle", paddle.__version__, gpu, cases, run, (sms, threads))


def _gpu_attribute(attribute: int) -> int:
    """Paddle does not tell the threads per SM, so this asks the driver."""
    driver = ctypes.CDLL("libcuda.so.1")
    device, value = ctypes.c_int(), ctypes.c_int()
    status = (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, device)
    )
    if status != 0:
        raise RuntimeError(f"the CUDA driver returned error {status}")
    return value.value


def _last_output(paddle: Any, case: Case, device: str) -> bytes:
    paddle.set_device(device)
    paddle.seed(case.seed)
    out = [_call(paddle, case, n) for n in case.sizes][-1]
    return bytes((out.astype("uint8") if case.dtype == "u8" else out).numpy().tobytes())


def _call(paddle: Any, case: Case, n: int) -> Any:
    dtype = DTYPES[case.dtype]
    seed = case.params.get("seed", 0)

    def reals(*names: str) -> list[float]:
        return [float(case.params[name]) for name in names]

    if case.op == "uniform":
        return paddle.uniform([n], dtype, *reals("low", "high"), seed)
    if case.op == "normal":
        return paddle.tensor.random.gaussian([n], *reals("mean", "std"), seed, dtype)
    if case.op == "bernoulli":
        return paddle.bernoulli(paddle.full([n], *reals("p"), dtype))
    # The public wrappers of these two hide the op's own seed.
    if case.op == "truncated-normal":
        place = paddle.framework._current_expected_place()
        return paddle._C_ops.truncated_gaussian_random(
            [n], *reals("mean", "std"), seed, *reals("low", "high"), getattr(paddle, dtype), place
        )
    is_test, fix_seed = (case.params.get(flag) == 1 for flag in ("is_test", "fix_seed"))
    downscale = case.params.get("mode") == "downscale_in_infer"
    mode = "downgrade_in_infer" if downscale else "upscale_in_train"
    ones = paddle.ones([1, n], dtype)  # The CPU's inference kernel refuses one dimension.
    return paddle._C_ops.dropout(ones, None, *reals("p"), is_test, mode, seed, fix_seed)


def _cases(name: str, sweep: Sweep) -> Iterator[Case]:
    yield from sweep.cases(name, "uniform", FLOATS, [*UNIFORMS, {**UNIFORMS[0], "seed": -7}])
    yield from sweep.cases(name, "normal", FLOATS, [*NORMALS, {**NORMALS[0], "seed": 7}])
    yield from sweep.cases(name, "truncated-normal", ["bf16", "f32", "f64"], TRUNCATIONS)
    if name == "paddle-cpu":  # Only its f64 reaches the far tail of the inverse error function.
        far = {"mean": 0, "std": 1, "low": -8, "high": -6.5}
        yield Case(name, "truncated-normal", "f64", n=5003, params=far)
    yield from sweep.cases(name, "bernoulli", ["u8", "f32", "f64"], [{"p": 0.5}, {"p": 0.3}])
    yield from sweep.cases(name, "dropout", FLOATS, DROPOUTS)
