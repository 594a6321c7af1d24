"""Programs that hang or crash other trackers must run to their end, and what they plant must be listed."""

import re
import sys

import pytest
from harness import ALLOCATORS, PROGRAMS, header_field, held_by

CASES = sorted(path for path in (PROGRAMS / "survival").iterdir() if path.is_file())
FLAGS = {
    "failing_new": ["-Wl,--as-needed"],
    "forced_unwind": ["-Wl,--as-needed"],
    "register_frame": ["-shared-libgcc"],
    "small_stack": ["-Wl,-z,now"],
}
PLUGINS = {
    "deepbind": {"deepbind_p.so": ["-DPLUGIN"]},
    "dlclose_reuse": {
        "dlclose_reuse_a.so": ["-DPLUGIN=leak_in_unloaded"],
        "dlclose_reuse_b.so": ["-DPLUGIN=innocent_function"],
    },
    "dlopen_runpath": {
        "private/libleaf.so": ["-DLEAF"],
        "dlopen_runpath_mid.so": ["-DMIDDLE", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"],
    },
    "failing_new": {"failing_new_p.so": ["-DPLUGIN"]},
    "forced_unwind": {"forced_unwind_p.so": ["-DPLUGIN"]},
}


def check_planted(mleak, case):
    report = mleak.report("--all")
    planted = dict(re.findall(r"(\w+)=(\w+)", header_field(case, "Planted")))
    if "fn" in planted:
        expected = int(planted["bytes"])
        interpreters_own = expected // 10 if case.suffix == ".py" else 0
        assert expected <= held_by(report, planted["fn"]) <= expected + interpreters_own
    if "not" in planted:
        assert held_by(report, planted["not"]) == 0


def runs():
    for case in CASES:
        for allocator in ALLOCATORS:
            marks = pytest.mark.portable if allocator == "glibc" and case.suffix != ".py" else ()
            yield pytest.param(case, allocator, id=f"{case.stem}-{allocator}", marks=marks)


@pytest.mark.parametrize(("case", "allocator"), list(runs()))
def test_case(mleak, build, case, allocator):
    for output, flags in PLUGINS.get(case.stem, {}).items():
        build(case, "-shared", "-fPIC", *flags, output=output)
    command = [sys.executable, case] if case.suffix == ".py" else [build(case, *FLAGS.get(case.stem, []))]
    stands_alone = (allocator != "glibc" and case.stem != "jemalloc_api") or mleak.is_another_target
    if stands_alone and mleak.untraced(*command, LD_PRELOAD=ALLOCATORS[allocator], status=None).returncode:
        pytest.skip(f"{case.stem} fails on this {allocator} even without mleak")
    done = mleak.trace(*command, LD_PRELOAD=f"{mleak.shim} {ALLOCATORS[allocator]}", MLEAK_EXACT=1)
    assert "ok" in done.stdout.split()
    check_planted(mleak, case)


@pytest.mark.parametrize("name", ["small_objects", "gil_loader", "workers"])
@pytest.mark.matrix
def test_case_on_each_python(mleak, each_python, name):
    case = PROGRAMS / f"survival/{name}.py"
    assert mleak.trace(each_python, case, MLEAK_EXACT=1).stdout == "ok\n"
    check_planted(mleak, case)


@pytest.mark.parametrize(
    "setting", [{"PYTHONMALLOC": "malloc"}, {"PYTHONTRACEMALLOC": 1}, {"PYTHONMALLOC": "debug"}], ids=str
)
def test_objects_count_once_under_pythons_other_allocators(mleak, setting):
    mleak.trace(sys.executable, PROGRAMS / "survival/small_objects.py", MLEAK_EXACT=1, **setting)
    assert 1000 <= held_by(mleak.report("--all"), "leak_references", field="count") < 1100


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc"])
def test_an_allocator_ahead_of_the_shim_is_inconclusive(mleak, build, allocator):
    done = mleak.trace(build("verdict/lost_once.c"), LD_PRELOAD=f"{ALLOCATORS[allocator]} {mleak.shim}")
    assert "put libmleak.so first in LD_PRELOAD" in done.stderr.splitlines()[0]
    mleak.command("check", status=3)


def test_a_fixed_address_program_that_takes_mallocs_address_is_not_mistaken_for_that(mleak):
    (mleak.folder / "a.c").write_text(
        "#include <stdlib.h>\nint main(void) { void *volatile p = malloc; return !p; }"
    )
    mleak.untraced("cc", "-fno-pie", "-no-pie", "a.c")
    mleak.trace("./a.out")
    mleak.command("check")
