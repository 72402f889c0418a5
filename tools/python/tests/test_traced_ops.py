"""`--audit-ops`: what a job keeps of its ops, and their audit."""

import contextlib
import importlib
import json

import pytest

from rngcheck import Report
from rngcheck._traced_ops import CONTRACTS, audit_samples, main

HOOKED = """uniform_ normal_ normal.Tensor_Tensor bernoulli_.float bernoulli_.Tensor random_
random_.from randperm.generator_out multinomial poisson _sample_dirichlet native_dropout
_scaled_dot_product_flash_attention _flash_attention_forward _efficient_attention_forward
_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention"""


@pytest.fixture
def keep(torch, tmp_path):
    module = importlib.import_module("rngcheck._recorder.op_samples")
    return lambda name, place="job.py:1", **given: module.keep(str(tmp_path), name, given, place)


@pytest.fixture
def recording(torch, keep):
    """Hooks ops where the recorder does."""
    below = torch._C.DispatchKey.BackendSelect

    def hook(library, name):
        packet, _, overload = name.partition(".")
        op = getattr(getattr(torch.ops.aten, packet), overload or "default")

        def kernel(keys, *values, **named):
            result = op.redispatch(keys.remove(below), *values, **named)
            names = (each.name for each in op._schema.arguments)
            keep(f"aten::{name}", **dict(zip(names, values, strict=False)), **named)
            return result

        library.impl(name, kernel, "BackendSelect", with_keyset=True)

    @contextlib.contextmanager
    def hooked():
        library = torch.library.Library("aten", "IMPL")
        try:
            for name in HOOKED.split():
                hook(library, name)
            yield
        finally:
            library._destroy()

    return hooked


@pytest.fixture
def audited(tmp_path):
    return lambda **options: audit_samples(str(tmp_path), **{"quick": True, **options})


def having(report, verdict):
    return {(each.subject, each.contract) for each in report.results if each.verdict == verdict}


def skips(report):
    return {each.subject: each.reason for each in report.results if each.contract == "all"}


def test_sound_ops_pass_with_their_laws(torch, recording, audited, stats):
    rates = torch.linspace(0.1, 0.9, 512)
    with recording():
        torch.nn.functional.dropout(torch.ones(8, 512), 0.1)
        torch.empty(64, 64).normal_(1, 0.02)
        torch.empty(64, 64, dtype=torch.bfloat16).uniform_(0.9, 1.1)
        torch.empty(4, 512).bernoulli_(rates)
        torch.normal(rates, rates)
        torch.poisson(rates)
        torch.multinomial(rates.view(64, 8), 3)
        torch.randint(50257, (8, 128))
        torch.randperm(100)
    report, places = audited()
    assert report.ok, report
    assert {
        "bernoulli_:f32:8x512:p=0.9",
        "normal_:f32:64x64:mean=1,std=0.02",
        "uniform_:bf16:64x64:from=0.9,to=1.1",
        "bernoulli_:f32:4x512",
        "normal:f32:512",
        "poisson:f32:512",
        "multinomial:f32:64x8:num_samples=3",
        "random_:i64:8x128:from=0,to=50257",
        "randperm:i64:100",
    } <= places.keys()
    assert {(name, "distribution") for name in places} <= having(report, "pass")


def test_faulty_ops_fail_under_their_own_names(torch, recording, audited):
    with recording():
        torch.randint(3 * 2**61, (65536,))
        torch.randint(1000, (65536,))
    report, _ = audited()
    assert having(report, "fail") == {(f"random_:i64:65536:from=0,to={3 * 2**61}", "distribution")}


def test_keeping_changes_no_result_and_draws_nothing(torch, recording):
    def job():
        torch.manual_seed(0)
        return torch.multinomial(torch.rand(4, 9), 2), torch.get_rng_state()

    with recording():
        traced = job()
    assert all(map(torch.equal, traced, job()))


