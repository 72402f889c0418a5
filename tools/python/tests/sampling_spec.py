"""The three operators as docs/portable.md states them, in Python's integers and fractions."""

import bisect
import itertools
import math
from fractions import Fraction

import numpy as np

import rngcheck


def numbers(count, dtype, seed, subsequence=0, offset=0):
    """The stream as words, or as pairs of them."""
    place = {"seed": seed, "subsequence": subsequence, "offset": offset}
    size = count * np.dtype(dtype).itemsize // 4
    words = np.asarray(rngcheck.generate("portable", "bits", size, dtype="u32", **place))
    return words.view(dtype).tolist()


def permutation(n, places, seed, offset):
    inner = numbers(2, "<u8", seed, offset=offset)
    if n <= 1024:
        order = list(range(n))
        for i, x in enumerate(numbers(n, "<u8", *inner)):
            j = i + (x * (n - i) >> 64)
            order[i], order[j] = order[j], order[i]
        return [order[i] for i in places]
    keys = numbers(16, "<u4", *inner)
    columns = 2 ** ((n - 1).bit_length() // 2)
    rows = -(-n // columns)

    def step(value, key, bound):
        h = (value * 0xD2511F53 + key) % 2**32
        return ((h ^ h >> 16) * 0xCD9E8D57 % 2**32) * bound >> 32

    def element(i):
        r, c = divmod(i, columns)
        for j in range(8):
            r = (r + step(c, keys[2 * j], rows)) % rows
            c = (c + step(r, keys[2 * j + 1], columns)) % columns
        i = r * columns + c
        return i if i < n else element(i)

    return [element(i) for i in places]


def round_to_f16(value, word):
    spacing = Fraction(2) ** (max(math.frexp(value)[1] - 1, -14) - 10)
    steps, rest = divmod(abs(Fraction(value)), spacing)
    magnitude = (steps + (word < math.floor(rest / spacing * 2**32))) * spacing
    return math.copysign(magnitude if magnitude < 65536 else math.inf, value)


def categorical(row, seed, offset, logits):
    """With the C library's exp, whose last bits change about one draw in a million."""

    def top(values):
        return max(values) if logits else 2.0 ** (math.frexp(max(*values, 2.0**-126))[1] - 1)

    def ratio(value, to):
        return math.exp(value - to) if logits else value / to

    def pick(tickets, x):
        return bisect.bisect(list(itertools.accumulate(tickets)), x * sum(tickets) >> 64)

    groups = [row[first : first + 1024] for first in range(0, len(row), 1024)]
    own, shares, unit = [], [], 2**42 if logits else 2**43
    for group in groups:
        scale = top(group)
        own.append([int(unit * ratio(value, scale)) for value in group])
        shares.append(int(float(sum(own[-1])) * ratio(scale, top(row))))
    x0, x1 = numbers(2, "<u8", seed, offset % 4 << 62, offset - offset % 4)
    group = pick(shares, x0)
    return 1024 * group + pick(own[group], x1)
