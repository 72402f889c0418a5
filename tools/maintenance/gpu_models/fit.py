"""Derives the coefficients of a GPU's special function unit from its results.

    python3 tools/maintenance/gpu_models/fit.py > impl/reference/sfu_tables.hpp

It needs NumPy, nvcc and the GPU. Each result confines the unit's fixed-point sum to an interval.
Least squares through the middles finds a piece's slopes, and the intervals then leave a few
values at most for its constant. See docs/gpu-models.md.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from device import Device, Instruction, Words
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Piece = tuple[int, int, int]

FRACTION_BITS = 23
SQUARER_BITS = 17
ONE = 0x3F800000
TURNS_PER_RADIAN = float(np.float32(0.5 / np.pi))


@dataclass
class Sums:
    """For each 23-bit input, the sum is at least `least` and below `limit`."""

    least: Integers
    limit: Integers


def truncated_from(results: Words, point: int) -> Sums:
    """The sums, in units of 2^-point, that truncate to the magnitudes of these f32 results."""

    def fixed(bits: Words) -> Integers:
        return np.ceil(bits.view(np.float32).astype(np.float64) * 2.0**point).astype(np.int64)

    magnitudes = results & np.uint32(0x7FFFFFFF)
    return Sums(fixed(magnitudes), fixed(magnitudes + np.uint32(1)))


def binade(exponent: int) -> Words:
    """Every f32 in [2^exponent, 2^(exponent + 1))."""
    first = ONE + (exponent << FRACTION_BITS)
    return np.arange(first, first + (1 << FRACTION_BITS), dtype=np.uint32)


def quadrant() -> Words:
    """An angle for each phase of the first quadrant."""
    turns = np.arange(1 << FRACTION_BITS) / 2.0**25
    angles = (turns / TURNS_PER_RADIAN).astype(np.float32)
    falls_short = angles.astype(np.float64) * TURNS_PER_RADIAN < turns
    words: Words = angles.view(np.uint32) + falls_short.astype(np.uint32)
    return words


def log2_sums(device: Device) -> Sums:
    """Results above 1 resolve the small sums, and results below 1 the large."""
    above = truncated_from(device.run(Instruction.LOG2, binade(0)), 36)
    below = truncated_from(device.run(Instruction.LOG2, binade(-1)), 36)
    # The logarithm of 1 bypasses the table.
    above.limit[0] = 1 << 36
    least = np.maximum(above.least, (1 << 36) - below.limit)
    limit = np.minimum(above.limit, (1 << 36) - below.least)
    return Sums(4 * least, 4 * limit)


def short_square(x: Integers) -> Integers:
    rows = ((x >> bit & 1) * (x >> (18 - bit)) for bit in range(SQUARER_BITS))
    return sum(rows, np.zeros_like(x)) >> 1


def fit_piece(sums: Sums, x: Integers, square: Integers) -> Piece | None:
    middles = (sums.least + sums.limit) / 2 - sums.least[0]
    terms = np.stack([np.ones_like(x), x, square], axis=1).astype(np.float64)
    _, linear, quadratic = (round(c) for c in np.linalg.lstsq(terms, middles, rcond=None)[0])
    for c1, c2 in itertools.product(*((c, c - 1, c + 1) for c in (linear, quadratic))):
        slopes = c1 * x + c2 * square
        constant = int((sums.least - slopes).max())
        if constant < (sums.limit - slopes).min():
            return constant, c1, c2
    return None


def fit(name: str, sums: Sums, index_bits: int) -> list[Piece]:
    x = np.arange(1 << (FRACTION_BITS - index_bits), dtype=np.int64)
    square = short_square(x << (index_bits + SQUARER_BITS - FRACTION_BITS))
    pieces: list[Piece] = []
    for start in range(0, sums.least.size, x.size):
        span = slice(start, start + x.size)
        piece = fit_piece(Sums(sums.least[span], sums.limit[span]), x, square)
        if piece is None:
            raise SystemExit(f"no quadratic gives this GPU's results in {name}[{len(pieces)}]")
        pieces.append(piece)
    return pieces


def table(name: str, meaning: str, sums: Sums, index_bits: int = 6) -> str:
    cells = [f"{{{c0}, {c1}, {c2}}}," for c0, c1, c2 in fit(name, sums, index_bits)]
    rows = "".join(f"    {' '.join(cells[i : i + 3])}\n" for i in range(0, len(cells), 3))
    declaration = f"inline constexpr std::array<SfuPiece, {len(cells)}> {name}"
    return f"/// {meaning}\n{declaration} = {{{{\n{rows}}}}};\n"


def header(device: Device) -> str:
    def measure(instruction: Instruction, inputs: Words, point: int) -> Sums:
        return truncated_from(device.run(instruction, inputs), point)

    sine = measure(Instruction.SINE, quadrant(), 37)
    low_root, high_root = (measure(Instruction.ROOT, binade(e), 40) for e in (0, 1))
    reciprocal = measure(Instruction.RECIPROCAL, binade(0), 39)
    tables = [
        table("kSfuSine", "The first quadrant, in units of 2^-37.", sine),
        table("kSfuLog2", "On [1, 2), in units of 2^-38.", log2_sums(device)),
        table("kSfuLowRoot", "On [1, 2), in units of 2^-40.", low_root),
        table("kSfuHighRoot", "On [2, 4), in units of 2^-40.", high_root),
        table("kSfuReciprocal", "On [1, 2), in units of 2^-39.", reciprocal, index_bits=7),
    ]
    return TEMPLATE.replace("TABLES", "\n".join(tables))


TEMPLATE = """\
// The coefficients of the GPU's special function unit.
// Written by tools/maintenance/gpu_models/fit.py.
#pragma once

#include <array>
#include <cstdint>

namespace rngcheck::reference {

struct SfuPiece {
  int64_t constant;
  int32_t linear;
  int32_t quadratic;
};

// clang-format off
TABLES// clang-format on

}  // namespace rngcheck::reference
"""

if __name__ == "__main__":
    print(header(Device()), end="")
