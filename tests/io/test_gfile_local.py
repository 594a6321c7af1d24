"""What only a local disk has: links, modes, devices, odd names and an end to its space."""

import os
import stat
import sys
import threading
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder/inner").mkdir(parents=True)
    Path("folder/file").write_text("kept")


def test_rmtree_unlinks_links(gfile):
    os.makedirs("doomed/deep")
    for link in ("doomed/deep/link", "link"):
        os.symlink(Path("folder").resolve(), link)
    gfile.rmtree("doomed")
    gfile.rmtree("link/")
    assert (os.listdir(), Path("folder/file").read_text()) == (["folder"], "kept")


def test_copy_knows_the_same_file_by_any_name(gfile, errors):
    os.link("folder/file", "hard")
    os.symlink("folder/file", "soft")
    for other in ("hard", "soft", "./folder/file", f"file://host{os.getcwd()}/folder/file"):
        with pytest.raises(errors.FailedPreconditionError, match="same file"):
            gfile.copy("folder/file", other, overwrite=True)
    assert Path("folder/file").read_text() == "kept"


def test_copy_and_replace_keep_modes_and_links(gfile):
    os.chmod("folder/file", 0o700)
    os.symlink("file", "folder/latest")
    gfile.copy("folder/latest", "copy")
    with gfile.open("folder/latest", "w", atomic=True) as file:
        file.write("new")
        os.chdir("folder")
    assert (os.readlink("latest"), Path("file").read_text()) == ("file", "new")
    assert [stat.S_IMODE(os.lstat(name).st_mode) for name in ("file", "../copy")] == [0o700, 0o700]


def test_walk_follows_links_but_not_cycles(gfile):
    os.symlink("..", "folder/inner/up")
    os.symlink("folder/inner", "link")
    os.symlink("nowhere", "dangling")
    os.symlink("loop", "loop")
    visited = {path: (sorted(folders), sorted(files)) for path, folders, files in gfile.walk(".")}
    assert sorted(visited) == [".", "./folder", "./folder/inner", "./link", "./link/up"]
    assert visited["."] == (["folder", "link"], ["dangling", "loop"])
    assert gfile.glob("**/file", recursive=True) == ["./folder/file"]
    for name in ("dangling", "loop"):
        assert (gfile.exists(name), gfile.isdir(name), gfile.glob(name)) == (False, False, [])


def test_dots_and_slashes(gfile):
    os.symlink("folder/inner", "link")
    for path in (
        "folder/file/",
        "missing/../folder/file",
        "folder/file/../file",
        "link/../file",
        "a/b/../../folder//file",
    ):
        assert gfile.GFile(path).read() == "kept", path
    assert gfile.listdir("missing/..") == os.listdir()
    assert (gfile.glob("f*"), gfile.glob("folder"), gfile.glob("/"), gfile.glob("")) == (
        ["./folder"],
        ["folder"],
        ["/"],
        [],
    )
    gfile.makedirs("")


def test_names_that_are_not_text(gfile, errors, put):
    put(b"caf\xe9", b"data")
    (name,) = set(gfile.listdir(b".")) - {"folder"}
    assert (os.fsencode(name), gfile.GFile(name, "rb").read()) == (b"caf\xe9", b"data")
    assert gfile.glob(b"caf*") == [f"./{name}"]
    with pytest.raises(errors.NotFoundError, match=f"{name}x"):
        gfile.stat(f"{name}x")
    with pytest.raises(errors.InvalidArgumentError, match="null byte"):
        gfile.rmtree("folder\0/inner")
    with pytest.raises(errors.InvalidArgumentError, match="too long"):
        put("x" * 300)


def test_schemes(gfile, errors):
    assert {"", "file", "ram"} <= set(gfile.get_registered_schemes())
    with pytest.raises(errors.UnimplementedError, match="scheme 'nope'"):
        gfile.exists("nope://a")
    with pytest.raises(errors.UnimplementedError, match="another file system"):
        gfile.rename("folder/file", "ram://file")
    assert gfile.join("ram://a", "b", Path("c")) == "ram://a/b/c"


def test_reading_goes_by_the_descriptor(gfile):
    assert "Name:" in gfile.GFile("/proc/self/status").read()
    gfile.copy("/proc/self/status", "status")
    assert "Name:" in Path("status").read_text()
    with gfile.GFile("folder/file") as file, open("folder/file", "a") as other:
        assert file.read() == "kept"
        os.remove("folder/file")
        print("more", file=other, flush=True)
        assert file.read() == "more\n"


def test_times_are_exact_and_descriptors_private(gfile):
    os.utime("folder/file", ns=(0, 1_500_000_000_123_456_789))
    assert gfile.stat("folder/file").mtime_nsec == os.stat("folder/file").st_mtime_ns
    with gfile.open("folder/file"):
        (link,) = (link for link in Path("/proc/self/fd").iterdir() if link.resolve().match("folder/file"))
        assert not os.get_inheritable(int(link.name))


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_a_pipe_between_two_threads(gfile, compression):
    """It would hang if either held the interpreter's lock while it waited."""
    data = os.urandom(3_000_000)
    os.mkfifo("pipe")

    def feed():
        with gfile.open("pipe", "wb", compression) as file:
            file.write(data)

    thread = threading.Thread(target=feed, daemon=True)
    thread.start()
    with gfile.open("pipe", "rb", compression) as file:
        assert (file.seekable(), file.read()) == (False, data)
    thread.join()


def test_threads_share_a_file(gfile):
    def in_threads(work):
        threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    lines = [[f"{number} {index} {'x' * 300}\n" for index in range(2000)] for number in range(4)]
    found = []
    with gfile.GFile("lines", "w") as file:
        in_threads(lambda number: file.writelines(lines[number]))
    with gfile.GFile("lines") as file:
        in_threads(lambda _: found.extend(list(file)))
    assert sorted(found) == sorted(line for part in lines for line in part)


@pytest.mark.parametrize("size", [1, 1_000_000])
@pytest.mark.parametrize("compression", ["", "GZIP", "ZSTD"])
def test_a_full_disk_is_reported_by_close(gfile, errors, size, compression):
    writer = gfile.TFRecordWriter("/dev/full", compression)
    try:
        writer.write(os.urandom(size))
    except errors.ResourceExhaustedError:
        assert size > 1
    with pytest.raises(errors.ResourceExhaustedError, match="/dev/full; No space left"):
        writer.close()
    writer.close()


def test_a_full_disk_keeps_the_old_checkpoint(run_python, with_private_mounts):
    mount = 'mount -t tmpfs -o size=1m none /mnt && exec "$@"'
    command = ["sh", "-c", mount, "sh", sys.executable, PROGRAMS / "hazards.py", "full_disk"]
    assert run_python(*with_private_mounts, *command) == "ok\n"


@pytest.mark.parametrize(
    "hazard", ["interrupt", "fork", "permissions", "dropped_on_full_disk", "many_small_files"]
)
def test_hazard(run_python, hazard):
    assert run_python(sys.executable, PROGRAMS / "hazards.py", hazard) == "ok\n"


def test_a_writer_that_python_never_drops_is_closed_at_exit(gfile, run_python):
    run_python(sys.executable, PROGRAMS / "hazards.py", "daemon_thread")
    assert list(gfile.tf_record_iterator("events", gfile.TFRecordOptions("GZIP", strict=True))) == [b"kept"]
    assert gfile.glob("*half*") == []
