"""`generate`, `multiplex`, `multiplex_grad` and `sequence_erase`."""

import gc

import numpy as np
import pytest

import rngcheck


def test_portable_bits_are_the_published_philox_answer():
    bits = rngcheck.generate("portable", "bits", 4, dtype="u32", seed=0)
    assert np.from_dlpack(bits).tolist() == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert (bits.shape, bits.dtype, bits.device, bits.offset_after) == ((4,), "u32", "cpu", 4)


def test_shapes_offsets_and_parameters_reach_the_profile():
    def draw(n, **more):
        return np.asarray(
            rngcheck.generate("portable", "uniform", n, seed=3, low=2, high=5, **more)
        )

    whole = draw((3, 4))
    assert whole.min() >= 2
    assert np.array_equal(whole[1], draw(4, offset=4))
    assert draw(0).shape == (0,)
    dropped = rngcheck.generate("portable", "dropout", 100, seed=1, p=0.5)
    assert set(np.asarray(dropped)) == {0, 2}


def test_an_array_is_shared_and_outlives_its_owner():
    array = rngcheck.generate("portable", "normal", 1 << 16, dtype="f16", seed=1)
    first, second = np.from_dlpack(array), np.from_dlpack(array)
    assert np.shares_memory(first, second)
    kept = first.copy()
    del array, second
    gc.collect()
    rngcheck.generate("portable", "normal", 1 << 16, dtype="f16", seed=2)
    assert np.array_equal(first, kept)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "f2", "f4", "u8"])
def test_multiplex_and_its_gradient(dtype):
    rng = np.random.default_rng(0)
    inputs = rng.integers(0, 2 if dtype == "?" else 100, (3, 50, 4)).astype(dtype)
    ids = rng.integers(0, 3, 50)
    out = rngcheck.multiplex(inputs, ids)
    assert np.array_equal(out, inputs[ids, np.arange(50)])
    for index, grad in enumerate(rngcheck.multiplex_grad(out, ids.tolist(), 3)):
        assert np.array_equal(grad, inputs[index] * (ids == index)[:, None])


def test_sequence_erase_rewrites_the_last_level():
    values = np.array([2, 2, 6, 1, 3, 9, 6, 1, 0, 1], np.int32)
    left, lod = rngcheck.sequence_erase(values, [[0, 2, 3], [0, 3, 6, 10]], {2, 3, 5})
    assert (np.asarray(left).tolist(), left.dtype) == ([6, 1, 9, 6, 1, 0, 1], "i32")
    assert lod == [[0, 2, 3], [0, 1, 3, 7]]
    assert rngcheck.sequence_erase(values, [[0, 10]], [])[1] == [[0, 10]]


ROWS = np.zeros((2, 3), np.float32)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rngcheck.generate("portabel", "uniform", 1, seed=0), ValueError, "portable"),
        (lambda: rngcheck.generate("portable", "uniform", -1, seed=0), ValueError, "-1"),
        (lambda: rngcheck.generate("portable", "uniform", 2**59, seed=0), MemoryError, None),
        (lambda: rngcheck.generate("portable", "uniform", [1] * 9, seed=0), ValueError, "9 axes"),
        (lambda: rngcheck.generate("portable", "uniform", 1, seed=2**64), TypeError, "seed"),
        (lambda: rngcheck.generate("portable", "uniform", 1, seed=0, p=1), ValueError, "'p'"),
        (lambda: rngcheck.generate("portable", "uniform", 1, seed=0, offset=1), ValueError, "4"),
        (lambda: rngcheck.generate("jax", "uniform", 1, seed=0, device="tpu"), ValueError, "tpu"),
        (lambda: rngcheck.multiplex([], [0]), ValueError, "empty"),
        (lambda: rngcheck.multiplex([ROWS, None], [0, 0]), TypeError, r"inputs\[1\]"),
        (lambda: rngcheck.multiplex([ROWS], [0, 1]), ValueError, "1"),
        (lambda: rngcheck.multiplex([ROWS], [0]), ValueError, "ids"),
        (lambda: rngcheck.multiplex([np.float32(1)], [0]), ValueError, None),
        (lambda: rngcheck.multiplex([ROWS, ROWS.T], [0, 0]), ValueError, None),
        (lambda: rngcheck.multiplex_grad(ROWS, [0, 0], 0), ValueError, "count"),
        (lambda: rngcheck.sequence_erase([1, 2], [], [1]), ValueError, "empty"),
        (lambda: rngcheck.sequence_erase([1, 2], [[]], [1]), ValueError, None),
        (lambda: rngcheck.sequence_erase([1, 2], [[0, 9]], [1]), ValueError, "9"),
        (lambda: rngcheck.sequence_erase(np.int64(1), [[0, 1]], [1]), ValueError, None),
        (lambda: rngcheck.sequence_erase(ROWS, [[0, 2]], [1]), ValueError, None),
    ],
)
def test_bad_input_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()
