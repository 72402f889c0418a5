"""Callables that a pass must not be given to, each beside a sound twin, and what reports say."""

import io
import re
import sys
import time
from functools import partial

import numpy as np
import pytest

from rngcheck import Axis, Categorical, Unsupported, audit

rng = np.random.default_rng()


def uniform(n, seed, offset):
    return np.random.Generator(np.random.Philox(key=seed, counter=offset)).random(n)


def quick(fn, contracts=None, **options):
    return audit(fn, rng=rng, quick=True, contracts=contracts, **options)


def test_a_callable_that_never_varies_fails_unless_it_is_declared_so():
    ones = lambda n: np.ones(n, np.uint8)  # noqa: E731
    assert "never varies" in quick(ones)["seeds"].seen
    assert "never varies" in quick(ones, "seeds", expect="bernoulli:0.5")["seeds"].seen
    assert quick(ones, expect="bernoulli:1").ok
    assert audit(ones, random=False, quick=True).ok
    with pytest.raises(ValueError, match="changes with the seed"):
        quick(rng.random, random=False)


def test_a_mask_too_rare_to_judge_is_undecided_and_no_alarm():
    report = quick(lambda n: rng.random(n) < 1e-7, expect="bernoulli:1e-7")
    assert not report.ok
    assert not report.failures
    assert report["disjoint"].undecided
    assert not report["backward"].undecided
    assert report.text().splitlines()[-1] == report.undecided
    assert "leave out quick=True" in report.undecided


@pytest.mark.parametrize(
    ("size", "outputs", "verdict"), [(None, 4, "fail"), (12, 4, "fail"), (12, 2**63, "pass")]
)
def test_a_handful_of_outputs_fails(size, outputs, verdict):
    draw = lambda n: np.random.default_rng(rng.integers(outputs)).random(n)  # noqa: E731
    shapes = Axis(choices=[size]) if size else None
    assert audit(draw, rng=rng, contracts="seeds", shapes=shapes)["seeds"].verdict == verdict


@pytest.mark.parametrize(
    "draw",
    [
        lambda: rng.permutation(4),
        lambda: rng.integers(6, size=1),
        lambda: rng.random(3) < 0.5,
        lambda: np.eye(10)[rng.integers(10)],
    ],
)
def test_a_sound_draw_with_few_outcomes_passes(draw):
    assert quick(draw).ok


@pytest.mark.parametrize(("rows", "units", "outputs"), [(1, 16, 10), (1, 8, 10), (40, 8, 16)])
def test_a_narrow_layer_with_dropout_may_repeat_itself(rows, units, outputs):
    fixed = np.random.default_rng(0)
    x, weights = fixed.normal(size=(rows, units)), fixed.normal(size=(units, outputs))
    layer = lambda: (x * (rng.random(x.shape) > 0.2)) @ weights  # noqa: E731
    assert audit(layer, rng=rng, contracts=["disjoint", "seeds"]).ok


def masked(n):
    mask = rng.random(n) < 0.5
    return mask * np.linspace(1, 2, n), mask


def two_dropouts(n, masks):
    keep = [rng.random(n) < 0.5 for _ in range(masks)]
    return keep[0] * np.linspace(1, 2, n), keep[-1] * np.linspace(5, 3, n)


def shifted(n, by):
    words = rng.random(n + by)
    return words[:n], words[by:]


@pytest.mark.parametrize(
    ("draw", "expect", "verdict"),
    [
        (lambda n: two_dropouts(n, 1), None, "fail"),
        (lambda n: two_dropouts(n, 2), None, "pass"),
        (lambda n: shifted(n, 0), None, "fail"),
        (lambda n: shifted(n, 5), None, "fail"),
        (lambda n: shifted(n, n), None, "pass"),
        (lambda n: ((u := rng.random(n)) < 0.5, u < 0.3), None, "fail"),
        (lambda n: (u := rng.random(n), -np.log1p(-u)), ["uniform", "exponential"], "fail"),
        (lambda n: (0.02 * (z := rng.normal(size=4 * n)).reshape(n, 4), z[:n]), None, "fail"),
        (lambda n: (steps := rng.normal(size=(4, n)), steps[-1]), None, "pass"),
        (masked, None, "pass"),
        (lambda n: (2.0 * (mask := rng.random(n) < 0.5), mask), None, "pass"),
        (lambda n: (z := rng.normal(size=n), -z * z / 2), None, "pass"),
        (lambda n: (x := rng.random(n), x.sum(keepdims=True), np.arange(n)), None, "pass"),
    ],
)
def test_outputs_may_be_related_by_construction_but_not_share_numbers(draw, expect, verdict):
    assert quick(draw, "independent", expect=expect)["independent"].verdict == verdict


