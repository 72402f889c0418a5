"""Beside other libraries, in their processes."""

import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import rngcheck
from rngcheck import _arrays


def run_python(code):
    path = str(Path(rngcheck.__file__).parents[1])
    code = f"import sys; sys.path.insert(0, {path!r})\n{code}"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=240)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def test_every_public_name_is_there_when_asked_for():
    assert run_python(
        "from rngcheck import *; print(audit.__name__, Unsupported.__name__)"
    ).split() == ["audit", "Unsupported"]
    assert set(rngcheck.__all__) <= set(dir(rngcheck))
    assert not hasattr(rngcheck, "audti")


FORKING = """
import os, signal
os.environ["OMP_NUM_THREADS"] = "4"
import numpy as np, rngcheck

def draw():
    return np.asarray(rngcheck.generate("portable", "uniform", 2**21, seed=1)).sum()

{before}
if os.fork() == 0:
    signal.alarm(60)
    print(draw(), flush=True)
    os._exit(0)
os.wait()
print(draw())
"""


def test_a_forked_child_generates_what_its_parent_does():
    child, parent = run_python(FORKING.format(before="draw()")).split()
    assert child == parent


def test_so_it_does_after_the_parents_framework_has_used_openmp(torch):
    before = "import torch; torch.set_num_threads(4); torch.ones(2**22).exp()"
    child, parent = run_python(FORKING.format(before=before)).split()
    assert child == parent


NUMPY_AUDITS = """
import numpy as np, rngcheck, torch
{before}
rng = np.random.default_rng()
rngcheck.audit(rng.random, rng=rng, quick=True).raise_for_failures()
for like in ("portable:uniform", "torch-cuda:uniform"):
    rngcheck.audit(rng.random, rng=rng, like=like, gpu="a100", contracts="agreement", quick=True)
"""


def test_an_audit_of_numpy_code_asks_pytorch_nothing_about_cuda(torch):
    run_python(NUMPY_AUDITS.format(before="torch.cuda.is_available = torch.cuda.init = None"))


def test_an_audit_of_numpy_code_leaves_the_driver_uninitialised(gpu):
    ask = """
import ctypes
print(ctypes.CDLL("libcuda.so.1").cuDeviceGetCount(ctypes.byref(ctypes.c_int())))
"""
    not_initialised = "3"
    assert run_python(NUMPY_AUDITS.format(before="") + ask).strip() == not_initialised


def test_from_dlpack_copies_when_asked():
    array = rngcheck.generate("portable", "uniform", (3, 5), seed=1)
    shared, copied = (
        np.from_dlpack(array, copy=False),
        np.from_dlpack(array, copy=True, device="cpu"),
    )
    assert np.shares_memory(shared, np.from_dlpack(array))
    assert not np.shares_memory(shared, copied)
    assert np.array_equal(shared, copied)
    with pytest.raises(BufferError, match="on cpu"):
        array.__dlpack__(dl_device=(2, 0))


def test_from_dlpack_copies_on_the_gpu_and_to_the_host(gpu, torch):
    array = rngcheck.generate("portable", "uniform", 99, seed=1, device="cuda")
    shared, copied = torch.from_dlpack(array), torch.from_dlpack(array, copy=True)
    assert copied.is_cuda and copied.data_ptr() != shared.data_ptr() and copied.equal(shared)
    assert np.array_equal(np.from_dlpack(array, device="cpu"), shared.cpu())
    with pytest.raises(BufferError):
        np.from_dlpack(array, device="cpu", copy=False)


def test_a_strided_array_of_another_library_is_made_dense():
    strided = np.arange(12.0).reshape(3, 4).T[::-1]
    dense = _arrays.exported(types.SimpleNamespace(flags=strided.flags, copy=strided.copy))
    assert dense.flags.c_contiguous
    assert np.array_equal(dense, strided)


def test_strided_cupy_arrays_are_audited_and_explained(gpu):
    cupy = pytest.importorskip("cupy")

    def reversed_uniform(n, seed, offset):
        made = rngcheck.generate(
            "portable", "uniform", 2 * n, seed=seed, offset=offset, device="cuda"
        )
        return cupy.from_dlpack(made)[::-2]

    options = {"expect": "uniform", "contracts": ["determinism", "disjoint"], "quick": True}
    assert rngcheck.audit(reversed_uniform, reserve=lambda n: (2 * n + 3) // 4 * 4, **options).ok
    assert not rngcheck.audit(reversed_uniform, reserve=lambda n: 4, **options).ok
    made = cupy.from_dlpack(
        rngcheck.generate("portable", "normal", (40, 50), seed=3, device="cuda")
    )
    assert rngcheck.explain(made.T, seed=3, max_offset=8).matches[0].column_major


@pytest.mark.parametrize("engine", [np.random.PCG64, np.random.Philox, np.random.MT19937])
def test_a_random_state_may_have_any_engine(engine, run_code):
    rng = np.random.RandomState(engine(5))
    contracts = ["determinism", "restore", "disjoint", "seeds"]
    assert rngcheck.audit(rng.standard_normal, rng=rng, contracts=contracts, quick=True).ok
    assert rng.random() == np.random.RandomState(engine(5)).random()

    def repeating(n):
        return np.resize(rng.random(8), n)

    result = rngcheck.audit(repeating, rng=rng, contracts="independent", quick=True)["independent"]
    assert all(len(set(line.split())) == 1 for line in run_code(result, fn=repeating, rng=rng))


@pytest.mark.parametrize(
    ("version", "registers"), [("2.9.1", 1), ("2.13.0", 1), ("2.14.0a0+git", 0)]
)
def test_generators_are_registered_only_while_pytorch_wants_that(
    torch, monkeypatch, version, registers
):
    from unittest import mock

    from rngcheck import _torch

    monkeypatch.setattr(torch, "__version__", version)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", mock.Mock)
    assert _torch._begin_graph([torch.Generator()]).register_generator_state.call_count == registers


def test_names_and_counts_are_as_people_type_them(torch):
    clean = np.asarray(
        rngcheck.generate("torch-cuda", "normal", 1000, dtype="f16", seed=1, gpu="h100")
    )
    for dtype in ("FP16", np.float16, np.dtype("float16"), torch.half):
        typed = rngcheck.generate(
            "Torch-CUDA", "randn", 1e3, dtype=dtype, seed=1, gpu="H100", device="CPU"
        )
        assert np.array_equal(np.asarray(typed), clean)
    assert rngcheck.Axis(most=1e6) == rngcheck.Axis(most=1_000_000)
    with pytest.raises(TypeError):
        rngcheck.generate("portable", "uniform", 2.5, seed=1)
    assert rngcheck.audit(
        torch.rand, rng="PyTorch", expect="Uniform", contracts="Range", quick=True
    ).ok


def test_a_callables_gpu_is_that_of_its_output(monkeypatch):
    from rngcheck._declaration import Declaration
    from rngcheck._driver import Layout

    monkeypatch.setattr("rngcheck._native.why_no_gpu", lambda: None)
    declared = Declaration.__new__(Declaration)
    declared._place([None, None], [Layout("f32", [4], "cpu"), Layout("f32", [4], "cuda:1")])
    assert (declared.on_gpu, declared.gpu) == (True, 1)


def test_a_file_can_be_given_device_pointers():
    kernel = Path(__file__).parents[3] / "examples" / "sound.cpp"
    report = rngcheck.audit(kernel, device="cuda", contracts="backward")
    assert report["backward"].backend == "cuda"
    with pytest.raises(TypeError, match="device= is for a kernel's file"):
        rngcheck.audit(np.random.random, rng="numpy", device="cuda")
