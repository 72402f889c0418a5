"""What makes an audit fast changes no verdict: threads, batches, and statistics on the GPU."""

import itertools
import json
import math
import re
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import rngcheck

STATISTICAL = ["disjoint", "independent", "seeds", "range", "distribution"]
UP_TO_2_16 = rngcheck.Axis(most=2**16)


def results_of(report):
    results = json.loads(report.json())["results"]
    return [{key: each[key] for key in each if "seconds" not in key} for each in results]


def values_of(report, contract):
    return next(r["coverage"]["values"] for r in results_of(report) if r["contract"] == contract)


def test_the_callable_stays_on_its_thread_while_others_do_the_statistics():
    rng = np.random.default_rng()
    callers, most_threads = set(), [0]

    def draw(n):
        callers.add(threading.get_ident())
        most_threads[0] = max(most_threads[0], len(list(Path("/proc/self/task").iterdir())))
        return rng.random(n)

    audit = partial(rngcheck.audit, draw, rng=rng, contracts="independent", quick=True)
    assert audit(jobs=1).ok
    alone = most_threads[0]
    assert audit(jobs=4).ok
    assert most_threads[0] > alone
    assert callers == {threading.get_ident()}


def test_threads_do_not_swap_a_state_that_cannot_be_saved():
    class Forgetful:
        def seed(self, seed):
            self.rng = np.random.default_rng(seed)
            self.start = self.rng.bit_generator.state

        def get_state(self):
            return self.start

        def set_state(self, state):
            self.start = self.rng.bit_generator.state = state

    source = Forgetful()
    source.seed(0)
    audit = partial(rngcheck.audit, lambda n: source.rng.random(n), rng=source, jobs=4)
    report = audit(contracts=["restore", "disjoint"], shapes=UP_TO_2_16)
    assert [result.contract for result in report.failures] == ["restore"]


def test_the_number_of_cores_changes_no_report():
    rng = np.random.default_rng()

    def draw(n):
        values = rng.random(n)
        values[5000:] = values[: max(n - 5000, 0)]
        return values

    audit = partial(rngcheck.audit, draw, rng=rng, expect="uniform", shapes=UP_TO_2_16)
    one, four = (audit(contracts=["independent", "disjoint"], jobs=jobs) for jobs in (1, 4))
    assert [result.contract for result in one.failures] == ["independent"]
    assert one["disjoint"].verdict == four["disjoint"].verdict == "pass"
    assert one["independent"].seen == four["independent"].seen


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_in_a_long_call_comes_out_as_it_is(error):
    rng = np.random.default_rng()

    def draw(n):
        if n > 20_000:
            raise error
        return rng.random(n)

    with pytest.raises(error):
        rngcheck.audit(draw, rng=rng, contracts="independent", jobs=4)


def test_the_report_counts_the_values_that_were_judged():
    rng = np.random.default_rng()
    drawn = []

    def draw(n):
        drawn.append(n)
        return rng.random(n)

    report = rngcheck.audit(draw, rng=rng, expect="uniform", contracts="distribution")
    values = values_of(report, "distribution")
    assert 2**24 <= values <= sum(drawn) < 2 * values
    assert f"2^{values.bit_length() - 1} values" in str(report)


@pytest.mark.parametrize(
    ("method", "law"),
    [("uniform_", "uniform"), ("normal_", "normal"), ("exponential_", "exponential")],
)
def test_gpu_sound_f32_samplers_pass_on_billions_of_values(torch, gpu, method, law):
    def draw(n):
        return getattr(torch.empty(n, device="cuda"), method)()

    report = rngcheck.audit(draw, rng="torch", expect=law, contracts=["range", "distribution"])
    assert report.ok, report
    assert min(values_of(report, "range"), values_of(report, "distribution")) > 2**30


def test_gpu_an_infinity_in_a_billion_is_found_with_code_that_shows_it(torch, gpu, run_code):
    def draw(n):
        words = torch.empty(n, dtype=torch.int32, device="cuda").random_()
        return -torch.log(words * 2.0**-31)

    # PyTorch's Philox would give it away under the seeds that are known to be extreme.
    def later(n):
        draw(4)
        return draw(n)

    result = rngcheck.audit(later, rng="torch", contracts="range")["range"]
    assert result.verdict == "fail"
    assert run_code(result, fn=later, torch=torch) == ["inf"]


def test_gpu_threads_may_end_in_a_new_process_whose_calls_are_all_long(gpu):
    command = [sys.executable, "-m", "rngcheck.survey", "torch", "attention:math", "--jobs", "2"]
    # The time only tells an end from a deadlock.
    subprocess.run([*command, "--contract", "disjoint"], check=True, timeout=600)


@pytest.mark.parametrize("buffers", [1, 3, 40])
def test_gpu_a_callable_may_return_the_same_memory_again(torch, gpu, buffers):
    kept = itertools.cycle(torch.empty(buffers, 2**16, device="cuda"))
    report = rngcheck.audit(
        lambda n: next(kept)[:n].fill_(7).bernoulli_(0.3),
        rng="torch",
        expect="bernoulli:0.3",
        shapes=UP_TO_2_16,
        contracts=STATISTICAL,
        require=STATISTICAL,
    )
    assert report.ok, report


@pytest.mark.parametrize("loses_a_batch", [False, True])
def test_gpu_calls_in_a_row_keep_their_numbers_in_batches(torch, gpu, loses_a_batch):
    generator = torch.cuda.default_generators[0]
    kept = torch.empty(2**16, device="cuda")

    def draw(n):
        if generator.get_offset() == 4 * 300:
            generator.set_offset(0)
        if loses_a_batch and 4 * 280 <= generator.get_offset() < 4 * 290:
            return kept[:n].uniform_()
        return torch.rand(n, device="cuda")

    result = rngcheck.audit(draw, rng="torch", shapes=UP_TO_2_16, contracts="disjoint")["disjoint"]
    assert re.search(r"call 301 from \S+ on repeats call 1 from", result.seen), result


def test_gpu_one_call_among_billions_of_values_fails_for_its_second_output(torch, gpu):
    def draw(n):
        first, second = torch.rand(n, device="cuda"), torch.rand(n, device="cuda")
        if n >= 2**20 and next(long_calls) == 1000:
            second[-1] = math.nan
        return first, second

    long_calls = itertools.count()
    result = rngcheck.audit(draw, rng="torch", contracts="range")["range"]
    assert re.match(r"under seed \d+, out\[1]\[\d+] is nan", result.seen), result


def test_gpu_work_on_a_side_stream_is_for_the_stream_contract_alone(torch, gpu):
    side = torch.cuda.Stream()

    def draw(n):
        with torch.cuda.stream(side):
            torch.cuda._sleep(20_000)
            return torch.empty(n, device="cuda").bernoulli_(0.3)

    contracts = [*STATISTICAL, "stream"]
    report = rngcheck.audit(
        draw, rng="torch", expect="bernoulli:0.3", shapes=UP_TO_2_16, contracts=contracts
    )
    assert [result.contract for result in report.failures] == ["stream"]


def test_gpu_an_output_on_the_host_may_stand_beside_it(torch, gpu):
    def draw(n):
        values = torch.rand(2 * n, device="cuda")
        return values[:n], values[n:].cpu().repeat_interleave(2)[::2]

    report = rngcheck.audit(draw, rng="torch", shapes=UP_TO_2_16, contracts=STATISTICAL[:3])
    assert report.ok, report
