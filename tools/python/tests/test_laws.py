"""Each law passes NumPy's own sampler, and fails a fault of its kind."""

import numpy as np
import pytest

from rngcheck import Axis, Categorical, audit

rng = np.random.default_rng()
FIT = {"contracts": ["range", "distribution"], "quick": True}
WEIGHTS = np.linspace(1, 3, 12) / 24


def failed(function, expect, **more):
    report = audit(function, **{"rng": rng, "expect": expect, **FIT, **more})
    assert report.ok or report.failures, report
    return {result.contract for result in report.failures}


def rows_of(length):
    return lambda n: rng.permuted(np.tile(np.arange(length), (n, 1)), axis=1)


def race(n, picks, key=lambda shape: rng.exponential(size=shape)):
    return np.argsort(key((n, len(WEIGHTS))) / WEIGHTS, axis=1)[:, :picks]


def within_blocks(n):
    return np.argsort(np.arange(n) // 256 + rng.random(n))


PAIRS = {
    "poisson:0.01": (lambda n: rng.poisson(0.01, n), lambda n: rng.poisson(0.02, n)),
    "poisson:1000": (lambda n: rng.poisson(1000, n), lambda n: rng.binomial(5000, 0.2, n)),
    "poisson:1e12": (lambda n: rng.poisson(1e12, n), lambda n: 2 * rng.poisson(5e11, n)),
    "binomial:1000000:0.5": (
        lambda n: rng.binomial(10**6, 0.5, n),
        lambda n: rng.poisson(500_000, n),
    ),
    "geometric:0.2": (lambda n: rng.geometric(0.2, n), lambda n: rng.geometric(0.2, n) - 1),
    "gamma:0.05": (lambda n: rng.gamma(0.05, 1, n), lambda n: rng.gamma(0.05, 1, n) + 1e-12),
    "beta:0.1:0.1": (lambda n: rng.beta(0.1, 0.1, n), lambda n: rng.beta(0.12, 0.12, n)),
    "lognormal:0:2": (
        lambda n: rng.lognormal(0, 2, n),
        lambda n: rng.lognormal(0, 2, n).clip(0, 100),
    ),
    "gumbel": (lambda n: rng.gumbel(size=n), lambda n: -rng.gumbel(size=n)),
    "permutation": (rng.permutation, within_blocks),
    "sample:50": (
        lambda n: rng.choice(50, n, replace=False),
        lambda n: rng.choice(50, n, replace=False, shuffle=False),
    ),
}


@pytest.mark.parametrize("expect", PAIRS)
def test_a_law_passes_its_sampler_and_fails_a_fault(expect):
    sound, faulty = PAIRS[expect]
    assert failed(sound, expect) == set()
    assert failed(faulty, expect) != set()


def test_the_counts_of_a_narrow_law_have_the_digits_to_tell_its_cells_apart():
    result = audit(lambda n: rng.binomial(2 * 10**9, 0.5, n), rng=rng, expect="poisson:1e9", **FIT)[
        "distribution"
    ]
    labels = [line.rsplit(None, 2)[0] for line in result.counts.splitlines()]
    assert len(set(labels)) == len(labels) > 4


def test_picks_that_are_related_by_their_law_are_independent():
    only = {"contracts": "independent", "require": "independent"}
    drawn = Categorical(WEIGHTS, replacement=False)
    assert failed(rows_of(5), "permutation", **only) == set()
    assert failed(lambda n: race(n, 4), drawn, **only) == set()
    assert failed(lambda n: rows_of(20)(n)[np.arange(n) // 2], "permutation", **only)
    assert failed(lambda n: race(n, 4)[np.arange(n) % 100], drawn, **only)


def test_picks_without_replacement_come_in_the_order_of_their_drawing():
    drawn = Categorical(WEIGHTS, replacement=False)
    assert failed(lambda n: rng.choice(12, n, replace=False, p=WEIGHTS), drawn) == set()
    assert failed(lambda n: race(n, 4)[:, ::-1], drawn) == {"distribution"}
    assert failed(lambda n: race(n, 4, rng.random), drawn) == {"distribution"}


def normals(n):
    return (3 * np.random.default_rng(0).standard_normal(n, np.float32),)


def to_steps(x, noise, step=0.3):
    return (np.floor(x.astype(float) / step + noise) * step).astype(np.float32)


def to_fp4(x, noise):
    grid = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6], np.float32)
    size = np.minimum(abs(x), 6)
    low = np.minimum(np.searchsorted(grid, size, "right") - 1, 6)
    is_up = noise < (size - grid[low]) / (grid[low + 1] - grid[low])
    return np.copysign(grid[low + is_up], x)


@pytest.mark.parametrize("to_grid", [to_steps, to_fp4])
def test_rounding_learns_its_grid(to_grid):
    def with_noise(noise, **more):
        return failed(lambda x: to_grid(x, noise(x.size)), "rounding", inputs=normals, **more)

    assert with_noise(rng.random, contracts=None) == set()
    assert with_noise(lambda n: rng.integers(8, size=n) / 8) == {"distribution"}
    assert with_noise(lambda n: (rng.random(n) + rng.random(n)) / 2) == {"distribution"}
    assert with_noise(lambda n: rng.random(), contracts="independent") == {"independent"}


def test_rounding_must_leave_an_exact_input_alone():
    def rounded(x, nudge):
        return np.where(
            x % 1 == 0, x + nudge * (rng.random(x.size) < 0.1), to_steps(x, rng.random(x.size), 1)
        )

    assert failed(lambda x: rounded(x, 0), "rounding", inputs=normals) == set()
    assert failed(lambda x: rounded(x, 1), "rounding", inputs=normals) == {"distribution"}


@pytest.mark.parametrize(
    ("dtype", "dropped"), [("float8_e4m3fn", 20), ("float8_e5m2", 21), ("float8_e4m3fnuz", 20)]
)
def test_rounding_to_fp8(torch, dtype, dropped):
    def inputs(n):
        return (torch.from_numpy(np.random.default_rng(0).uniform(0.1, 100, n)).float(),)

    def rounded(x, bits):
        noisy = x.view(torch.int32) + torch.randint(2**bits, x.shape, dtype=torch.int32)
        return (noisy >> dropped << dropped).view(torch.float32).to(getattr(torch, dtype))

    given = {"rng": "torch", "inputs": inputs}
    assert failed(lambda x: rounded(x, dropped), "rounding", **given) == set()
    assert failed(lambda x: rounded(x, dropped - 1), "rounding", **given) == {"distribution"}


def test_a_scipy_distribution_is_a_law(stats):
    assert failed(lambda n: rng.standard_t(3, n), stats.t(3)) == set()
    assert failed(lambda n: rng.standard_t(5, n), stats.t(3)) == {"distribution"}
    assert failed(lambda n: rng.negative_binomial(3, 0.2, n), stats.nbinom(3, 0.2)) == set()
    assert failed(lambda n: rng.negative_binomial(3, 0.2, n) - 1, stats.nbinom(3, 0.2)) >= {"range"}
    assert failed(rng.standard_normal, stats.norm) == set()


def test_parameters_may_differ_by_position(stats):
    rates = np.array([0.1, 5, 30, 1e4])
    assert failed(lambda n: rng.poisson(rates, (n, 4)), stats.poisson(rates)) == set()
    wrong = rates * [1, 1.1, 1, 1]
    assert failed(lambda n: rng.poisson(wrong, (n, 4)), stats.poisson(rates)) == {"distribution"}

    def law(n):
        return stats.norm(np.arange(n))

    assert failed(lambda n: rng.normal(np.arange(n)), law) == set()
    assert failed(lambda n: rng.normal(np.arange(n) // 2 * 2), law) == {"distribution"}


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("Gumbel", (1.0, 2.0), (1.0, 2.3)),
        ("Geometric", (0.3,), (0.35,)),
        ("Beta", (2.0, 3.0), (2.0, 3.5)),
    ],
)
def test_a_torch_distribution_is_a_law(torch, stats, name, right, wrong):
    law, other = (getattr(torch.distributions, name)(*each) for each in (right, wrong))
    assert failed(lambda n: law.sample((n,)), law, rng="torch") == set()
    assert failed(lambda n: other.sample((n,)), law, rng="torch") == {"distribution"}


@pytest.mark.parametrize(
    ("expect", "named"),
    [
        ("poisson:-1", "rate"),
        ("binomial:10:1.5", "p"),
        ("binomial:2.5:0.5", "n"),
        ("geometric:0", "p"),
        ("gamma:0", "shape"),
        ("beta:1:-1", "b"),
        ("lognormal:0:0", "sigma"),
        ("sample:0", "n"),
        ("rounding", "inputs="),
        (Categorical(np.ones((3, 5))), "weights"),
        (Categorical([1, 0, 1], replacement=False), "weights"),
    ],
)
def test_a_bad_law_is_refused_by_name(expect, named):
    with pytest.raises(ValueError, match=rf"(?i)\b{named}"):
        audit(lambda n: rng.random((n, 4)), rng=rng, expect=expect)


def test_a_bad_distribution_is_refused_by_name(stats, torch):
    for law, message in [
        (stats.gamma(-1), "parameters of the expected gamma"),
        (stats.gamma, "freeze it"),
        (stats.norm([0, 1, 2]), "do not broadcast"),
        (stats.multivariate_normal([0, 0]), "univariate"),
        (torch.distributions.Dirichlet(torch.ones(3)), "related_axes"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            audit(rng.random, rng=rng, expect=law, shapes=Axis(multiple=8))


def test_a_distribution_whose_parts_hold_each_other_is_taken(torch):
    law = torch.distributions.Gumbel(torch.tensor(1.0), 2.0)
    law.transforms[0].partner, law.transforms[1].partner = law.transforms[1], law.transforms[0]
    assert failed(lambda n: law.sample((n,)), law, rng="torch") == set()
