import re
import shutil

import pytest
from harness import PROGRAMS, functions, marked_lines, only_site


def python_frames(site):
    return [frame for frame in site["stack"] if frame["language"] == "python"]


def test_python_frames_have_the_right_names_lines_and_order(mleak, each_python):
    source = PROGRAMS / "python_frames.py"
    mleak.trace(each_python, source, MLEAK_EXACT=1, LANG="C.UTF-8")
    report = mleak.report("--all")
    for line, text in enumerate(source.read_text().splitlines(), 1):
        if mark := re.search(r"# (\d+) (\w+)$", text):
            frame = python_frames(only_site(report, int(mark[1])))[0]
            assert (frame["function"], frame["file"], frame["line"]) == (mark[2], str(source), line)

    generated = python_frames(only_site(report, 70002))[0]
    assert (generated["file"], generated["line"]) == ("générée 名.py", 701)
    for number in range(200):
        assert python_frames(only_site(report, 80000 + number))[0]["file"] == f"file{number:03}.py"
    order = ["compare", "bsearch", "search", "<module>"]
    assert [name for name in functions(only_site(report, 70008)) if name in order] == order


def test_code_at_a_dead_one_s_address_is_told_apart_when_sampling(mleak, each_python):
    script = """if True:
        from ctypes import CDLL
        malloc = CDLL(None).malloc
        for number in range(50):
            exec(compile("malloc(200000 + number)", "file%03d.py" % number, "exec"))"""
    mleak.trace(each_python, "-c", script)
    report = mleak.report("--all")
    files = [python_frames(only_site(report, 200000 + number))[0]["file"] for number in range(50)]
    assert files == [f"file{number:03}.py" for number in range(50)]


@pytest.fixture
def frames_report(mleak, build):
    mleak.trace(build("frames.cpp"))
    return mleak.report("--all")


def test_inlined_frames_have_lines_and_demangled_names(frames_report):
    inner, outer, main = only_site(frames_report, 1000)["stack"][:3]
    source = PROGRAMS / "frames.cpp"
    assert (inner["function"], inner["inlined"]) == ("cache::Shelf<int>::reserve", True)
    assert (outer["function"], outer["module"], main["function"]) == (
        "cache::Shelf<int>::fill",
        "frames",
        "main",
    )
    assert ({inner["line"]}, {outer["line"]}) == (
        marked_lines(source, "inlined"),
        marked_lines(source, "outer"),
    )
    assert inner["file"] == outer["file"] == str(source)


def test_stacks_go_through_realigned_and_signal_frames(frames_report):
    assert functions(only_site(frames_report, 2000))[:2] == ["realigned", "main"]
    order = ["on_signal", "interrupted", "main"]
    assert [name for name in functions(only_site(frames_report, 3000)) if name in order] == order


def test_stacks_go_through_a_call_that_never_returns(frames_report):
    assert functions(only_site(frames_report, 4000))[:3] == ["never_returns", "ends_in_a_call", "main"]


@pytest.fixture
def plugin(mleak, build):
    return shutil.copy(build("plugin.c", "-shared", "-fPIC", output="plugin.so"), mleak.folder)


def plugin_stack(mleak):
    return only_site(mleak.report("--all"), 5000)["stack"]


def test_a_library_loaded_by_a_relative_path_is_found(mleak, build, plugin):
    mleak.trace(build("plugin_host.c"), "./plugin.so")
    assert [frame["function"] for frame in plugin_stack(mleak)[:3]] == ["hidden_leaker", "entry", "main"]


def test_a_stripped_library_gives_an_offset_and_not_a_neighbours_name(mleak, build, plugin):
    symbols = mleak.untraced("nm", "-S", plugin).stdout
    start, size = (int(field, 16) for field in re.search(r"(\w+) (\w+) t hidden_leaker", symbols).groups())
    mleak.untraced("strip", plugin)
    done = mleak.trace(build("plugin_host.c"), plugin)
    hidden, entry = plugin_stack(mleak)[:2]
    assert "function" not in hidden
    assert hidden["module"] == "plugin.so"
    assert start <= hidden["offset"] < start + size
    assert entry["function"] == "entry"
    assert f"plugin.so+{hidden['offset']:#x}" in done.stderr


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_library_changed_since_the_run_is_noticed(mleak, build, build_id):
    def install(size):
        flags = ["-shared", "-fPIC", f"-DSIZE={size}", f"-Wl,--build-id={build_id}"]
        return shutil.copy(
            build("plugin.c", *flags, output=f"{build_id}{size}.so"), mleak.folder / "plugin.so"
        )

    mleak.trace(build("plugin_host.c"), install(5000))
    assert plugin_stack(mleak)[0]["function"] == "hidden_leaker"
    install(6000)
    assert "function" not in plugin_stack(mleak)[0]
    assert "plugin.so has changed since the run" in mleak.command("report").stdout


def test_a_library_whose_program_headers_were_moved_is_unwound(mleak, build, plugin):
    """Some versions of patchelf put a copy at the end of the file, in a segment of its own. So does this."""
    mleak.untraced("patchelf", "--set-rpath", "/nowhere" * 100, plugin)
    data = bytearray((mleak.folder / "plugin.so").read_bytes())
    table, count = int.from_bytes(data[32:40], "little"), int.from_bytes(data[56:58], "little")
    last_load = max(at for at in range(table, table + 56 * count, 56) if data[at : at + 4] == b"\1\0\0\0")
    offset = int.from_bytes(data[last_load + 8 : last_load + 16], "little")
    data += bytes(-len(data) % 8)
    data[32:40] = len(data).to_bytes(8, "little")
    data[last_load + 32 : last_load + 48] = (len(data) + 56 * count - offset).to_bytes(8, "little") * 2
    (mleak.folder / "plugin.so").write_bytes(data + data[table : table + 56 * count])
    mleak.trace(build("plugin_host.c"), plugin)
    assert [frame["function"] for frame in plugin_stack(mleak)[:3]] == ["hidden_leaker", "entry", "main"]


def test_a_known_stack_does_not_go_back_to_libunwind(mleak):
    """Asking it blocks signals, so the calls that do that are counted."""
    (mleak.folder / "a.c").write_text(
        "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 100000; i++) free(malloc(9)); }"
    )
    mleak.untraced("cc", "-fno-builtin", "a.c")
    calls = mleak.strace("rt_sigprocmask", "./a.out", MLEAK_EXACT=1)
    assert "mleak: no leak" in calls
    assert 0 < calls.count("rt_sigprocmask") < 2000
