import numpy as np
import pytest

import rngcheck


def normals(gpu, n=200_000):
    return np.asarray(rngcheck.generate("torch-cuda", "normal", n, seed=1, offset=8, gpu=gpu))


def test_names_the_call_and_the_gpu():
    found = rngcheck.explain(normals("v100").reshape(500, 400), seed=1)
    match = found.matches[0]
    assert found.ok
    assert (match.profile, match.op, match.offset) == ("torch-cuda", "normal", 8)
    assert (match.geometry, match.gpus, match.matched) == ((80, 2048), ["v100"], 200_000)
    assert match.command in str(found)


def test_says_why_two_arrays_differ():
    found = rngcheck.explain(normals("v100"), normals("t4"), seed=1)
    assert list(found.causes) == ["geometry"]
    assert "from element 40960 on" in found.causes["geometry"]
    assert found.other_matches[0].gpus == ["t4"]
    values = normals("t4", 100)
    assert list(rngcheck.explain(values, np.nextafter(values, np.float32(9))).causes) == [
        "rounding"
    ]


def test_names_no_origin_for_numpys_own_stream():
    found = rngcheck.explain(np.random.default_rng(1).normal(size=100), seed=1, max_offset=1000)
    assert not found
    assert found.matches == []


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_identifies_a_transposed_torch_tensor(torch, dtype):
    torch.manual_seed(3)
    torch.rand(77)
    tensor = torch.empty(20, 30, dtype=getattr(torch, dtype)).t().uniform_(-1, 3)
    (match,) = rngcheck.explain(tensor, seed=3).matches
    assert (match.profile, match.offset, match.column_major) == ("torch-cpu", 77, True)
    assert match.params == {"low": -1, "high": 3}


def test_refuses_bad_input():
    with pytest.raises(ValueError, match="seed is missing"):
        rngcheck.explain(np.ones(3))
    with pytest.raises(ValueError, match="has no values"):
        rngcheck.explain(np.ones(0), seed=1)
    with pytest.raises(ValueError, match="at most 4294967296"):
        rngcheck.explain(np.ones(3), seed=1, max_offset=1 << 40)
    with pytest.raises(TypeError, match="seed cannot be -1"):
        rngcheck.explain(np.ones(3), seed=-1)
    with pytest.raises(TypeError, match="DLPack"):
        rngcheck.explain("x.npy", seed=1)
