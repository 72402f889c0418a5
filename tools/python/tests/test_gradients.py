"""`backward` by finite differences."""

import numpy as np
import pytest

from rngcheck import audit


def backward(function, inputs, rng="torch", **more):
    return audit(function, inputs=inputs, rng=rng, contracts="backward", quick=True, **more)[
        "backward"
    ]


@pytest.fixture
def rows(torch):
    torch.manual_seed(0)

    def of(dtype=torch.float32, needs_gradient=True):
        def inputs(n):
            x = torch.randn(n, 16, generator=torch.Generator().manual_seed(0))
            return (x.to(dtype).requires_grad_(needs_gradient),)

        return inputs

    return of


@pytest.fixture
def block(torch):
    def of(dtype=torch.float32, kink=None):
        torch.manual_seed(0)
        nn = torch.nn
        return nn.Sequential(
            nn.Linear(16, 32), kink or nn.GELU(), nn.Dropout(0.2), nn.Linear(32, 16)
        ).to(dtype)

    return of


@pytest.mark.parametrize("reentrant", [True, False])
@pytest.mark.parametrize("dtype", ["float64", "float32", "bfloat16"])
def test_a_checkpoint_must_restore_the_generator(torch, rows, block, dtype, reentrant):
    from torch.utils.checkpoint import checkpoint

    dtype = getattr(torch, dtype)
    layer = block(dtype, torch.nn.ReLU())

    def verdict(preserves):
        def forward(x):
            return checkpoint(layer, x, use_reentrant=reentrant, preserve_rng_state=preserves)

        return backward(forward, rows(dtype)).verdict

    assert (verdict(True), verdict(False)) == ("pass", "fail")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_recomputation_under_another_seed_is_seen_by_the_differences(torch, rows, dtype):
    from torch.utils.checkpoint import checkpoint

    # Only the input has a gradient, and most of that comes by the residual path.
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, 0.1, norm_first=True)
    layer.to(getattr(torch, dtype)).requires_grad_(False)

    def forward(x):
        seed = int(torch.randint(2**31, ()))

        def seeded(x):
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed + torch.is_grad_enabled())
                return layer(x)

        return checkpoint(seeded, x, use_reentrant=True)

    assert "finite difference" in backward(forward, rows(getattr(torch, dtype))(96)).seen


def test_kinks_closer_than_any_step_raise_no_alarm(torch, rows):
    def sorted_with_noise(x):
        return (x + 0.1 * torch.randn_like(x)).view(-1, 32).sort().values

    for seed in range(4):
        assert backward(sorted_with_noise, rows(torch.bfloat16)(512), seed=seed).verdict != "fail"


def test_parameters_are_varied_where_the_input_has_no_gradient(torch, rows, block):
    from torch.utils.checkpoint import checkpoint

    layer = block()
    assert backward(layer, rows(needs_gradient=False)).verdict == "pass"
    faulty = backward(
        lambda x: checkpoint(layer, x, use_reentrant=False, preserve_rng_state=False),
        rows(needs_gradient=False),
    )
    assert faulty.verdict == "fail"


@pytest.mark.parametrize("fault", [None, "redraws", "unscaled", "rewinds"])
def test_a_custom_function(torch, rows, fault):
    class Noise(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.seed = int(torch.randint(2**31, ()))
            ctx.state = torch.get_rng_state()
            return 1.1 * x * torch.rand(x.shape, generator=torch.Generator().manual_seed(ctx.seed))

        @staticmethod
        def backward(ctx, grad):
            # "rewinds" is right for as long as nothing has drawn since.
            has_moved = not torch.equal(ctx.state, torch.get_rng_state())
            seed = ctx.seed + (fault == "redraws" or (fault == "rewinds" and has_moved))
            noise = torch.rand(grad.shape, generator=torch.Generator().manual_seed(seed))
            return grad * noise * (1 if fault == "unscaled" else 1.1)

    assert backward(Noise.apply, rows()).verdict == ("fail" if fault else "pass")


@pytest.mark.parametrize("preserves", [True, False])
def test_a_transformer_layer_in_bf16(torch, preserves):
    from torch.utils.checkpoint import checkpoint

    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, 0.1).bfloat16()
    x = torch.randn(8, 12, 16).bfloat16().requires_grad_()
    result = backward(
        lambda x: checkpoint(layer, x, use_reentrant=True, preserve_rng_state=preserves), (x,)
    )
    assert result.verdict == ("pass" if preserves else "fail")


def test_a_block_may_return_nested_outputs(torch):
    x = torch.randn(8, 4, 16, requires_grad=True)
    assert backward(torch.nn.LSTM(16, 16, 2, dropout=0.3), (x,)).verdict == "pass"
    attention = torch.nn.MultiheadAttention(16, 2, dropout=0.1)
    assert (
        backward(lambda x: {"both": attention(x, x, x, need_weights=False)}, (x,)).verdict == "pass"
    )


def test_through_torch_compile(torch, rows, block):
    compiled = torch.compile(block(), backend="aot_eager", dynamic=True)
    assert backward(compiled, rows()).verdict == "pass"


def test_what_allows_no_verdict_says_why(torch, rows):
    def straight_through(x):
        return x + (torch.floor(x + torch.rand_like(x)) - x).detach()

    def gamma(x):
        return torch.distributions.Gamma(x.exp(), 1).rsample()

    def own_leaf(n):
        return torch.ones(n, requires_grad=True) * torch.rand(n)

    for function, inputs, why in [
        (straight_through, rows(), "straight-through|no verdict"),
        (gamma, rows(), "implicit"),
        (own_leaf, None, "give inputs="),
    ]:
        result = backward(function, inputs)
        assert (result.verdict, result.undecided) == ("skip", True)
        assert any(word in result.reason for word in why.split("|"))


def test_an_input_with_zeros_is_no_dropped_one(torch):
    def inputs(n):
        return (torch.linspace(-1, 1, n).requires_grad_(),)

    assert backward(torch.nn.Dropout(), inputs).verdict == "pass"


@pytest.mark.parametrize("fault", [False, True])
def test_a_custom_vjp_of_jax(jax, fault):
    def noise(key, x):
        return x * jax.random.uniform(key, x.shape)

    def pulled_back(key, grad):
        return None, noise(jax.random.fold_in(key, 1) if fault else key, grad)

    function = jax.custom_vjp(noise)
    function.defvjp(lambda key, x: (noise(key, x), key), pulled_back)
    result = backward(function, (jax.numpy.asarray(np.linspace(1, 2, 256)),), rng="jax")
    assert result.verdict == ("fail" if fault else "pass")
