"""Related and equal axes, non-finite values, bounded offsets, seeds by row, and threads."""

import threading
import time

import numpy as np
import pytest

from rngcheck import Axis, Categorical, audit

rng = np.random.default_rng()


def verdict(function, contract, **arguments):
    return audit(function, contracts=contract, quick=True, **arguments)[contract].verdict


def uniform_at(seed, position):
    def mix(z):
        z = (z ^ z >> 31) * 0x9FB21C651E98DF25
        z = (z ^ z >> 28) * 0xD6E8FEB86659FD93
        return z ^ z >> 32

    seed, position = (np.array(each, np.uint64, ndmin=1) for each in (seed, position))
    return (mix(mix(mix(seed + 3) + 5) ^ mix(position + 1)) >> 11) * 2.0**-53


def simplex(n):
    return rng.dirichlet([1, 2, 3], n)


def test_dependence_within_one_axis_comes_with_its_declaration():
    assert (
        "related_axes=[1]"
        in audit(simplex, rng=rng, contracts="independent", quick=True)["independent"].usual_cause
    )
    assert (
        "related_axes=[0]"
        in audit(lambda n: simplex(n).T, rng=rng, contracts="independent", quick=True)[
            "independent"
        ].usual_cause
    )
    repeated = audit(
        lambda n: np.tile(rng.random(1), (n, 3)), rng=rng, contracts="independent", quick=True
    )
    assert "related_axes" not in repeated["independent"].usual_cause


def test_slices_must_still_be_independent():
    def shares_a_part(n):
        gammas = rng.gamma([1, 2, 3], size=(n, 3))
        gammas[:, 0] = gammas[np.arange(n) // 2 * 2, 0]
        return gammas / gammas.sum(1, keepdims=True)

    assert audit(simplex, rng=rng, related_axes=[-1], quick=True, require="independent").ok
    assert verdict(shares_a_part, "independent", rng=rng, related_axes=1) == "fail"


def test_equal_axes_require_what_shared_axes_allow():
    def replicas(n, last_differs):
        out = np.tile(rng.random(n), (3, 1))
        out[2, -1] = rng.random() if last_differs else out[0, -1]
        return out

    assert audit(
        lambda n: replicas(n, False), rng=rng, equal_axes=[0], expect="uniform", quick=True
    ).ok
    assert audit(lambda n: replicas(n, True), rng=rng, shared_axes=[0], quick=True).ok
    assert verdict(lambda n: replicas(n, True), "invariance", rng=rng, equal_axes=[0]) == "fail"


def test_only_the_declared_non_finite_values_pass():
    def masked(n):
        return np.where(rng.random(n) < 0.1, -np.inf, rng.random(n))

    assert verdict(masked, "range", rng=rng) == "fail"
    assert verdict(masked, "range", rng=rng, non_finite=["inf", "nan"]) == "fail"
    assert audit(masked, rng=rng, non_finite=-np.inf, quick=True).ok


def test_offsets_stay_within_their_bits():
    def draw(n, seed, step, kept):
        assert step < 2**32
        return np.random.default_rng([seed % 2**32, seed >> 32, step % 2**kept]).random(n)

    given = {"reserve": lambda n: 1, "offset_bits": 32}
    assert audit(lambda n, seed, step: draw(n, seed, step, 32), **given, quick=True).ok
    for kept in (16, 24, 31):
        assert (
            verdict(lambda n, seed, step, kept=kept: draw(n, seed, step, kept), "width", **given)
            == "fail"
        )


ROW_FAULTS = {
    "slot": lambda seeds, offsets: (
        seeds,
        offsets + (np.arange(len(seeds), dtype=np.uint64) << 40),
    ),
    "batch": lambda seeds, offsets: (seeds, offsets + 2**40 * (len(seeds) > 32)),
    "first offset": lambda seeds, offsets: (seeds, offsets[:1]),
    "first seed": lambda seeds, offsets: (seeds + seeds[:1] * 2, offsets),
}


@pytest.mark.parametrize("fault", ROW_FAULTS)
def test_a_row_must_not_depend_on_its_batch(fault):
    def draw(seeds, offsets):
        return uniform_at(*ROW_FAULTS[fault](seeds, offsets))

    assert verdict(draw, "invariance", per_row=True, reserve=lambda: 1) == "fail"


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_row_takes_its_inputs_along(is_fixed):
    def weights(rows=256):
        return np.random.default_rng(0).dirichlet(np.ones(24), rows)

    def sample(table, scale, seeds, offsets):
        return ((table * scale).cumsum(1)[:, :-1] <= uniform_at(seeds, offsets)[:, None]).sum(1)

    inputs = (weights(), np.ones(24)) if is_fixed else lambda rows: (weights(rows), np.ones(24))
    report = audit(
        sample,
        inputs=inputs,
        per_row=True,
        reserve=lambda: 1,
        expect=Categorical(weights),
        quick=True,
        require=["invariance", "distribution"],
    )
    assert report.ok, report


class Counter:
    def __init__(self, fault):
        self.fault, self.lock, self.state = fault, threading.Lock(), (0, 0)

    def seed(self, seed):
        self.state = seed, 0

    def get_state(self):
        return self.state

    def set_state(self, state):
        self.state = state

    def draw(self, n):
        seed, early = self.state
        time.sleep(0)
        with self.lock:
            start = self.state[1]
            skipped = n if self.fault == "skips" and start != early else 0
            self.state = seed, start + skipped + n
        return uniform_at(
            seed, (early if self.fault == "repeats" else start + skipped) + np.arange(n)
        )


@pytest.mark.parametrize("fault", [None, "repeats", "skips"])
def test_threads_on_one_generator(fault):
    counter = Counter(fault)
    found = verdict(counter.draw, "disjoint", rng=counter, threads=True, shapes=Axis(most=4096))
    assert found == ("fail" if fault else "pass")


def test_numpy_shares_its_generator_soundly():
    report = audit(rng.standard_normal, rng=rng, threads=True, contracts="disjoint", quick=True)
    assert report.ok
    assert any("threads" in note for note in report["disjoint"].notes)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"related_axes": [1], "equal_axes": [1]}, "both related_axes and equal_axes"),
        ({"related_axes": [1], "shared_axes": [-1]}, "both related_axes and shared_axes"),
        ({"related_axes": [2]}, "related_axes has"),
        ({"equal_axes": "rows"}, "equal_axes takes"),
        ({"equal_axes": [1], "expect": "permutation"}, "equal_axes"),
        ({"non_finite": "nan", "expect": "uniform"}, "non_finite or expect"),
        ({"non_finite": "huge"}, "non_finite takes"),
        ({"offset_bits": 32}, "offset_bits is for a state with an offset"),
        ({"offset_bits": 65}, "offset_bits must be"),
        ({"per_row": True}, "per_row=True is for"),
        ({"threads": True, "rng": None, "reserve": lambda n: n}, "threads=True is for"),
        ({"threads": 4}, "threads takes True or False"),
        ({"gpu": "a100"}, "gpu= is for"),
    ],
)
def test_a_contradiction_is_refused_by_name(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit(simplex, **{"rng": rng, **arguments})
