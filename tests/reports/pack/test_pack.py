"""mleak pack."""

import shutil
import struct
import sys

import pytest
from harness import PROGRAMS
from reports_support import BLOCK, FORMATS, SAMPLES, STEPS, compile_job, tool


def all_formats(mleak, run):
    mleak.command("report", run, "--all", *(f"--write={kind}={kind}" for kind in FORMATS))
    return {kind: (mleak.folder / kind).read_bytes() for kind in FORMATS}


def test_a_pack_gives_the_same_reports_when_the_program_and_its_source_are_gone(mleak):
    job = compile_job(mleak, name="project/job.c")
    mleak.trace("sh", "-c", f"{job} more; sh -c 'kill -9 $$'; exit 0", MLEAK_REPORT=0)
    before = all_formats(mleak, mleak.directory)
    assert "mleak: packed 3 processes into run.mleak.zst" in mleak.command("pack").stderr
    shutil.rmtree(job.parent)
    assert "fill_cache" not in mleak.command("report").stdout
    shutil.rmtree(mleak.directory)
    assert all_formats(mleak, "run.mleak.zst") == before
    assert "kept[0][i] = malloc(256 << 10);" in mleak.command("check", "run.mleak.zst", status=1).stdout
    assert "fill_cache" in mleak.command("watch", "run.mleak.zst").stdout
    mleak.command("check", "run.mleak.zst", "--floor=1G")
    mleak.command("pack", "run.mleak.zst", "-o", "again")
    assert all_formats(mleak, "again") == before


def test_pools_and_refusals_come_along(mleak, gpu_run):
    mleak.command("pack", gpu_run)
    assert mleak.report("run.mleak.zst", "--all") == mleak.report(gpu_run, "--all")


def test_a_running_job_is_packed_as_it_was(mleak):
    job = mleak.start(sys.executable, PROGRAMS / "leaky_job.py", "wait")
    job.stdout.readline()
    mleak.command("pack")
    job.communicate()
    assert mleak.report("run.mleak.zst")["processes"][0]["end"] == "running"
    assert "running for" in mleak.command("watch", "run.mleak.zst").stdout


def test_what_could_not_be_read_is_not_forgotten(mleak):
    mleak.trace("true")
    (mleak.directory / "stray.mleak").write_text("hello")
    assert "stray.mleak" in mleak.command("pack", status=2).stderr
    assert mleak.report("run.mleak.zst", status=2)["verdict"] == "inconclusive"


def test_source_can_be_left_out(mleak, packed):
    mleak.command("pack", packed(), "--no-source")
    assert "kept.append" in mleak.untraced(tool("zstd"), "-dc", packed()).stdout
    assert "kept.append" not in mleak.untraced(tool("zstd"), "-dc", "run.mleak.zst").stdout


def test_the_stored_pack_of_version_1_opens_whole(mleak):
    report = mleak.report(SAMPLES / "pack-1.mleak.zst")
    cache, history = report["findings"]
    assert (cache["bytes"], cache["count"], history["bytes"]) == (STEPS * BLOCK, STEPS, STEPS * BLOCK // 2)
    assert (cache["culprit"]["function"], cache["culprit"]["line"]) == ("fill_cache", 8)
    assert (cache["source"], report["notes"]) == ("kept[0][i] = malloc(256 << 10);", [])


def stored(contents, claimed=None):
    """A zstd frame of one block that is not compressed."""
    header = struct.pack("<IBBQ", 0xFD2FB528, 0xC0, 0x50, claimed or len(contents))
    return header + (len(contents) << 3 | 1).to_bytes(3, "little") + contents


DAMAGE = {
    "cut": (lambda data: data[: len(data) // 2], "truncated"),
    "without its checksum": (lambda data: data[:-4], "truncated"),
    "one bit changed": (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "corrupt"),
    "foreign": (lambda data: stored(b"some other compressed file"), "not an mleak pack"),
    "newer": (lambda data: stored(b"MLEAKPAK\x09" + bytes(20)), "newer mleak (pack version 9"),
    "nonsense": (lambda data: stored(b"MLEAKPAK\x01" + bytes(7) + b"\xff" * 50), "corrupt"),
    "a bomb": (lambda data: stored(b"MLEAKPAK", claimed=1 << 40), "more than the limit of 4096 MiB"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_pack_is_named(mleak, damage):
    spoil, cause = DAMAGE[damage]
    (mleak.folder / "bad.zst").write_bytes(spoil((SAMPLES / "pack-1.mleak.zst").read_bytes()))
    message = mleak.command("check", "bad.zst", status=2).stderr
    assert message.startswith("mleak: bad.zst: ")
    assert cause in message
