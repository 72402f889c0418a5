"""The recorder changes nothing that the program can see, and measures what it draws."""

import copy
import json
import pickle
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from tracing import cli, record, script, traced

import rngcheck
from rngcheck._recorder import log

BIT_GENERATORS = ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"]


def records_of(folder):
    files = sorted(folder.glob("process-*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def draws_of(run):
    """The op and the number of words of each."""
    records = records_of(run.folder)
    ops = {each["op"]: each["name"] for each in records if "op" in each}
    return [(ops[each[5]], each[10]) for each in records if "draw" in each]


def sample_of_everything():
    random.seed(1)
    np.random.seed(1)
    python, items = random.Random(2), list(range(20))
    python.shuffle(items)
    found = [items, python.gauss(0, 1), copy.deepcopy(python).random(), random.sample(items, 3)]
    found += [np.random.randn(3).tolist(), np.random.RandomState(3).choice(9, 2).tolist()]
    for name in BIT_GENERATORS:
        rng = np.random.Generator(getattr(np.random, name)(4))
        twin = pickle.loads(pickle.dumps(rng))
        found += [type(twin), pickle.dumps(rng), twin.choice(9, 3, replace=False).tolist()]
        found += [rng.spawn(1)[0].random(), rng.normal(size=2).tolist()]
    return found


def test_python_and_numpy_give_the_same_values_types_and_pickles():
    hooked = (random.random, np.random.rand, np.random.Generator.normal, random.Random.seed)
    with rngcheck.trace() as run:
        inside = sample_of_everything()
    assert inside == sample_of_everything()
    assert run.report().ok
    assert hooked == (random.random, np.random.rand, np.random.Generator.normal, random.Random.seed)


def test_pytorch_gives_the_same_values_and_errors(torch):
    def sample():
        torch.manual_seed(0)
        own = torch.Generator().manual_seed(1)
        layer = torch.nn.TransformerEncoderLayer(8, 2, 16)
        x = layer(torch.randn(4, 2, 8))
        x.sum().backward()
        with pytest.raises(RuntimeError, match="invalid multinomial"):
            torch.multinomial(torch.zeros(3), 1)
        with torch.inference_mode():
            inferred = torch.rand(2)
        found = [x, layer.linear1.weight.grad, inferred, torch.randperm(9, generator=own)]
        found += [torch.rand(2, generator=copy.deepcopy(own)), torch.poisson(torch.ones(3))]
        found += [torch.vmap(torch.randn_like, randomness="different")(torch.ones(2, 2))]
        return [each.tolist() for each in found], torch.rand(3, device="meta").shape

    with rngcheck.trace() as run:
        inside = sample()
    assert inside == sample()
    assert run.report().ok


COMPILED = """\
import random, numpy as np, torch
own, rng = torch.Generator().manual_seed(1), np.random.default_rng(1)
def backend(graph, inputs):
    graphs.append(len(graph.graph.nodes))
    return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)
for expression in (
    "1", "random.random()", "random.randint(1, 5)", "random.choice([1, 2])",
    "np.random.rand()", "rng.normal()", "torch.rand((), generator=own)", "torch.get_rng_state()[0]",
    "torch.utils.checkpoint.checkpoint(torch.dropout, x, 0.5, True, use_reentrant=False)",
):
    graphs = []
    torch.manual_seed(len(expression)); random.seed(0); np.random.seed(0); torch._dynamo.reset()
    code = eval(f"lambda x: torch.dropout(x.sin() + {expression}, 0.5, True).sum()")
    compiled, x = torch.compile(code, backend=backend), torch.nn.Parameter(torch.ones(8))
    for _ in range(2):
        compiled(x).backward()
    print(x.grad.tolist(), compiled(x).item(), graphs)
"""


def test_compiled_code_keeps_its_graphs_and_values(torch, tmp_path):
    job = script(tmp_path, COMPILED)
    alone = subprocess.run([sys.executable, job], capture_output=True, text=True, check=True)
    done = record(tmp_path / "trace", job)
    assert (done.returncode, done.stdout) == (0, alone.stdout), done.stderr
    assert cli("check", tmp_path / "trace", "--require", "reuse,recomputation").returncode == 0


@pytest.mark.parametrize("name", BIT_GENERATORS)
@pytest.mark.parametrize("size", [1, 200, 312, 624, 5001])
def test_numpys_words_are_counted(name, size):
    def program():
        rng = np.random.Generator(getattr(np.random, name)(1))
        for dtype in (np.float64, np.float32, np.float32):
            rng.random(size, dtype)

    assert draws_of(traced(program)) == [("random", 2 * size), ("random", size), ("random", size)]


def test_pythons_and_pytorchs_words_are_counted(torch):
    def program():
        random.seed(1)
        torch.manual_seed(1)
        random.choices(range(9), k=1000)
        torch.rand(1248)
        torch.rand(1248, dtype=torch.float64)
        torch.randn(1001)

    expected = [("choices", 2000), ("uniform_", 1248), ("uniform_", 2496), ("normal_", 1017)]
    assert draws_of(traced(program)) == expected


def test_native_code_shows_as_a_jump():
    def program():
        bits = np.random.PCG64(1)
        for _ in range(5):
            bits.ctypes.next_uint64(bits.ctypes.state)
        bits.random_raw()

    run = traced(program)
    assert draws_of(run) == [("jump", 10), ("random_raw", 2)]
    assert "1 draw by compiled code" in run.report()["recording"].notes[0]


def test_threads_lose_and_invent_no_draw():
    def program():
        rng = np.random.default_rng(1)
        threads = [
            threading.Thread(target=lambda: [rng.random(3000) for _ in range(200)])
            for _ in range(4)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    assert draws_of(traced(program)) == [("random", 6000)] * 800


def test_tables_are_bounded(monkeypatch):
    monkeypatch.setattr(log, "MOST_REMEMBERED", 4)

    def program():
        rng = np.random.default_rng(1)
        for size in [*range(1, 10), 1]:
            rng.random(size)

    run = traced(program)
    assert sum("op" in each for each in records_of(run.folder)) == 10
    assert run.report().ok


@pytest.mark.parametrize(
    "code",
    [
        "class A: draw = random.random\nprint(A().draw(), pickle.loads(pickle.dumps(A.draw))())",
        "os.closerange(3, 4096)\nwith open('own', 'w'): random.random()\nprint(open('own').read())",
        "with mock.patch('os.write') as write: random.random()\nprint(write.call_count)",
        "def stop(*_): raise TimeoutError\nsignal.signal(signal.SIGALRM, stop)\n"
        "for i in range(50):\n"
        "    try:\n"
        "        signal.setitimer(0, 0.002)\n"
        "        for _ in range(10**6): random.random()\n"
        "    except TimeoutError: print(i)",
    ],
)
def test_a_job_that_does_odd_things_runs_as_it_did(tmp_path, code):
    start = "import os, pickle, random, signal; from unittest import mock; random.seed(0)\n"
    words = ["-c", f"{start}{code}\nrandom.random()"]
    alone = subprocess.check_output([sys.executable, *words], text=True, cwd=tmp_path)
    done = record("trace", *words, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, alone), done.stderr


def test_what_is_not_seen_is_said(tmp_path):
    (tmp_path / "jax.py").touch()
    text = """\
        import jax, random, subprocess, sys
        random.Random(1).random()
        random.SystemRandom().choice([1, 2])
        subprocess.run([sys.executable, "-I", "-c", ""])
        subprocess.run([sys.executable, "-c", ""], env={})
        """
    said = " ".join(record(tmp_path / "trace", script(tmp_path, text)).stderr.split())
    for part in ("JAX's generators", "system's entropy", "with -I", "with another environment"):
        assert part in said


def test_a_block_within_a_traced_job_has_its_own_recording(tmp_path):
    text = """\
        import random, rngcheck
        random.seed(1)
        with rngcheck.trace() as run:
            random.Random().random()
        random.random()
        print([each.contract for each in run.report().failures])
        """
    done = record(tmp_path / "trace", script(tmp_path, text))
    assert (done.returncode, done.stdout) == (0, "['seeded']\n"), done.stderr
