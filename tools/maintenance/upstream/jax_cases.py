"""JAX's default generator, with one key a seed."""

from __future__ import annotations

import os
from collections.abc import Iterator

from upstream.cases import SEEDS, UNIFORMS, Case, Sweep
from upstream.framework import Framework, Output, load

DTYPES = {
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
}


def on_default_device() -> Framework:
    # Otherwise JAX takes most of a GPU's memory, which other frameworks here may hold.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = load("jax")

    def run(case: Case) -> Output:
        jax.config.update("jax_enable_x64", case.params["x64"] == 1)
        key = jax.random.key(case.seed)
        dtype = getattr(jax.numpy, DTYPES[case.dtype])
        if case.op == "bits":
            out = jax.random.bits(key, (case.n,), dtype)
        else:
            bounds = float(case.params["low"]), float(case.params["high"])
            out = jax.random.uniform(key, (case.n,), dtype, *bounds)
        return Output(jax.device_get(out).tobytes())

    cases = list(_cases("cpu" if jax.default_backend() == "cpu" else "gpu"))
    return Framework("jax", jax.__version__, jax.devices()[0].device_kind, cases, run)


def _cases(device: str) -> Iterator[Case]:
    sweep = Sweep((1, 7, 1024, 5003), seeds=[seed for seed in SEEDS if seed < 2**63])
    for x64, words, floats in (
        (0, ["u8", "u16", "u32"], ["f16", "bf16", "f32"]),
        (1, ["u32", "u64"], ["f32", "f64"]),
    ):
        yield from sweep.cases("jax", "bits", words, [{"x64": x64}])
        ranges = [{**bounds, "x64": x64, "device": device} for bounds in UNIFORMS]
        yield from sweep.cases("jax", "uniform", floats, ranges)
