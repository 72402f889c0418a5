"""`inputs=`."""

import numpy as np
import pytest

from rngcheck import audit

rng = np.random.default_rng()


def ramp(n):
    return (np.linspace(1, 2, n),)


def noisy(x, scale=1.0):
    return x + scale * rng.random(x.shape)


def test_inputs_are_a_tuple_or_a_function_of_the_sizes():
    for inputs in (ramp, (np.ones((64, 64)), 0.5), np.ones(4096)):
        report = audit(noisy, inputs=inputs, rng=rng, quick=True, require="memory")
        assert report.ok, report


def test_a_stateless_callable_gets_its_position_after_the_inputs():
    def shifted(x, seed, offset):
        return x + np.random.default_rng([seed, offset]).random(x.size)

    assert audit(shifted, inputs=ramp, reserve=lambda n: 1, quick=True).ok
    assert audit(shifted, inputs=ramp(4096), reserve=lambda: 1, quick=True).ok


def test_a_changed_input_fails_memory_alone_and_is_put_back():
    def in_place(x):
        x += rng.random(x.size)
        return x

    x = np.ones(4096)
    report = audit(in_place, inputs=(x,), rng=rng, quick=True)
    assert [result.contract for result in report.failures] == ["memory"]
    assert "input 0" in report["memory"].seen
    assert (x == 1).all()


def test_a_failure_prints_code_that_takes_the_inputs(run_code):
    def stuck(x):
        state = rng.bit_generator.state
        out = noisy(x)
        rng.bit_generator.state = state
        rng.random(x.size // 2)
        return out - x

    result = audit(
        stuck, inputs=lambda n: (np.zeros(n),), rng=rng, contracts="disjoint", quick=True
    )["disjoint"]
    lines = run_code(result, fn=stuck, rng=rng, inputs=lambda n: (np.zeros(n),))
    assert lines
    assert all(len(set(line.split())) == 1 for line in lines)


@pytest.mark.parametrize("promise", ["any_alignment", "any_strides"])
def test_a_promise_about_the_inputs_is_tried(promise):
    def by_address(x):
        is_plain = x.ctypes.data % 16 == 0 if promise == "any_alignment" else x.flags.c_contiguous
        noise = rng.random(x.size)
        return x + (noise if is_plain else noise[::-1])

    given = {"inputs": ramp, "rng": rng, "contracts": "invariance", "quick": True, promise: True}
    assert audit(noisy, **given)["invariance"].verdict == "pass"
    assert audit(by_address, **given)["invariance"].verdict == "fail"


def test_a_module_is_left_as_it_was_found(torch):
    module = torch.nn.Sequential(
        torch.nn.Linear(64, 64), torch.nn.BatchNorm1d(64), torch.nn.Dropout()
    )
    module[0].weight.grad = kept = torch.ones(64, 64)
    before = {name: each.clone() for name, each in module.state_dict().items()}
    x = torch.randn(64, 64, requires_grad=True)
    report = audit(module, inputs=(x,), rng="torch", quick=True, require="backward")
    assert report.ok, report
    assert all(torch.equal(before[name], each) for name, each in module.state_dict().items())
    assert module[0].weight.grad is kept
    assert (kept == 1).all()
    assert x.grad is None
    assert module[0].bias.grad is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": lambda n: (rng.random(n),)}, "inputs differ from call to call: input 0"),
        ({"inputs": lambda n: (*ramp(n), np.random.default_rng().random())}, "input 1 changed"),
        ({"inputs": lambda n: n}, "inputs takes a tuple"),
        ({"inputs": lambda a, b: ()}, "the function in inputs takes"),
        ({"inputs": (1, 2, 3)}, "with 3 in inputs"),
        ({"inputs": ramp, "splits_at": 4}, "splits_at contradicts inputs"),
        ({"any_strides": True}, "any_strides is a promise about inputs"),
        ({"inputs": lambda n: (np.ones(n, int),), "expect": "rounding"}, "holds floats"),
    ],
)
def test_bad_inputs_are_refused_by_name(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        audit(noisy, rng=rng, **arguments)
