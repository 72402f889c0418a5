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


def categorical(weights, seed, offset):
    def top(values):
        return Fraction(2) ** (math.frexp(max(*values, 2.0**-126))[1] - 1)

    def pick(tickets, x):
        return bisect.bisect(list(itertools.accumulate(tickets)), x * sum(tickets) >> 64)

    groups = [weights[first : first + 1024] for first in range(0, len(weights), 1024)]
    tops = [top(group) for group in groups]
    own = [[Fraction(w) * 2**43 // t for w in group] for group, t in zip(groups, tops, strict=True)]
    shares = [int(float(sum(each)) * (t / max(tops))) for each, t in zip(own, tops, strict=True)]
    x0, x1 = numbers(2, "<u8", seed, offset % 4 << 62, offset - offset % 4)
    group = pick(shares, x0)
    return 1024 * group + pick(own[group], x1)
