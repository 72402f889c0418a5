"""What version 0.1.0 offered in Python. A later one may add to it, and take nothing away."""

import dataclasses
import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rngcheck
from rngcheck import Axis, Categorical, Report, audit
from rngcheck.survey.command import main as survey

pytest_plugins = ["pytester"]

RELEASED_NAMES = """
    Adapter Array AuditFailed Axis Categorical Explanation Match Report Result Unavailable
    Unsupported __version__ audit explain generate get_cmake_dir get_include multiplex
    multiplex_grad sequence_erase
"""

RELEASED_PARAMETERS = {
    "audit": """fn, *, rng=None, reserve=None, expect=None, shapes=None, observe=None,
        shared_axes=(), mask=None, splits_at=0, seed_bits=None, reference=None, tolerance=None,
        like=None, params=None, gpu=None, name=None, contracts=None, require=(), known=(),
        quick=False, thorough=False, budget=None, seed=0, store=None, update=False, force=False""",
    "explain": "array, other=None, *, seed=None, max_offset=2**20, **params",
    "generate": """profile, op, n, *, dtype="f32", seed, offset=0, subsequence=0, gpu=None,
        device="cpu", **params""",
    "get_cmake_dir": "",
    "get_include": "",
    "multiplex": "inputs, ids",
    "multiplex_grad": "grad, ids, count",
    "sequence_erase": "values, lod, tokens",
    "Adapter.seed": "self, seed, /",
    "Adapter.get_state": "self",
    "Adapter.set_state": "self, state, /",
    "AuditFailed": "report",
    "Axis": "multiple=1, least=1, most=2**62, choices=()",
    "Categorical": "weights",
    "Categorical.classes": "self, sizes",
    "Categorical.rows": "self, sizes, shape",
    "Explanation": "ok, matches, other_matches, causes, text",
    "Match": """profile, op, dtype, params, offset, geometry, gpus, column_major, matched, rounded,
        summary, command""",
    "Report.combine": "reports, title, conditions, seconds",
    "Report.not_run": "subject, reason",
    "Report.raise_for_failures": "self",
    "Report.text": "self",
    "Report.json": "self",
    "Report.junit": "self",
    "Report.html": "self",
    "Result": """subject, contract, backend, verdict, reason, trials, largest_n, not_covered, notes,
        seconds, seen="", usual_cause="", n=None, index=None, input="", code="" """,
}

rng = np.random.default_rng()


def sound(n):
    return rng.random(n)


def rewinding(n):
    state = rng.bit_generator.state
    values = rng.random(n)
    rng.bit_generator.state = state
    return values


def portable(n, seed, offset):
    return rngcheck.generate("portable", "uniform", n, seed=seed, offset=offset)


