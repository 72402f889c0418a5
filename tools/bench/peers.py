"""PyTorch, Triton, JAX and NumPy as peers: `rngcheck bench --peers tools/bench/peers.py`.

The benchmark starts this script and asks it, a line of JSON at a time on descriptor 3, for a job's
peers and then for one sample of a peer whenever its turn comes. A framework that is missing, or
that has no GPU, is left out with a note.
"""

from __future__ import annotations

import importlib
import json
import os
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

Call = Callable[[], Any]
#: Makes so many calls, and returns the seconds that they took together.
Timer = Callable[[int], float]

KINDS = {"f": "float", "bf": "bfloat", "u": "uint", "i": "int"}
#: About a millisecond, in which the host queues a sample's launches.
HOLD_BACK_CYCLES = 2_000_000

notes: dict[str, str] = {}


@dataclass(frozen=True)
class Job:
    profile: str
    op: str
    dtype: str
    n: int
    rows: int

    @staticmethod
    def of(subject: str, n: int, rows: int) -> Job:
        """An operator has no profile, and the dtype gets the frameworks' spelling."""
        profile, op, dtype = f":{subject}".split(":")[-3:]
        kind = dtype.rstrip("0123456789")
        return Job(profile, op, KINDS[kind] + dtype[len(kind) :], n, rows)


@cache
def load(name: str) -> Any:
    module = importlib.import_module(name)
    notes[name] = f"{name} {module.__version__}"
    return module


def host_timer(call: Call) -> Timer:
    def timer(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return time.perf_counter() - start

    return timer


def stream_timer(call: Call) -> Timer:
    """Device time alone, as for rngcheck's own kernels."""
    cuda = load("torch").cuda
    queue = host_timer(call)

    def timer(calls: int) -> float:
        start, stop = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
        cuda._sleep(HOLD_BACK_CYCLES)
        start.record()
        queue(calls)
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) / 1e3

    return timer


def numpy_peer(job: Job) -> Timer | None:
    if job.op == "permutation":
        # `permutation` is this after an allocation, which would only slow it down.
        indices = load("numpy").arange(job.n, dtype=job.dtype)
        return host_timer(partial(load("numpy").random.default_rng(0).shuffle, indices))
    methods = {"uniform": "random", "normal": "standard_normal"}
    methods["exponential"] = "standard_exponential"
    if job.op not in methods or job.dtype not in ("float32", "float64"):
        return None
    numpy = load("numpy")
    draw = getattr(numpy.random.default_rng(0), methods[job.op])
    out = numpy.empty(job.n, job.dtype)
    return host_timer(lambda: draw(dtype=job.dtype, out=out))


def multinomial(job: Job, device: str) -> Call:
    torch = load("torch")
    weights = torch.rand(job.rows, job.n // job.rows, device=device).to(getattr(torch, job.dtype))
    return partial(torch.multinomial, weights, 1)


def torch_host_peer(job: Job) -> Timer | None:
    if job.op != "categorical":
        return None
    load("torch").set_num_threads(1)
    return host_timer(multinomial(job, "cpu"))


def torch_peer(job: Job) -> Timer | None:
    if job.profile not in ("portable", "torch-cuda", "") or job.op == "bits":
        return None
    torch = load("torch")
    if job.op == "categorical":
        return stream_timer(multinomial(job, "cuda"))
    data = torch.empty(job.n, dtype=getattr(torch, job.dtype), device="cuda")
    if job.op == "permutation":
        return stream_timer(lambda: torch.randperm(job.n, out=data))
    if job.op in ("uniform", "normal", "exponential"):
        return stream_timer(getattr(data, f"{job.op}_"))
    if job.op == "bernoulli":
        return stream_timer(lambda: data.bernoulli_(0.5))
    if job.op == "randint":
        return stream_timer(lambda: data.random_(0, 2**31))
    if job.op == "dropout":
        data.normal_()
        return stream_timer(lambda: torch.native_dropout(data, 0.5, True))
    if job.op == "multiplex":
        stack = torch.stack([data.random_(0, 1000).view(-1, 4096 // data.itemsize)] * 4)
        rows = torch.arange(stack.shape[1], device="cuda")
        ids = torch.randint_like(rows, 4)
        return stream_timer(lambda: stack[ids, rows])
    if job.op == "sequence-erase":
        tokens = data.random_(0, 1000)[:100].clone()
        return stream_timer(lambda: data[torch.isin(data, tokens, invert=True)])
    return None


def triton_peer(job: Job) -> Timer | None:
    if job.profile != "triton":
        return None
    torch, triton = load("torch"), load("triton")
    fill = importlib.import_module("upstream.triton_kernel").fill
    out = torch.empty(
        job.n, dtype=torch.int32 if job.op == "bits" else torch.float32, device="cuda"
    )

    # The recorder's kernel does not tell Triton that n is a multiple of 16, which lets it widen
    # its stores.
    kernel = triton.jit(fill.fn, do_not_specialize=["seed"])

    def with_blocks_of(size: int) -> Timer:
        return stream_timer(lambda: kernel[(job.n // size,)](out, job.n, 1, job.op, size))

    timers = [with_blocks_of(size) for size in (1024, 4096)]
    return min(timers, key=lambda timer: min(timer(2), timer(2)))


def jax_peer(job: Job) -> Timer | None:
    if job.profile != "jax":
        return None
    jax = load("jax")
    jax.config.update("jax_enable_x64", job.dtype.endswith("64"))
    key = jax.device_put(jax.random.key(0), jax.devices("gpu")[0])
    dtype = getattr(jax.numpy, job.dtype)
    draw = jax.jit(lambda key: getattr(jax.random, job.op)(key, (job.n,), dtype))

    def timer(calls: int) -> float:
        # JAX has no events. The clock starts when one more call ends, with the rest queued.
        results = [draw(key) for _ in range(calls + 1)]
        results[0].block_until_ready()
        start = time.perf_counter()
        results[-1].block_until_ready()
        return time.perf_counter() - start

    return timer


def peers_of(job: Job, on_gpu: bool) -> dict[str, Timer]:
    gpu_peers = {"PyTorch": torch_peer, "Triton": triton_peer, "JAX": jax_peer}
    host_peers = {"NumPy": numpy_peer, "PyTorch": torch_host_peer}
    timers = {}
    for name, make in (gpu_peers if on_gpu else host_peers).items():
        try:
            if timer := make(job):
                timer(1)
                timers[name] = timer
        except (ImportError, RuntimeError, AssertionError) as error:
            notes[name] = f"skipped {name} at least once: {str(error).partition(os.linesep)[0]}"
    return timers


def serve(channel: socket.socket) -> None:
    timers: dict[str, Timer] = {}
    for line in channel.makefile():
        question = json.loads(line)
        answer: object = list(notes.values())
        if question["ask"] == "peers":
            timers.clear()
            if "torch" in notes:
                load("torch").cuda.empty_cache()
            timers = peers_of(
                Job.of(question["subject"], question["n"], question["rows"]), question["on_gpu"]
            )
            answer = list(timers)
        elif question["ask"] == "time":
            answer = timers[question["peer"]](question["calls"])
        channel.sendall(f"{json.dumps(answer)}\n".encode())


def main() -> None:
    try:
        channel = socket.socket(fileno=3)
    except OSError:
        sys.exit(f"run this script through `rngcheck bench --peers {sys.argv[0]}`")
    # Otherwise JAX takes most of the GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    sys.path.append(str(Path(__file__).resolve().parents[1] / "maintenance"))
    serve(channel)


if __name__ == "__main__":
    main()
