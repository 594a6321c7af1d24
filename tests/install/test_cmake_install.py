"""Building and installing as packagers and contributors do."""

import json
import shutil
import sys
import sysconfig

import pytest
from harness import PROGRAMS, ROOT

MULTIARCH = f"lib/{sysconfig.get_config_var('MULTIARCH')}"
USER = "#include <mleak/io.h>\nint main(void) { return !mleak_io_code_text(MLEAK_IO_NOT_FOUND); }\n"
PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(mleak 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user mleak::io)
"""
PYTHON_USER = """
from mleak import allocator, gfile
assert gfile.exists("user.c") and allocator.stats("cpu")["allocations"] == 0
"""


def configure(mleak, libraries):
    layout = ["-DCMAKE_INSTALL_PREFIX=/opt/mleak", f"-DCMAKE_INSTALL_LIBDIR={libraries}"]
    mleak.untraced("cmake", "-S", ROOT, "-B", "build", "-DCMAKE_BUILD_TYPE=None", *layout)


@pytest.mark.parametrize(
    ("given", "meant"), [("lib", "lib"), ("lib64", "lib64"), ("/opt/mleak/lib64", "lib64")]
)
@pytest.mark.slow(but=["/opt/mleak/lib64-lib64"])
def test_the_folder_of_libraries_is_in_the_prefix(mleak, given, meant):
    configure(mleak, given)
    # The files of the top folder alone, which need no build.
    script = ["-DCMAKE_INSTALL_LOCAL_ONLY=ON", "-P", "build/cmake_install.cmake"]
    mleak.untraced("cmake", *script, DESTDIR=mleak.folder / "stage")
    files = [path for path in (mleak.folder / "stage").rglob("*") if path.is_file()]
    lib = mleak.folder / "stage/opt/mleak" / meant
    assert {path.parent for path in files} == {lib / "pkgconfig", lib / "cmake/mleak"}
    assert [path for path in files if "/opt/mleak" in path.read_text()] == []


@pytest.mark.slow
def test_a_staged_installation_works_where_it_is_moved(mleak):
    configure(mleak, MULTIARCH)
    mleak.untraced("cmake", "--build", "build", "--parallel", 2)
    mleak.untraced("cmake", "--install", "build", DESTDIR=mleak.folder / "stage")
    moved = (mleak.folder / "stage/opt/mleak").rename(mleak.folder / "moved")
    shutil.rmtree(mleak.folder / "build")
    assert [path for path in mleak.folder.rglob("*") if path.is_file() and moved not in path.parents] == []

    lib = moved / MULTIARCH
    mleak.variables["PYTHONPATH"] = lib / "python"
    shim = mleak.untraced(sys.executable, "-m", "mleak", "--lib").stdout.strip()
    assert shim == f"{lib}/libmleak.so"
    assert "leaky_job.py:12" in mleak.trace(sys.executable, PROGRAMS / "leaky_job.py", LD_PRELOAD=shim).stderr

    (mleak.folder / "user.c").write_text(USER)
    mleak.untraced(
        moved / "bin/mleak", "run", "--allocator", "caching", "--", sys.executable, "-c", PYTHON_USER
    )
    compile_and_run = "cc user.c $(pkg-config --cflags --libs mleak-io) && ./a.out"
    mleak.untraced("sh", "-c", compile_and_run, PKG_CONFIG_PATH=lib / "pkgconfig", LD_LIBRARY_PATH=lib)
    (mleak.folder / "CMakeLists.txt").write_text(PROJECT)
    mleak.untraced("cmake", "-B", "user", f"-DCMAKE_PREFIX_PATH={moved}")
    mleak.untraced("cmake", "--build", "user")
    mleak.untraced("user/user")


@pytest.mark.slow
def test_the_sanitizers_preset_covers_all_but_the_shim(mleak):
    mleak.untraced("cmake", "-S", ROOT, "--preset", "sanitize", "-B", mleak.folder)
    sanitized = {}
    for entry in json.loads((mleak.folder / "compile_commands.json").read_text()):
        part = entry["directory"].removeprefix(f"{mleak.folder}/")
        sanitized.setdefault(part, set()).add("-fsanitize=address,undefined" in entry["command"])
    assert sanitized["shim"] == {False}
    assert sanitized["reports"] == sanitized["io"] == sanitized["allocator"] == {True}
