"""Apart from triton_cases.py, as defining a kernel needs Triton."""

import triton  # type: ignore[import-not-found, import-untyped, unused-ignore]
import triton.language as tl  # type: ignore[import-not-found, import-untyped, unused-ignore]


@triton.jit(do_not_specialize=["n", "seed"])  # type: ignore[misc, untyped-decorator, unused-ignore]
def fill(
    out: tl.tensor, n: tl.tensor, seed: tl.tensor, op: tl.constexpr, block: tl.constexpr
) -> None:
    index = tl.program_id(0) * block + tl.arange(0, block)
    if op == "bits":
        values = tl.randint(seed, index).to(tl.int32, bitcast=True)
    elif op == "uniform":
        values = tl.rand(seed, index)
    else:
        values = tl.randn(seed, index)
    tl.store(out + index, values, mask=index < n)
