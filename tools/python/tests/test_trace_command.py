"""`rngcheck trace`: its streams, exit codes, signals and reports, and traces that are damaged."""

import html
import json
import os
import pickle
import signal
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from tracing import cli, command, failures_in, record, script

import rngcheck

SOUND = "import random; random.seed(1); [random.random() for _ in range(9)]"
UNSEEDED = "import random; random.random()"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (SOUND, 0),
        (UNSEEDED, 1),
        (f"{UNSEEDED}; exit(5)", 1),
        (f"{SOUND}; exit(5)", 2),
        (f"{SOUND}; import os; os.abort()", 2),
        ("exit(5)", 2),
        ("import tempfile; tempfile.TemporaryFile(); tempfile.NamedTemporaryFile()", 77),
    ],
)
def test_exit_codes(code, expected):
    done = cli("run", "--format", "json", "--", sys.executable, "-c", code)
    assert done.returncode == json.loads(done.stderr)["exit_code"] == expected


def test_the_jobs_streams_path_and_sitecustomize_are_its_own(tmp_path):
    script(tmp_path, "print('customised')", "sitecustomize.py")
    code = f"{SOUND}; import sys, sitecustomize; print(input(), sys.path, sitecustomize.__file__)"
    options = {"input": "typed\n", "env": {**os.environ, "PYTHONPATH": str(tmp_path)}}
    words = [sys.executable, "-c", code]
    alone = subprocess.run(words, capture_output=True, text=True, check=True, **options)
    assert alone.stdout.startswith("customised\ntyped")
    assert cli("run", "--", *words, **options).stdout == alone.stdout


def test_a_librarys_chores_may_be_unseeded_and_its_sampling_may_not(tmp_path):
    library = tmp_path / "site-packages"
    library.mkdir()
    text = """\
        import random, numpy as np
        def fetch(): return random.uniform(0, 1)
        def file_name(): return np.random.default_rng().integers(99)
        def split(items): random.shuffle(items)
        """
    script(library, text, "library.py")
    start = f"import sys; sys.path.append({str(library)!r}); import library, random; "
    start += "random.Random(1).random(); "
    assert (
        record(tmp_path / "a", "-c", start + "library.fetch(); library.file_name()").returncode == 0
    )
    assert record(tmp_path / "b", "-c", start + "library.split([1, 2, 3])").returncode == 1


