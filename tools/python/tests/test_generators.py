"""Python's `random`, JAX keys, CuPy, and several generators at once."""

import random

import numpy as np
import pytest

from rngcheck import Axis, audit

SMALL = Axis(most=4096)


@pytest.mark.parametrize("source", [random, random.Random()])
def test_pythons_random(source):
    given = {"rng": "random" if source is random else source, "quick": True}
    before = source.getstate()
    report = audit(lambda n: [source.gauss() for _ in range(n)], expect="normal", **given)
    assert report.ok, report
    assert source.getstate() == before

    def naive_shuffle(n):
        order = list(range(n))
        for i in range(n):
            j = source.randrange(n)
            order[i], order[j] = order[j], order[i]
        return order

    assert audit(naive_shuffle, expect="permutation", contracts="distribution", **given).failures


def test_several_generators_get_seeds_of_their_own(run_code):
    one, other = np.random.default_rng(), np.random.default_rng()

    def both(n):
        return one.random(n), other.random(n) * random.choice([1, 1])

    report = audit(both, rng=[one, other, "random"], expect=["uniform"] * 2, quick=True)
    assert report.ok, report
    with pytest.raises(ValueError, match="Python's random module"):
        audit(lambda n: one.random(n) * random.random(), rng=[one, other])

    def overlapping(n):
        state = other.bit_generator.state
        out = other.random(n)
        other.bit_generator.state = state
        other.random(n // 2)
        return out + 0 * one.random()

    result = audit(overlapping, rng=[one, other], contracts="disjoint", quick=True)["disjoint"]
    lines = run_code(result, fn=overlapping, rng=[one, other])
    assert lines
    assert all(len(set(line.split())) == 1 for line in lines)


@pytest.mark.parametrize(
    ("rng", "message"),
    [([], "rng is empty"), (["numpy", "numpy"], "twice"), (random.SystemRandom(), "SystemRandom")],
)
def test_a_bad_generator_is_refused_by_name(rng, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit(np.random.random, rng=rng)


def test_a_jax_callable_takes_a_key_first(jax, run_code):
    given = {"rng": "jax", "shapes": Axis(choices=[64, 4096]), "quick": True}
    report = audit(lambda key, n: jax.random.normal(key, (n,)), expect="normal", **given)
    assert report.ok, report

    def reuses_its_key(key, n):
        return jax.random.normal(key, (n,)), jax.random.uniform(key, (n,))

    result = audit(reuses_its_key, expect=["normal", "uniform"], contracts="independent", **given)[
        "independent"
    ]
    assert result.verdict == "fail"
    assert run_code(result, fn=reuses_its_key, jax=jax)


@pytest.mark.parametrize("kind", ["global", "RandomState", "Generator"])
def test_cupy(cupy, kind):
    makers = {"RandomState": cupy.random.RandomState, "Generator": cupy.random.default_rng}
    source = cupy.random if kind == "global" else makers[kind](1)
    draw = source.random if kind == "Generator" else source.random_sample
    given = {"rng": "cupy" if kind == "global" else source, "shapes": SMALL, "quick": True}
    contracts = ["determinism", "distribution", "disjoint"]
    report = audit(draw, expect="uniform", contracts=contracts, require=contracts, **given)
    assert report.ok, report
    assert audit(lambda n: cupy.tile(draw(32), n)[:n], contracts="independent", **given).failures


def test_cupys_generator_is_left_as_it_was_found(cupy):
    cupy.random.seed(5)
    expected = cupy.random.random(8).tolist(), cupy.random.random(8).tolist()
    cupy.random.seed(5)
    first = cupy.random.random(8).tolist()
    audit(cupy.random.random, rng="cupy", contracts="determinism", quick=True)
    assert (first, cupy.random.random(8).tolist()) == expected
