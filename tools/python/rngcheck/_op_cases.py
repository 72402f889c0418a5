"""Makes an op that a traced job used into a callable to audit, with its law."""

import functools
import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import _native
from ._operators import Gpu, gpu_text
from ._promises import Categorical
from .survey import Case, from_scipy

torch: Any = importlib.import_module("torch")

_DTYPES = {
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    "bfloat16": "bf16",
    "bool": "bool",
}
_WIDE = ("float32", "float64")
_NAMES = {
    "native_dropout": "dropout",
    "_fused_dropout": "dropout",
    "_standard_gamma": "gamma",
    "_sample_dirichlet": "dirichlet",
    "rrelu_with_noise": "rrelu",
    "rrelu_with_noise_": "rrelu",
}
_ATTENTIONS = {
    form.format(backend): backend
    for backend in ("flash", "efficient", "cudnn")
    for form in ("_scaled_dot_product_{}_attention", "_{}_attention_forward")
}
_SCALARS_IN_NAMES = (
    *("p", "dropout_p", "from", "to", "mean", "std", "lambd", "median", "sigma"),
    *("lower", "upper", "num_samples", "replacement"),
)
_VECTOR_BYTES = 16


class NotRebuilt(Exception):
    """The message says why, for the report."""


def _dense_strides(shape: Sequence[int], order: Sequence[int]) -> tuple[int, ...]:
    """`order` has the axes from the outermost in."""
    return tuple(
        math.prod(shape[each] for each in order[order.index(axis) + 1 :])
        for axis in range(len(shape))
    )


def _cut(shape: Sequence[int], most: int, least: int = 1) -> tuple[int, ...]:
    """Shortens the outer axes first, and each to no less than `least`."""
    cut = list(shape)
    for axis, length in enumerate(shape):
        cut[axis] = min(length, max(most // (math.prod(cut) // length), least))
        if cut[axis] > 16:  # A kernel chooses its vectors by the remainder.
            cut[axis] -= (cut[axis] - length) % 8
        if math.prod(cut) <= most:
            break
    return tuple(cut)


@dataclass(frozen=True)
class Tensor:
    """How an argument lay in memory."""

    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def layout(self) -> list[str]:
        """Words for what is unusual about it."""
        plain = _dense_strides(self.shape, range(len(self.shape)))
        triples = zip(self.shape, self.strides, plain, strict=True)
        is_plain = all(length == 1 or stride == usual for length, stride, usual in triples)
        words = [] if is_plain else ["strides=" + "x".join(map(str, self.strides))]
        start = self.offset * getattr(torch, self.dtype).itemsize % _VECTOR_BYTES
        return [*words, f"misaligned={start}"] if start else words

    @property
    def is_dense(self) -> bool:
        triples = zip(self.shape, self.strides, self.within(self.shape).strides, strict=True)
        return all(length == 1 or stride == dense for length, stride, dense in triples)

    def within(self, whole: Sequence[int]) -> "Tensor":
        """Cut to broadcast to `whole`, with its axes in the same order in memory."""
        shape = tuple(map(min, self.shape, whole[len(whole) - len(self.shape) :]))
        order = sorted(range(len(shape)), key=lambda axis: -self.strides[axis])
        return replace(self, shape=shape, strides=_dense_strides(shape, order))

    def empty(self, device: str) -> Any:
        last = sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True))
        memory = torch.empty(
            self.offset + last + 1, dtype=getattr(torch, self.dtype), device=device
        )
        return memory.as_strided(self.shape, self.strides, self.offset)

    def holding(self, values: Any, device: str) -> Any:
        """`values` is a number, or a tensor that is repeated or cut to fit."""
        tensor = own = self.empty(device)
        for axis, stride in enumerate(self.strides):
            if stride == 0:
                own = own.narrow(axis, 0, 1)
        if not isinstance(values, torch.Tensor):
            own.fill_(values)
            return tensor
        values = values.to(device)
        for axis, length in enumerate(own.shape):
            indices = torch.arange(length, device=device) % values.shape[axis]
            values = values.index_select(axis, indices)
        own.copy_(values)
        return tensor


