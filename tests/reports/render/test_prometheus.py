"""--format prometheus."""

import os
import re
import sys

import pytest
from harness import MIB, PROGRAMS, ROOT
from keepers_support import HOSTILE_PATH, LINES, WHOLE, keeper, snapshot, variable
from prometheus_support import Metrics, lint
from reports_support import BLOCK, STEPS


def metrics_of(mleak, *arguments, **options):
    return Metrics(mleak.command("report", "--format=prometheus", *arguments, **options).stdout)


def test_it_agrees_with_the_json(mleak, packed, pytestconfig):
    run = packed("second", "files")
    metrics, report = metrics_of(mleak, run), mleak.report(run)
    for finding in report["findings"]:
        unit, amount = ("handles", "count") if finding["resource"] == "fd" else ("bytes", "bytes")
        line = "job.py:{line} in {function}".format(**finding["culprit"])
        assert metrics.value(f"finding_{unit}", line=line) == finding[amount]
        rate = metrics.value(f"finding_growth_{unit}_per_second", line=line)
        assert rate == pytest.approx(finding["growth"]["per_second"], rel=1e-3)
    assert metrics.value("findings", kind="leak") == len(report["findings"]) == 3
    assert metrics.value("held_handles", resource="fd") == STEPS
    assert list(metrics.verdicts().values()) == ["leak"]
    lint(pytestconfig, metrics.text)


def test_a_job_that_has_ended_has_no_time_to_its_limit(mleak, packed):
    metrics = metrics_of(mleak, packed())
    assert (metrics.value("run_processes"), metrics.select("memory_time_to_limit_seconds")) == (0, [])


def test_an_image_that_was_replaced_holds_no_memory(mleak):
    replace = (
        "import os, sys; big = b'x' * (200 << 20); bytes(1 << 20); os.execv(sys.executable, sys.argv[1:])"
    )
    mleak.trace(sys.executable, "-c", replace, sys.executable, "-c", "pass", MLEAK_REPORT=0)
    assert MIB < sum(metrics_of(mleak).by("cause", "memory_bytes").values()) < 100 * MIB


def test_an_accumulation_is_no_finding(mleak, stopping):
    metrics = metrics_of(mleak, stopping(1))
    (accumulation,) = mleak.report(stopping(1))["accumulations"]
    assert metrics.by("reason", "accumulation_bytes") == {accumulation["reason"]: accumulation["bytes"]}
    assert (list(metrics.verdicts().values()), metrics.select("finding_bytes")) == (["clean"], [])