def test_one_op_from_several_places_is_one_subject(torch, keep, audited):
    for place in ("b.py:7", "a.py:3", "b.py:7"):
        keep("aten::uniform_", place, self=torch.empty(2048), generator=torch.Generator())
    report, places = audited()
    assert places == {"uniform_:f32:2048:from=0,to=1": ["b.py:7", "a.py:3"]}
    assert sorted(each.contract for each in report.results) == sorted(CONTRACTS)


def test_the_layout_is_kept(torch, keep, audited):
    keep("aten::normal_", self=torch.empty(32, 65)[:, 1:].T)
    report, places = audited()
    assert list(places) == ["normal_:f32:64x32:mean=0,std=1:strides=1x65:misaligned=4"]
    assert report.ok, report


def test_many_shapes_are_bounded_and_counted(torch, keep, audited, tmp_path):
    for n in (500, *range(100, 400), 9000):
        keep("aten::uniform_", self=torch.empty(n))
    assert len(list(tmp_path.glob("*/*"))) < 80
    report, places = audited(contracts="range")
    assert [name.split(":")[2] for name in places] == ["500", "100", "9000", "others"]
    assert skips(report)["uniform_:f32:others"].endswith("left out: about 299")


def test_a_changing_parameter_is_bounded(torch, keep, audited):
    for step in range(1, 100):
        keep("aten::bernoulli_.float", self=torch.empty(64), p=step / 100)
    report, places = audited(contracts="range")
    assert len(places) == 9
    assert skips(report)["bernoulli_:f32:others"].endswith("about 91")


def test_a_large_op_is_cut_and_says_so(torch, keep, audited, tmp_path):
    keep("aten::poisson", self=torch.full((64, 256, 256), 3.0))
    assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) < 2**21
    report, _ = audited(contracts="range")
    assert "poisson:f32:8x256x256 stands in" in skips(report)["poisson:f32:64x256x256"]
    assert having(report, "pass") == {("poisson:f32:8x256x256", "range")}


def test_tiny_draws_leave_nothing_undecided(torch, keep, audited):
    keep("aten::random_", self=torch.empty((), dtype=torch.int64))
    keep("aten::uniform_", self=torch.empty(16))
    keep("aten::bernoulli_.float", self=torch.empty(4), p=1e-9)
    report, _ = audited()
    assert report.ok, report
    assert "single value" in skips(report)["random_:i64:1"]
    assert "too few" in skips(report)["bernoulli_:f32:4:p=1e-09"]


def test_what_cannot_be_rebuilt_is_a_skip_with_its_reason(torch, keep, audited):
    rates = torch.zeros(32)
    keep("aten::bernoulli_.Tensor", self=rates, p=rates)
    keep("aten::bernoulli_.float", self=torch.empty(64), p=1.0)
    keep("aten::normal_", self=torch.empty(64, dtype=torch.complex64))
    keep("aten::_triton_scaled_dot_attention", q=rates, k=rates, v=rates, dropout_p=0.5)
    keep("aten::no_such_op", self=rates)
    report, _ = audited()
    words = ("wrote over", "nothing to chance", "complex64", "no way", "could not be kept")
    assert all(word in why for word, why in zip(words, skips(report).values(), strict=True))
    assert not report.ok


def test_ops_that_draw_nothing_are_no_subjects(torch, keep, audited):
    x = torch.ones(1, 1, 8, 8)
    keep("aten::_scaled_dot_product_flash_attention", query=x, key=x, value=x)
    keep("aten::native_dropout", input=x, p=0.5, train=False)
    keep("aten::uniform_", self=torch.empty(0))
    keep("aten::uniform_", self=torch.empty(8, device="meta"))
    report, places = audited()
    assert (report.results, places) == ([], {})


def test_masks_only(torch, keep, audited):
    keep("aten::uniform_", self=torch.empty(2048))
    keep("aten::native_dropout", input=torch.empty(2048), p=0.25, train=True)
    report, places = audited(masks_only=True, gpu="a100")
    assert list(places) == ["dropout:f32:2048:p=0.25"]
    assert report.ok, report


