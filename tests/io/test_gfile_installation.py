"""Building against the installation from C."""

import os
import subprocess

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
PRINTED = "missing; No such file or directory\n"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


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


def test_the_c_parts_need_no_python(tmp_path):
    output = run("cmake", "-S", ROOT, "-B", tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON")
    assert "building without it" in output
    assert "mleak_io" in run("cmake", "--build", tmp_path, "--target", "help")
