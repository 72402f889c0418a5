"""A sound Triton kernel: element i takes the counter `offset + i`."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit(do_not_specialize=["n", "seed", "offset"])
def fill(out, n: tl.int64, seed: tl.uint64, offset: tl.uint64, BLOCK: tl.constexpr):
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + index, tl.rand(seed, offset + index.to(tl.uint64)), mask=index < n)


def uniform(n, seed, offset):
    out = torch.empty(n, device="cuda")
    fill[(triton.cdiv(n, BLOCK),)](out, n, seed, offset, BLOCK)
    return out
