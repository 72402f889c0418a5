"""Each mistake gets an exception that names it."""

import itertools
import os
import random
import signal
import traceback

import numpy as np
import pytest

import rngcheck
from rngcheck import Axis, Categorical

uniform = np.random.random
private = np.random.default_rng()


def test_an_exception_keeps_its_traceback_and_gains_the_input():
    def fragile(n, seed, offset):
        if n == 7:
            raise ZeroDivisionError(seed, offset)
        return np.zeros(n)

    with pytest.raises(ZeroDivisionError) as caught:
        rngcheck.audit(fragile, reserve=lambda n: n, quick=True)
    seed, offset = caught.value.args
    assert caught.value.__notes__ == [f"rngcheck called it with n=7, seed={seed}, offset={offset}"]
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"


def test_ctrl_c_stops_an_audit():
    calls = itertools.count()

    def draw(n):
        if next(calls) == 50:
            os.kill(os.getpid(), signal.SIGINT)
        return uniform(n)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            rngcheck.audit(draw, rng="numpy")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert next(calls) == 51


@pytest.mark.parametrize(
    ("fn", "error", "words"),
    [
        (lambda n: uniform(n + 1), ValueError, r"wrong length: shape \(257,\) for n=256"),
        (lambda n: uniform(n // 4 * 4), ValueError, "wrong length"),
        (lambda n: None, TypeError, "NoneType"),
        (lambda n: [str(each) for each in uniform(n)], TypeError, "str"),
        (lambda n: (), TypeError, "empty"),
        (lambda n: uniform(n) * 1j, TypeError, "complex"),
        (lambda n: uniform(n).astype(str), TypeError, "DLPack cannot carry"),
        (lambda n: uniform((n,) + (1,) * 8), ValueError, "9 axes"),
        (lambda n: uniform(n).astype("f4" if uniform() < 0.5 else "f8"), ValueError, "and then"),
        (lambda n: private.random(n), ValueError, "some other generator"),
        (lambda n: uniform(n) + random.random(), ValueError, "Python's random module, not only"),
        (lambda n, seed, offset: uniform(n), TypeError, "needs reserve="),
        (3, TypeError, "must be callable"),
    ],
)
def test_a_bad_callable(fn, error, words):
    with pytest.raises(error, match=words):
        rngcheck.audit(fn, rng="numpy", quick=True)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"rng": "tensorflow"}, ValueError, "unknown rng 'tensorflow'"),
        ({"rng": 3}, TypeError, "seed, get_state and set_state"),
        ({"rng": None}, TypeError, "either rng="),
        ({"rng": private}, ValueError, "draws from NumPy's global generator"),
        ({"reserve": abs}, TypeError, "not both"),
        ({"expect": "unifrom"}, ValueError, "uniform"),
        ({"expect": "bernoulli:2"}, ValueError, r"\[0, 1\]"),
        ({"expect": 3}, TypeError, "expect takes"),
        ({"expect": ["uniform", None]}, ValueError, "2 entries for 1"),
        ({"expect": Categorical([0, 0])}, ValueError, "not all zero"),
        ({"contracts": ["disjiont"]}, ValueError, "disjoint"),
        ({"contracts": []}, ValueError, "empty"),
        ({"require": "grahp"}, ValueError, "graph"),
        ({"known": "no/such/file"}, ValueError, "no/such/file"),
        ({"observe": 1}, ValueError, "output 1"),
        ({"shared_axes": [1]}, ValueError, "has 1 axes"),
        ({"shapes": [3]}, TypeError, "Axis"),
        ({"mask": 0}, ValueError, "requires_grad"),
        ({"like": "portable"}, ValueError, "PROFILE:OP"),
        ({"reference": lambda n: uniform(n) < 1}, ValueError, r"reference returns u8\[256\]"),
        ({"seed_bits": 65}, ValueError, "65"),
        ({"seed": -1}, TypeError, "seed cannot be -1"),
        ({"budget": float("nan")}, ValueError, "budget"),
        ({"thorough": True}, ValueError, "not both"),
        ({"update": True}, ValueError, "store="),
        ({"store": "no/such/store"}, ValueError, "no/such/store"),
    ],
)
def test_a_bad_argument(arguments, error, words):
    with pytest.raises(error, match=words):
        rngcheck.audit(uniform, **{"rng": "numpy", "quick": True, **arguments})


@pytest.mark.parametrize("amount", [-1, 0.5, None, 2**64])
def test_a_bad_reservation(amount):
    with pytest.raises(ValueError, match=r"reserve\(256\) returned"):
        rngcheck.audit(lambda n, seed, offset: np.zeros(n), reserve=lambda n: amount)


@pytest.mark.parametrize("fields", [{"multiple": 0}, {"least": -1}, {"multiple": 8, "most": 7}])
def test_a_bad_axis(fields):
    with pytest.raises(ValueError, match="size"):
        Axis(**fields)
