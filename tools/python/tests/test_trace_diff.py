"""Where two runs part, and which generators a checkpoint forgot."""

import concurrent.futures
import json
import random
import time

import numpy as np
import pytest
from tracing import assert_finds, assert_passes, cli, record, script, traced

import rngcheck


def simulate(seed=0, size=4, dtype=np.float64, extra_at=None, steps=6):
    rng = np.random.default_rng(seed)
    for step in range(steps):
        if step == extra_at:
            rng.random(4)  # here
        rng.random(size, dtype)  # here
        rng.integers(10, size=3)


def test_equal_runs_agree():
    report = traced(simulate).diff(traced(simulate))
    assert_passes(report, "diff")
    assert "not in the random numbers" in report["diff"].notes[0]


@pytest.mark.parametrize(
    ("first", "second", "cause", "draw"),
    [
        ({}, {"seed": 1}, "another seed", 1),
        ({"seed": None}, {"seed": None}, "an unseeded generator", 1),
        ({}, {"size": 5}, "another shape", 1),
        ({}, {"dtype": np.float32}, "another dtype", 1),
        ({}, {"extra_at": 2}, "an extra draw", 5),
        ({"extra_at": 2}, {}, "a missing draw", 5),
        ({}, {"steps": 5}, "a missing draw", 11),
    ],
)
def test_the_first_difference_and_its_cause(first, second, cause, draw):
    report = traced(lambda: simulate(**first)).diff(traced(lambda: simulate(**second)))
    assert_finds(report, "diff")
    assert report["diff"].usual_cause.startswith(cause)
    assert f"at draw {draw}:" in report["diff"].seen


def test_a_moved_and_edited_file_still_agrees(tmp_path):
    texts = {"a": "x = random.random()", "b": "\ny = random.random()"}
    for name, last in texts.items():
        text = f"import random\nrandom.seed(1)\n{last}"
        assert record(tmp_path / name, script(tmp_path, text, f"{name}.py")).returncode == 0
    assert cli("diff", tmp_path / "a", tmp_path / "b").returncode == 0


def test_tasks_that_seed_themselves_may_go_to_any_thread():
    def program(order):
        def task(seed):
            time.sleep(0.01)
            return np.random.default_rng(seed).random()

        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            list(pool.map(task, order))

    assert traced(program, [1, 2, 3]).diff(traced(program, [2, 1, 3]))
    assert not traced(program, [1, 2, 3]).diff(traced(program, [2, 1, 4]))


@pytest.mark.parametrize(("size", "differs"), [(1000, False), (300_000, True)])
def test_another_gpu_matters_only_past_the_smaller_grid(torch, size, differs):
    runs = [traced(lambda: (torch.manual_seed(0), torch.rand(size))) for _ in range(2)]
    for run, gpu in zip(runs, ("132x2048", "108x2048"), strict=True):
        (file,) = run.folder.glob("process-*")
        file.write_text(file.read_text().replace('"gpu":""', f'"gpu":"{gpu}"'))
    report = runs[0].diff(runs[1])
    assert report.ok != differs
    assert ("GPU geometry" in report["diff"].usual_cause) == differs


def test_checkpointing_makes_no_difference(torch):
    def program(run):
        torch.manual_seed(0)
        for _ in range(2):
            run(torch.nn.Dropout(), torch.ones(9, requires_grad=True)).sum().backward()

    def checkpointed(module, x):
        return torch.utils.checkpoint.checkpoint(module, x, use_reentrant=True)

    assert_passes(traced(program, lambda f, x: f(x)).diff(traced(program, checkpointed)), "diff")


def test_runs_without_draws_are_undecided():
    report = traced(lambda: None).diff(traced(lambda: None))
    assert json.loads(report.json())["exit_code"] == 77


