"""Where an engine is in its stream, and how many words of 32 bits lie between two such places."""

from collections.abc import Callable
from typing import Any, NamedTuple

Position = tuple[int, ...]
"""A mark, which names a stretch of a stream; an index from there; then the engine's own."""

UNKNOWN = 0
MASK = 2**64 - 1


class Op(NamedTuple):
    name: str
    shape: tuple[int, ...] = ()
    dtype: str = ""
    device: str = "cpu"
    parameters: str = ""
    gpu: str = ""
    """The SMs and threads that it was launched for, if its numbers can depend on them."""


class Engine(NamedTuple):
    """A kind of generator. Only streams of one kind are compared."""

    kind: str
    read: Callable[[Any], Position]
    words: Callable[[Position, Position, Op], int]
    key: Callable[[Any], int]
    """Tells the generator from all others that are alive."""
    describe: Callable[[Any], dict[str, Any]]


def counted_words(before: Position, after: Position, _op: Op) -> int:
    return max(after[1] - before[1], 0) if before[0] == after[0] else UNKNOWN


_BLOCK = 624
_TWO_WORD_OPS = ("bernoulli", "exponential", "geometric", "cauchy")


def twister_position(second: int, third: int, far: int, index: int) -> Position:
    """From words 1, 2 and 398 of a Mersenne Twister's block, which give word 1 of the next."""
    return second | third << 32, index, far


def _second_word_of_next_block(position: Position) -> int:
    mark, _, far = position
    mixed = mark & 0x80000000 | mark >> 32 & 0x7FFFFFFF
    return far ^ mixed >> 1 ^ (0x9908B0DF if mixed & 1 else 0)


def twister_words(before: Position, after: Position, op: Op) -> int:
    """It keeps no count. Past the next block, only the op's size can tell how many went by."""
    within = after[1] - before[1]
    if before[0] == after[0]:
        return max(within, 0)
    if after[0] & 0xFFFFFFFF == _second_word_of_next_block(before):
        return _BLOCK + within
    count = 1
    for length in op.shape:
        count *= length
    is_wide = op.dtype == "float64" or op.name.startswith(_TWO_WORD_OPS)
    for each in (2, 1) if is_wide else (1, 2):
        # PyTorch draws the last 16 normals again.
        for words in (each * count, each * (count + 16)):
            if words > _BLOCK + within and (words - within) % _BLOCK == 0:
                return words
    return UNKNOWN


def congruential_words(multiplier: int, before: Position, after: Position, _op: Op) -> int:
    """Bit k of the state first changes after 2^k steps, which gives the distance bit by bit."""
    (state, increment), (goal, goal_increment) = before[2:], after[2:]
    if increment != goal_increment:
        return UNKNOWN
    mask, steps = 2**128 - 1, 0
    for bit in range(48):
        if state == goal:
            return max(2 * steps + after[1] - before[1], UNKNOWN)
        if (state ^ goal) >> bit & 1:
            state = (state * multiplier + increment) & mask
            steps |= 1 << bit
        increment = (multiplier + 1) * increment & mask
        multiplier = multiplier * multiplier & mask
    return UNKNOWN
