"""What the portable wheel holds, and that it keeps its libraries to itself."""

import contextlib
import http.client
import platform
import re
import zipfile

import pytest
from harness import MIB, ROOT, TIMEOUT, exports

pytestmark = pytest.mark.wheel

BUNDLED = "mleak_bundled_"
OF_EVERY_SYSTEM = r"(lib(c|m|dl|rt|pthread|resolv|gcc_s)|ld-linux.*)\.so\.\d"
OWN_ZLIB = """
#include <dlfcn.h>
#include <stdio.h>
#include <zlib.h>

int main(void)
{
    Dl_info zlib;
    dladdr(dlsym(RTLD_DEFAULT, "inflate"), &zlib);
    printf("%s %s %p %p\\n", zlibVersion(), zlib.dli_fname, dlsym(RTLD_DEFAULT, "ZSTD_compress"),
           dlopen("libunwind.so.8", RTLD_LAZY | RTLD_NOLOAD));
}
"""


@pytest.fixture
def wheel(request):
    return request.config.option.wheel


@pytest.fixture
def binaries(package_folder):
    return [
        path for path in package_folder.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"
    ]


def test_its_name_and_size(mleak, wheel):
    version = mleak.command("--version").stdout.split()[1]
    assert wheel.name == f"mleak-{version}-cp39-abi3-manylinux_2_28_{platform.machine()}.whl"
    assert wheel.stat().st_size < 25 * MIB


def test_it_needs_only_what_every_system_has(mleak, prefix, binaries):
    dynamic = mleak.untraced("readelf", "--dynamic", *binaries).stdout
    outside = {
        name for name in re.findall(r"library: \[(.*)\]", dynamic) if not (prefix / "lib" / name).exists()
    }
    assert "libc.so.6" in outside
    assert [name for name in outside if not re.fullmatch(OF_EVERY_SYSTEM, name)] == []
    assert {path.split("/")[0] for path in re.findall(r"path: \[(.*)\]", dynamic)} == {"$ORIGIN"}


def test_every_symbol_resolves(mleak, prefix):
    listing = mleak.untraced("ldd", "-r", mleak.program, *prefix.glob("lib/*.so*"))
    assert f"{BUNDLED}libssl" in listing.stdout
    assert not re.findall(".*(?:undefined|not found).*", listing.stdout + listing.stderr)


def test_bundled_libraries_share_no_name_with_others(mleak, prefix):
    libraries = [path for path in prefix.glob("lib/*.so*") if not path.name.startswith("libmleak")]
    assert libraries
    for library in libraries:
        assert f"soname: [{BUNDLED}" in mleak.untraced("readelf", "--dynamic", library).stdout
        assert {name.startswith(BUNDLED) for name in exports(library)} == {True}, library


def test_a_program_keeps_its_own_libraries(mleak, prefix):
    (mleak.folder / "main.c").write_text(OWN_ZLIB)
    ours = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib,--no-as-needed", "-lmleak_io"]
    mleak.untraced("cc", "-D_GNU_SOURCE", "main.c", "-lz", "-ldl", "-o", "alone")
    mleak.untraced("cc", "-D_GNU_SOURCE", "main.c", *ours, "-lz", "-ldl", "-o", "with_ours")
    assert mleak.trace("./with_ours").stdout == mleak.untraced("./alone").stdout


def test_it_holds_no_folder_of_the_builders(request, binaries):
    folders = (ROOT, request.config.option.environments, "/tmp/tmp")
    assert [
        (path, str(folder))
        for path in binaries
        for folder in folders
        if str(folder).encode() in path.read_bytes()
    ] == []


def test_it_serves_metrics_and_has_the_alert_rule(mleak, prefix):
    exporter = mleak.start(mleak.program, "export", "--listen=127.0.0.1:0", traced=False)
    address = re.search(r"//(.*)/", exporter.stdout.readline())[1]
    with contextlib.closing(http.client.HTTPConnection(address, timeout=TIMEOUT)) as connection:
        connection.request("GET", "/metrics")
        assert b"\nmleak_folder_readable " in connection.getresponse().read()
    assert (prefix / "share/mleak/mleak.rules.yml").exists()


def test_the_licences(wheel):
    with zipfile.ZipFile(wheel) as archive:
        texts = {
            name.partition("/licenses/")[2]: archive.read(name)
            for name in archive.namelist()
            if "/licenses/" in name
        }
    packages = re.findall(r"^(\S+) \S+ \(build ", texts["BUNDLED.txt"].decode(), re.M)
    assert {"libunwind", "libcurl", "openssl", "elfutils", "libglib", "libevent"} <= set(packages)
    for package in [*packages, "GNU"]:
        text = b"".join(text for name, text in texts.items() if name.startswith(f"{package}/"))
        assert re.search(rb"(?i)permi(ssion|tted)", text), (
            f"{package} has no licence, or only a pointer to one"
        )
