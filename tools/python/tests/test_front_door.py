"""Python has what the command has, and speaks of it in its own words."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import rngcheck
from rngcheck import _native

EXAMPLES = Path(__file__).parents[3] / "examples"


def halves(n, seed, offset):
    return np.random.default_rng([seed, offset]).random(n).astype(np.float16)


def test_a_kernels_file_is_audited_in_workers():
    options = {"expect": "uniform", "contracts": "disjoint", "quick": True, "jobs": 2}
    assert rngcheck.audit(EXAMPLES / "sound.cpp", **options).ok
    failure = rngcheck.audit(str(EXAMPLES / "faulty.cpp"), **options)["disjoint"]
    assert "reserves 4, needs 8" in failure.seen
    assert failure.token.startswith("r1,faulty,disjoint")


def test_flags_are_taken_as_people_write_them(tmp_path):
    kernel = tmp_path / "kernel.cpp"
    kernel.write_text("static_assert(A + B == 3);\n" + (EXAMPLES / "sound.cpp").read_text())
    for flags in (f"-DA=1 -DB=2 -I'{EXAMPLES}'", ["-DA=1", "-DB=2", "-I", EXAMPLES]):
        assert rngcheck.audit(kernel, compiler_flags=flags, contracts="offset", quick=True).ok


def test_lists_may_be_empty_or_arrays():
    names = np.array(["offset", "restore"])
    report = rngcheck.audit(
        halves, reserve=lambda n: n, contracts=names, require=names, compiler_flags=[], quick=True
    )
    assert [result.verdict for result in report.results] == ["pass", "pass"]


def test_a_contracts_result_is_the_worst_of_its_subjects():
    sound, faulty = (
        rngcheck.audit(EXAMPLES / name, contracts="disjoint", quick=True)
        for name in ("sound.cpp", "faulty.cpp")
    )
    assert rngcheck.Report.combine([sound, faulty], "both", "", 0)["disjoint"].subject == "faulty"


def test_ctrl_c_stops_the_audit_of_a_file():
    code = "from rngcheck import *; import sys; print(); audit(sys.argv[1], budget=1e5, jobs=2)"
    with subprocess.Popen(
        [sys.executable, "-uc", code, EXAMPLES / "sound.cpp"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        time.sleep(2)
        os.kill(process.pid, signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=120)[1]


def test_a_model_that_is_unconfirmed_is_said_to_be():
    report = rngcheck.audit(
        halves, reserve=lambda n: n, like="paddle-cuda:uniform", gpu="a100", contracts="graph"
    )
    assert "paddle-cuda:uniform is unconfirmed" in report["graph"].remark
    assert "unconfirmed" in report.text()


def test_a_missing_geometry_is_asked_for_by_its_argument():
    if _native.why_no_gpu() is None:
        pytest.skip("this machine has a GPU")
    with pytest.raises(ValueError, match=r"none is present; give gpu=$"):
        rngcheck.audit(halves, reserve=lambda n: n, like="torch-cuda:uniform")
    with pytest.raises(ValueError, match=r"none is present; give gpu=$"):
        rngcheck.generate("torch-cuda", "uniform", 4, seed=0)


def test_a_users_own_words_are_left_as_they_are():
    def declines(n, seed, offset):
        if n != 256:
            raise rngcheck.Unsupported("build it with --thorough")
        return halves(n, seed, offset)

    report = rngcheck.audit(declines, reserve=lambda n: n, contracts="offset", quick=True)
    assert "build it with --thorough" in report["offset"].not_covered


def test_shards_of_a_callable_add_up():
    def contracts(**shard):
        report = rngcheck.audit(halves, reserve=lambda n: n, quick=True, **shard)
        return [result.contract for result in report.results]

    assert sorted(contracts(shard="1/2") + contracts(shard="2/2")) == sorted(contracts())


@pytest.mark.parametrize(
    ("subject", "arguments", "error", "words"),
    [
        (halves, {"reserve": abs, "timeout": 5}, TypeError, "timeout= is for a kernel's file"),
        (halves, {"reserve": abs, "shard": "3/2"}, ValueError, "I in shard= I/N"),
        (halves, {"reserve": abs, "gpu": "a100"}, ValueError, "gpu= is for the profile of like="),
        (halves, {"reserve": abs, "gpu": ""}, ValueError, "gpu is empty"),
        (halves, {"reserve": abs, "known": ""}, ValueError, "known is empty"),
        (halves, {"reserve": abs, "known": {"offset": None}}, TypeError, "known cannot be"),
        (halves, {"reserve": abs, "gpu": 3}, TypeError, "gpu cannot be 3"),
        (halves, {"reserve": abs, "expect": "bits"}, ValueError, "for integers, not f16"),
        (EXAMPLES / "sound.cpp", {"rng": "numpy"}, TypeError, "rng= is for a callable"),
        (EXAMPLES / "sound.cpp", {"expect": ["uniform"]}, TypeError, "expect cannot be"),
        (EXAMPLES / "sound.cpp", {"compiler_flags": "-no"}, ValueError, "give compiler_flags="),
        ("absent.cpp", {}, ValueError, "absent.cpp"),
        ("", {}, ValueError, "name is empty"),
    ],
)
def test_a_bad_option(subject, arguments, error, words):
    with pytest.raises(error, match=words):
        rngcheck.audit(subject, quick=True, **arguments)
