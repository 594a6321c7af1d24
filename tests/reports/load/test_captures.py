"""Captures that are damaged, foreign, newer or old."""

import json
import random
import shutil
import struct
import sys

import pytest
from harness import PROGRAMS, ROOT

SAMPLE = ROOT / "tests/captures/version-1"
CHECKSUM = slice(24, 32)


def flip(data, position):
    return data[:position] + bytes([data[position] ^ 0x40]) + data[position + 1 :]


def unsealed(data):
    return data[: CHECKSUM.start] + bytes(8) + data[CHECKSUM.stop :]


DAMAGE = {
    "empty": (lambda data: b"", "truncated"),
    "cut in the header": (lambda data: data[:100], "truncated"),
    "cut in the records": (lambda data: data[:-8], "truncated"),
    "one bit changed": (lambda data: flip(data, len(data) - 30), "corrupt"),
    "overwritten after a kill": (lambda data: unsealed(data)[:-400] + b"\xff" * 400, "corrupt"),
    "foreign": (lambda data: b"\x7fELF" + data[4:], "not an mleak capture"),
    "newer": (lambda data: data[:8] + b"\x63" + data[9:], "newer mleak (format version 99"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_capture_is_named_and_the_rest_are_reported(mleak, damage):
    spoil, cause = DAMAGE[damage]
    mleak.trace("sh", "-c", "/bin/true; /bin/true; exit")
    victim = mleak.captures()[-1]
    victim.write_bytes(spoil(victim.read_bytes()))
    done = mleak.command("report", "--format", "json", status=2)
    assert f"{victim}: " in done.stderr
    assert cause in done.stderr
    report = json.loads(done.stdout)
    assert report["verdict"] == "inconclusive"
    assert len(report["processes"]) >= 2
    mleak.command("check", status=2)


def test_a_leak_is_still_shown_beside_a_bad_capture(mleak):
    mleak.trace(sys.executable, PROGRAMS / "leaky_job.py")
    (mleak.directory / "stray.mleak").write_text("hello")
    assert mleak.report(status=2)["verdict"] == "leak"


def test_a_newest_run_that_is_all_bad_is_not_passed_over_for_an_older_one(mleak):
    mleak.trace("true")
    older = mleak.captures()
    mleak.trace("true")
    (newest,) = set(mleak.captures()) - set(older)
    newest.write_bytes(b"")
    assert mleak.report(status=2)["verdict"] == "inconclusive"


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.slow(but=["3"])
def test_random_damage_never_crashes_the_command(mleak, version):
    rng = random.Random(5)
    captures = SAMPLE.with_name(f"version-{version}").rglob("*.mleak")
    original = unsealed(max((path.read_bytes() for path in captures), key=len))
    for _ in range(100):
        data = bytearray(original)
        for _ in range(rng.randrange(1, 6)):
            data[rng.randrange(len(data) if rng.random() < 0.7 else 600)] = rng.choice(
                [0, 1, 127, 255, rng.randrange(256)]
            )
        (mleak.folder / "damaged.mleak").write_bytes(data)
        done = mleak.command(
            "report", "--all", "--format", rng.choice(["text", "json"]), "damaged.mleak", status=None
        )
        assert done.returncode in (0, 2), done.stderr


def test_sites_that_share_a_long_history_are_refused_before_its_copies_fill_memory(mleak):
    site_type, history_type, site_size, points = 6, 7, 128, 10000
    capture = unsealed(max((path.read_bytes() for path in SAMPLE.rglob("*.mleak")), key=len))
    history = struct.pack("<II", history_type | (8 + 16 * points) << 8, points) + bytes(16 * points)
    site = struct.pack("<I8xI", site_type | site_size << 8, len(capture)).ljust(site_size, b"\0")
    for sites, status in (1, 0), (100, 2):
        data = capture + history + site * sites
        (mleak.folder / "shared.mleak").write_bytes(data[:16] + struct.pack("<Q", len(data)) + data[24:])
        done = mleak.command("report", "shared.mleak", status=status)
    assert "corrupt: the record at byte" in done.stderr


def test_a_version_1_run_opens_whole(mleak):
    shutil.copytree(SAMPLE, mleak.directory)
    report = mleak.report()
    assert [(process["role"], process["end"], process.get("signal")) for process in report["processes"]] == [
        ("main", "exited", None),
        ("worker", "killed", 9),
    ]
    heap, descriptors = report["findings"]
    assert (heap["resource"], heap["culprit"]["file"], heap["culprit"]["line"]) == (
        "heap",
        "/srv/job/job.py",
        10,
    )
    assert heap["bytes"] == pytest.approx(100 * 200033, rel=0.01)
    assert heap["growth"]["per_step"] == pytest.approx(200033, rel=0.05)
    assert (descriptors["count"], descriptors["pattern"]) == (100, "/srv/job/shard-*")
    (pool,) = report["pools"]
    assert (pool["name"], pool["peak_live"], pool["peak_reserved"]) == ("cache", 16 << 20, 64 << 20)
    (refusal,) = report["failed_allocations"]
    assert (refusal["requested"], refusal["live"], refusal["cached"]) == (100 << 30, 16 << 20, 48 << 20)
    assert [failure["call"] for failure in report["failed_calls"]] == ["cuMemAlloc"]
    assert report["environment"]["variables"] == {"CUDA_VISIBLE_DEVICES": "0"}
    assert "libcuda.so.1" in [library["name"] for library in report["environment"]["libraries"]]


@pytest.mark.parametrize("sample", ["captures/version-2", "reports/samples/pack-2.mleak.zst"])
def test_a_version_2_run_opens_whole(mleak, sample):
    report = mleak.report(ROOT / "tests" / sample)
    assert [(process["role"], process["status"]) for process in report["processes"]] == [
        ("main", 0),
        ("helper", 0),
        ("helper", 0),
    ]
    assert [(finding["bytes"], finding["count"]) for finding in report["findings"]] == [(100 << 18, 100)]
    prepare, true = report["untraced"]
    assert (prepare["program"], prepare["reason"], true["reason"]) == ("./prepare", "static", "environment")
    assert prepare["peak_resident"] == pytest.approx(80 << 20, rel=0.05)
    assert [loss.split()[0] for loss in report["losses"]] == ["./prepare"]