def whole_blocks(n):
    return -(-n // 4) * 4


def verdict(fn, contract, **options):
    source = {} if "reserve" in options else {"rng": rng}
    return audit(fn, contracts=contract, quick=True, **(source | options))[contract].verdict


def test_every_name_is_exported():
    for name in RELEASED_NAMES.split():
        assert name in rngcheck.__all__
        assert hasattr(rngcheck, name)


@pytest.mark.parametrize("name", RELEASED_PARAMETERS)
def test_parameters_keep_their_names_kinds_defaults_and_order(name):
    released = inspect.signature(eval(f"(lambda {RELEASED_PARAMETERS[name]}: None)")).parameters
    now = inspect.signature(eval(f"rngcheck.{name}")).parameters

    def described(parameters):
        return [(each.name, each.kind, each.default) for each in parameters]

    def positional(parameters):
        return [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]

    kept = [each for each in now.values() if each.name in released]
    assert described(kept) == described(released.values())
    assert positional(now.values())[: len(positional(kept))] == positional(kept)
    for added in (each for each in now.values() if each.name not in released):
        is_variadic = added.kind in (added.VAR_POSITIONAL, added.VAR_KEYWORD)
        assert is_variadic or added.default is not added.empty


@pytest.mark.parametrize(
    "source", [np.random.default_rng(), np.random.RandomState(), "numpy"], ids=lambda _: ""
)
def test_audit_takes_numpys_generators(source):
    draw = np.random.random if source == "numpy" else source.random
    assert verdict(lambda n: draw(n), "restore", rng=source) == "pass"
    assert verdict(lambda: draw(64), "determinism", rng=source) == "pass"


def test_audit_takes_torchs_generators_and_a_mask(torch):
    own = torch.Generator()
    assert verdict(lambda n: torch.rand(n, generator=own), "restore", rng=own) == "pass"

    def dropout(n):
        kept = torch.rand(n) < 0.5
        return torch.ones(n, requires_grad=True) * kept + 1, kept

    assert verdict(dropout, "backward", rng="torch") == "skip"
    assert verdict(dropout, "backward", rng="torch", mask=1) == "pass"


def test_audit_takes_an_adapter():
    class Counter:
        seed_bits = 40
        state = (0, 0)

        def seed(self, seed):
            self.state = (seed, 0)

        def get_state(self):
            return self.state

        def set_state(self, state):
            self.state = state

        def get_offset(self):
            return self.state[1]

        def set_offset(self, offset):
            self.state = (self.state[0], offset)

        def uniform(self, n):
            values = portable(n, *self.state)
            self.set_offset(values.offset_after)
            return values

    counter = Counter()
    assert isinstance(counter, rngcheck.Adapter)
    report = audit(counter.uniform, rng=counter, contracts=["offset", "seeds"], quick=True)
    assert [result.verdict for result in report.results] == ["pass", "pass"]
    assert "low 40 bits" in " ".join(report["seeds"].notes)


def test_reserve_splits_at_and_seed_bits():
    assert verdict(portable, "invariance", reserve=whole_blocks, splits_at=4) == "pass"
    assert verdict(portable, "invariance", reserve=whole_blocks, splits_at=1) == "fail"

    def narrow(n, seed, offset):
        return portable(n, seed % 2**32, offset)

    assert verdict(narrow, "seeds", reserve=whole_blocks) == "fail"
    assert verdict(narrow, "seeds", reserve=whole_blocks, seed_bits=32) == "pass"


def test_expect():
    assert verdict(sound, "distribution", expect="uniform") == "pass"
    assert (
        verdict(lambda n: (sound(n), sound(n)), "distribution", expect=[None, "normal"]) == "fail"
    )

    def choice(n):
        return rng.choice(2, n, p=[0.25, 0.75])

    assert verdict(choice, "distribution", expect=Categorical([1, 3])) == "pass"
    assert verdict(choice, "distribution", expect=Categorical(weights=lambda n: [3, 1])) == "fail"
    assert Categorical([1, 3]).classes([5]) == 2
    assert Categorical([1, 3]).rows([1], [1]).tolist() == [[0.25, 0.75]]


def test_shapes_and_unsupported():
    seen = set()

    def matrix(rows, columns):
        seen.add((rows, columns))
        if rows == 6:
            raise rngcheck.Unsupported("not six")
        return rng.random((rows, columns))

    axes = [Axis(multiple=2, least=4, most=64), Axis(choices=(3, 5))]
    assert verdict(matrix, "determinism", shapes=axes) == "pass"
    assert {rows for rows, _ in seen} <= set(range(4, 65, 2))
    assert {columns for _, columns in seen} == {3, 5}
    assert verdict(lambda n: sound(n // 8 * 8), "determinism", shapes=Axis(8, 8)) == "pass"


def test_observe_and_shared_axes():
    def repeated(n):
        return sound(n), np.repeat(sound(n)[:, None], 4, axis=1)

    assert verdict(repeated, "independent", observe=[1]) == "fail"
    assert verdict(repeated, "independent", observe=0) == "pass"
    assert verdict(repeated, "independent", observe=1, shared_axes=(1,)) == "pass"
    assert verdict(repeated, "independent", observe=1, shared_axes={1: [1]}) == "pass"


def test_reference_and_tolerance():
    def near(n):
        return sound(n) + 1e-9

    assert verdict(sound, "agreement", reference=near) == "fail"
    assert verdict(sound, "agreement", reference=near, tolerance=(1e-8, 0)) == "pass"


def test_like_params_and_gpu():
    stateless = {"reserve": whole_blocks, "quick": True, "contracts": "agreement"}
    assert audit(portable, like="portable:uniform", params={"high": 1}, **stateless)
    assert not audit(portable, like="portable:uniform", params={"high": 2}, **stateless)
    for gpu, field in (("t4", "gpu=40x1024"), ((3, 256), "gpu=3x256")):
        report = audit(portable, like="torch-cuda:uniform", gpu=gpu, **stateless)
        assert field in report["agreement"].input


def test_require_and_known(tmp_path):
    report = audit(sound, rng=rng, quick=True, contracts="restore", require="memory")
    assert [result.contract for result in report.failures] == ["memory"]
    file = tmp_path / "known.txt"
    file.write_text("mine offset  # from a file\n")
    for known in (["offset"], {"offset": "why"}, file, str(file)):
        assert verdict(rewinding, "offset", name="mine", known=known) == "known"


def test_efforts_and_seed():
    def sizes_and_values(**options):
        calls = []

        def recorded(n):
            values = sound(n)
            calls.append((n, values[:1].tolist()))
            return values

        report = audit(recorded, rng=rng, contracts="offset", **options)
        return report, calls

    quick, calls = sizes_and_values(quick=True)
    assert "quick" in quick.conditions
    assert "standard" in sizes_and_values()[0].conditions
    assert "thorough" in sizes_and_values(thorough=True)[0].conditions
    assert sizes_and_values(budget=1e-9)[0]["offset"].trials < quick["offset"].trials
    assert sizes_and_values(quick=True, seed=0)[1][-1] == calls[-1]
    assert sizes_and_values(quick=True, seed=1)[1][-1] != calls[-1]


def test_store_update_and_force(tmp_path):
    def golden(fn, **options):
        small = Axis(most=100)
        return audit(
            fn, rng=rng, name="mine", shapes=small, contracts="golden", store=tmp_path, **options
        )

    def doubled(n):
        return 2 * sound(n)

    assert not golden(sound)
    assert "added" in golden(sound, update=True).store_changes
    assert golden(sound)
    assert not golden(doubled, update=True)
    assert golden(doubled, update=True, force=True)


def test_a_store_of_the_released_command_serves_a_callable():
    store = Path(__file__).parents[3] / "property_tests/release/0.1.0/kernel_store"
    report = audit(
        portable, reserve=whole_blocks, name="short_form", contracts="golden", store=store
    )
    assert (report["golden"].verdict, report["golden"].trials) == ("pass", 7)


def test_a_report_and_its_results():
    report = audit(rewinding, rng=rng, contracts=["disjoint", "restore", "memory"], quick=True)
    assert (report.title, report.conditions) == ("audit rewinding", "quick effort")
    assert (report.ok, bool(report), report.store_changes) == (False, False, "")
    assert report.seconds >= 0
    assert [result.verdict for result in report.results] == ["pass", "skip", "fail"]
    assert report.failures == [report["disjoint"]]
    with pytest.raises(KeyError):
        report["seeds"]

    failure = report["disjoint"]
    assert isinstance(failure, rngcheck.Result)
    assert (failure.subject, failure.contract, failure.backend) == ("rewinding", "disjoint", "cpu")
    assert failure.input.startswith(f"shape={failure.n} ")
    assert failure.index == 0
    assert all((failure.seen, failure.usual_cause, report["memory"].reason))
    assert "fn(" in failure.code
    held = report["restore"]
    assert held.trials > 0
    assert held.largest_n > 0
    assert held.seconds >= 0
    assert (dict(held.not_covered), list(held.notes)) == ({}, ["not in another process"])
    assert dataclasses.replace(held, verdict="fail").verdict == "fail"

    assert str(report) == report.text()
    assert "rewinding: disjoint" in report.text()
    assert "disjoint" in repr(report)
    assert json.loads(report.json())["results"][2]["failure"]["code"] == failure.code
    assert "<failure " in report.junit()
    assert "</html>" in report.html()
    with pytest.raises(rngcheck.AuditFailed) as raised:
        report.raise_for_failures()
    assert isinstance(raised.value, AssertionError)
    assert raised.value.report is report


def test_reports_combine():
    absent = Report.not_run(subject="absent", reason="not installed")
    assert not absent.ok
    held = audit(sound, rng=rng, contracts="restore", quick=True)
    both = Report.combine(reports=[held, absent], title="both", conditions="calm", seconds=2)
    both.raise_for_failures()
    assert (both.title, both.conditions, both.seconds) == ("both", "calm", 2)
    assert [(each.subject, each.verdict, each.reason) for each in both.results] == [
        ("sound", "pass", ""),
        ("absent", "skip", "not installed"),
    ]


def test_generate_gives_an_array():
    array = rngcheck.generate(
        "portable",
        "normal",
        (1, 1),
        dtype="f16",
        seed=42,
        offset=8,
        subsequence=3,
        device="cpu",
        mean=5,
        std=0.5,
    )
    assert isinstance(array, rngcheck.Array)
    assert (array.dtype, array.shape, array.device, array.offset_after) == (
        "f16",
        (1, 1),
        "cpu",
        12,
    )
    assert np.from_dlpack(array) == np.asarray(array) == np.float16(5.6015625)
    for gpu in ("t4", (40, 1024)):
        modelled = rngcheck.generate(profile="torch-cuda", op="uniform", n=50000, seed=1, gpu=gpu)
        assert np.asarray(modelled)[-1] == np.float32(0.61113495)


def test_operators():
    inputs = [np.float32([[1], [2]]), np.float32([[3], [4]])]
    assert np.asarray(rngcheck.multiplex(inputs=inputs, ids=[1, 0])).tolist() == [[3], [2]]
    grads = rngcheck.multiplex_grad(grad=inputs[0], ids=np.int32([1, 0]), count=2)
    assert [np.asarray(grad).tolist() for grad in grads] == [[[0], [2]], [[1], [0]]]
    left, lod = rngcheck.sequence_erase(values=[1, 2, 3, 2], lod=[[0, 2, 4]], tokens=[2])
    assert (np.asarray(left).tolist(), lod) == ([1, 3], [[0, 1, 2]])


def test_explain():
    def mask(offset):
        drawn = rngcheck.generate(
            "portable", "bernoulli", 400, dtype="u8", seed=7, offset=offset, p=0.137
        )
        return np.asarray(drawn)

    found = rngcheck.explain(array=mask(64), other=mask(0), seed=7, max_offset=64, p=0.137)
    assert isinstance(found, rngcheck.Explanation)
    assert (found.ok, bool(found), list(found.causes)) == (True, True, ["offset"])
    assert found.other_matches[0].offset == 0
    match = found.matches[0]
    assert match == rngcheck.Match(
        *("portable", "bernoulli", "u8", {"p": 0.137}, 64, None, [], False, 400, 0),
        *(match.summary, match.command),
    )
    assert match.summary in found.text
    assert match.command.startswith("rngcheck dump")
    assert not rngcheck.explain(mask(64), seed=7, max_offset=8, p=0.137)


def without_gpus(*arguments):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_a_missing_gpu_is_unavailable():
    call = "import rngcheck as r\ntry: r.generate('portable', 'uniform', 1, seed=0, device='cuda')"
    ran = without_gpus("-c", call + "\nexcept r.Unavailable: print('unavailable')")
    assert ran.stdout == "unavailable\n", ran.stderr


@pytest.mark.parametrize(
    ("function", "flag", "ending"),
    [
        ("get_include", "--include-dir", "rngcheck/include"),
        ("get_cmake_dir", "--cmake-dir", "lib/cmake/rngcheck"),
    ],
)
def test_installed_paths(function, flag, ending):
    # A package in a build folder lacks them, and then names the path that it looked at.
    try:
        path = getattr(rngcheck, function)()
    except FileNotFoundError as missing:
        path = str(missing)
    ran = without_gpus("-m", "rngcheck", flag)
    assert ending in path
    assert path in ran.stdout + ran.stderr


PLUGIN_PRELUDE = """
import os
import numpy as np
import pytest
import rngcheck

rng = np.random.default_rng()
"""


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(rngcheck.__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("RNGCHECK_REQUIRE_GPU", raising=False)
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # A file is rewritten within a second.

    def run(tests, *options, apart=False):
        pytester.makepyfile(test_ops=PLUGIN_PRELUDE + tests)
        start = pytester.runpytest_subprocess if apart else pytester.runpytest_inprocess
        return start("-p", "rngcheck.pytest_plugin", "--strict-markers", *options)

    return run


PINNED = """
def test_pinned(rngcheck_audit):
    report = rngcheck_audit(
        fn=lambda n: rng.random(n) * {}, golden=True,
        rng=rng, contracts="golden", shapes=rngcheck.Axis(most=100),
    )
    assert report["golden"].subject == "test_ops.py::test_pinned"
"""


def test_the_plugin_pins_under_the_tests_name(run_pytest, pytester):
    run_pytest(PINNED.format(1)).assert_outcomes(failed=1)
    run_pytest(PINNED.format(1), "--rngcheck-update").assert_outcomes(passed=1)
    assert "test_ops.py::test_pinned " in (pytester.path / "golden/cases.golden").read_text()
    run_pytest(PINNED.format(2), "--rngcheck-update").assert_outcomes(failed=1)
    run_pytest(PINNED.format(2), "--rngcheck-update", "--rngcheck-force").assert_outcomes(passed=1)


def test_the_plugin_reads_known_failures(run_pytest, pytester):
    test = """
def test_normal(rngcheck_audit):
    rngcheck_audit(lambda n: rng.normal(size=n), rng=rng, expect="uniform", contracts="range")
"""
    (pytester.path / "known.txt").write_text("test_ops.py::test_normal range  # why\n")
    run_pytest(test).assert_outcomes(failed=1)
    run_pytest(test, "--rngcheck-known", "known.txt").assert_outcomes(passed=1)
    pytester.makeini("[pytest]\nrngcheck_known = known.txt")
    run_pytest(test).assert_outcomes(passed=1)


def test_the_plugin_chooses_and_requires_gpus(run_pytest, monkeypatch):
    # No machine has a device with this number.
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    tests = """
def test_chosen():
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "999"

@pytest.mark.rngcheck_gpu
def test_marked():
    raise AssertionError
"""

    def outcomes(*options):
        return run_pytest(tests, "--rngcheck-gpus", "999,998", *options, apart=True)

    outcomes().assert_outcomes(passed=1, skipped=1)
    outcomes("--rngcheck-require-gpu").assert_outcomes(passed=1, errors=1)
    monkeypatch.setenv("RNGCHECK_REQUIRE_GPU", "1")
    outcomes().assert_outcomes(passed=1, errors=1)


@pytest.fixture
def run_survey(capsys):
    def run(line, *paths, exit_code=0):
        assert survey([*line.split(), *map(str, paths)]) == exit_code
        return capsys.readouterr().out

    return run


def test_the_survey_lists_and_shards(run_survey):
    names = run_survey("numpy legacy:random legacy:poisson --list --device cpu").split()
    assert names == ["legacy:random", "legacy:poisson:0.5", "legacy:poisson:50"]
    assert run_survey("numpy legacy:random legacy:poisson --list --shard 2/2").split() == [names[1]]


def test_the_survey_lists_torchs_operators(run_survey, torch):
    assert "dropout" in run_survey("torch --list --device cpu")


def test_the_survey_reports(run_survey, tmp_path):
    one = "numpy legacy:random --contract offset"
    report = json.loads(run_survey(f"{one} --contract restore --quick --format json --jobs 1"))
    assert [result["contract"] for result in report["results"]] == ["offset", "restore"]
    assert "quick" in report["conditions"]
    assert "thorough" in run_survey(f"{one} --thorough --format text")
    # A corrected result: 0.1.0 called its one trial a pass.
    cut_short = run_survey(f"{one} --budget 1e-9 --report", tmp_path / "a.html", exit_code=77)
    assert "a larger --budget" in cut_short
    assert "</html>" in (tmp_path / "a.html").read_text(encoding="utf-8")
    (tmp_path / "known.txt").write_text("legacy:random offset  # it passes, so this is stale\n")
    junit = run_survey(f"{one} --quick --format junit --known", tmp_path / "known.txt", exit_code=1)
    assert "<failure " in junit
    run_survey("numpy legacy:random --contract memory", exit_code=77)


def test_the_survey_runs_as_a_module_with_workers():
    arguments = ["numpy", "legacy:poisson", "--quick", "--contract", "restore", "-j", "2"]
    ran = without_gpus("-m", "rngcheck.survey", *arguments)
    assert ran.returncode == 0, ran.stderr
    assert "2 passed" in ran.stdout
