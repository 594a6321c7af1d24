"""File systems that a program adds, built against the installed header."""

import ctypes
import os
import re
import runpy
import sys
import uuid

import pytest
from harness import ROOT

EXAMPLE = ROOT / "examples/folder_filesystem.c"
SAID = """\
one: success
one.2: success
read: first, 5 bytes
read: the second, 10 bytes
scheme: already exists: ram://; this scheme already has a file system
scheme: already exists: file://; this scheme already has a file system
scheme: already exists: one://; this scheme already has a file system
scheme: invalid argument: ://; a scheme is a letter, followed by any letters, digits and dots
scheme: invalid argument: 9p://; a scheme is a letter, followed by any letters, digits and dots
scheme: invalid argument: a b://; a scheme is a letter, followed by any letters, digits and dots
scheme: invalid argument: a://b://; a scheme is a letter, followed by any letters, digits and dots
scheme: invalid argument: my-fs://; a scheme is a letter, followed by any letters, digits and dots
null: invalid argument: mleak_io_register_filesystem; the scheme and the table cannot be NULL
null: invalid argument: mleak_io_register_filesystem; the scheme and the table cannot be NULL
no size: invalid argument: new://; struct_size must be sizeof(struct mleak_io_filesystem), not 0
newer: not supported: new://; the file system was built for a newer libmleak_io than this one; \
upgrade mleak
no read: invalid argument: new://; a file system needs open, read and stat
no write: invalid argument: new://; MLEAK_IO_WRITE in open_flags needs write and size
no flags: invalid argument: new://; a file system that writes needs MLEAK_IO_WRITE in open_flags
no discard: invalid argument: new://; MLEAK_IO_ATOMIC in open_flags needs close and discard
at last: success
write: not supported: one://a; this file system cannot write: it is read-only
append: not supported: new://a; this file system cannot append
copy: not supported: new://a; this file system cannot replace files atomically, as copying into it needs
list: not supported: one://; this file system cannot list directories
mkdir: not supported: one://a; this file system cannot make directories
remove: not supported: one://a; this file system cannot remove files
rmtree: not supported: one://a; this file system cannot remove trees
rename: not supported: one://a; this file system cannot rename
slash: internal error: new://; the file system listed 'a/b', but a name is not empty and has no slash
failure: unavailable: one://bare; unavailable
failure: unknown error: one://negative; the file system returned -1, which is no mleak_io_code
failure: aborted: one://worded; 3 tapes are busy
failure: permission denied: one://errno; Permission denied
failure: internal error: one://overlong; the file system says that it read 16385 bytes, where 16384 were \
asked for
aborted
interrupt: interrupted: one://a; interrupted
race: 300 won, 300 listed, 1200 uses, 20 children
"""

# Every test of the local file system's conformance runs here too, on this file's `root`.
for tests in sorted(ROOT.glob("tests/io/test_conformance_*.py")):
    globals().update({name: value for name, value in runpy.run_path(tests).items() if name[0] != "_"})


@pytest.fixture(scope="session")
def link_flags(prefix):
    return f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lmleak_io"


@pytest.fixture(scope="session")
def example(build, link_flags):
    return build(EXAMPLE, "-shared", "-fPIC", "-Wextra", "-Wpedantic", *link_flags, output="folder.so")


@pytest.fixture(scope="session")
def mount(gfile, example):
    """Serves a folder under a new scheme, after gfile was imported."""

    def register(folder):
        scheme = f"folder.{uuid.uuid4().hex[:8]}"
        assert ctypes.CDLL(example).mount_folder(scheme.encode(), os.fsencode(folder)) == 0
        return scheme

    return register


@pytest.fixture
def root(mount, tmp_path):
    (tmp_path / "root").mkdir()
    return f"{mount(tmp_path)}://root"


def test_what_the_library_says_to_good_and_bad_tables(mleak, build, link_flags):
    assert mleak.untraced(build("io_registering.c", *link_flags)).stdout == SAID


def test_the_example_of_the_manual(run_python, build, link_flags, tmp_path):
    section = (ROOT / "docs/io-library.md").read_text().partition("## Adding a file system")[2]
    source, program = re.findall(r"```\w+\n(.*?)```", section, re.S)
    (tmp_path / "greeting.c").write_text(source)
    build(tmp_path / "greeting.c", "-shared", "-fPIC", *link_flags, output=tmp_path / "greeting.so")
    program = f"import ctypes; from mleak import gfile\n{program}print(gfile.get_registered_schemes()[-1])"
    assert run_python(sys.executable, "-c", program) == "greeting\n"


def test_two_schemes_of_one_table_are_separate(gfile, errors, mount, put, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("mounted") for _ in range(2)]
    before = gfile.get_registered_schemes()
    one, two = map(mount, folders)
    assert gfile.get_registered_schemes() == [*before, one, two]
    put(f"{one}://file", b"one")
    put(f"{two}://file", b"two")
    gfile.copy(f"{one}://file", f"{two}://copy")
    with pytest.raises(errors.UnimplementedError, match="another file system"):
        gfile.rename(f"{one}://file", f"{two}://moved")
    found = [{path.name: path.read_bytes() for path in folder.iterdir()} for folder in folders]
    assert found == [{"file": b"one"}, {"file": b"two", "copy": b"one"}]
    assert gfile.glob(f"{two}://c*") == [f"{two}://copy"]


def test_an_atomic_write_that_cannot_be_renamed_leaves_nothing(gfile, errors, root, put, get):
    with pytest.raises(errors.AlreadyExistsError), gfile.open(f"{root}/file", "x", atomic=True) as file:
        file.write("late")
        put(f"{root}/file", b"early")
    with pytest.raises(IsADirectoryError):
        gfile.open(root, "w", atomic=True)
    with gfile.open(f"{root}/{'n' * 250}", "w", atomic=True) as file:
        file.write("a long name")
    assert (get(f"{root}/file"), sorted(gfile.listdir(root))) == (b"early", ["file", "n" * 250])


def test_a_walk_finds_a_cycle_of_links(gfile, root, tmp_path):
    (tmp_path / "root/inner").mkdir()
    (tmp_path / "root/inner/up").symlink_to("..")
    assert [path for path, _, _ in gfile.walk(root)] == [root, f"{root}/inner"]


JOB = """
import ctypes, os, sys
assert ctypes.CDLL(sys.argv[1]).mount_folder(b"data", b".") == 0
from mleak import gfile
file = gfile.open("data://shared", "w", atomic=True)
if not os.fork():
    del file
    os._exit(not gfile.isdir("data://"))
assert os.wait()[1] == 0
with file:
    file.write("kept")
for step in range(600):
    with gfile.open("data://file.gz", "w", atomic=step % 20 == 0) as file:
        file.write("text")
    assert gfile.open("data://file.gz").read() == "text" and not gfile.exists("data://missing")
print(gfile.glob("data://sh*"), gfile.open("data://shared").read())
"""


def test_a_job_that_registers_first_and_forks_is_clean(mleak, package_folder, example):
    command = ["run", "--exact", "--check", "--", sys.executable, "-c", JOB, example]
    result = mleak.command(*command, PYTHONPATH=package_folder, PYTHONMALLOC="malloc")
    assert result.stdout == "['data://shared'] kept\n"