def training(torch, saved, restored=None, workers=0):
    """Runs epochs 0 to 2 and fills `saved`, or goes on from epoch 1 with those of its states."""
    torch.manual_seed(0)
    np.random.seed(0)
    random.seed(0)
    rng = np.random.default_rng(0)
    table = torch.randn(8, 4)
    model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Dropout())

    class Items:
        __len__ = table.__len__

        def __getitem__(self, index):
            return table[index] + np.random.rand()

    loader = torch.utils.data.DataLoader(Items(), 4, shuffle=True, num_workers=workers)
    access = {
        "PyTorch's": (torch.get_rng_state, torch.set_rng_state),
        "NumPy's global": (np.random.get_state, np.random.set_state),
        "Python's": (random.getstate, random.setstate),
        "PCG64": (
            lambda: rng.bit_generator.state,
            lambda x: setattr(rng.bit_generator, "state", x),
        ),
    }
    for name in restored or ():
        access[name][1](saved[name])
    with torch.random.fork_rng([]), torch.no_grad():
        model(table)  # A check before training, as Lightning makes.
    for epoch in range(0 if restored is None else 1, 3):
        for batch in loader:
            model(batch * random.random() + rng.normal()).sum().backward()
        if epoch == 0:
            saved.update({name: get() for name, (get, _) in access.items()})


@pytest.mark.parametrize(
    "forgotten", [[], ["PyTorch's"], ["NumPy's global"], ["Python's", "PCG64"]], ids=str
)
def test_a_resume_names_each_generator_that_it_forgot(torch, forgotten):
    saved = {}
    whole = traced(training, torch, saved)
    resumed = traced(training, torch, saved, saved.keys() - forgotten)
    report = whole.diff(resumed, resumed=True)
    named = [name for each in report.failures for name in saved if name in each.seen]
    assert sorted(named) == sorted(forgotten), report.text()
    assert report.ok == (not forgotten)


@pytest.mark.filterwarnings("ignore:.*(use of fork|worker processes in total)")
def test_workers_follow_the_generator_that_seeds_them(torch):
    saved = {}
    whole = traced(training, torch, saved, None, 2)
    others = ["Python's", "PCG64"]
    assert whole.diff(traced(training, torch, saved, [*others, "PyTorch's"], 2), resumed=True)
    (failure,) = whole.diff(traced(training, torch, saved, others, 2), resumed=True).failures
    assert "PyTorch's generator" in failure.seen
    assert_passes(whole.diff(traced(training, torch, {}, None, 2)), "diff")


@pytest.mark.parametrize("restores", [True, False])
def test_a_resume_without_gradients(restores):
    states = []

    def walk(first):
        rng = np.random.default_rng(0)
        rng.normal(size=3)
        if first and restores:
            rng.bit_generator.state = states[first]
        for _ in range(first, 5):
            states.append(rng.bit_generator.state)
            rng.normal(size=3)  # here

    whole = traced(walk, 0)
    report = rngcheck.Trace(whole.folder).diff(traced(walk, 2), resumed=True)
    (assert_passes if restores else assert_finds)(report, "resume")


@pytest.mark.parametrize("forgets", [False, True])
def test_a_resume_with_a_warm_up_and_a_loop_of_its_own(torch, forgets):
    saved = {}

    def program(is_resumed):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.Dropout())
        rngs = [np.random.default_rng(seed) for seed in (1, 2)]

        def step(scales):
            model(torch.ones(4) * sum(scales)).sum().backward()

        step([1])
        if is_resumed:
            torch.set_rng_state(saved["torch"])
            for rng, state in zip(rngs * (not forgets), saved["numpy"], strict=False):
                rng.bit_generator.state = state
            model.load_state_dict(model.state_dict())
            for _ in range(2):
                step([each.random() for each in rngs])
            return
        for i in range(4):
            step([rng.random() for rng in rngs])
            if i == 1:
                saved["torch"] = torch.get_rng_state()
                saved["numpy"] = [rng.bit_generator.state for rng in rngs]

    report = traced(program, False).diff(traced(program, True), resumed=True)
    seeds = [each.seen.partition("with seed ")[2][:1] for each in report.failures]
    assert (report.ok, seeds) == ((False, ["1", "2"]) if forgets else (True, [])), report.text()