@pytest.mark.parametrize(("bits", "verdict"), [(16, "fail"), (60, "pass")])
def test_short_rows_of_a_mask_from_short_seeds_fail(bits, verdict):
    def rows():
        words = (rng.integers(2**bits, size=4096).astype(np.uint64) + 1) * 0x9E3779B97F4A7C15
        for _ in range(2):
            words = (words ^ words >> 29) * 0xBF58476D1CE4E5B9
        return (words[:, None] >> np.arange(32, 64, dtype=np.uint64) & 1).astype(np.uint8)

    assert quick(rows, "independent")["independent"].verdict == verdict


@pytest.mark.parametrize(("bits", "verdict"), [(15, "fail"), (60, "pass")])
def test_whole_masks_from_short_seeds_fail(bits, verdict):
    mask = lambda: np.random.default_rng(rng.integers(2**bits)).random(1024) < 0.5  # noqa: E731
    report = audit(mask, rng=rng, contracts="disjoint")
    assert report["disjoint"].verdict == verdict


def test_a_seed_that_is_folded_to_32_bits_fails():
    folded = lambda n, seed, offset: uniform(n, (seed ^ seed >> 32) % 2**32, offset)  # noqa: E731
    report = audit(folded, reserve=lambda n: n, contracts="seeds", quick=True)
    assert "folded" in report["seeds"].usual_cause


@pytest.mark.parametrize("is_stateless", [False, True])
def test_a_rare_infinity_among_calls_in_a_row_comes_with_code_that_shows_it(is_stateless, run_code):
    def spoiled(values):
        return np.where(values < 2**-26, np.inf, values)

    fn, options = (lambda n: spoiled(rng.random(n))), {"rng": rng}
    if is_stateless:
        fn, options = (
            (lambda n, seed, offset: spoiled(uniform(n, seed, offset))),
            {"reserve": lambda n: n},
        )
    result = audit(fn, contracts="range", name="rare", **options)["range"]
    assert re.match(r"in call \d+ of a row", result.seen)
    assert run_code(result, fn=fn, rng=rng) == ["inf"]


def test_a_seed_that_stands_for_a_hash_of_the_time_fails():
    def draw(n, seed, offset):
        return uniform(n, seed or int(time.time()) * 2654435761, offset)

    audited = partial(audit, reserve=lambda n: n, contracts="determinism")
    result = audited(draw, shapes=Axis(most=1024))["determinism"]
    assert result.verdict == "fail"
    assert 'seed 0 is taken for "no seed"' in result.usual_cause
    sound = audited(uniform, shapes=Axis(most=1024))
    assert sound.ok
    assert "not a second later" not in str(sound)


def test_few_outputs_are_not_taken_for_the_clock():
    for key in range(8):
        draw = lambda n: np.random.default_rng([key, rng.integers(2)]).random(n)  # noqa: B023, E731
        assert quick(draw, "determinism").ok


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        (lambda seed, step: [(seed + step) % 2**32], None),
        (lambda seed, step: [seed or 42, step + 1], "True"),
        (lambda seed, step: [seed % (2**31 - 1), step + 1], "True"),
    ],
)
def test_seeds_of_32_bits_that_people_choose_are_told_apart(key, shown, run_code):
    def audited(key):
        fn = lambda n, seed, step: np.random.default_rng(key(seed, step)).random(n)  # noqa: E731
        return fn, audit(fn, reserve=lambda n: 1, seed_bits=32, contracts="seeds", quick=True)

    fn, report = audited(key)
    lines = run_code(report["seeds"], fn=fn)
    assert lines == [shown] if shown else all(len(set(line.split())) == 1 for line in lines)
    assert audited(lambda seed, step: [seed, 1, step])[1].ok


def test_a_budget_starts_after_the_first_call_and_no_call_starts_after_it():
    calls = []

    def slow(n, seed, offset):
        calls.append(n)
        time.sleep(0.1)
        return uniform(n, seed, offset)

    report = audit(slow, reserve=lambda n: n, budget=0.5)
    assert len(calls) <= 1 + 5 + 1
    assert not report.ok
    assert "budget" in report.undecided


def test_a_budget_is_spread_over_the_sizes():
    sizes = []

    def slow(n):
        sizes.append(n)
        time.sleep(0.01)
        return np.zeros(n, np.uint8)

    audit(slow, rng=rng, contracts="memory", budget=2)
    assert sorted(sizes[6:40])[-1] > 2**20


