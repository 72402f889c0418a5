"""PyTorch, on the CPU and on a GPU."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from upstream.cases import FLOATS, NORMALS, UNIFORMS, Case, Sweep
from upstream.framework import Framework, Output, Unavailable, load

DTYPES = {
    "u8": "uint8",
    "i32": "int32",
    "i64": "int64",
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
}

# A range of 2^28 or more takes two words an element.
RANGES = (
    {"low": -5, "high": 1000},
    {"low": 1, "high": 2**28},
    {"low": 0, "high": 2**28},
    {"low": -(2**31), "high": 2**31},
)
WIDE_RANGES = (*RANGES, {"low": 0, "high": 10**12}, {"low": -(2**63), "high": 2**63 - 1})
# Sizes and seeds at which a GPU's `randperm` draws equal keys, and shuffles them out of order.
TIES = ((2, 89), (3, 7367), (100, 94), (21273, 20), (30083, 16), (40000, 13))


def on_cpu(profile: str = "torch-cpu", large: bool = False) -> Framework:
    torch = _require_version(load("torch"), profile)

    def run(case: Case) -> Output:
        torch.default_generator.manual_seed(case.seed)
        return Output(_last_output(torch, case, "cpu"))

    device = f"a CPU, with its {torch.backends.cpu.get_cpu_capability()} kernels"
    cases = _large_cases(profile, 2**32 // 20 - 1) if large else _cpu_cases(profile)
    return Framework("pytorch", _version(torch), device, list(cases), run)


def on_gpu(profile: str = "torch-cuda", large: bool = False) -> Framework:
    torch = _require_version(with_gpu(), profile)
    gpu = torch.cuda.get_device_properties(0)
    sms, threads = gpu.multi_processor_count, gpu.max_threads_per_multi_processor
    generator = torch.cuda.default_generators[0]

    def run(case: Case) -> Output:
        generator.manual_seed(case.seed)
        generator.set_offset(case.offset)
        data = _last_output(torch, case, "cuda:0")
        return Output(data, generator.get_offset())

    grid = sms * (threads // 256) * 256
    cases = list(_large_cases(profile, 2**28) if large else _gpu_cases(profile, grid))
    return Framework("pytorch", _version(torch), gpu.name, cases, run, (sms, threads))


def with_gpu() -> Any:
    """The torch module, with CUDA started."""
    torch = load("torch")
    if torch.version.cuda is None or not torch.cuda.is_available():
        raise Unavailable("PyTorch finds no CUDA GPU")
    torch.cuda.init()
    return torch


def tensor_bytes(tensor: Any) -> bytes:
    host = tensor.cpu().contiguous()
    return ctypes.string_at(host.data_ptr(), host.numel() * host.element_size())


def _version(torch: Any) -> str:
    return str(torch.__version__).partition("+")[0]


def _require_version(torch: Any, profile: str) -> Any:
    if profile.endswith("-2.16") and torch.__version__ < "2.16":
        raise Unavailable(f"PyTorch is {_version(torch)}, which is older")
    return torch


def _last_output(torch: Any, case: Case, device: str) -> bytes:
    return tensor_bytes([_call(torch, case, n, device) for n in case.sizes][-1])


def _call(torch: Any, case: Case, n: int, device: str) -> Any:
    if case.op == "bits":
        # The full range of i64 is two raw words, the first in the high half.
        pairs = torch.empty(n // 2, dtype=torch.int64, device=device).random_(-(2**63), None)
        return pairs.view(torch.int32).view(-1, 2).flip(1)
    params = case.params
    out = torch.empty(n, dtype=getattr(torch, DTYPES[case.dtype]), device=device)
    calls = {
        "uniform": lambda: out.uniform_(params["low"], params["high"]),
        "normal": lambda: out.normal_(params["mean"], params["std"]),
        "exponential": lambda: out.exponential_(params["rate"]),
        "bernoulli": lambda: out.bernoulli_(params["p"]),
        "randint": lambda: out.random_(params["low"], params["high"]),
        "permutation": lambda: torch.randperm(n, out=out),
        "dropout": lambda: torch.nn.functional.dropout(out.fill_(1), params["p"], training=True),
    }
    return calls[case.op]()


def _large_cases(name: str, last: int) -> Iterator[Case]:
    """`randperm` changes its method after `last` elements."""
    yield Case(name, "permutation", "i32", last, seed=5)
    yield Case(name, "permutation", "i32", last + 1, seed=6)
    if name == "torch-cpu":  # A CPU has no offset to show how far a call went.
        yield Case(name, "permutation", "i32", 1000, seed=7, earlier=(last, last + 1))


def _cpu_cases(name: str) -> Iterator[Case]:
    twists = Sweep((1, 7, 312, 313, 624, 625, 5003), [(3, 621, 5), (700, 700)])
    groups = Sweep((1, 15, 16, 17, 31, 32, 625, 5003), [(5, 4), (3, 40, 3), (17, 33), (15, 16)])
    yield from Sweep((2, 622, 624, 626, 5004), [(620, 8)]).cases(name, "bits", ["u32"])
    yield from twists.cases(name, "uniform", FLOATS, UNIFORMS)
    yield from groups.cases(name, "normal", FLOATS, NORMALS)
    yield from twists.cases(name, "randint", ["i32"], RANGES)
    yield from twists.cases(name, "randint", ["i64"], WIDE_RANGES)
    swaps = Sweep((1, 2, 7, 625, 626, 100003), [(1, 2, 9), (700, 700)])
    yield from swaps.cases(name, "permutation", ["i32", "i64"])


def _gpu_cases(name: str, grid: int) -> Iterator[Case]:
    """`grid` is the most threads that a launch has."""
    sizes = (1, 257, grid + 1, 2 * grid + 1, 4 * grid, 4 * grid + 1, 5 * grid + 3)
    sweep = Sweep(sizes, [(4 * grid + 1, 1000)], offsets=[2**34 - 4])
    # A size's largest power-of-two factor sets the width of dropout's vectors.
    widths = replace(sweep, sizes=(7, 8, 1002, 1004, *(5 * grid + k for k in (1, 2, 4, 8))))
    yield from sweep.cases(name, "uniform", FLOATS, UNIFORMS)
    yield from sweep.cases(name, "normal", FLOATS, NORMALS)
    yield from sweep.cases(name, "exponential", FLOATS, [{"rate": 1}, {"rate": 1.7}])
    yield from sweep.cases(name, "bernoulli", ["u8", *FLOATS], [{"p": 0.5}, {"p": 0.3}])
    yield from sweep.cases(name, "randint", ["i32"], RANGES)
    yield from sweep.cases(name, "randint", ["i64"], WIDE_RANGES)
    yield from widths.cases(name, "dropout", FLOATS, [{"p": 0.1}, {"p": 0.75}])
    # Keys fill 32 bits from 21273 elements on, and need 64 from 30084.
    lengths = (1, 2, 3, 257, 21272, 21273, 30083, 30084, grid + 1, 2 * grid + 1)
    sorts = Sweep(lengths, [(5, 30084, 1000)], offsets=[2**34 - 4])
    yield from sorts.cases(name, "permutation", ["i32", "i64"])
    for n, seed in TIES:
        yield Case(name, "permutation", "i64", n, seed)
