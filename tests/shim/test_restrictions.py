"""A program that cannot run with the shim at work wins: the shim steps back, and says so."""

import sys

import pytest
from harness import PROGRAMS, blames


def needs_to_run_alone(mleak, *command):
    if mleak.untraced(*command, status=None).returncode:
        pytest.skip("the program fails here even without mleak")


@pytest.mark.parametrize("exact", [0, 1])
@pytest.mark.parametrize("way", ["prctl", "syscall", "strict"])
def test_a_program_that_installs_a_seccomp_filter_runs_to_its_end(mleak, build, way, exact):
    needs_to_run_alone(mleak, build("confined.c"), way)
    done = mleak.trace(build("confined.c"), way, MLEAK_EXACT=exact)
    assert done.stdout == "ok\n"
    assert "seccomp" in done.stderr
    assert "mleak report" in done.stderr
    assert "seccomp" in mleak.command("check", status=3).stdout
    if way != "strict":
        assert [(process["end"], process["status"]) for process in mleak.report()["processes"]] == [
            ("exited", 0)
        ]


def test_a_filter_that_is_installed_through_ctypes_is_noticed(mleak):
    script = """if True:
        import ctypes, struct
        libc = ctypes.CDLL("libc.so.6")
        allow_all = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
        assert not libc.prctl(38, 1, 0, 0, 0)
        assert not libc.prctl(22, 2, struct.pack("HP", 1, ctypes.addressof(allow_all)))"""
    assert "seccomp" in mleak.command("run", "--check", "--", sys.executable, "-c", script, status=3).stderr


def test_asking_whether_there_is_seccomp_stops_nothing(mleak, build):
    mleak.command("run", "--check", "--", build("confined.c"), "probe")


def test_the_shim_stays_out_of_what_a_confined_program_starts(mleak, build):
    script = 'echo "$LD_PRELOAD"'
    command = (
        "run",
        "--check",
        "--allocator",
        "jemalloc",
        "--",
        build("confined.c"),
        "exec",
        "sh",
        "-c",
        script,
    )
    assert mleak.command(*command, status=3).stdout == "libjemalloc.so.2\n"


@pytest.mark.parametrize("exact", [0, 1])
def test_mlockall_gets_the_whole_limit(mleak, build, exact):
    needs_to_run_alone(mleak, build("locks_memory.c"))
    done = mleak.trace(build("locks_memory.c"), MLEAK_EXACT=exact)
    assert done.stdout == "ok\n"
    assert "mleak: inconclusive" in done.stderr
    assert "ulimit -l unlimited" in mleak.command("check", status=3).stdout


def test_mlockall_with_no_limit_to_mind_stops_nothing(mleak, build):
    capabilities = mleak.untraced("grep", "CapEff", "/proc/self/status").stdout.split()[1]
    if not int(capabilities, 16) >> 14 & 1:
        pytest.skip("this needs CAP_IPC_LOCK")
    mleak.command("run", "--check", "--", build("locks_memory.c"), "privileged")


@pytest.mark.parametrize("sanitizer", ["address", "thread", "leak", "undefined"])
def test_a_program_with_a_sanitizer_runs_and_is_judged(mleak, build, sanitizer):
    program = build("sanitized.c", f"-fsanitize={sanitizer}", output=sanitizer)
    needs_to_run_alone(mleak, program)
    assert mleak.trace(program).stdout == "ok\n"
    mleak.command("check")
    mleak.trace(program, "leak")
    assert blames(mleak.report()["findings"][0], PROGRAMS / "sanitized.c")


def test_asan_still_finds_what_it_is_for(mleak, build):
    program = build("sanitized.c", "-fsanitize=address", output="address")
    assert "heap-buffer-overflow" in mleak.trace(program, "overflow", status=1).stderr


def test_asan_starts_when_the_program_and_the_user_have_options_for_it(mleak, build):
    program = build("sanitized.c", "-fsanitize=address", "-DOWN_OPTIONS", "-rdynamic", output="with_options")
    mleak.command("run", "--check", "--", program)
    mleak.command("run", "--", program, "overflow", ASAN_OPTIONS="exitcode=42", status=42)


def test_a_sanitizer_that_is_linked_in_is_named(mleak, build):
    program = build("sanitized.c", "-fsanitize=address", "-static-libasan", output="linked_in")
    done = mleak.command("run", "--check", "--", program, status=3)
    assert done.stdout == "ok\n"
    assert "ASan" in done.stderr
    assert "-fsanitize" in done.stderr
