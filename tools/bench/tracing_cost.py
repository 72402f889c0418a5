"""Measures what `rngcheck trace` costs. Usage: tracing_cost.py RNGCHECK step|check [OPTIONS]

`step` times GPT-2-small's training step on a GPU, alone and traced by turns. It needs PyTorch and
transformers. `check` records a job of many draws, and times `trace check` on it.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

_WARM_UP = 10


def _train(batch: int, length: int, steps: int) -> dict[str, float]:
    torch: Any = importlib.import_module("torch")
    transformers: Any = importlib.import_module("transformers")
    torch.use_deterministic_algorithms(True)  # Or no two runs would have the same loss.
    torch.utils.deterministic.fill_uninitialized_memory = False
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).train()
        tokens = torch.randint(50257, (batch, length))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    seconds = []
    for _ in range(_WARM_UP + steps):
        start = time.perf_counter()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        last = loss.item()
        seconds.append(time.perf_counter() - start)
    return {"ms": 1000 * statistics.median(seconds[_WARM_UP:]), "loss": last}


def _draw(count: int) -> None:
    """Four forked workers' worth, from three engines, with a new seed now and then."""
    numpy: Any = importlib.import_module("numpy")
    random = importlib.import_module("random")
    for worker in range(4):
        if os.fork() == 0:
            random.seed(worker)
            numpy.random.seed(worker)
            for block in range(count // 400):
                rng = numpy.random.default_rng([worker, block])
                for _ in range(25):
                    rng.normal(size=4), rng.integers(10), numpy.random.rand(8), random.random()
            os._exit(0)
    for _ in range(4):
        os.wait()


def _step(options: argparse.Namespace) -> None:
    environment = {**os.environ, "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
    job = [sys.executable, __file__, "-", "train", *sys.argv[3:]]
    commands = {"alone": job, "traced": [options.rngcheck, "trace", "run", "--", *job]}
    runs: dict[str, list[list[dict[str, float]]]] = {name: [] for name in commands}
    for _ in range(options.rounds):
        for name, command in commands.items():
            done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
            runs[name].append(json.loads(done.stdout))
    for i, batch in enumerate(options.batches):
        print(f"{batch} x {options.length} tokens")
        for name, own in runs.items():
            print(f"  {name}", *("{ms:.2f} ms (loss {loss!r})".format(**run[i]) for run in own))
        alone, traced = (statistics.median(run[i]["ms"] for run in own) for own in runs.values())
        print(f"  traced is {100 * (traced / alone - 1):+.1f}%")


def _check(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        job = [sys.executable, __file__, "-", "draw", "--draws", str(options.draws)]
        subprocess.run([options.rngcheck, "trace", "run", "-o", folder, "--", *job], check=True)
        size = sum(entry.stat().st_size for entry in os.scandir(folder))
        start = time.perf_counter()
        words = [options.rngcheck, "trace", "check", folder]
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
            usage = os.wait4(process.pid, 0)[2]
        print(
            f"{options.draws} draws, {size / 1e6:.0f} MB on disk: checked in "
            f"{time.perf_counter() - start:.2f} s and {usage.ru_maxrss / 1e3:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rngcheck")
    parser.add_argument("what", choices=["step", "check", "train", "draw"])
    parser.add_argument("--batches", type=int, nargs="+", default=[4, 8, 12, 16])
    for name, default in (("length", 1024), ("steps", 25), ("rounds", 2)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--draws", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.what == "train":
        print(json.dumps([_train(each, options.length, options.steps) for each in options.batches]))
    elif options.what == "draw":
        _draw(options.draws)
    else:
        (_step if options.what == "step" else _check)(options)


if __name__ == "__main__":
    main()
