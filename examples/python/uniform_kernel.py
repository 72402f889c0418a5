"""A stateless Triton kernel: element i is number `offset + i` of the seed's stream."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit(do_not_specialize=["n", "seed", "offset"])
def _fill(out, n: tl.int64, seed: tl.uint64, offset: tl.uint64, block: tl.constexpr):
    # In 32 bits the index and the counter would wrap, which the `width` contract finds.
    index = tl.program_id(0).to(tl.int64) * block + tl.arange(0, block)
    counter = offset + index.to(tl.uint64)
    low, high = counter.to(tl.uint32), (counter >> 32).to(tl.uint32)
    word, _, _, _ = tl.philox(seed, low, high, low * 0, low * 0)
    tl.store(out + index, (word >> 8).to(tl.float32) * 2.0**-24, mask=index < n)


def uniform(n: int, seed: int, offset: int, device: str = "cuda") -> torch.Tensor:
    out = torch.empty(n, device=device)
    _fill[(triton.cdiv(n, BLOCK),)](out, n, seed, offset, BLOCK)
    return out
