"""`permutation`, `categorical` and `stochastic_round`."""

import numpy as np
import pytest
import sampling_spec

import rngcheck

ROWS = np.ones((2, 3), np.float32)
TWO = {"seeds": [1, 2], "offsets": [0, 0]}


def listed(array):
    return np.asarray(array).tolist()


@pytest.mark.parametrize("n", [0, 1, 2, 9, 1024, 1025, 2049, 10**5, 2**31 + 1, 2**40])
def test_a_shard_is_as_the_page_says(n):
    start = max(n - 1500, 0)
    shard = rngcheck.permutation(n, seed=3, offset=8, start=start)
    assert listed(shard) == sampling_spec.permutation(n, range(start, n), 3, 8)
    assert (shard.dtype, shard.offset_after) == ("i64", 12)


def test_the_ranks_shards_join_to_what_generate_gives():
    whole = rngcheck.generate("portable", "permutation", 5000, dtype="i32", seed=1)
    shards = [
        listed(rngcheck.permutation(5e3, seed=1, start=start, stop=start + 1250, dtype=np.int32))
        for start in range(0, 5000, 1250)
    ]
    assert np.concatenate(shards).tolist() == listed(whole)


def test_rounding_is_as_the_page_says():
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(50, 41)) * 2.0 ** rng.integers(-30, 17, (50, 41))).astype("f4").T
    out = rngcheck.stochastic_round(x, "f16", seed=4, offset=12)
    words = sampling_spec.numbers(x.size, "<u4", 4, offset=12)
    expected = list(map(sampling_spec.round_to_f16, x.ravel().tolist(), words))
    assert np.asarray(out).ravel().tolist() == expected
    assert (out.shape, out.offset_after) == (x.shape, 12 + 2052)


@pytest.mark.parametrize("logits", [False, True])
def test_categorical_is_as_the_page_says(logits):
    rng = np.random.default_rng(0)
    weights = rng.random((12, 3000)) ** 9 * 10.0 ** rng.integers(-40, 38, (12, 1))
    rows = np.float32(np.log(weights) if logits else weights)
    seeds, offsets = [2**64 - 1, *range(11)], [*range(11), 2**63 + 3]
    expected = list(map(sampling_spec.categorical, rows.tolist(), seeds, offsets, [logits] * 12))
    drawn = rngcheck.categorical(rows, seeds=seeds, offsets=offsets, logits=logits)
    assert listed(drawn) == expected


def test_categorical_takes_rows_and_numbers_as_people_have_them(torch):
    logits = torch.randn(6, 4, 2000, requires_grad=True).bfloat16()
    seeds = [-5, 1, 2, 3, 4, 5]

    def drawn(rows, row_seeds, row_offsets):
        return listed(rngcheck.categorical(rows, seeds=row_seeds, offsets=row_offsets, logits=True))

    expected = drawn(logits[:, -1].float().contiguous(), seeds, [7] * 6)
    assert len(set(expected)) > 1
    for numbers in (torch.tensor(seeds), np.int32(seeds), np.int64(seeds).view("u8"), tuple(seeds)):
        assert drawn(logits[:, -1], numbers, torch.tensor(7).expand(6)) == expected
    assert drawn(logits[2, -1], 2, 7) == expected[2]
    grid = drawn(logits, [[seed] * 4 for seed in seeds], np.full((6, 4), 7))
    assert [row[-1] for row in grid] == expected
    assert drawn(logits[:0, 0], [], []) == []


def test_logits_follow_their_softmax():
    logits = np.float32([3, 1000, 999.5, -np.inf, 997])
    rows = np.broadcast_to(logits, (10**5, 5))
    drawn = rngcheck.categorical(rows, seeds=[1] * 10**5, offsets=range(10**5), logits=True)
    shares = np.exp(logits - 1000.0) / np.exp(logits - 1000.0).sum()
    assert np.all(abs(np.bincount(np.asarray(drawn)) - 1e5 * shares) <= 5 * np.sqrt(1e5 * shares))


