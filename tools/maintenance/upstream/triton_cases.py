"""Triton's randint, rand and randn, with element i at offset i."""

from __future__ import annotations

from upstream.cases import Case, Sweep
from upstream.framework import Framework, Output, load
from upstream.torch_cases import tensor_bytes, with_gpu

BLOCK = 1024


def on_gpu() -> Framework:
    triton = load("triton")
    torch = with_gpu()
    kernel = load("upstream.triton_kernel").fill

    def run(case: Case) -> Output:
        dtype = torch.int32 if case.op == "bits" else torch.float32
        out = torch.empty(case.n, dtype=dtype, device="cuda:0")
        kernel[(triton.cdiv(case.n, BLOCK),)](out, case.n, case.seed, case.op, BLOCK)
        return Output(tensor_bytes(out))

    sweep = Sweep((1, 7, 256, BLOCK, BLOCK + 1, 5003, 1_000_003))
    subjects = (("bits", "u32"), ("uniform", "f32"), ("normal", "f32"))
    cases = [case for op, dtype in subjects for case in sweep.cases("triton", op, [dtype])]
    return Framework("triton", triton.__version__, torch.cuda.get_device_name(0), cases, run)
