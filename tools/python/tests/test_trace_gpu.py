"""Traces on a GPU: its generators, compiled code, CUDA graphs, `--gpu` and `--audit-ops`."""

import json
import subprocess
import sys

import numpy as np
import pytest
from tracing import assert_finds, assert_passes, cli, failures_in, record, script, traced

import rngcheck

pytestmark = pytest.mark.usefixtures("gpu")


def network(torch):
    torch.manual_seed(0)
    layers = torch.nn.Linear(16, 16), torch.nn.Dropout(), torch.nn.Tanh()
    return torch.nn.Sequential(*layers).cuda(), torch.ones(8, 16, device="cuda", requires_grad=True)


def eager(torch, model, x):
    return model


def compiled(torch, model, x):
    return torch.compile(model)


def compiled_into_graphs(torch, model, x):
    return torch.compile(model, mode="reduce-overhead")


def graphed(torch, model, x):
    return torch.cuda.make_graphed_callables(model, (x,))


def with_a_kernel_of_its_own(torch, model, x):
    def forward(x):
        y, generator = model[0](x), torch.cuda.default_generators[0]
        generator.set_offset(generator.get_offset() + 4)
        return y.tanh()

    return forward


@pytest.mark.parametrize(
    "prepare", [eager, compiled, compiled_into_graphs, graphed, with_a_kernel_of_its_own]
)
def test_a_reseed_is_found_however_the_model_runs(torch, prepare):
    def program(fault):
        torch.compiler.reset()
        model, x = network(torch)
        forward, losses = prepare(torch, model, x), []
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        for step in range(5):
            torch.manual_seed(1 if fault else 1 + step)  # here
            loss = forward(x).sum()
            losses.append(loss.item())
            loss.backward()
            optimizer.step()
            model.zero_grad()
            x.grad = None
        return losses

    assert_finds(traced(program, True).report(), "reuse")
    with rngcheck.trace() as run:
        losses = program(False)
    assert_passes(run.report(), "reuse")
    assert losses == program(False)


@pytest.mark.parametrize("fault", [True, False])
def test_a_whole_step_in_a_graph(torch, fault):
    def program():
        model, x = network(torch)
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            model(x).sum().backward()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            model(x).sum().backward()
        for step in range(3):
            torch.manual_seed(1 if fault else 1 + step)  # here
            graph.replay()

    (assert_finds if fault else assert_passes)(traced(program).report(), "reuse")


@pytest.mark.parametrize("reentrant", [True, False])
@pytest.mark.parametrize("fault", [True, False])
def test_recomputation(torch, reentrant, fault):
    from torch.utils.checkpoint import checkpoint

    def program():
        model, x = network(torch)
        options = {"use_reentrant": reentrant, "preserve_rng_state": not fault}
        for _ in range(3):
            y = checkpoint(model, x, **options)  # here
            checkpoint(model, y.clone(), use_reentrant=reentrant).sum().backward()

    (assert_finds if fault else assert_passes)(traced(program).report(), "recomputation")


def test_a_compiled_checkpoint_raises_no_alarm(torch):
    from torch.utils.checkpoint import checkpoint

    def program():
        model, x = network(torch)
        forward = torch.compile(lambda x: checkpoint(model, x, use_reentrant=False))
        for _ in range(3):
            forward(x).sum().backward()

    assert_passes(traced(program).report(), "reuse")


def test_a_seed_that_waits_for_cuda_keeps_its_line(tmp_path):
    text = """\
        import torch
        torch.manual_seed(0)
        x = torch.ones(64, device="cuda", requires_grad=True)
        torch.dropout(x, 0.5, True).sum().backward()
        torch.manual_seed(0)
        torch.dropout(x, 0.5, True).sum().backward()
        """
    record("trace", script(tmp_path, text), cwd=tmp_path)
    (found,) = failures_in(tmp_path / "trace")
    seeded = [each["line"] for each in found["failure"]["places"] if each["role"] == "seeded at"]
    assert (found["backend"], seeded) == ("cuda", ["job.py:5", "job.py:2"])


