"""PyTorch launched as on another GPU, and callables that replay graphs of their own."""

import pytest

from rngcheck import audit, generate

pytestmark = pytest.mark.usefixtures("gpu")


def geometry(torch):
    properties = torch.cuda.get_device_properties(0)
    return properties.multi_processor_count, properties.max_threads_per_multi_processor


@pytest.mark.parametrize("other", ["a100", "t4", "rtx4090", "b200"])
@pytest.mark.parametrize(("name", "op"), [("rand", "uniform"), ("randn", "normal")])
def test_pytorch_then_equals_the_profile_of_that_gpu(torch, other, name, op):
    n, own = 3_000_000, geometry(torch)

    def modelled(seed):
        return torch.from_dlpack(generate("torch-cuda", op, n, seed=seed, gpu=other, device="cuda"))

    equal = []

    def function():
        generator = torch.cuda.default_generators[0]
        is_fresh = generator.get_offset() == 0
        out = getattr(torch, name)(n, device="cuda")
        if is_fresh:
            equal.append(torch.equal(out, modelled(generator.initial_seed())))
        return out

    report = audit(function, rng="torch", gpu=other, contracts="range", quick=True)
    assert report.ok
    assert "arithmetic" in report["range"].remark
    assert equal
    assert all(equal)
    assert geometry(torch) == own
    torch.manual_seed(0)
    assert not torch.equal(getattr(torch, name)(n, device="cuda"), modelled(0))


def test_the_properties_are_put_back_after_an_error(torch):
    own = geometry(torch)
    with pytest.raises(ZeroDivisionError):
        audit(lambda n: 1 / 0, rng="torch", gpu="t4")
    assert geometry(torch) == own


def test_a_launch_that_does_not_take_hold_is_refused(torch, monkeypatch):
    import ctypes

    from rngcheck._recorder import launch

    monkeypatch.setattr(launch, "_fields", lambda device: [ctypes.c_int(), ctypes.c_int()])
    monkeypatch.setattr(launch, "_has_grid_of", launch._has_grid_of.__wrapped__)  # It is cached.
    with pytest.raises(RuntimeError, match="did not follow"):
        audit(lambda n: torch.rand(n, device="cuda"), rng="torch", gpu="t4")


def test_the_same_on_every_gpu_is_checked(torch):
    given = {"rng": "torch", "same_on_every_gpu": True, "contracts": "invariance", "quick": True}
    own = geometry(torch)
    assert audit(lambda n: torch.rand(n).cuda(), **given)["invariance"].verdict == "pass"
    assert audit(lambda n: torch.rand(n, device="cuda"), **given)["invariance"].verdict == "fail"
    assert geometry(torch) == own


def test_a_callable_that_is_graphed_already_skips_graph(torch):
    compiled = torch.compile(lambda x: x + torch.rand_like(x), mode="reduce-overhead")
    report = audit(
        compiled,
        inputs=(torch.zeros(4096, device="cuda"),),
        rng="torch",
        expect="uniform",
        quick=True,
    )
    assert report.ok, report
    assert "graphs of its own" in report["graph"].reason


def test_inputs_on_the_gpu_go_through_stream_graph_and_backward(torch):
    layer = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.Dropout()).cuda()
    x = torch.randn(128, 64, device="cuda", requires_grad=True)
    report = audit(
        layer,
        inputs=(x,),
        rng="torch",
        quick=True,
        require=["stream", "graph", "backward", "memory"],
    )
    assert report.ok, report
