"""Audits of NumPy callables: each fault is found, and its sound control passes."""

import json
import pickle
from functools import partial

import numpy as np
import pytest

import rngcheck
from rngcheck import Axis, Categorical

audit = partial(rngcheck.audit, quick=True)
DEPENDENCE = ["disjoint", "independent"]


def broken(report):
    return [failure.contract for failure in report.failures]


def philox(n, seed, offset):
    return np.asarray(rngcheck.generate("portable", "uniform", n, seed=seed, offset=offset))


def rounded_up(n):
    return -(-n // 4) * 4


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_sound_callable_passes_and_says_what_was_not_checked():
    report = audit(np.random.random, rng="numpy", expect="uniform")
    assert report.ok, report
    passed = {result.contract for result in report.results if result.verdict == "pass"}
    assert passed == {
        *DEPENDENCE,
        "determinism",
        "offset",
        "restore",
        "seeds",
        "range",
        "distribution",
    }
    assert all(result.reason for result in report.results if result.contract not in passed)
    assert "allocates its own outputs" in report["memory"].reason
    assert "it cannot be called from several threads" in report["determinism"].not_covered
    assert "only the low 32 bits of a seed count" in report["seeds"].notes


def test_a_documented_seed_limit_fails_if_it_is_denied():
    assert broken(audit(np.random.random, rng="numpy", seed_bits=64, contracts="seeds")) == [
        "seeds"
    ]


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_generator_is_left_as_it_was_found(interrupted):
    calls = 0

    def draw(n):
        nonlocal calls
        calls += 1
        if interrupted and calls == 30:
            raise KeyboardInterrupt
        return np.random.standard_normal(n)

    np.random.seed(5)
    expected = np.random.standard_normal(4)
    np.random.seed(5)
    first = np.random.standard_normal()  # Leaves half a pair in the state.
    if interrupted:
        with pytest.raises(KeyboardInterrupt):
            audit(draw, rng="numpy")
    else:
        assert audit(draw, rng="numpy", contracts="restore").ok
    assert [first, *np.random.standard_normal(3)] == list(expected)


def test_a_stateless_callable_passes_every_contract_that_applies():
    report = audit(
        philox,
        reserve=rounded_up,
        expect="uniform",
        like="portable:uniform",
        splits_at=4,
        require=["width", "agreement", "invariance", "offset"],
    )
    assert report.ok, report


def test_too_small_a_reservation_is_found_and_its_code_shows_it(run_code):
    report = audit(philox, reserve=lambda n: rounded_up(n // 2 + 1), contracts=DEPENDENCE)
    assert broken(report) == ["disjoint"]
    lines = run_code(report["disjoint"], fn=philox)
    assert len(set(lines)) == 16
    assert all(len(set(line.split())) == 1 for line in lines)


def test_an_offset_cut_to_32_bits_breaks_width():
    def cut(n, seed, offset):
        return philox(n, seed, offset % 2**32)

    assert broken(audit(cut, reserve=rounded_up, contracts="width")) == ["width"]


def test_taking_the_neighbours_numbers_breaks_disjoint(rng, run_code):
    def late(n):
        rng.random(n)
        state = rng.bit_generator.state
        values = rng.random(n)
        rng.bit_generator.state = state
        return values

    failure = audit(late, rng=rng, contracts="disjoint")["disjoint"]
    assert "the uniform just after" in failure.seen
    assert all(len(set(line.split())) == 1 for line in run_code(failure, fn=late, rng=rng))


def test_a_correlation_is_found_and_its_code_shows_it(rng, run_code):
    def smoothed(n):
        values = rng.standard_normal(n + 1)
        return values[1:] + values[:-1]

    failure = audit(smoothed, rng=rng, contracts="independent")["independent"]
    assert float(run_code(failure, fn=smoothed, rng=rng)[0]) > 0.4


def test_a_correlation_between_rows_is_named_by_index(rng):
    def smoothed():
        values = rng.standard_normal((65, 32))
        return values[1:] + values[:-1]

    seen = audit(smoothed, rng=rng, contracts="independent")["independent"].seen
    assert "out[0, 0] (element 0) and out[1, 0] (element 32)" in seen


def test_an_adapter_that_saves_too_little_breaks_restore():
    class Forgetful:
        source = np.random.RandomState()

        def seed(self, seed):
            self.source.seed(seed % 2**32)

        def get_state(self):
            return self.source.get_state()[:3]

        def set_state(self, state):
            self.source.set_state(state)

    adapter = Forgetful()
    assert audit(adapter.source.random, rng=adapter, contracts="restore").ok
    assert not audit(adapter.source.standard_normal, rng=adapter, contracts="restore").ok


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.poisson(1 + np.arange(n) % 97),
        lambda rng, n: np.sin(np.arange(n) % 50) * (rng.random(n) < 0.7),
        lambda rng, n: np.where(np.tri(n % 32 + 1, n, dtype=bool), rng.random(n), -np.inf)[-1],
    ],
    ids=["rates", "real-inputs", "causal-mask"],
)
def test_a_distribution_that_varies_by_position_raises_no_alarm(rng, draw):
    report = audit(partial(draw, rng), rng=rng, contracts=[*DEPENDENCE, "seeds", "range"])
    assert report.ok, report


def test_a_dropout_of_nothing_is_ok_once_it_is_declared_not_random(rng):
    def keep_all(n):
        return np.sin(np.arange(n)) * (rng.random(n) < 1)

    assert "as not random" in audit(keep_all, rng=rng, contracts="seeds")["seeds"].usual_cause
    assert audit(keep_all, rng=rng, random=False, quick=True).ok


def test_an_infinity_that_is_drawn_breaks_range(rng):
    def draw(n):
        return np.where((rng.random(n) < 0.01) | (np.arange(n) % 2 == 0), np.inf, 0.0)

    assert broken(audit(draw, rng=rng, contracts="range")) == ["range"]


def test_a_callable_that_reseeds_is_not_taken_for_a_constant():
    def reseeded(n):
        np.random.seed(0)
        return np.random.random(n)

    assert broken(audit(reseeded, rng="numpy", contracts="seeds")) == ["seeds"]


def test_shared_axes_excuse_a_broadcast_that_is_else_named_by_index(rng):
    def by_row(n):
        return np.broadcast_to(rng.random((n, 1)), (n, 3))

    assert audit(by_row, rng=rng, shared_axes=[-1], contracts="independent").ok
    assert ", 1] (element" in audit(by_row, rng=rng, contracts="independent")["independent"].seen


def test_each_output_of_a_tuple_is_observed_unless_told_otherwise(rng):
    def pair(n):
        return rng.random(n) < 0.5, np.resize(rng.integers(0, 2**15, 40, np.int16), n)[::-1]

    assert "out[1]" in audit(pair, rng=rng, contracts="independent")["independent"].seen
    assert audit(pair, rng=rng, observe=0, contracts="independent").ok


def test_a_fixed_shape_is_called_without_arguments(rng):
    report = audit(lambda rng=rng: rng.random((30, 40)).T, rng=rng, contracts=DEPENDENCE)
    assert report.ok, report
    assert report["disjoint"].largest_n == 1200


def test_calls_stay_inside_the_declared_shapes(rng):
    seen = set()

    def draw(rows, columns):
        seen.add((rows, columns))
        return rng.random((rows, columns))

    shapes = [Axis(multiple=2, most=64), Axis(choices=[3, 16])]
    assert audit(draw, rng=rng, shapes=shapes, contracts="determinism").ok
    assert {columns for _, columns in seen} == {3, 16}
    assert all(rows % 2 == 0 and rows <= 64 for rows, _ in seen)


def test_a_declined_size_is_not_covered(rng):
    def even(n):
        if n % 2:
            raise rngcheck.Unsupported("odd")
        return rng.random(n)

    assert audit(even, rng=rng, contracts="determinism")["determinism"].not_covered["odd"] > 0


@pytest.mark.parametrize(
    ("drawn", "fails"),
    [([0.5, 0, 0.5], []), ([0.4, 0, 0.6], ["distribution"]), ([0.499, 0.002, 0.499], ["range"])],
)
def test_a_categorical_expectation(rng, drawn, fails):
    report = audit(
        lambda n: rng.choice(3, n, p=drawn),
        rng=rng,
        expect=Categorical([1, 0, 1]),
        contracts=fails or ["range", "distribution"],
    )
    assert broken(report) == fails


def test_a_reference_must_agree_to_the_bit_or_the_tolerance(rng):
    agree = partial(audit, rng.random, rng=rng, contracts="agreement")
    assert agree(reference=lambda n: rng.random(n)).ok
    assert not agree(reference=lambda n: np.nextafter(rng.random(n), 1)).ok
    assert agree(reference=lambda n: np.nextafter(rng.random(n), 1), tolerance=(0, 1)).ok


def test_a_budget_keeps_the_order_of_the_results(rng):
    names = ["determinism", "disjoint", "seeds", "range"]
    report = rngcheck.audit(rng.random, rng=rng, contracts=names, budget=1e-9)
    assert [result.contract for result in report.results] == names
    assert "the time budget ran out" in report["disjoint"].not_covered


def test_require_turns_a_skip_into_a_failure(rng):
    assert not audit(rng.random, rng=rng, contracts="graph").ok
    report = audit(rng.random, rng=rng, contracts="restore", require=["graph"])
    assert broken(report) == ["graph"]
    assert "require=graph" in report["graph"].reason


def test_a_known_failure_is_accepted_only_while_it_fails(rng, tmp_path):
    check = partial(audit, rng=rng, expect="uniform", contracts="range", name="mine")
    (tmp_path / "known").write_text("mine range # too wide\n")
    for known in ({"range": "too wide"}, tmp_path / "known"):
        report = check(lambda n: 2 * rng.random(n), known=known)
        assert (report.ok, report["range"].verdict, report["range"].reason) == (
            True,
            "known",
            "too wide",
        )
        assert broken(check(rng.random, known=known)) == ["range"]


def test_a_golden_store_changes_only_by_force(rng, tmp_path):
    check = partial(audit, rng=rng, contracts="golden", name="mine", store=tmp_path / "store")
    small = Axis(most=5000)
    assert "added" in check(rng.random, shapes=small, update=True).store_changes
    assert check(rng.random, shapes=small).ok
    assert not check(rng.standard_normal, shapes=small, update=True).ok
    assert check(rng.random, shapes=small).ok
    assert check(rng.standard_normal, shapes=small, update=True, force=True).ok
    assert not check(rng.random, shapes=small).ok


def test_a_report_renders_raises_and_pickles(rng):
    report = audit(lambda n: rng.random(n).repeat(2)[:n], rng=rng, contracts="independent")
    report = pickle.loads(pickle.dumps(report))
    assert json.loads(report.json())["counts"]["fail"] == 1
    assert "<svg" in report.html()
    assert "<failure" in report.junit()
    with pytest.raises(AssertionError, match=r"(?s)independent.*code: +for seed in range"):
        report.raise_for_failures()
