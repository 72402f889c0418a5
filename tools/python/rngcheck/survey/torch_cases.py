"""PyTorch's random operators."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .. import Axis, Categorical
from . import Case, from_scipy, torch_modules

torch: Any = importlib.import_module("torch")
attention: Any = importlib.import_module("torch.nn.attention")
F = torch.nn.functional

FLOATS = {"f32": torch.float32, "f64": torch.float64, "f16": torch.float16, "bf16": torch.bfloat16}
WEIGHTS = [0.5, 0.0, 2.0, 1.0, 0.01, 0.0, 4.0, 0.25]

Make = Callable[..., Any]
"""`make(shape, value)` is a tensor of the dtype and device at hand."""


def _in_place(make: Make, method: str, *arguments: float) -> Callable[[int], Any]:
    return lambda n: getattr(make((n,), 0), method)(*arguments)


def _samplers(make: Make, dtype: str) -> Iterator[Case]:
    """Those that every float dtype goes through."""
    yield Case(f"uniform_:{dtype}", _in_place(make, "uniform_"), expect="uniform")
    yield Case(f"normal_:{dtype}", _in_place(make, "normal_"), expect="normal")
    yield Case(f"exponential_:{dtype}", _in_place(make, "exponential_"), expect="exponential")
    yield Case(f"bernoulli_:{dtype}", _in_place(make, "bernoulli_", 0.3), expect="bernoulli:0.3")
    yield Case(
        f"dropout:{dtype}",
        lambda n: F.dropout(make((n,), 1, requires_grad=True), 0.3),
        expect="dropout:0.3",
    )
    yield Case(f"rrelu:{dtype}", lambda n: F.rrelu(make((n,), -1), training=True))
    yield Case(
        f"bernoulli:{dtype}", lambda n: make((n,), 0.25).bernoulli(), expect="bernoulli:0.25"
    )


def _wide_samplers(make: Make, dtype: str) -> Iterator[Case]:
    """Those with a loop of rejections, or tails that 16 bits cannot hold."""

    def poisson(rate: float, n: int) -> Any:
        return torch.poisson(make((n,), rate))

    def binomial(count: int, p: float, n: int) -> Any:
        return torch.binomial(make((n,), count), make((n,), p))

    def gamma(shape: float, n: int) -> Any:
        return torch._standard_gamma(make((n,), shape))

    for rate in (0.5, 8, 50, 1000, 10**5, 10**10):
        yield Case(f"poisson:{dtype}:rate={rate}", partial(poisson, rate), expect=f"poisson:{rate}")
    for count, p in ((10, 0.3), (100, 0.09), (1000, 0.4)):
        yield Case(
            f"binomial:{dtype}:count={count},p={p}",
            partial(binomial, count, p),
            expect=f"binomial:{count}:{p}",
        )
    for shape in (0.3, 1, 20):
        yield Case(f"gamma:{dtype}:shape={shape}", partial(gamma, shape), expect=f"gamma:{shape}")
    yield Case(f"cauchy_:{dtype}", _in_place(make, "cauchy_"), expect=from_scipy("cauchy"))
    yield Case(f"log_normal_:{dtype}", _in_place(make, "log_normal_"), expect="lognormal:1:2")
    yield Case(f"geometric_:{dtype}", _in_place(make, "geometric_", 0.2), expect="geometric:0.2")
    yield Case(
        f"trunc_normal_:{dtype}",
        lambda n: torch.nn.init.trunc_normal_(make((n,), 0)),
        expect="truncated-normal",
    )


def _dropouts(make: Make, dtype: str) -> Iterator[Case]:
    yield Case(f"dropout:{dtype}:misaligned", lambda n: F.dropout(make((n + 1,), 1)[1:], 0.5))
    yield Case(f"dropout:{dtype}:strided", lambda n: F.dropout(make((2 * n,), 1)[::2], 0.5))
    yield Case(f"dropout:{dtype}:in-place", lambda n: F.dropout(make((n,), 1), 0.5, inplace=True))
    yield Case(f"alpha_dropout:{dtype}", lambda n: F.alpha_dropout(make((n,), 1), 0.3, True))

    def by_channel(dropout: Any, rank: int, n: int) -> Any:
        return dropout(make((1, n, *[2] * rank), 1), 0.3, True)

    ranks = {"dropout1d": 1, "dropout2d": 2, "dropout3d": 3, "feature_alpha_dropout": 2}
    for name, rank in ranks.items():
        function = partial(by_channel, getattr(F, name), rank)
        yield Case(f"{name}:{dtype}", function, shared_axes=range(2, 2 + rank))


def _integers(device: str) -> Iterator[Case]:
    def randint(high: int, dtype: Any, n: int) -> Any:
        return torch.empty(n, dtype=dtype, device=device).random_(0, high)

    regimes = (("u8", torch.uint8, 100), ("i32", torch.int32, 3 * 2**26))
    for name, dtype, high in (
        *regimes,
        ("i64", torch.int64, 1000),
        ("i64", torch.int64, 3 * 2**61),
    ):
        function = partial(randint, high, dtype)
        yield Case(f"random_:{name}:high={high}", function, expect=f"randint:0:{high}")


def _multinomials(make: Make, dtype: str) -> Iterator[Case]:
    weights = make((len(WEIGHTS),), 0)
    weights.copy_(torch.tensor(WEIGHTS))
    expect = Categorical(weights.tolist())
    yield Case(
        f"multinomial:{dtype}:one-a-row",
        lambda n: torch.multinomial(weights.repeat(n, 1), 1),
        expect=expect,
    )
    yield Case(
        f"multinomial:{dtype}:with-replacement",
        lambda n: torch.multinomial(weights, n, replacement=True),
        expect=expect,
    )
    yield Case(
        f"multinomial:{dtype}:without-replacement",
        lambda n: torch.multinomial(weights.repeat(n, 1), 4),
        expect=Categorical(weights.tolist(), replacement=False),
    )


def _attention_mask(backend: Any, make: Make, p: float, n: int) -> Any:
    """Equal scores and an identity for the values leave the mask in the output."""
    width = 128
    queries, keys = make((2, 2, n // (4 * width), width), 0), make((2, 2, width, width), 0)
    values = torch.diag_embed(make((2, 2, width), 1))
    with attention.sdpa_kernel(backend):
        return F.scaled_dot_product_attention(queries, keys, values, dropout_p=p) != 0


def _attentions(makers: dict[str, Make], device: str) -> Iterator[Case]:
    backends = {"math": ("MATH", "f32")}
    if device == "cuda":
        backends["flash"] = ("FLASH_ATTENTION", "f16")
        backends["efficient"] = ("EFFICIENT_ATTENTION", "f16")
        backends["cudnn"] = ("CUDNN_ATTENTION", "f16")
    # cuDNN compiles a kernel for each length.
    sizes = Axis(choices=[512 * rows for rows in (8, 64, 200, 1024)])
    for name, (member, dtype) in backends.items():
        backend = getattr(attention.SDPBackend, member)
        for p in (0.5, 0.1):
            function = partial(_attention_mask, backend, makers[dtype], p)
            yield Case(
                f"attention:{name}:p={p}", function, expect=f"bernoulli:{1 - p}", shapes=sizes
            )


def cases(device: str | None) -> Iterator[Case]:
    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError("PyTorch has no GPU here; give --device cpu")
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    makers: dict[str, Make] = {
        name: partial(torch.full, dtype=dtype, device=device) for name, dtype in FLOATS.items()
    }
    # The slowest come first, so that workers end together.
    yield Case("randperm", lambda n: torch.randperm(n, device=device), expect="permutation")
    for dtype in ("f32", "bf16"):
        yield from _multinomials(makers[dtype], dtype)
    yield from torch_modules.cases(device)
    yield from _attentions(makers, device)
    for dtype in ("f32", "bf16"):
        yield from _dropouts(makers[dtype], dtype)
    for dtype in ("f32", "f64"):
        yield from _wide_samplers(makers[dtype], dtype)
    for dtype, make in makers.items():
        yield from _samplers(make, dtype)
    yield from _integers(device)
