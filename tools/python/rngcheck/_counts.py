"""Counts as people type them."""

import operator
from typing import Any


def whole(count: Any) -> int:
    """Takes `1e6` too, but no float so large that it may have been rounded."""
    is_exact = isinstance(count, float) and count.is_integer() and abs(count) <= 2**53
    return int(count) if is_exact else operator.index(count)