def test_the_budget_is_for_all_ops(torch, keep, audited):
    for n in (2048, 4096, 8192, 16384):
        keep("aten::uniform_", self=torch.empty(n))
    report, _ = audited(quick=False, budget=1)
    assert report.seconds < 3


def test_the_module_writes_results_and_exits_with_0(torch, keep, tmp_path):
    keep("aten::random_.to", self=torch.empty(4096, dtype=torch.int64), to=3 * 2**61)
    output = tmp_path / "out.json"
    assert main([str(tmp_path), str(output), "--jobs", "1"]) == 0
    written = json.loads(output.read_text())
    report = Report("", "", tuple(map(bytes, written["results"])), 0)
    (failure,) = report.failures
    assert written["places"] == {failure.subject: ["job.py:1"]}


@pytest.mark.parametrize(("heads", "is_causal"), [(4, False), (16, True)])
def test_a_bf16_layer_shows_both_faults(torch, gpu, recording, audited, heads, is_causal):
    if not torch.__version__.startswith("2.11") or torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("these faults are known of PyTorch 2.11 on Hopper")
    like = {"device": "cuda", "dtype": torch.bfloat16}
    layer = torch.nn.TransformerEncoderLayer(256, heads, batch_first=True, **like)
    mask = torch.nn.Transformer.generate_square_subsequent_mask(128, **like) if is_causal else None
    with recording():
        layer(torch.ones(8, 128, 256, **like), mask, is_causal=is_causal)
    report, _ = audited()
    failed = {(name.split(":bf16")[0], contract) for name, contract in having(report, "fail")}
    assert {("dropout", "disjoint"), ("attention:cudnn", "independent")} <= failed
    assert ("dropout", "independent") not in failed


@pytest.mark.parametrize(
    ("backend", "hidden"),
    [
        ("FLASH_ATTENTION", "causal"),
        ("EFFICIENT_ATTENTION", "causal"),
        ("EFFICIENT_ATTENTION", "bias"),
    ],
)
def test_sound_attention_passes(torch, gpu, recording, audited, backend, hidden):
    attention = importlib.import_module("torch.nn.attention")
    x = torch.ones(4, 100, 3, 32, device="cuda", dtype=torch.float16).transpose(1, 2)
    mask = torch.arange(100, device="cuda")[None] < 70 if hidden == "bias" else None
    with recording(), attention.sdpa_kernel(getattr(attention.SDPBackend, backend)):
        torch.nn.functional.scaled_dot_product_attention(x, x, x, mask, 0.25, hidden == "causal")
    report, places = audited()
    (name,) = places
    assert name.endswith(f":f16:4x3x100x100:p=0.25,{hidden}:head_dim=32")
    assert having(report, "pass") == {(name, contract) for contract in CONTRACTS}, report


@pytest.mark.parametrize("turns", [20, 21])
def test_a_large_dropout_fails_just_if_its_real_size_does(torch, gpu, recording, audited, turns):
    own = torch.cuda.get_device_properties(0)
    size = turns * 4 * own.multi_processor_count * own.max_threads_per_multi_processor
    x = torch.ones(size // 8, 8, device="cuda", dtype=torch.bfloat16)
    with recording():
        first, second = (torch.nn.functional.dropout(x) for _ in range(2))
    half = size // turns // 8
    overlaps = torch.equal(first[-half:, 4:], second[:half, :4])
    report, _ = audited(contracts="disjoint")
    assert report["disjoint"].verdict == ("fail" if overlaps else "pass"), report


def test_keeping_does_not_break_a_capture(torch, gpu, recording, audited):
    rates = torch.full((64,), 3.0, device="cuda")
    with recording(), torch.cuda.graph(torch.cuda.CUDAGraph()):
        torch.poisson(rates)
    assert "captured" in skips(audited()[0])["poisson:f32:64"]
