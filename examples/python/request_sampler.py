"""A sampler for a server: a request's token follows from its own logits, seed and step alone."""

import numpy as np
import numpy.typing as npt
import torch
import triton
import triton.language as tl

BLOCK = 1024
Words = npt.NDArray[np.uint64]


@triton.jit(do_not_specialize=["vocabulary"])
def _gumbel_max(logits, positions, tokens, vocabulary, fault: tl.constexpr, block: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    seed, step = tl.load(positions + 2 * row), tl.load(positions + 2 * row + 1)
    zeros = tl.zeros((block,), tl.uint32)
    low, high = zeros + step.to(tl.uint32), zeros + (step >> 32).to(tl.uint32)
    slot = zeros + row.to(tl.uint32) if fault == "slot" else zeros
    best, winner = tl.full((block,), float("-inf"), tl.float32), tl.zeros((block,), tl.int32)
    for start in range(0, vocabulary, block):
        token = start + tl.arange(0, block)
        counter = token // 2 if fault == "pairs" else token
        word, _, _, _ = tl.philox(seed, counter.to(tl.uint32), slot, low, high)
        # Strictly inside (0, 1), or a masked token could win.
        uniform = ((word >> 9).to(tl.float32) + 0.5) * 2.0**-23
        own = tl.load(logits + row * vocabulary + token, token < vocabulary, float("-inf"))
        score = own - tl.log(-tl.log(uniform))
        winner = tl.where(score > best, token, winner)
        best = tl.maximum(score, best)
    tl.store(tokens + row, tl.max(tl.where(best == tl.max(best), winner, 0)))


def sample(logits: torch.Tensor, seeds: Words, steps: Words, fault: str = "") -> torch.Tensor:
    """With `fault="slot"` a row's place reaches the counter; with "pairs" tokens share noise."""
    rows, vocabulary = logits.shape
    positions = torch.from_numpy(np.stack([seeds, steps], 1).view(np.int64)).to(logits.device)
    tokens = torch.empty(rows, dtype=torch.int32, device=logits.device)
    _gumbel_max[(rows,)](logits.contiguous(), positions, tokens, vocabulary, fault, BLOCK)
    return tokens