def test_a_slow_audit_shows_progress_on_a_terminal_only(monkeypatch):
    def shown_on(is_terminal):
        stream = io.StringIO()
        monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
        monkeypatch.setattr(sys, "stderr", stream)
        audit(rng.random, rng=rng, contracts="disjoint", budget=1.6)
        return stream.getvalue()

    monkeypatch.setenv("TERM", "xterm")
    assert "[0/1] disjoint" in shown_on(True)
    assert shown_on(False) == ""


@pytest.mark.parametrize("takes", [lambda n: n % 8 == 0, lambda n: n == 1234, lambda n: n > 9999])
def test_sizes_that_are_declined_give_way_to_others_but_pinned_ones_fail(takes, tmp_path):
    def picky(n):
        if not takes(n):
            raise Unsupported
        return rng.random(n)

    store = {"store": tmp_path, "name": "op"}
    assert quick(picky, require=["disjoint", "seeds", "range", "offset"]).ok
    quick(rng.random, "golden", update=True, **store)
    assert "the store has this case" in quick(picky, "golden", **store)["golden"].seen


def test_a_mask_with_no_zeros_decides_nothing_of_backward(torch):
    def block(n):
        x = torch.ones(n, requires_grad=True)
        return x + torch.nn.functional.dropout(x)

    assert audit(block, rng="torch", mask=0, contracts="backward", quick=True)["backward"].undecided


def test_the_cause_follows_the_evidence():
    def cause(fn, **options):
        return quick(fn, "range", **options)["range"].usual_cause

    assert "every call" in cause(lambda n: rng.random(n) * np.nan, expect="uniform")
    assert "masked class" in cause(lambda n: rng.integers(3, size=n), expect=Categorical([1, 1, 0]))
    assert "rounds up" in cause(lambda n: rng.random(n).astype(np.float16), expect="uniform")
    assert "scale" in cause(lambda n: 2 * rng.random(n), expect="uniform")
    assert "logarithm" in cause(lambda n: np.where(rng.random(n) < 1e-3, np.inf, 0))


@pytest.mark.parametrize("is_kept", [False, True])
def test_stale_memory_is_called_unwritten(is_kept):
    kept = np.zeros(2**18)

    def without_tail(n):
        out = kept[:n] if is_kept else np.empty(n)
        rng.random(out=out[: n // 4 * 4])
        return out

    failures = quick(without_tail, ["determinism", "memory"]).failures
    assert failures
    assert all("unwritten" in failure.usual_cause for failure in failures)


@pytest.mark.parametrize(
    ("draw", "expect", "row"),
    [
        (lambda n: rng.random(n) < 1e-5, "bernoulli:3e-5", "not 0"),
        (lambda n: 1.1 * rng.normal(size=n), "normal", "or more"),
        (lambda n: rng.choice(3, n, p=[0.5, 0.35, 0.15]), Categorical([5, 3, 2]), "\n2 "),
    ],
)
def test_a_failed_fit_shows_counts_and_its_code_draws_enough(draw, expect, row, run_code):
    report = quick(draw, "distribution", expect=expect)
    result = report["distribution"]
    assert re.match(r"\w+ +observed +expected\n", result.counts)
    assert row in result.counts
    assert result.counts.splitlines()[1] in report.text()
    _, observed, _, expected = run_code(result, fn=draw, rng=rng)[0].split()
    assert abs(int(observed) - float(expected)) > 4 * float(expected) ** 0.5


def test_shared_weights_let_a_vocabulary_have_millions_of_rows():
    weights, rows = np.r_[1, np.full(2**18 - 1, 3e-4 / 2**18)], []

    def sampler(n):
        rows.append(n)
        return (rng.random(n) < 1e-4) * rng.integers(1, 2**18, n)

    result = audit(sampler, rng=rng, expect=Categorical(weights), contracts="distribution").results[
        0
    ]
    assert "tail" in result.usual_cause
    assert "least likely" in result.counts
    assert sum(rows) > 2_000_000


def test_a_whole_audit_says_that_masked_tokens_need_a_longer_hunt():
    weights = np.r_[1.0, 1.0, np.zeros(2**14)]
    arguments = {"rng": rng, "expect": Categorical(weights), "shapes": Axis(choices=[64])}
    sampler = lambda n: rng.integers(2, size=n)  # noqa: E731
    assert "once in 2^32 needs" in audit(sampler, **arguments)["range"].notes[0]


def test_huge_calls_are_counted_in_the_largest_output():
    elements = []

    def wide(n):
        if n > 2**21:
            elements.append(64 * n)
            raise MemoryError
        return np.zeros(n, np.uint8), np.broadcast_to(np.uint8(1), (n, 64))

    audit(wide, rng=rng, contracts="width", thorough=True)
    if not elements:
        pytest.skip("there is too little memory to plan such calls")
    assert 2**31 - 64 in elements
    assert 2**31 + 2**20 in elements
