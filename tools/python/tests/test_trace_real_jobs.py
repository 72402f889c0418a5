"""Traces of Hugging Face's Trainer and of Lightning, on the scripts in jobs/.

A finding is written as its contract and the marks of the script's lines that it names. Whether a
resume is sound is decided twice: by the trace, and by the weights that the job ends with.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from rngcheck._installation import get_program

JOBS = Path(__file__).parent / "jobs"
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", "GLOO_SOCKET_IFNAME": "lo"}
TORCHRUN = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
USUAL = "--workers 2 --checkpointing reentrant"


class Report:
    def __init__(self, *words):
        command = [get_program(), "trace", *words, "--format", "json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        results = json.loads(done.stdout)["results"]
        self.passes = {each["contract"] for each in results if each["verdict"] == "pass"}
        self.failures = [each for each in results if each["verdict"] == "fail"]

    def assert_passes(self, *contracts):
        assert self.failures == []
        assert self.passes >= set(contracts)

    def assert_finds(self, **marks_by_contract):
        """One finding of each of these contracts, and no other."""
        assert sorted(each["contract"] for each in self.failures) == sorted(marks_by_contract)
        for each in self.failures:
            assert marks_in(each["failure"]) >= marks_by_contract[each["contract"]], each
            assert each["failure"]["fix"]

    def advice(self):
        return " ".join(
            each["failure"][part] for each in self.failures for part in ("usual_cause", "fix")
        )


def marks_in(failure):
    lines = (place["line"].rpartition(":") for place in failure["places"])
    sources = (Path(file).read_text().splitlines()[int(line) - 1] for file, _, line in lines)
    return {source.partition("  # ")[2] for source in sources}


def planted(fault):
    return {f"made: {fault}", f"drawn: {fault}"}


class Run(NamedTuple):
    trace: Path
    checkpoints: Path
    weights: str

    def check(self):
        return Report("check", self.trace)

    def diff(self, second, *options):
        return Report("diff", self.trace, second.trace, *options)


class Job:
    """Keeps each run for the tests that share it, since the imports alone take seconds."""

    def __init__(self, script, checkpoint_name, folders):
        self.script, self.checkpoint_name, self.folders = JOBS / script, checkpoint_name, folders
        self.runs = {}

    def run(self, options, *more, launcher="", traced=True):
        key = options, more, launcher, traced
        if key not in self.runs:
            folder = self.folders.mktemp("job")
            trace, checkpoints = folder / "trace", folder / "checkpoints"
            tracer = [get_program(), "trace", "run", "-o", trace, "--"] if traced else []
            job = [sys.executable, *launcher.split(), self.script, checkpoints, *options.split()]
            done = subprocess.run(
                [*tracer, *job, *more],
                cwd=folder,
                env=os.environ | ENVIRONMENT,
                capture_output=True,
                text=True,
                check=False,
            )
            weights = re.search(r"weights (\w{16})\b", done.stdout)
            assert weights and done.returncode in (0, 1), done.stderr
            self.runs[key] = Run(trace, checkpoints, weights[1])
        return self.runs[key]

    def resume(self, options, step, *more, launcher=""):
        """The report on the resumed run, and whether it ends with the whole run's weights."""
        whole = self.run(options, launcher=launcher)
        checkpoint = whole.checkpoints / self.checkpoint_name.format(step)
        resumed = self.run(options, *more, "--resume", checkpoint, launcher=launcher)
        resumed.check().assert_passes("reuse")
        return whole.diff(resumed, "--resumed"), resumed.weights == whole.weights


@pytest.fixture(scope="module")
def trainer(transformers, tmp_path_factory):
    return Job("trainer_job.py", "checkpoint-{}", tmp_path_factory)


@pytest.fixture(scope="module")
def fit(lightning, tmp_path_factory):
    return Job("lightning_job.py", "step={}.ckpt", tmp_path_factory)


@pytest.fixture(params=["trainer", "fit"], ids=["trainer", "lightning"])
def job(request):
    return request.getfixturevalue(request.param)


def test_an_ordinary_job_raises_no_alarm(job):
    job.run(USUAL).check().assert_passes("reuse", "recomputation", "workers", "epochs", "seeded")


def test_tracing_leaves_the_weights_as_they_are(job):
    assert job.run(USUAL).weights == job.run(USUAL, traced=False).weights


def test_two_runs_of_trainer_agree_whenever_they_save(trainer):
    trainer.run(USUAL).diff(trainer.run(f"{USUAL} --save-steps 2")).assert_passes("diff")


