"""The command line, the text report and the installation."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys

import pytest
from harness import PROGRAMS, ROOT

JOB = PROGRAMS / "leaky_job.py"


def test_a_clean_run_takes_two_lines_and_leaves_the_program_its_output_and_status(mleak):
    done = mleak.trace(sys.executable, "-c", "print('mine'); raise SystemExit(4)", status=4)
    assert done.stdout == "mine\n"
    first, second = done.stderr.splitlines()
    assert re.match(r"mleak: no leak in `python.*` \(exited with status 4 after .* resident\)", first)
    assert second.startswith("mleak: would have seen growth of 1.0 MiB")


def test_a_program_that_closes_stderr_as_it_exits_still_gets_a_report(mleak):
    assert "mleak: no leak in `cat /dev/null`" in mleak.trace("cat", "/dev/null").stderr


def test_the_example_is_blamed_on_its_line(mleak):
    lines = mleak.trace(sys.executable, ROOT / "examples/train.py").stderr.splitlines()
    assert lines[2].startswith("1. Host memory grows ")
    assert lines[3].startswith("   Kept by `history` in train(), a list of ")
    assert (lines[4], lines[-1]) == ("   train.py:18 in train", "   Allocated at train.py:8 in load_batch")
    next(mleak.directory.rglob("*.keepers")).unlink()
    assert mleak.command("report").stdout.splitlines()[3:6] == [
        "   train.py:8 in load_batch",
        '       return array("d", (random.gauss(0, 1) for _ in range(size)))',
        "   Called from train.py:15 in train, from train.py:22 in <module>",
    ]


@pytest.mark.parametrize(
    ("start", "newline"), [(b"", b"\r\n"), (b"\xef\xbb\xbf", b"\n"), (b"", b"\r")], ids=repr
)
def test_the_source_line_is_right_however_the_file_was_saved(mleak, start, newline):
    (mleak.folder / "job.py").write_bytes(start + JOB.read_bytes().replace(b"\n", newline))
    mleak.trace(sys.executable, "job.py")
    assert mleak.report()["findings"][0]["source"].startswith("kept.append(")


def test_a_source_file_edited_since_the_run_is_not_quoted(mleak):
    script = mleak.folder / "job.py"
    script.write_text(JOB.read_text())
    mleak.trace(sys.executable, script)
    script.write_text("\n" + JOB.read_text())
    assert "source" not in mleak.report()["findings"][0]


def test_hostile_names_stay_plain_text(mleak):
    name = os.fsdecode(b"\x1b[2J\xff.py")
    shutil.copy(JOB, mleak.folder / name)
    text = mleak.trace(sys.executable, name).stderr
    assert r"\x1b[2J\xff.py:12 in work" in text
    assert "\x1b" not in text
    assert mleak.report()["findings"][0]["culprit"]["file"].endswith("\x1b[2J\ufffd.py")


@pytest.mark.parametrize(
    ("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_colour_is_for_terminals(mleak, variables, coloured):
    assert "\x1b" not in mleak.trace("true").stderr
    ours, theirs = pty.openpty()
    subprocess.run([mleak.program, "report"], stdout=theirs, env=mleak.variables | variables, check=True)
    assert (b"\x1b[" in os.read(ours, 1000)) == coloured
    os.close(ours)
    os.close(theirs)


def test_run_exits_as_the_command_did_unless_asked_to_check(mleak):
    assert mleak.command("run", "--", sys.executable, JOB).stderr.count("mleak: 1 leak") == 1
    mleak.command("run", "--check", "--", sys.executable, JOB, status=1)
    mleak.command("run", "--check", "--exact", "--", sys.executable, JOB, "fixed")
    mleak.command("run", "--check", "sh", "-c", "exit 9", status=9)
    assert "cannot run no-such-program" in mleak.command("run", "no-such-program", status=127).stderr


def test_run_leaves_the_commands_own_options_alone(mleak):
    assert mleak.command("run", "printf", "%s ", "--check", "--", "-x").stdout == "--check -- -x "


def test_report_writes_to_a_file_and_takes_the_newest_run(mleak):
    mleak.trace(sys.executable, JOB)
    mleak.trace("true")
    assert mleak.command("report", mleak.directory, "--format=json", "-o", "out.json").stdout == ""
    report = json.loads((mleak.folder / "out.json").read_text())
    assert (report["schema"], report["verdict"], report["unreleased"]) == (1, "clean", [])
    assert "/dev/full" in mleak.command("report", "-o", "/dev/full", status=2).stderr


def test_the_command_is_not_traced_when_the_shim_is_exported(mleak):
    mleak.trace(sys.executable, JOB)
    assert mleak.trace(mleak.program, "check", status=1).stderr == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reprot"], "reprot is not a command; use one of run, report, check"),
        (
            ["report", "--fromat", "json"],
            "--fromat; the options of `mleak report` are --format, --output, --all",
        ),
        (["report", "--format", "jsno"], "--format jsno is not valid; use one of text, json"),
        (["check", "--floor", "lots"], "--floor lots is not valid; use a size such as"),
        (
            ["run", "--allocator", "je", "true"],
            "--allocator je is not valid; use one of system, jemalloc, tcmalloc",
        ),
        (["run", "--exact"], "needs a command"),
        (["check", "nowhere"], "cannot read nowhere: No such file or directory"),
        (["check", "."], "no run has been recorded in ."),
        (["check", "one", "two"], "takes one directory"),
    ],
)
def test_a_mistake_is_named(mleak, arguments, message):
    assert message in mleak.command(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"MLEAK_EXACT": "yes"}, "MLEAK_EXACT=yes is not valid and is ignored; use 0 or 1"),
        ({"MLEAK_FLOOR": "1 parsec"}, "MLEAK_FLOOR=1 parsec is not valid"),
        ({"MLEAK_EXCAT": "1"}, "MLEAK_EXCAT means nothing; did you mean MLEAK_EXACT?"),
    ],
)
def test_a_misspelt_variable_is_named_once(mleak, variables, message):
    assert mleak.trace("sh", "-c", "/bin/true; exit", **variables).stderr.count(message) == 1


@pytest.mark.parametrize("command", ["run", "report", "check", "diff", "watch", "pack", "doctor"])
def test_help_has_an_example(mleak, command):
    assert f"Example:\n  mleak {command} " in mleak.command(command, "--help").stdout


def test_the_default_directory_is_private_and_keeps_only_recent_runs(mleak):
    directory = mleak.folder / f"mleak-{os.geteuid()}"
    for number in range(25):
        mleak.trace("true", number, MLEAK_DIR=None)
        for capture in directory.rglob("*.mleak"):
            capture.with_suffix(".keepers").touch()
            capture.with_suffix(".keepers-new").touch()
    assert directory.stat().st_mode & 0o777 == 0o700
    assert len(list(directory.iterdir())) == 20
    assert mleak.report(MLEAK_DIR=None)["processes"][0]["command"] == ["true", "24"]
    directory.chmod(0o777)
    assert "permission denied" in mleak.trace("true", MLEAK_DIR=None).stderr


def test_without_the_command_the_shim_says_what_to_run(mleak):
    (mleak.folder / "lib").mkdir()
    for unwinder in mleak.shim.parent.glob("*libunwind*"):
        shutil.copy(unwinder, mleak.folder / "lib")
    done = mleak.trace("true", LD_PRELOAD=shutil.copy(mleak.shim, mleak.folder / "lib"))
    assert done.stderr == f"mleak: for the report, run: mleak report {mleak.captures()[0].parent}\n"


def test_the_shim_links_libc_alone_and_has_no_search_path(mleak):
    dynamic = mleak.untraced("readelf", "-d", mleak.shim).stdout
    assert all(
        re.match(r"(libc|libdl|libpthread|librt|ld-linux.*)\.so", name)
        for name in re.findall(r"library: \[(.*)\]", dynamic)
    )
    assert "[libc.so.6]" in dynamic
    assert "PATH" not in dynamic


def test_the_header_is_found_by_pkg_config_and_cmake(mleak):
    prefix = mleak.program.parent.parent
    for name in ("a.c", "a.cpp"):
        (mleak.folder / name).write_text(
            "#include <mleak/mleak.h>\nint main(void) { mleak_step(); return 0; }\n"
        )
    flags = mleak.untraced(
        "pkg-config", "--cflags", "--libs", "mleak", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    mleak.untraced("cc", "-std=c99", "-pedantic", "-Wall", "-Werror", "a.c", *flags.stdout.split())
    (mleak.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(a CXX)\nfind_package(mleak REQUIRED)\n"
        "add_executable(a a.cpp)\ntarget_link_libraries(a mleak::marks)\n"
    )
    mleak.untraced("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    mleak.untraced("cmake", "--build", "build")
    for program in ("./a.out", "build/a"):
        mleak.trace(program)
        assert mleak.report()["processes"][0]["steps"] == 1
