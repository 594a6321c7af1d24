"""The installed libraries' sonames and symbols, and programs that were linked against a release."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import exports

RELEASED = Path(__file__).parent / "released"
LIBRARIES = ["io", "alloc"]
ONE_COPY = """
import ctypes, sys
found = {ctypes.cast(ctypes.CDLL(path).mleak_alloc_error, ctypes.c_void_p).value for path in sys.argv[1:]}
print(len(found))
"""


def released(name):
    """Maps each public function of a release to its version."""
    return dict(line.split() for line in (RELEASED / f"{name}.txt").read_text().splitlines())


@pytest.mark.parametrize("name", LIBRARIES)
def test_exactly_the_header_is_exported_and_versions_stay(prefix, name):
    exported = exports(prefix / f"lib/libmleak_{name}.so")
    public = {function: version for function, version in exported.items() if not version.endswith("_PRIVATE")}
    header = "".join(path.read_text() for path in prefix.glob(f"include/mleak/{name}*.h"))
    assert set(public) == set(re.findall(rf"\b(mleak_{name}_\w+)\((?!\*)", header))
    assert all(public.values())
    assert released(name).items() <= public.items()


def link_with_everything(mleak, name, folder):
    functions = released(name)
    declarations = "".join(f"void {function}(void);\n" for function in functions)
    table = f"void (*volatile table[])(void) = {{{', '.join(functions)}}};\n"
    (mleak.folder / "main.c").write_text(declarations + table + "int main(void) { return !table[0]; }\n")
    mleak.untraced("cc", "main.c", f"-L{folder}", f"-lmleak_{name}")
    return mleak.untraced("readelf", "--dynamic", "a.out").stdout


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_new_program_asks_for_the_soname(mleak, prefix, name):
    assert f"[libmleak_{name}.so.0]" in link_with_everything(mleak, name, prefix / "lib")
    assert mleak.untraced("./a.out", LD_LIBRARY_PATH=prefix / "lib").stderr == ""


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_program_linked_against_the_first_release_runs(mleak, prefix, name):
    file = f"libmleak_{name}.so"
    (mleak.folder / "old.c").write_text(
        "".join(f"void {function}(void) {{}}\n" for function in released(name))
    )
    mleak.untraced("cc", "-shared", "-fPIC", f"-Wl,-soname,{file}", "old.c", "-o", file)
    assert f"[{file}]" in link_with_everything(mleak, name, ".")
    assert mleak.untraced("./a.out", LD_LIBRARY_PATH=prefix / "lib").stderr == ""


@pytest.mark.parametrize("suffixes", [("", ".0"), (".0", "")])
def test_both_names_lead_to_one_copy(mleak, prefix, suffixes):
    paths = [prefix / f"lib/libmleak_alloc.so{suffix}" for suffix in suffixes]
    assert mleak.untraced(sys.executable, "-c", ONE_COPY, *paths).stdout == "1\n"


@pytest.mark.parametrize("through_a_link", [False, True])
def test_libunwind_is_found_beside_the_shim(mleak, through_a_link):
    def unwinders(shim):
        maps = mleak.trace("cat", "/proc/self/maps", LD_PRELOAD=shim).stdout
        return set(map(Path, re.findall(r"/\S*libunwind[-\w]*\.so\S*", maps)))

    moved = mleak.folder / "moved"
    moved.mkdir()
    shim = shutil.copy(mleak.shim, moved)
    copies = {
        Path(shutil.copy(path, moved / re.sub(r"\.so\.8.*", ".so.8", path.name)))
        for path in unwinders(mleak.shim)
    }
    if through_a_link:
        (mleak.folder / "libmleak.so").symlink_to(shim)
        shim = mleak.folder / "libmleak.so"
    assert len(copies) == 2
    assert unwinders(shim) == copies
