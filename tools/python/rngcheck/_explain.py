"""Says which call made an array, or why two differ."""

import json
import operator
from dataclasses import dataclass
from typing import Any

from . import _native
from ._arrays import exported, is_strided, is_torch_tensor, reachable
from ._counts import whole
from ._operators import param_texts


@dataclass(frozen=True)
class Match:
    """A call that gives the first `matched` values, `rounded` of them only to within rounding.

    `offset` counts words for a profile that has no offset. `geometry` is the SMs and their threads,
    or None where the values do not show it; `gpus` are the known models that fit.
    """

    profile: str
    op: str
    dtype: str
    params: dict[str, float | str]
    offset: int
    geometry: tuple[int, int] | None
    gpus: list[str]
    column_major: bool
    matched: int
    rounded: int
    summary: str
    command: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """`ok` if all values of one array have an origin, or the difference of two has a cause.

    `matches` are the calls that the first array cannot tell apart, and `other_matches` those of the
    second. `causes` says why two arrays differ, by kind: "offset", "geometry" and so on.
    """

    ok: bool
    matches: list[Match]
    other_matches: list[Match]
    causes: dict[str, str]
    text: str

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True)
class _Question:
    arrays: list[tuple[Any, bool]]
    seed: int | None
    max_offset: int
    params: dict[str, str]


def _is_column_major(array: Any) -> bool:
    if is_torch_tensor(array):
        return not array.is_contiguous()
    return is_strided(array)


def _match(fields: dict[str, Any]) -> Match:
    counts = fields["geometry"]
    return Match(
        **{**fields, "geometry": counts and (counts["sm_count"], counts["threads_per_sm"])}
    )


def explain(
    array: Any,
    other: Any = None,
    *,
    seed: int | None = None,
    max_offset: int = 1 << 20,
    **params: float | str,
) -> Explanation:
    """Searches for the call that made `array`; given `other` too, says why the two differ.

    Only two arrays can do without `seed`. `params` are those that you know, such as `p=0.137`.
    """
    given = [array] if other is None else [array, other]
    arrays = [(exported(reachable(each)), _is_column_major(each)) for each in given]
    seed = None if seed is None else operator.index(seed)
    question = _Question(arrays, seed, whole(max_offset), param_texts(params))
    text, as_json = _native.explain(question)
    found = json.loads(as_json)
    matches = [[_match(each) for each in entry["matches"]] for entry in found["arrays"]]
    causes = {cause["kind"]: cause["text"] for cause in found["causes"]}
    return Explanation(found["ok"], matches[0], [] if other is None else matches[1], causes, text)