@dataclass(frozen=True)
class Op:
    """One distinct call, as `_recorder.op_samples` kept it."""

    op: str
    overload: str
    dtype: str
    device: str
    arguments: Mapping[str, Any]
    values: Path
    why_not: str

    @staticmethod
    def read(sample: Mapping[str, Any], path: Path) -> "Op":
        arguments = {
            key: Tensor(each["dtype"], tuple(each["shape"]), tuple(each["strides"]), each["offset"])
            if isinstance(each, dict)
            else each
            for key, each in sample["arguments"].items()
        }
        op, why_not = sample["op"], sample["why_not"]
        if "nested or sparse" in arguments.values():
            why_not = "it was given a nested or sparse tensor"
        elif op in _ATTENTIONS:
            try:
                op, arguments = _as_sdpa(op, arguments)
            except NotRebuilt as error:
                why_not = str(error)
        overload, dtype, device = (sample[key] for key in ("overload", "dtype", "device"))
        return Op(op, overload, dtype, device, arguments, path.with_name(sample["values"]), why_not)

    @property
    def tensors(self) -> dict[str, Tensor]:
        return {key: each for key, each in self.arguments.items() if isinstance(each, Tensor)}

    @property
    def is_attention(self) -> bool:
        return self.op in _ATTENTIONS

    @property
    def is_reachable(self) -> bool:
        return self.device == "cpu" or (self.device == "cuda" and torch.cuda.is_available())

    @property
    def is_mask(self) -> bool:
        """On the CPU, and in place or by channel on a GPU, dropout is `bernoulli_`."""
        has_rate = "dropout_p" in self.arguments or "dropout" in self.arguments
        return has_rate or "dropout" in self.op or self.op == "bernoulli_"

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        """That of its tensors; for attention, that of the mask."""
        tensors = self.tensors
        if self.is_attention and not self.why_not:
            return (*tensors["query"].shape[:3], tensors["key"].shape[2])
        shapes = [each.shape for each in tensors.values()]
        if self.op in ("normal", "binomial") and shapes:
            return tuple(torch.broadcast_shapes(*shapes))
        return shapes[0] if shapes else ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def draws(self) -> int:
        if self.op == "multinomial":
            return int(math.prod(self.shape[:-1]) * self.arguments["num_samples"])
        return self.size

    @property
    def is_dear(self) -> bool:
        """Whether each value costs a pass over a vocabulary."""
        return self.size > 256 * self.draws

    @property
    def family(self) -> str:
        name = f"attention:{_ATTENTIONS[self.op]}" if self.is_attention else self.op
        return f"{_NAMES.get(name, name)}:{_DTYPES.get(self.dtype, self.dtype)}"

    @property
    def parameters(self) -> str:
        given = {key: self.arguments.get(key) for key in _SCALARS_IN_NAMES}
        if self.op == "_fused_dropout":
            given["p"] = 1 - self.arguments["p"]
        words = [
            key if value is True else f"{key}={value:{'.6g' if isinstance(value, float) else ''}}"
            for key, value in given.items()
            if isinstance(value, int | float) and value is not False
        ]
        if self.arguments.get("is_causal"):
            words.append("causal")
        if "attn_bias" in self.tensors:
            words.append("bias")
        return ",".join(words).replace("dropout_p", "p")

    @property
    def layout(self) -> list[str]:
        if not self.is_attention:
            return next((each.layout for each in self.tensors.values()), [])
        # The width chooses the kernel. A name leaves out the usual one.
        width = self.tensors["query"].shape[-1] if "query" in self.tensors else 64
        return [] if width == 64 else [f"head_dim={width}"]

    @property
    def name(self) -> str:
        shape = "x".join(map(str, self.shape)) or "1"
        return ":".join(filter(None, (self.family, shape, self.parameters, *self.layout)))

    @property
    def _most_elements(self) -> int:
        """As many as are audited in a few seconds."""
        if self.is_dear:
            return 2**22 if self.device == "cuda" else 2**17
        if self.is_attention:  # Only a quarter of a causal mask is looked at.
            return 2**25 if self.arguments["is_causal"] else 2**23
        if self.device == "cuda" and self.op in _JUDGED_ON_GPU and not self.values.exists():
            return 2**23
        return 2**17 if self.op == "randperm" else 2**19

    def cut(self, scale: int, gpu: Gpu | None) -> "Op":
        """Itself, or a smaller one that stands in for it."""
        if self.why_not or not self.is_reachable or not (self.is_attention or self.op in _LAWS):
            return self
        most = self._most_elements * scale
        if max(self.size, self.draws) <= most:
            return self
        if self.is_attention:
            return replace(self, arguments=_cut_attention(self, _cut(self.shape, most, least=2)))
        if self.device == "cuda" and "dropout" in self.op:
            return replace(self, arguments=_cut_dropout(self, most, gpu))
        arguments, shape = dict(self.arguments), _cut(self.shape, most)
        if self.op in ("multinomial", "_sample_dirichlet"):
            picks = min(arguments.get("num_samples", 1), most)
            shape = (*_cut(self.shape[:-1], most // max(self.shape[-1], picks)), self.shape[-1])
            if self.op == "multinomial":
                arguments["num_samples"] = picks
        elif self.op == "randperm":
            arguments["n"] = shape[0]
        arguments |= {key: each.within(shape) for key, each in self.tensors.items()}
        return replace(self, arguments=arguments)

    def case(self) -> Case:
        if self.why_not:
            raise NotRebuilt(self.why_not)
        if not self.is_reachable:
            raise NotRebuilt(f"it ran on {self.device}, which the audit cannot reach")
        if self.dtype not in _DTYPES:
            raise NotRebuilt(f"{self.dtype} cannot be audited")
        if self.size == 1:
            raise NotRebuilt("it draws a single value, which is too few to judge")
        if self.is_attention:
            return _attention(self)
        if self.op not in _LAWS:
            raise NotRebuilt("rngcheck has no way to show the numbers that it draws")
        return _sampler(self)


def _cut_dropout(op: Op, most: int, gpu: Gpu | None) -> dict[str, Any]:
    """Whether it reserves enough depends on its size, so only whole turns of the grid are cut."""
    own = torch.cuda.get_device_properties(torch.cuda.current_device())
    sms, threads = own.multi_processor_count, own.max_threads_per_multi_processor
    if gpu is not None:
        sms, threads = _native.geometry(gpu_text(gpu))
    turn = 8 * sms * (threads // 256 * 256)
    size = min(op.size, op.size % turn + max(most // turn - 1, 1) * turn)
    ((key, tensor),) = op.tensors.items()
    # With gaps it runs another kernel.
    flat = replace(tensor, shape=(size,), strides=(1 if tensor.is_dense else 2,))
    return {**op.arguments, key: flat}


# Attention


def _as_sdpa(op: str, given: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The call of `_scaled_dot_product_*` that ends in the same kernel, so that the two merge."""
    special = ("cum_seq_q", "cu_seqlens_q", "seqused_k", "seqlen_k", "alibi_slopes", "q_descale")
    windows = ("window_size", "window_size_left", "window_size_right")
    if (
        any(given.get(key) is not None for key in special)
        or any(given.get(key) not in (None, -1) for key in windows)
        or given.get("custom_mask_type", 0) > 1
        or len(given["query"].shape) != 4
    ):
        raise NotRebuilt("attention with ragged lengths, a window or slopes is not rebuilt")
    backend = _ATTENTIONS[op]
    arguments = {key: given[key] for key in ("query", "key", "value", "dropout_p")}
    if op in ("_flash_attention_forward", "_efficient_attention_forward"):
        for key in ("query", "key", "value"):
            shape, strides = ((a, c, b, d) for a, b, c, d in (given[key].shape, given[key].strides))
            arguments[key] = replace(given[key], shape=shape, strides=strides)
    arguments["is_causal"] = bool(given.get("is_causal") or given.get("custom_mask_type"))
    if backend != "flash":
        arguments["attn_bias"] = given.get("attn_bias") or given.get("bias")
        arguments["compute_log_sumexp"] = given["compute_log_sumexp"]
    return f"_scaled_dot_product_{backend}_attention", arguments


def _cut_attention(op: Op, mask: Sequence[int]) -> dict[str, Any]:
    """The strides stay, since a back end wants them aligned."""
    batch, heads, rows, columns = mask
    arguments = dict(op.arguments)
    for key, tensor in op.tensors.items():
        if key == "attn_bias":
            shape = tuple(map(min, tensor.shape, mask[4 - len(tensor.shape) :]))
        elif key == "query":
            shape = (batch, heads, rows, tensor.shape[3])
        else:
            shape = (batch, math.gcd(heads, tensor.shape[1]), columns, tensor.shape[3])
        arguments[key] = replace(tensor, shape=shape)
    return arguments


def _attention(op: Op) -> Case:
    """Equal scores, and an identity for the values, leave the mask in the output.

    An output has only head_dim columns, so each further block of keys takes another call from the
    same state. A bias is all zeros, and of a causal mask only a corner that it leaves open is seen.
    """
    rows, columns = op.shape[2:]
    first_row = 0
    if op.arguments["is_causal"]:
        # Open whether the diagonal starts at the top left or ends at the bottom right.
        first_row = rows - max(min(rows, columns) // 2, 1)
        columns = min(first_row + 1 + min(columns - rows, 0), columns)
    arguments = {**op.arguments, **{k: v.holding(0, op.device) for k, v in op.tensors.items()}}
    value = op.tensors["value"]
    keys, width = (torch.arange(length, device=op.device) for length in value.shape[2:])
    blocks = [
        value.holding((keys[:, None] == start + width)[None, None], op.device)
        for start in range(0, columns, len(width))
    ]
    attend = getattr(torch.ops.aten, op.op).default

    def kept(rate: float) -> Any:
        state, parts = torch.cuda.get_rng_state(), []
        for block in blocks:
            torch.cuda.set_rng_state(state)
            output = attend(**{**arguments, "value": block, "dropout_p": rate})[0]
            parts.append(output[:, :, first_row:] != 0)
        return torch.cat(parts, -1)[..., :columns].contiguous()

    if not kept(0.0).all():
        raise NotRebuilt("its output has zeros even without dropout, which hide the mask")
    rate = op.arguments["dropout_p"]
    return Case(op.name, lambda: kept(rate), **_bernoulli(1 - rate))


# The other ops. A law gets the op and its arguments, and returns arguments of `audit`.

Declared = dict[str, Any]


def _law(text: str, in_scipy: str, *parameters: Any) -> Declared:
    """Our own law where the parameters are the same everywhere, since that is judged faster."""
    given = [torch.as_tensor(each, dtype=torch.float64, device="cpu") for each in parameters]
    if all(each.min() == each.max() for each in given):
        return {"expect": ":".join([text, *(repr(each.max().item()) for each in given)])}
    return {"expect": from_scipy(in_scipy, *(each.numpy() for each in given))}


def _require_chance(varies: Any) -> None:
    if not torch.as_tensor(varies).any():
        raise NotRebuilt("its parameters leave nothing to chance")


def _bernoulli(p: Any) -> Declared:
    _require_chance((p > 0) & (p < 1))
    return _law("bernoulli", "bernoulli", p)


def _uniform(op: Op, given: Mapping[str, Any]) -> Declared:
    # The kernels round the ends to the dtype first.
    ends = torch.tensor([given["from"], given["to"]], dtype=torch.float64, device="cpu")
    low, high = ends.to(getattr(torch, op.dtype)).tolist()
    _require_chance(low < high)
    if (low, high) != (0, 1):  # Scaling may round up to the end, which only at 1 does harm.
        high = math.nextafter(high, math.inf)
    return {"expect": f"uniform:{low!r}:{high!r}"}


def _normal(op: Op, given: Mapping[str, Any]) -> Declared:
    mean, std = given["mean"], given["std"]
    _require_chance(std > 0)
    # With tensors it rounds three times, which no law allows for in 16 bits.
    if op.op == "normal" and not (op.dtype in _WIDE and torch.as_tensor(std > 0).all()):
        return {}
    return _law("normal", "norm", mean, std)


def _integers(op: Op, given: Mapping[str, Any]) -> Declared:
    dtype = getattr(torch, op.dtype)
    if dtype.is_floating_point:
        largest = int(2 / torch.finfo(dtype).eps)
    else:
        largest = 1 if dtype == torch.bool else torch.iinfo(dtype).max
    low, high = given.get("from", 0), given.get("to")
    high = largest + 1 if high is None else high
    _require_chance(high - low > 1)
    if high - low == 2**64:
        return {"expect": "bits"}
    if dtype.is_floating_point and max(-low, high - 1) > largest:
        return {}
    # The law's end must fit in 64 signed bits, and no audit would meet the last value.
    return {"expect": f"randint:{low}:{min(high, 2**63 - 1)}"}


def _multinomial(op: Op, given: Mapping[str, Any]) -> Declared:
    weights = given["self"]
    _require_chance(weights.count_nonzero(-1) > 1)
    weights = weights.double().cpu().numpy()
    if given["replacement"] or given["num_samples"] == 1:
        return {"expect": Categorical(weights if weights.ndim == 1 else weights[:, None])}
    return {"expect": Categorical(weights, replacement=False)}


def _poisson(op: Op, given: Mapping[str, Any]) -> Declared:
    _require_chance(given["self"] > 0)
    return _law("poisson", "poisson", given["self"])


def _binomial(op: Op, given: Mapping[str, Any]) -> Declared:
    count, p = given["count"], given["prob"]
    _require_chance((count > 0) & (p > 0) & (p < 1))
    if (count % 1 != 0).any():
        return {}
    return _law("binomial", "binom", count, p)


def _gamma(op: Op, given: Mapping[str, Any]) -> Declared:
    # Below that, values underflow and are raised to the smallest float on purpose.
    if given["self"].min() < 0.25:
        return {}
    return _law("gamma", "gamma", given["self"])


_LAWS: dict[str, Callable[[Op, Mapping[str, Any]], Declared]] = {
    "native_dropout": lambda op, given: _bernoulli(1 - given["p"]),
    "_fused_dropout": lambda op, given: _bernoulli(given["p"]),
    "bernoulli_": lambda op, given: _bernoulli(given["p"]),
    "bernoulli": lambda op, given: _bernoulli(given["self"]),
    "uniform_": _uniform,
    "normal_": _normal,
    "normal": _normal,
    "random_": _integers,
    "randperm": lambda op, given: {"expect": "permutation"},
    "multinomial": _multinomial,
    "exponential_": lambda op, given: {"expect": f"exponential:{given['lambd']!r}"},
    "geometric_": lambda op, given: {"expect": f"geometric:{given['p']!r}"},
    "log_normal_": lambda op, given: {"expect": f"lognormal:{given['mean']!r}:{given['std']!r}"},
    "cauchy_": lambda op, given: {"expect": from_scipy("cauchy", given["median"], given["sigma"])},
    "poisson": _poisson,
    "binomial": _binomial,
    "_standard_gamma": _gamma,
    "_sample_dirichlet": lambda op, given: {"related_axes": [len(op.shape) - 1]},
    "rrelu_with_noise": lambda op, given: {},
    "rrelu_with_noise_": lambda op, given: {},
}
_JUDGED_ON_GPU = (
    *("native_dropout", "_fused_dropout", "bernoulli_", "uniform_", "normal_", "random_"),
    *("exponential_", "geometric_", "log_normal_"),
)
# A narrower dtype cannot hold their tails or their counts.
_NEED_WIDE_FLOATS = (
    *("geometric_", "log_normal_", "cauchy_", "poisson", "binomial", "_standard_gamma"),
)


def _sampler(op: Op) -> Case:
    kept = torch.load(op.values, weights_only=True) if op.values.exists() else {}
    is_rrelu = op.op.startswith("rrelu")
    overload = "" if op.op == "multinomial" else op.overload
    function = getattr(getattr(torch.ops.aten, op.op), overload or "default")
    given, written = {}, {}
    for argument in function._schema.arguments:
        key, value = argument.name, op.arguments.get(argument.name)
        if not isinstance(value, Tensor):
            given[key] = value
        elif argument.alias_info is not None and argument.alias_info.is_write:
            written[key] = value
        else:  # Only a negative input makes rrelu draw.
            given[key] = value.holding(kept.get(key, -1 if is_rrelu else 1), op.device)

    def draw() -> Any:
        fresh = {
            key: each.holding(-1, op.device) if is_rrelu else each.empty(op.device)
            for key, each in written.items()
        }
        output = function(**given, **fresh)
        if isinstance(output, tuple):  # Dropout's mask.
            return output[1]
        is_integer_law = op.op in ("random_", "randperm")
        needs_cast = is_integer_law and (output.is_floating_point() or op.dtype == "bool")
        return output.long() if needs_cast else output

    declared = _LAWS[op.op](op, given)
    if op.op in _NEED_WIDE_FLOATS and op.dtype not in _WIDE:
        declared = {"non_finite": ("inf", "-inf")}
    return Case(op.name, draw, **declared)