def test_a_rounding_is_held_to_ours_on_its_own_input():
    def verdict(fn, **arguments):
        report = rngcheck.audit(
            fn,
            inputs=lambda n: (np.random.default_rng(n).normal(size=n).astype("f4"),),
            reserve=lambda n: (n + 3) // 4 * 4,
            like="portable:stochastic-round",
            contracts="agreement",
            quick=True,
            **arguments,
        )
        return report["agreement"].verdict

    def same(x, seed, offset):
        words = sampling_spec.numbers(x.size, "<u4", seed, offset=offset)
        return np.float16(list(map(sampling_spec.round_to_f16, x.tolist(), words)))

    assert verdict(same, expect="rounding", shapes=rngcheck.Axis(most=300)) == "pass"
    assert verdict(lambda x, _seed, _offset: x.astype("f2"), expect="rounding") == "fail"
    assert verdict(same, shapes=rngcheck.Axis(most=300)) == "skip"


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rngcheck.permutation(2**31 + 1, seed=0, dtype="i32"), ValueError, "use i64"),
        (lambda: rngcheck.permutation(2**40 + 1, seed=0), ValueError, r"2\^40"),
        (lambda: rngcheck.permutation(-1, seed=0), ValueError, "not -1"),
        (lambda: rngcheck.permutation(9, seed=0, start=5, stop=4), ValueError, "5 and 4"),
        (lambda: rngcheck.permutation(9, seed=0, stop=10), ValueError, "0 and 10"),
        (lambda: rngcheck.permutation(9, seed=0, offset=1), ValueError, "multiple of 4"),
        (lambda: rngcheck.permutation(9, seed=0, dtype="f32"), ValueError, "i32 or i64"),
        (
            lambda: rngcheck.generate("portable", "permutation", 2**39, dtype="i32", seed=0),
            ValueError,
            "use i64",
        ),
        (
            lambda: rngcheck.generate("torch-cpu", "permutation", (2, 3), dtype="i64", seed=0),
            ValueError,
            "one axis",
        ),
        (
            lambda: rngcheck.generate("portable", "stochastic-round", 4, dtype="f16", seed=0),
            ValueError,
            "rngcheck.stochastic_round",
        ),
        (lambda: rngcheck.stochastic_round(np.ones(3), "bf16", seed=0), ValueError, "not f64"),
        (lambda: rngcheck.stochastic_round(ROWS, "f32", seed=0), ValueError, "f16 or bf16"),
        (lambda: rngcheck.stochastic_round(None, "f16", seed=0), TypeError, "x"),
        (lambda: rngcheck.categorical(-ROWS, **TWO), ValueError, "row 0 has the weight -1 for"),
        (lambda: rngcheck.categorical(0 * ROWS, **TWO), ValueError, "row 0 has the weight 0"),
        (lambda: rngcheck.categorical(np.ones((2, 3)), **TWO), ValueError, "not f64"),
        (lambda: rngcheck.categorical(ROWS[:, :0], **TWO), ValueError, "no classes"),
        (lambda: rngcheck.categorical(ROWS[0, 0], **TWO), ValueError, "no classes"),
        (lambda: rngcheck.categorical(ROWS.T, **TWO), ValueError, r"shape \[3\]"),
        (lambda: rngcheck.categorical(ROWS, seeds=1, offsets=[0, 0]), ValueError, "each row"),
        (lambda: rngcheck.categorical(ROWS, seeds=[1.5, 2], offsets=[0, 0]), TypeError, "seeds"),
        (lambda: rngcheck.categorical(ROWS, seeds=[1, 2], offsets=None), TypeError, "offsets"),
        (lambda: rngcheck.categorical(ROWS, seeds=[2**64, 2], offsets=[0, 0]), ValueError, "64"),
    ],
)
def test_bad_input_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_gpu_gives_the_hosts_bits_and_survives_a_bad_row(torch, gpu):
    weights = torch.rand(5, 50257)
    numbers = {"seeds": torch.arange(5, device="cuda"), "offsets": [3] * 5}
    bad = weights.cuda()
    bad[3, 40000] = -2
    with pytest.raises(ValueError, match="row 3 has the weight -2 for class 40000"):
        rngcheck.categorical(bad, **numbers)
    drawn = rngcheck.categorical(weights.cuda(), **numbers)
    assert (drawn.device, listed(drawn)) == (
        "cuda:0",
        listed(rngcheck.categorical(weights, **numbers)),
    )
    rounded = [
        torch.from_dlpack(rngcheck.stochastic_round(x, torch.bfloat16, seed=1)).cpu()
        for x in (weights, weights.cuda())
    ]
    assert torch.equal(*rounded)
    shard = {"seed": 1, "start": 2**39, "stop": 2**39 + 10**5}
    on_gpu = rngcheck.permutation(2**40, device="cuda", **shard)
    assert listed(on_gpu) == listed(rngcheck.permutation(2**40, **shard))
