"""Installing by pip, and building against the installation from C."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

PROGRAM = """\
#include <mleak/io.h>
#include <stdio.h>

int main(void)
{
    struct mleak_io_stat stat;
    struct mleak_io_error error;
    if (mleak_io_stat("missing", &stat, &error) == MLEAK_IO_NOT_FOUND)
        puts(error.message);
    return 0;
}
"""
LEAK = """\
import mleak, os
kept = []
for _ in range(60):
    kept.append(os.urandom(1 << 20))
    mleak.step()
"""
PRINTED = "missing; No such file or directory\n"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def prefix(request):
    return request.config.option.prefix.resolve()


@pytest.mark.parametrize(("package", "source"), [("mleak-io", "main.c"), ("mleak", "main.cpp")])
def test_pkg_config(prefix, tmp_path, package, source):
    (tmp_path / source).write_text(PROGRAM)
    variables = os.environ | {
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }
    flags = run("pkg-config", "--cflags", "--libs", package, env=variables).split()
    run("cc", "-Wall", "-Wpedantic", "-Werror", source, *flags, "-o", "main", cwd=tmp_path)
    assert run("./main", cwd=tmp_path, env=variables) == PRINTED


def test_find_package(prefix, tmp_path):
    (tmp_path / "main.c").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(mleak 0.1 REQUIRED)\n"
        "add_executable(main main.c)\ntarget_link_libraries(main mleak::io)\n"
    )
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run("build/main", cwd=tmp_path) == PRINTED


def test_the_library_exports_only_its_own_names(prefix):
    names = run(
        "nm", "--dynamic", "--defined-only", "--format=just-symbols", prefix / "lib/libmleak_io.so"
    ).split()
    assert "mleak_io_open" in names
    assert [name for name in names if not name.startswith(("mleak_io_", "_"))] == []


def test_the_c_parts_need_no_python(tmp_path):
    output = run("cmake", "-S", ROOT, "-B", tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON")
    assert "building without it" in output
    assert "mleak_io" in run("cmake", "--build", tmp_path, "--target", "help")


@pytest.mark.skipif(
    not os.environ.get("MLEAK_TEST_PIP"), reason="builds everything again; set MLEAK_TEST_PIP=1"
)
@pytest.mark.parametrize("source", [ROOT, f"git+file://{ROOT}"], ids=["folder", "git"])
def test_pip_installs_everything(mleak, prefix, tmp_path, source):
    run(sys.executable, "-m", "venv", tmp_path / "env")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/mleak"
    run(python, "-m", "pip", "install", source)
    shim = tmp_path / mleak.untraced(command, "--lib").stdout.strip()
    inside = shim.parent.parent
    assert inside.is_relative_to(tmp_path / "env")
    wanted = [
        path.relative_to(prefix)
        for path in prefix.rglob("*")
        if "python" not in path.relative_to(prefix).parts
    ]
    assert [path for path in wanted if not (inside / path).exists()] == []

    shutil.copy(ROOT / "tests/io/programs/soak.py", tmp_path)
    assert (
        "3000 operations" in mleak.untraced(command, "run", "--check", "--", python, "soak.py", 3000).stdout
    )
    mleak.untraced(python, "-c", LEAK, LD_PRELOAD=shim)
    mleak.untraced(command, "check", status=1)
    inherited = "grep SigIgn /proc/self/status; echo $LC_CTYPE"
    direct = mleak.untraced("sh", "-c", inherited, LANG="C").stdout
    assert mleak.untraced(command, "run", "--", "sh", "-c", inherited, LANG="C").stdout == direct