def test_a_compiled_model_stays_compiled(tmp_path):
    text = """\
        import torch
        torch.manual_seed(0)
        layer = torch.compile(torch.nn.TransformerEncoderLayer(64, 2, 64, batch_first=True).cuda())
        for _ in range(3):
            with torch.profiler.profile() as profile:
                loss = layer(torch.ones(2, 16, 64, device="cuda").cumsum(2)).square()[..., 0].sum()
                loss.backward()
        kernels = sorted({each.name for each in profile.events() if "triton_" in each.name})
        print(loss.item(), torch._dynamo.utils.counters["stats"]["unique_graphs"], kernels)
        """
    job = script(tmp_path, text)
    alone = subprocess.run([sys.executable, job], capture_output=True, text=True, check=True)
    done = record(tmp_path / "trace", job)
    assert (done.returncode, done.stdout) == (0, alone.stdout), done.stderr
    assert "triton_" in done.stdout and "by compiled code" in " ".join(done.stderr.split())


def test_another_gpus_numbers(tmp_path):
    text = """\
        import sys, numpy, torch
        torch.manual_seed(1)
        x = torch.randn(1_000_000, device="cuda")
        sms = torch.cuda.get_device_properties(0).multi_processor_count
        numpy.save(sys.argv[1], x.cpu().numpy())
        print(sms)
        """
    job, printed = script(tmp_path, text), set()
    for name, gpu in (("own", []), ("a100", ["--gpu", "a100"])):
        done = cli("run", "-o", name, *gpu, "--", sys.executable, job, name, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        printed.add(done.stdout)
    assert len(printed) == 1
    expected = rngcheck.generate("torch-cuda", "normal", 1_000_000, seed=1, gpu="a100")
    assert np.array_equal(np.load(tmp_path / "a100.npy"), np.from_dlpack(expected))
    if printed != {"108\n"}:
        assert "another GPU geometry" in cli("diff", "own", "a100", cwd=tmp_path).stdout


LAYER = """\
import sys, torch
torch.manual_seed(0)
dtype = getattr(torch, sys.argv[1])
layer = torch.nn.TransformerEncoderLayer(256, 4, batch_first=True).to("cuda", dtype)
layer(torch.ones(8, 128, 256, device="cuda", dtype=dtype)).sum().backward()
"""


def skip_unless_the_faults_are_known(torch):
    if not torch.__version__.startswith("2.11") or torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("the faults are those of PyTorch 2.11 on Hopper")


def test_audit_ops_names_both_faults_of_a_transformer_layer(torch, tmp_path):
    skip_unless_the_faults_are_known(torch)
    words = ["--audit-ops", "--format", "json", "--", sys.executable, script(tmp_path, LAYER)]
    results = json.loads(cli("run", *words, "bfloat16", cwd=tmp_path).stderr)["results"]
    failed = [each for each in results if each["verdict"] == "fail"]
    found = {(each["subject"].split(":bf16")[0], each["contract"]) for each in failed}
    assert found - {("attention:cudnn", "distribution")} == {
        ("dropout", "disjoint"),
        ("attention:cudnn", "independent"),
    }
    assert {each["failure"]["places"][0]["line"] for each in failed} == {"job.py:5"}
    assert cli("run", *words, "float32").returncode == 0


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_an_audit_of_the_layer_sees_behind_its_matrix_products(torch, dtype):
    skip_unless_the_faults_are_known(torch)
    layer = torch.nn.TransformerEncoderLayer(256, 4, batch_first=True)
    layer.to("cuda", getattr(torch, dtype))
    inputs = (torch.ones(8, 128, 256, device="cuda", dtype=getattr(torch, dtype)),)
    report = rngcheck.audit(layer, rng="torch", inputs=inputs, contracts=["ops", "reuse"])
    named = {each.seen.split()[2].partition(":")[0] for each in report.failures}
    assert named == ({"dropout", "attention"} if dtype == "bfloat16" else set()), report.text()
    assert report["reuse"].verdict == "pass"