def test_two_runs_of_lightning_agree_whatever_they_save(fit):
    fit.run(USUAL).diff(fit.run(f"{USUAL} --keep-generators")).assert_passes("diff")


def test_faults_in_the_loader_and_a_recomputed_block_are_found(job):
    faults = "--plant copied --plant sampler --plant unrestored"
    job.run(f"--workers 2 --checkpointing non-reentrant {faults}").check().assert_finds(
        workers=planted("copied"), epochs=planted("sampler"), recomputation={"drawn: block"}
    )


def test_a_callback_that_reseeds_and_an_unseeded_generator_are_found(job):
    job.run("--plant reseed --plant unseeded").check().assert_finds(
        reuse={"made: reseed"}, seeded={"drawn: unseeded"}
    )


def test_a_generator_that_the_checkpoint_forgets_is_found(job):
    keep = "--keep-generators" if job.script.name == "lightning_job.py" else ""
    report, is_exact = job.resume(f"--plant forgotten {keep}", 4)
    report.assert_finds(resume=planted("forgotten"))
    assert not is_exact


def test_trainer_resumes_exactly_after_an_epoch(trainer):
    report, is_exact = trainer.resume(USUAL, 4)
    report.assert_passes("resume")
    assert is_exact


@pytest.mark.parametrize(("step", "advice"), [(4, "save after"), (6, "seed each item")])
def test_trainer_resumes_otherwise_before_an_evaluation_or_within_an_epoch(trainer, step, advice):
    report, is_exact = trainer.resume(f"{USUAL} --save-steps 2", step)
    report.assert_finds(resume={"drawn: train"})
    assert advice in report.advice()
    assert not is_exact


def test_trainers_ranks_share_their_masks(trainer):
    trainer.run("", launcher=TORCHRUN).check().assert_finds(ranks={"made: trainer", "drawn: train"})


def test_a_collators_seed_repeats_on_each_rank_and_in_each_epoch(trainer):
    report = trainer.run("--workers 2 --seed-ranks --collator-seed 1", launcher=TORCHRUN).check()
    report.assert_finds(epochs={"drawn: train"})
    assert "ranks" not in report.passes


def test_trainers_ranks_do_not_tell_the_dataset_its_epoch(trainer):
    report = trainer.run("--workers 2 --seed-ranks --seed-items", launcher=TORCHRUN).check()
    report.assert_finds(epochs={"made: items"})


def test_trainer_with_the_remedies_resumes_exactly_within_an_epoch_on_two_ranks(trainer):
    options = "--workers 2 --checkpointing non-reentrant --save-steps 2"
    options += " --seed-ranks --seed-items --set-epoch"
    trainer.run(options, launcher=TORCHRUN).check().assert_passes(
        "ranks", "recomputation", "epochs"
    )
    report, is_exact = trainer.resume(options, 6, launcher=TORCHRUN)
    report.assert_passes("resume")
    assert is_exact


def test_lightnings_checkpoints_hold_no_generator(fit):
    report, is_exact = fit.resume(USUAL, 4)
    report.assert_finds(resume={"made: seed", "drawn: block"})
    assert not is_exact


def test_lightning_resumes_exactly_with_the_generators_kept(fit):
    report, is_exact = fit.resume(f"{USUAL} --keep-generators", 4)
    report.assert_passes("resume")
    assert is_exact


def test_lightnings_ranks_share_their_masks(fit):
    fit.run("--ranks 2").check().assert_finds(ranks={"drawn: fit", "drawn: dropout"})


def test_seed_everything_by_rank_breaks_lightnings_sampler(fit):
    fit.run("--ranks 2 --plant shards").check().assert_finds(sampler={"drawn: fit"})


REMEDIES = "--ranks 2 --workers 2 --checkpointing non-reentrant --seed-ranks --keep-generators"


def test_lightning_resumes_its_ranks_with_the_first_epochs_shuffle(fit):
    report, is_exact = fit.resume(REMEDIES, 4)
    report.assert_finds(resume={"drawn: fit"})
    assert "set_epoch" in report.advice()
    assert not is_exact


def test_lightning_with_the_remedies_resumes_exactly_on_two_ranks(fit):
    fit.run(REMEDIES).check().assert_passes("ranks", "sampler", "recomputation", "workers")
    report, is_exact = fit.resume(REMEDIES, 4, "--set-epoch")
    report.assert_passes("resume")
    assert is_exact
