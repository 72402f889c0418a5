"""The plugin, through pytest runs of small test files."""

import os
import re
from pathlib import Path

import numpy.random  # noqa: F401 - pytester unloads what a run imports, which NumPy cannot bear
import pytest

import rngcheck
from rngcheck import _native

pytest_plugins = ["pytester"]

PRELUDE = """
import os
import numpy as np
import pytest

rng = np.random.default_rng()
OPTIONS = {"rng": rng, "quick": True}

def sound(n):
    return rng.random(n)

def rewinding(n):
    state = rng.bit_generator.state
    values = rng.random(n)
    rng.bit_generator.state = state
    return values
"""

DISJOINT = """
def test_sound(rngcheck_audit):
    assert rngcheck_audit(sound, contracts="disjoint", **OPTIONS)["disjoint"].verdict == "pass"

def test_rewinding(rngcheck_audit):
    rngcheck_audit(rewinding, contracts="disjoint", **OPTIONS)
"""

GOLDEN = """
@pytest.mark.parametrize("scale", range(1, {count} + 1), ids="times {{}}".format)
def test_scaled(rngcheck_audit, scale):
    rngcheck_audit(lambda n: sound(n) * scale + {shift}, golden=True, contracts="golden", **OPTIONS)
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(rngcheck.__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.delenv("RNGCHECK_REQUIRE_GPU", raising=False)
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # A file is rewritten within a second.

    def run_pytest(tests, *options, apart=False):
        pytester.makepyfile(test_ops=PRELUDE + tests)
        start = pytester.runpytest_subprocess if apart else pytester.runpytest_inprocess
        return start("-p", "rngcheck.pytest_plugin", *options)

    return run_pytest


def test_a_failure_is_the_report_without_a_traceback(run):
    result = run(DISJOINT)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        [
            "broken: disjoint",
            "FAIL  test_ops.py::test_rewinding: disjoint*",
            "  seen: *",
            "verdicts: pass 1, fail 1, skip 0, known 0*",
        ]
    )
    result.stdout.no_fnmatch_line("*pytest_plugin.py*")


def test_an_audit_of_skips_alone_is_a_skip(run):
    tests = """
def test_optional(rngcheck_audit):
    rngcheck_audit(sound, contracts="backward", **OPTIONS)

def test_required(rngcheck_audit):
    rngcheck_audit(sound, contracts="backward", require="backward", **OPTIONS)
"""
    run(tests).assert_outcomes(skipped=1, failed=1)


def test_a_known_failure_must_go_on_failing(run, pytester):
    pytester.makeini("[pytest]\nrngcheck_known = known.txt")
    pytester.makefile(".txt", known="*::test_rewinding disjoint # rewinds", all="disjoint")
    result = run(DISJOINT)
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["verdicts: pass 1, fail 0, skip 0, known 1*"])

    result = run(DISJOINT, "--rngcheck-known=all.txt")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*listed as a known failure*"])


def test_golden_cases_change_only_when_asked(run, pytester):
    first, changed = (GOLDEN.format(count=1, shift=shift) for shift in (0, 1))
    result = run(first)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*no golden store*--rngcheck-update*"])
    assert not (pytester.path / "golden").exists()

    run(first, "--rngcheck-update").assert_outcomes(passed=1)
    store = pytester.path / "golden" / "cases.golden"
    pinned = store.read_bytes()
    run(GOLDEN.format(count=2, shift=0)).assert_outcomes(passed=1, failed=1)

    result = run(changed, "--rngcheck-update")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*Nothing was written*--rngcheck-force*"])
    assert store.read_bytes() == pinned

    run(changed, "--rngcheck-update", "--rngcheck-force").assert_outcomes(passed=1)
    assert store.read_bytes() != pinned


def test_each_audit_of_a_test_has_cases_of_its_own(run):
    tests = """
def test_two(rngcheck_audit):
    for fn in (sound, rng.standard_normal):
        rngcheck_audit(fn, golden=True, contracts="golden", **OPTIONS)
"""
    run(tests, "--rngcheck-update").assert_outcomes(passed=1)


def test_concurrent_updates_lose_no_case(run, pytester):
    pytest.importorskip("xdist")
    # Workers start each update together, and a large store keeps them at it long enough to meet.
    tests = """
import pathlib, time

@pytest.mark.parametrize("turn", range(3))
def test_update(rngcheck_audit, worker_id, turn):
    pathlib.Path(f"ready-{turn}-{worker_id}").touch()
    give_up = time.monotonic() + 300
    while len(list(pathlib.Path().glob(f"ready-{turn}-*"))) < 3 and time.monotonic() < give_up:
        time.sleep(0.001)
    name = f"{worker_id}-{turn}"
    rngcheck_audit(lambda: sound(8), name=name, golden=True, contracts="golden", **OPTIONS)