def test_growth_is_split_among_its_keepers(mleak, captures):
    most = keeper(holds={"large": WHOLE * 3 // 4})
    rest = keeper(variable("cache"), line="again", holds={"large": WHOLE // 4})
    captures()[0].write(snapshot(most, rest))
    metrics, (finding,) = metrics_of(mleak), mleak.report()["findings"]
    rate = finding["growth"]["per_second"]
    assert metrics.by("keeper", "finding_growth_bytes_per_second") == pytest.approx(
        {"trainer.history": rate * 3 / 4, "cache": rate / 4}, rel=1e-3
    )
    assert metrics.value("finding_bytes", line=f"job.py:{LINES['again']} in keep_again") == pytest.approx(
        finding["bytes"] / 4
    )


def test_handles_that_leak_with_memory_have_its_keeper(mleak, captures):
    captures("file")[0].write(snapshot(keeper(holds={"large": WHOLE, "file": STEPS})))
    metrics = metrics_of(mleak)
    assert metrics.value("findings", kind="leak") == 1
    assert metrics.by("keeper", "finding_handles", resource="fd").keys() == {"trainer.history"}


def test_keepers_that_are_written_alike_make_one_series(mleak, captures):
    names = [f"{'é' * 300}{middle}{'z' * 300}" for middle in "ab"]
    captures()[0].write(snapshot(*(keeper(variable(name), holds={"large": WHOLE // 2}) for name in names)))
    ((labels, amount),) = metrics_of(mleak).select("finding_bytes")
    assert (labels["keeper"], amount) == (f"{'é' * 100}...{'z' * 97}", pytest.approx(WHOLE, rel=0.01))


def test_hostile_names_stay_text(mleak, hostile, captures, pytestconfig):
    metrics = metrics_of(mleak, hostile)
    ((labels, _),) = metrics.select("finding_bytes")
    assert labels["line"].startswith("<script>alert(1)<\\script>\"'`]]>\\x1b[2J\\xc2\\x9b;")
    assert "\\xff 7.py:8" in labels["line"]
    captures()[0].write(snapshot(keeper(HOSTILE_PATH)))
    kept = metrics_of(mleak)
    assert "]]>\"'`\\x1b[2J" in kept.select("finding_bytes")[0][0]["keeper"]
    lint(pytestconfig, metrics.text)
    lint(pytestconfig, kept.text)


def test_many_findings_overflow_into_one_series(mleak, packed):
    lines = "".join(f"    kept.append(bytes({BLOCK}))\n" for _ in range(30))
    job = f"import ctypes\nkept = []\nfor _ in range(24):\n{lines}    ctypes.PyDLL(None).mleak_mark_step()\n"
    run = packed(source=job)
    metrics, findings = metrics_of(mleak, run), mleak.report(run)["findings"]
    amounts = metrics.by("line", "finding_bytes")
    assert (len(findings), len(amounts), metrics.value("findings", kind="leak")) == (30, 21, 30)
    assert amounts[None] == metrics.value("finding_bytes", overflow="true")
    assert sum(amounts.values()) == sum(finding["bytes"] for finding in findings)


def test_a_gpu_and_its_pool(mleak, gpu_run, pytestconfig):
    metrics, (pool,) = metrics_of(mleak, gpu_run), mleak.report(gpu_run)["pools"]
    place = {"pool": "own", "device": "gpu0", "resource": "gpu"}
    assert metrics.value("pool_live_bytes", **place) == pool["live"]
    assert metrics.value("pool_reserved_bytes", **place) == pool["reserved"] == 16 * MIB
    assert metrics.value("pool_refusals", **place) == 1
    assert metrics.value("memory_limit_bytes", device="gpu0") == 18 * MIB
    causes = metrics.by("cause", "memory_bytes", device="gpu0")
    assert sum(causes.values()) == metrics.value("memory_used_bytes", device="gpu0") == 16 * MIB
    assert causes["leaks"] > 15 * MIB
    lint(pytestconfig, metrics.text)


def test_what_was_not_seen_is_never_clean(mleak, build):
    mleak.command("run", build(PROGRAMS / "waiting_job.c", "-static", "-w", output="static"))
    assert list(metrics_of(mleak).verdicts().values()) == ["inconclusive"]
    mleak.trace("true")
    assert list(metrics_of(mleak).verdicts().values()) == ["clean"]
    (mleak.directory / "stray.mleak").write_text("damaged")
    assert list(metrics_of(mleak, status=2).verdicts().values()) == ["unreadable"]


def test_a_file_appears_whole_and_with_the_usual_permissions(mleak, packed):
    command = (mleak.program, "report", packed(), "--format=prometheus", "-o", "job.prom")
    if mleak.untraced("env", "strace", "true", status=None).returncode:
        pytest.skip("strace does not work here")
    for _ in ("created", "replaced"):
        calls = mleak.untraced("strace", "-e", "trace=%file", *command).stderr
        assert not re.search(r'open\w*\(.*\.prom"', calls)
        assert re.search(r'rename\w*\(.*"job\.prom"', calls)
    (mleak.folder / "plain").touch()
    assert os.stat(mleak.folder / "job.prom").st_mode == os.stat(mleak.folder / "plain").st_mode
    assert [path.name for path in mleak.folder.glob("job.prom*")] == ["job.prom"]


def test_the_manual_lists_every_metric():
    names = re.findall(r'X\(\w+, "(\w+)"', (ROOT / "reports/render/metrics.h").read_text())
    listed = re.findall(r"`mleak_(\w+)`", (ROOT / "docs/dashboards.md").read_text())
    assert set(listed) == set(names)