WAITING = """\
import random, signal, sys, time
random.seed(1); random.random()
got = []
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, frame: got.append(number))
print("ready", flush=True)
while not got: time.sleep(0.01)
time.sleep(0.3)
print(got)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_job_once(tmp_path, number, send):
    words = command("run", "--", sys.executable, script(tmp_path, WAITING))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        send(process.pid, number)
        output, report = process.communicate()
    assert (process.returncode, output) == (0, f"[{int(number)}]\n")
    assert "1 draw in 1 process" in report


@pytest.mark.parametrize("victim", ["os.getpid()", "0"])
def test_a_killed_job_checks_up_to_that_point(tmp_path, victim):
    record(tmp_path, "-c", f"{UNSEEDED}; import os; os.kill({victim}, 9)", start_new_session=True)
    assert [each["contract"] for each in failures_in(tmp_path)] == ["seeded"]
    assert ("SIGKILL" if victim != "0" else "killed with it") in cli("check", tmp_path).stdout


@pytest.mark.parametrize("blocks", [0, 1, 8])
def test_a_full_disk_stops_the_recording_and_not_the_job(tmp_path, blocks):
    code = "import random; random.seed(1); print(sum(random.random() < 2 for _ in range(999)))"
    words = command("run", "-o", tmp_path, "--", sys.executable, "-B", "-c", code)
    limited = ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", *words]
    done = subprocess.run(limited, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (77, "999\n"), done.stderr
    assert "the recording stopped early" in done.stderr
    assert cli("check", tmp_path).returncode == 77


@pytest.fixture
def file(tmp_path):
    assert record(tmp_path / "trace", "-c", SOUND).returncode == 0
    return next((tmp_path / "trace").glob("process-*"))


def with_line(number, text):
    return lambda lines: [*lines[: number - 1], text + " " * 400 + "\n", *lines[number:]]


@pytest.mark.parametrize(
    ("change", "line", "message"),
    [
        (lambda lines: [*lines[:6], lines[6][:9]], 7, "truncated"),
        (lambda lines: lines[:6], 7, "truncated"),
        (lambda lines: [lines[0][:30]], 1, "truncated"),
        (lambda lines: [], 1, "truncated"),
        (with_line(1, '{"loss": 1}'), 1, "not an rngcheck trace"),
        (with_line(1, '{"rngcheck_trace":2}'), 1, "version 2"),
        (with_line(1, '{"rngcheck_trace":1}'), 1, "header is damaged"),
        (with_line(9, "oops"), 9, "not JSON"),
        (with_line(9, '["draw",1,999,1]'), 9, "defines thread 999"),
        (with_line(9, '["draw",-1]'), 9, "whole number"),
        (with_line(9, '["dance"]'), 9, "no event 'dance'"),
        (with_line(9, "7"), 9, "damaged"),
    ],
)
def test_a_damaged_trace_is_refused_with_its_file_and_line(file, change, line, message):
    file.write_text("".join(change(file.read_text().splitlines(keepends=True))))
    done = cli("check", file.parent)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{file}:{line}: " in done.stderr and message in done.stderr


def test_a_lost_file_is_refused(file):
    file.unlink()
    assert f"{file.name} is missing" in cli("check", file.parent).stderr


def test_a_trace_survives_being_copied_about(file):
    for each in file.parent.iterdir():
        each.write_bytes(b"\xef\xbb\xbf" + each.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    (file.parent / f"._{file.name}").write_bytes(b"\0\5\26\7")
    (file.parent / "report.html").touch()
    assert "9 draws in 1 process" in cli("check", file.parent).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run"], "goes after --"),
        (["run", "python", "job.py"], "goes after --"),
        (["run", "--", "no-such-program"], "cannot start no-such-program"),
        (["run", "--gpu", "z1", "--", "touch", "ran"], "z1"),
        (["run", "--known", "absent", "--", "touch", "ran"], "absent"),
        (["run", "--report", "absent/page.html", "--", "touch", "ran"], "absent"),
        (["run", "-o", "/proc/trace", "--", "touch", "ran"], "cannot make"),
        (["check"], "one folder"),
        (["check", "absent"], "No such file"),
        (["check", "."], "holds no trace"),
        (["check", ".", "--resumed"], "is for `rngcheck trace diff`"),
        (["diff", "."], "two folders"),
        (["chek", "."], "check"),
    ],
)
def test_bad_usage_is_refused_before_the_job_starts(tmp_path, words, message):
    done = cli(*words, cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_earlier_trace_is_neither_lost_nor_mixed_in(file):
    before = sorted(file.parent.iterdir())
    done = record(file.parent, "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (2, "") and "holds an earlier trace" in done.stderr
    assert sorted(file.parent.iterdir()) == before


def test_commands_that_run_at_once_share_a_folder(tmp_path):
    words = command(
        "run", "-o", tmp_path, "--", sys.executable, "-uc", f"{SOUND}; print(); input()"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(words, **pipes) as first:
        first.stdout.readline()
        assert record(tmp_path, "-c", SOUND).returncode == 0
        first.communicate(b"\n")
    assert "18 draws in 2 processes" in cli("check", tmp_path).stdout


@pytest.mark.parametrize(
    ("listed", "expected"),
    [("seeded", 0), ("job.py seeded", 0), ("job.py:1 seeded # why", 0), ("job.py:2 seeded", 1)],
)
def test_known_findings(tmp_path, listed, expected):
    record("trace", script(tmp_path, UNSEEDED), cwd=tmp_path)
    known = script(tmp_path, listed, "known.txt")
    assert cli("check", tmp_path / "trace", "--known", known).returncode == expected


def test_a_skip_that_is_required_fails(file):
    assert cli("check", file.parent, "--require", "ranks").returncode == 1
    assert cli("check", file.parent, "--require-gpu").returncode == 1


def test_paths_stay_text_in_every_report(tmp_path):
    name = os.fsdecode(b'<img src=x>&"\x1b[31m\n\xff.py')
    assert record(tmp_path / "trace", script(tmp_path, f"{UNSEEDED}  # <b>", name)).returncode == 1
    text, page, junit = (
        cli("check", tmp_path / "trace", "--format", each).stdout
        for each in ("text", "html", "junit")
    )
    assert "<img src=x>" in text and "\x1b" not in text
    assert "<img" not in page and "<b>" not in page and "<img src=x>" in html.unescape(page)
    assert "<img src=x>" in ET.fromstring(junit).find(".//failure").text


def test_the_page_marks_overlaps_that_are_faults_apart_from_others(tmp_path):
    page = cli("check", Path(__file__).parent / "trace_1", "--format", "html").stdout
    assert '<path fill="#d1242f"' in page
    record(tmp_path, "-c", f"{SOUND}; {SOUND}")
    page = cli("check", tmp_path, "--format", "html").stdout
    assert '<path fill="#bf8700"' in page and '<path fill="#d1242f"' not in page
    report = pickle.loads(pickle.dumps(rngcheck.Trace(tmp_path).report()))
    assert report.html().partition("Generators")[2] == page.partition("Generators")[2]


def test_audit_ops_names_a_faulty_op_and_its_line(torch, tmp_path):
    text = """\
        import torch
        torch.manual_seed(0)
        torch.rand(64, 64)
        torch.empty(4096, dtype=torch.int32).random_(0, 3 * 2**26)
        """
    words = ["--audit-ops", "--format", "json", "--", sys.executable, script(tmp_path, text)]
    results = json.loads(cli("run", *words, cwd=tmp_path).stderr)["results"]
    verdicts = {
        each["remark"]: each["verdict"] for each in results if each["contract"] == "distribution"
    }
    assert verdicts == {"drawn at job.py:3": "pass", "drawn at job.py:4": "fail"}