"""
    store = pytester.mkdir("golden") / "cases.golden"
    store.write_bytes((Path(__file__).parents[3] / "golden" / "cases.golden").read_bytes())
    before = set(store.read_text().splitlines())

    result = run(tests, "--rngcheck-update", "-n3", "--dist=each")
    result.assert_outcomes(passed=9)
    assert result.stdout.str().count(": Updated ") == 9
    after = store.read_text()
    assert len(set(re.findall(r"gw\d-\d", after))) == 9
    assert before <= set(after.splitlines())


def test_a_missing_gpu_skips_unless_it_is_required(run, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    tests = "@pytest.mark.rngcheck_gpu\ndef test_device(): pass"
    run(tests, "--strict-markers", apart=True).assert_outcomes(skipped=1)
    run(tests, "--rngcheck-require-gpu", apart=True).assert_outcomes(errors=1)


@pytest.mark.skipif(_native.why_no_gpu() is not None, reason="no GPU")
def test_a_present_gpu_runs_the_marked_test(run):
    run("@pytest.mark.rngcheck_gpu\ndef test_device(): pass").assert_outcomes(passed=1)


@pytest.mark.parametrize("value", ["0", "", "False"])
def test_the_variable_can_say_that_no_gpu_is_required(run, monkeypatch, value):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("RNGCHECK_REQUIRE_GPU", value)
    tests = "@pytest.mark.rngcheck_gpu\ndef test_device(): pass"
    run(tests, apart=True).assert_outcomes(skipped=1)


SEEN_BY_CONFTEST = """
import os, pytest
SEEN = os.environ.get("CUDA_VISIBLE_DEVICES")

@pytest.fixture
def seen():
    return SEEN
"""


@pytest.mark.parametrize(
    ("granted", "listed", "expected"),
    [
        (None, "5,3", ["5", "3"]),
        ("4,6,7", "2, 0", ["7", "4"]),
        ("GPU-aa11,MIG-bb22", "0,1", ["GPU-aa11", "MIG-bb22"]),
        (None, "GPU-aa11,GPU-bb22", ["GPU-aa11", "GPU-bb22"]),
        ("", "0,1", ["", ""]),
    ],
)
def test_workers_get_a_gpu_each_before_conftest(
    run, pytester, monkeypatch, granted, listed, expected
):
    pytest.importorskip("xdist")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if granted is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", granted)
    pytester.makeconftest(SEEN_BY_CONFTEST)
    tests = f"""
def test_visible(seen):
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    assert seen == os.environ["CUDA_VISIBLE_DEVICES"] == {expected}[worker]
"""
    option = f"--rngcheck-gpus={listed}"
    run(tests, option, "-n2", "--dist=each", apart=True).assert_outcomes(passed=2)
    run(tests, option).assert_outcomes(passed=1)
    assert os.environ.get("CUDA_VISIBLE_DEVICES") == granted


@pytest.mark.parametrize("listed", ["0,2", "GPU-cc33"])
def test_a_gpu_that_the_scheduler_did_not_grant_is_refused(run, monkeypatch, listed):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-aa11,GPU-bb22")
    result = run(DISJOINT, f"--rngcheck-gpus={listed}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "not among the 2 of CUDA_VISIBLE_DEVICES" in result.stderr.str()


def test_a_run_that_audits_nothing_loads_nothing_heavy(run, pytester):
    pytester.makepyfile(
        test_other="""
import pathlib, sys

def test_light():
    assert "rngcheck.pytest_plugin" in sys.modules
    assert not {"numpy", "rngcheck._native"} & set(sys.modules)
    assert "libgomp" not in pathlib.Path("/proc/self/maps").read_text()
"""
    )
    options = ["-p", "rngcheck.pytest_plugin", "test_other.py"]
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        pytester.runpytest_subprocess(*options).assert_outcomes(passed=1)


def test_a_node_id_excuses_that_test_alone(run, pytester):
    tests = f"""{PRELUDE}
@pytest.mark.parametrize("kind", ["two words"])
def test_rewinding(rngcheck_audit, kind):
    rngcheck_audit(rewinding, contracts="disjoint", **OPTIONS)

def test_file(rngcheck_audit):
    kernel = "{Path(__file__).parents[3]}/examples/faulty.cpp"
    rngcheck_audit(kernel, contracts="disjoint", quick=True)
"""
    for folder in ("a", "b"):
        (pytester.mkpydir(folder) / "test_ops.py").write_text(tests)
    failed = [report.nodeid for report in run("", "a").reprec.getfailures()]
    assert failed == ["a/test_ops.py::test_rewinding[two words]", "a/test_ops.py::test_file"]
    pytester.makefile(".txt", known="\n".join(f"{node} disjoint" for node in failed))
    run("", "a", "--rngcheck-known=known.txt").assert_outcomes(passed=2)
    run("", "b", "--rngcheck-known=known.txt").assert_outcomes(failed=2)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--rngcheck-force", "--rngcheck-update"),
        ("--rngcheck-known=absent.txt", "absent.txt"),
        ("--rngcheck-gpus=0,,1", "'0,,1'"),
    ],
)
def test_bad_options_are_refused(run, option, words):
    result = run(DISJOINT, option)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert words in result.stderr.str()


def test_tests_of_one_kernels_file_have_a_store_each(run, pytester):
    examples = Path(__file__).parents[3] / "examples"
    source = (examples / "sound.cpp").read_text().replace("philox(seed, 0,", "philox(seed, V,")
    pytester.makefile(".cpp", kernel=source)
    tests = f"""
@pytest.mark.parametrize("v", [0, 1])
def test_kernel(rngcheck_audit, v):
    flags = [f"-DV={{v}}", "-I{examples}"]
    rngcheck_audit("kernel.cpp", golden=True, contracts="golden", compiler_flags=flags)
"""
    run(tests, "--rngcheck-update").assert_outcomes(passed=2)
    run(tests).assert_outcomes(passed=2)
    run(tests.replace("={v}", "={1 - v}")).assert_outcomes(failed=2)
