import re
import sys
import textwrap

import pytest
from harness import PROGRAMS, held_by

UNIT = 64 << 10


def test_every_source_and_release_of_descriptors(mleak, build):
    mleak.trace(build("descriptors.c", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"))
    report = mleak.report("--all")
    names = re.findall(r"X\(((?:keep|release)_\w+)", (PROGRAMS / "descriptors.c").read_text())
    expected = {name: name.startswith("keep") + name.startswith("keep_two") for name in names}
    assert len(expected) > 40
    assert {name: held_by(report, name, "fd", "count") for name in names} == expected


def test_exec_releases_what_the_old_program_held(mleak, build):
    mleak.trace(build("descriptors.c", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"), "exec")
    report = mleak.report("--all")
    assert held_by(report, "main", field="count") == 0
    assert report["processes"][0]["command"] == ["true"]


def test_a_descriptor_leak_names_its_files_and_its_limit_even_once_that_is_reached(mleak):
    script = """
        import hashlib, os, resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (150, 150))
        for shard in range(1000):
            os.open(f"shard-{shard:05}.bin", os.O_CREAT)
            hashlib.pbkdf2_hmac("sha256", b"", b"salt", 3000)
    """
    (mleak.folder / "job.py").write_text(textwrap.dedent(script))
    done = mleak.trace(sys.executable, "job.py", status=1)
    finding = mleak.report()["findings"][0]
    assert (finding["resource"], finding["count"], finding["limit"]) == ("fd", 147, 150)
    assert finding["pattern"] == f"{mleak.folder}/shard-*.bin"
    assert finding["examples"][-1] in (f"{mleak.folder}/shard-{shard:05}.bin" for shard in (145, 146))
    assert "The process has 147 of the 150 that ulimit -n allows" in done.stderr


def test_mappings_are_ranges_and_reservations_are_not_memory(mleak, build):
    segment = mleak.trace(build("mappings.c")).stdout.strip()
    mleak.untraced("ipcrm", "-m", segment)
    report = mleak.report("--all")

    def held(function, resource="mapping"):
        size, count, reserved = (
            held_by(report, function, resource, field) for field in ("bytes", "count", "reserved")
        )
        return size / UNIT, count, reserved / UNIT

    assert held("punch_hole") == (3, 2, 0)
    assert held("unmap_several_at_once") == (1, 1, 0)
    assert held("shrink_by_mremap") == (2, 1, 0)
    assert held("fail_to_unmap") == (1, 1, 0)
    assert held("reserve_and_use_part") == (7, 1, 993)
    assert held("map_file_to_read") == (0, 1, 1)
    assert held("keep_system_v_segment", "shm") == (3, 1, 0)


def test_a_leak_of_mappings_is_set_against_the_kernels_limit(mleak):
    mleak.trace(sys.executable, PROGRAMS / "verdict/unclosed_mappings.py")
    finding = mleak.report()["findings"][0]
    with open("/proc/sys/vm/max_map_count") as limit:
        assert (finding["count"], finding["limit"]) == (200, int(limit.read()))


@pytest.mark.parametrize("consumer", ["unlinks", "forgets"])
def test_shared_memory_may_be_unlinked_by_another_process(mleak, consumer):
    script = """
        import _posixshmem, hashlib, os, sys
        names = [f"/mleak-test-{os.getpid()}-{i}" for i in range(100)]
        reader, writer = os.pipe()
        if os.fork() == 0:
            os.close(writer)
            for name in names if sys.argv[1] == "unlinks" else []:
                os.read(reader, 1)
                _posixshmem.shm_unlink(name)
            while os.read(reader, 100):
                pass
            for name in names if sys.argv[1] == "forgets" else []:
                _posixshmem.shm_unlink(name)
            os._exit(0)
        for name in names:
            fd = _posixshmem.shm_open(name, os.O_CREAT | os.O_RDWR)
            os.write(fd, bytes(65536))
            os.close(fd)
            os.write(writer, b".")
            hashlib.pbkdf2_hmac("sha256", b"", b"salt", 5000)
    """
    (mleak.folder / "job.py").write_text(textwrap.dedent(script))
    mleak.trace(sys.executable, "job.py", consumer)
    found = [
        (finding["resource"], finding["bytes"], finding["count"]) for finding in mleak.report()["findings"]
    ]
    assert found == ([("shm", 100 * UNIT, 100)] if consumer == "forgets" else [])


def test_fragmentation_comes_with_an_account_and_a_cure_that_works(mleak, build):
    program = build("verdict/fragmenting.c")
    text = mleak.trace(program).stderr
    assert re.search(r"Resident .* MiB freed but retained", text)
    assert "mleak run --allocator jemalloc" in text
    before = mleak.report()["processes"][0]
    mleak.command("run", "--allocator", "jemalloc", "--", program)
    after = mleak.report()
    assert after["findings"] == []
    assert after["processes"][0]["peak_resident"] < before["peak_resident"] / 3
    assert after["processes"][0]["memory"]["heap_used"] > 0
