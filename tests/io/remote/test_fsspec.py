"""mleak.gfile.fsspec: fsspec's own abstract suite, and what that leaves out."""

import gzip
import importlib
import io
import multiprocessing
import pickle
import random
import subprocess
import sys
import uuid
import zipfile

import pytest
from stand_ins import error_reply

fsspec = pytest.importorskip("fsspec")
abstract = pytest.importorskip("fsspec.tests.abstract")

STORES = ["s3", "gs"]
EVERYWHERE = ["local", "ram", *STORES]


@pytest.fixture
def systems(gfile):
    return importlib.import_module("mleak.gfile.fsspec")


@pytest.fixture
def installed(gfile):
    with gfile.install():
        yield


@pytest.fixture(params=EVERYWHERE)
def place(request, gfile, systems, tmp_path, installed):
    """A file system, and an empty directory by the name that it has there."""
    kind = request.param
    if kind == "local":
        gfile.mkdir(tmp_path / "root")
        yield systems.GFileSystem(), str(tmp_path / "root")
    elif kind == "ram":
        gfile.mkdir(root := f"ram://{uuid.uuid4().hex}")
        yield systems.GFileSystem(), root
        gfile.rmtree(root)
    else:
        store = request.getfixturevalue("make_store")(kind.removesuffix("-url"))
        yield (systems.GFileSystem(), store.root) if "url" in kind else fsspec.url_to_fs(store.root)


@pytest.fixture
def fs(place):
    return place[0]


@pytest.fixture
def top(place):
    return place[1]


class TestAbstractSuite(
    abstract.AbstractCopyTests,
    abstract.AbstractGetTests,
    abstract.AbstractPutTests,
    abstract.AbstractOpenTests,
    abstract.AbstractPipeTests,
    abstract.AbstractFixtures,
):
    @pytest.fixture
    def fs(self, place):
        return place[0]

    @pytest.fixture
    def fs_path(self, place):
        return place[1]

    @pytest.fixture(autouse=True)
    def spare_the_stores(self, request):
        is_long = "glob_edge_cases" in request.node.name and request.node.callspec.params["place"] in STORES
        if is_long and not request.config.option.slow:
            pytest.skip("on the stores, these take a minute; see scripts/test --slow")

    @pytest.fixture
    def supports_empty_directories(self, fs):
        return "gfile" in fs.protocol


class Failure(Exception):
    pass


def write_in_block(fs, path):
    with fs.open(path, "wb") as file:
        file.write(b"new")
        raise Failure


def write_text_in_block(fs, path):
    with fs.open(path, "w", compression="gzip") as file:
        file.write("new")
        raise Failure


def write_through_wrapper(fs, path, mode="wt"):
    with fsspec.core.OpenFile(fs, path, mode) as file:
        file.write("new")
        raise Failure


def write_in_transaction(fs, path):
    with fs.transaction:
        fs.pipe(path, b"new")
        with fs.open(path, "ab") as file:
            file.write(b"more")
        raise Failure


def test_a_write_that_fails_leaves_the_old_file(fs, top):
    fs.pipe(path := f"{top}/file", b"old")
    for write in (write_in_block, write_text_in_block, write_through_wrapper, write_in_transaction):
        with pytest.raises(Failure):
            write(fs, path)
        assert fs.cat(path) == b"old", write
    assert fs.ls(top) == [path]


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_a_file_that_is_dropped_is_stored(fs, top, compression):
    for number, opener in enumerate([fs.open, lambda *a, **k: fsspec.core.OpenFile(fs, *a, **k).open()]):
        for mode, content in (("wt", "text"), ("wb", b"bytes")):
            opener(path := f"{top}/{number}{mode}", mode, compression=compression).write(content)
            with fs.open(path, mode.replace("w", "r"), compression=compression) as file:
                assert file.read() == content


UNCLOSED = """
import os, sys
from mleak.gfile.fsspec import GFileSystem
fs = GFileSystem()
finished, unfinished = (fs.open(name, "w", compression=sys.argv[1] or None) for name in sys.argv[2:])
finished.write("new"), unfinished.write("half")
if not os.fork():
    del finished, unfinished
    os._exit(0)
os.wait()
assert fs.cat(sys.argv[2]) == b"old"
finished.close()
"""


@pytest.mark.parametrize("compression", ["", "gzip"])
def test_neither_a_forked_child_nor_the_exit_stores_a_file(tmp_path, package_folder, compression):
    finished, unfinished = paths = [tmp_path / "finished", tmp_path / "unfinished"]
    for path in paths:
        path.write_bytes(b"old")
    command = [sys.executable, "-c", UNCLOSED, compression, *paths]
    done = subprocess.run(command, env={"PYTHONPATH": package_folder}, capture_output=True, text=True)
    assert done.returncode == 0 and "unfinished was not replaced" in done.stderr, done.stderr
    assert "Exception" not in done.stderr
    assert (gzip.decompress if compression else bytes)(finished.read_bytes()) == b"new"
    assert unfinished.read_bytes() == b"old" and sorted(tmp_path.iterdir()) == paths


def test_an_append_that_fails_leaves_the_old_object(store, installed):
    fs, path = fsspec.url_to_fs(store.put("log", b"old"))
    with pytest.raises(Failure):
        write_through_wrapper(fs, path, "at")
    assert store.get("log") == b"old"


def test_a_close_that_is_meant_stores_the_file(fs, top):
    file = fs.open(f"{top}/handled", "w")
    packed = fs.open(f"{top}/.packed", "w", compression="gzip")
    try:
        raise Failure
    except Failure:
        file.write("kept")
        file.close()
        with packed:
            packed.write("kept")
        with fs.open(f"{top}/report", "w") as report:
            report.write("kept")
    with pytest.raises(SystemExit), fs.open(f"{top}/exit", "w") as file:
        file.write("kept")
        sys.exit()
    packed, *plain = fs.cat(f"{top}/*").values()
    assert [gzip.decompress(packed), *plain] == [b"kept"] * 4


def test_a_transaction_shows_nothing_until_it_ends(fs, top):
    old = {f"{top}/{name}": b"old" for name in ("appended", "replaced", "updated")}
    fs.pipe(old)
    with fs.transaction:
        for name, mode in (("appended", "a"), ("replaced", "w"), ("updated", "r+"), ("made", "x")):
            with fs.open(f"{top}/{name}", mode) as file:
                file.write("N")
            assert file.closed
        fs.copy(f"{top}/replaced", f"{top}/copied")
        with pytest.raises(Failure):
            write_in_block(fs, f"{top}/given-up")
        assert fs.cat(f"{top}/[!.]*") == old
    new = {"appended": b"oldN", "copied": b"old", "made": b"N", "replaced": b"N", "updated": b"Nld"}
    assert fs.cat(f"{top}/*") == {f"{top}/{name}": data for name, data in new.items()}


def test_only_an_argument_compresses(fs, top):
    for name in ("a.gz", "a.zst", "a.bz2"):
        fs.write_text(f"{top}/{name}", "plain")
        assert fs.size(f"{top}/{name}") == 5 and fs.read_text(f"{top}/{name}") == "plain"
    with fs.open(f"{top}/b.gz", "wt", compression="infer") as file:
        file.write("packed")
    assert gzip.decompress(fs.cat(f"{top}/b.gz")) == b"packed"
    assert fs.read_text(f"{top}/b.gz", compression="infer") == "packed"


def test_errors_are_the_usual_ones(fs, top):
    fs.pipe(file := f"{top}/folder/file", b"data")
    missing, folder = f"{top}/missing", f"{top}/folder"
    calls = [fs.open, fs.cat, fs.cat_file, fs.info, fs.ls, fs.size, fs.modified, fs.rm, fs.rm_file, fs.rmdir]
    calls += [lambda path: fs.rm(path, recursive=True), lambda path: fs.rm(f"{path}*")]
    calls += [lambda path: fs.copy(path, file), lambda path: fs.mv(path, file)]
    for call in calls:
        with pytest.raises(FileNotFoundError, match="missing"):
            call(missing)
    for kind, call, arguments in [
        (IsADirectoryError, fs.cat_file, [folder]),
        (IsADirectoryError, fs.rm, [folder]),
        (NotADirectoryError, fs.rmdir, [file]),
        (FileExistsError, fs.open, [file, "xb"]),
        (OSError, fs.rmdir, [folder]),
        (io.UnsupportedOperation, fs.open(file).write, [b"x"]),
    ]:
        with pytest.raises(kind):
            call(*arguments)
    assert not fs.exists(missing) and fs.find(missing) == fs.glob(f"{missing}/*") == []
    assert fs.cat(file) == b"data"


def test_a_store_that_fails_is_not_taken_for_an_empty_one(s3, installed):
    fs, path = fsspec.url_to_fs(s3.put("file", b"data"))
    s3.proxy.rule = lambda request: error_reply(400, "Broken")
    for call in (fs.exists, fs.isfile, fs.find, fs.du, lambda path: fs.glob(f"{path}/**")):
        with pytest.raises(OSError, match="400"):
            call(path)


def test_a_refusal_reaches_the_user(s3, installed, caplog):
    pandas = pytest.importorskip("pandas")
    s3.proxy.rule = lambda request: error_reply(403, "AccessDenied")
    with pytest.raises(PermissionError, match="AccessDenied"):
        pandas.read_csv(s3 / "table.csv")
    fs = fsspec.filesystem("s3")
    with pytest.raises(PermissionError), fs.transaction:
        fs.pipe(s3 / "model.ckpt", b"weights")
    assert "was not stored" in caplog.text and "model.ckpt" in caplog.text


@pytest.mark.parametrize("place", [*EVERYWHERE, "s3-url"], indirect=True)
def test_trees_agree_with_fsspecs_own_local_files(fs, top, tmp_path):
    peer, other = fsspec.filesystem("file", auto_mkdir=True), str(tmp_path / "peer")
    names = ["a.txt", "a/b.txt", "a/.c", "a/d/e.txt", "a/d/f/g.bin", "a-b/h.txt", "x y+%20/i.txt", "z/j"]

    def observe(system, root):
        def plain(found):
            if isinstance(found, dict):
                return [(plain(key), info["type"] == "file" and info["size"]) for key, info in found.items()]
            return sorted(map(plain, found)) if isinstance(found, list) else found.removeprefix(root)

        system.pipe({f"{root}/{name}": name.encode() for name in names})
        for start in (f"{root}/a", f"{root}/a/"):
            yield plain(system.ls(start, detail=False)), system.du(start), system.du(start, maxdepth=2)
            for depth in (None, 1, 2, 3):
                yield plain(system.find(start, depth, withdirs=True, detail=True))
        yield plain(system.find(f"{root}/a.txt")), plain(system.ls(f"{root}/a.txt", detail=False))
        for pattern in ("*", "*/", "a*/*", "*/*/*.txt", "**/*.txt", "a/**", "[!a]*/?", "a/d", "a/?c", "none"):
            yield (
                plain(system.glob(f"{root}/{pattern}")),
                plain(system.glob(f"{root}/{pattern}", detail=True)),
            )
        system.mv(f"{root}/a/d", f"{root}/moved", recursive=True)
        system.mv(f"{root}/a.txt", f"{root}/z")
        system.mv(f"{root}/a/b.txt", f"{root}/new/b.txt")
        system.rm([f"{root}/a-b", f"{root}/moved/e.txt"], recursive=True)
        yield plain(system.find(root, detail=True))

    assert list(observe(fs, top)) == list(observe(peer, other))


def test_a_move_removes_only_what_it_has_copied(fs, top):
    fs.pipe({f"{top}/from/near": b"1", f"{top}/from/deep/far": b"2"})
    for source, target in (("from/near", "from"), ("from", "from/deep"), ("from/*", "from/deep")):
        with pytest.raises(OSError, match="itself"):
            fs.mv(f"{top}/{source}", f"{top}/{target}", recursive=True)
    fs.mv(f"{top}/from", f"{top}/to/", recursive=True, maxdepth=1)
    fs.mv(f"{top}/from/*", f"{top}/to/", recursive=True, maxdepth=1)
    fs.mv([f"{top}/from"], [f"{top}/rest"], recursive=True)
    assert fs.cat(fs.find(top)) == {f"{top}/rest/deep/far": b"2", f"{top}/to/near": b"1"}


def test_links_are_not_followed_by_find_or_rm(systems, tmp_path):
    fs = systems.GFileSystem()
    fs.pipe({f"{tmp_path}/kept/file": b"", f"{tmp_path}/tree/file": b""})
    (tmp_path / "tree/link").symlink_to(tmp_path / "kept")
    for depth in (None, 3):
        assert fs.find(tmp_path / "tree", depth) == [f"{tmp_path}/tree/file"]
    fs.rm(f"{tmp_path}/tree/**", recursive=True)
    assert fs.find(tmp_path) == [f"{tmp_path}/kept/file"]


def test_an_empty_path_does_not_remove_the_current_directory(systems, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="current directory"):
        systems.GFileSystem().rm("", recursive=True)


def test_ranges_are_slices(fs, top):
    data = random.Random(1).randbytes(5000)
    fs.pipe(path := f"{top}/file", data)
    bounds = [None, 0, 7, 4999, 5000, 6000, -1, -6000, 1 << 50]
    starts, ends = zip(*[(start, end) for start in bounds[:-1] for end in bounds])
    assert fs.cat_ranges([path] * len(starts), starts, ends) == [data[a:b] for a, b in zip(starts, ends)]
    good, bad = fs.cat_ranges([path, f"{top}/missing"], 1, 3)
    assert good == data[1:3] and isinstance(bad, FileNotFoundError)
    with pytest.raises(FileNotFoundError):
        fs.cat_ranges([f"{top}/missing"], 1, 3, on_error="raise")


def test_trees_and_ranges_take_few_requests(store, installed):
    fs, top = fsspec.url_to_fs(store / "data")
    fs.pipe({f"{top}/{number}/part.txt": b"12345" for number in range(30)})
    fs.pipe(big := f"{store.bucket}/big", bytes(4 << 20))
    starts = [base + 1000 * number for base in (0, 3 << 20) for number in range(50)]

    def requests_for(call, *arguments, **options):
        store.proxy.requests.clear()
        result = call(*arguments, **options)
        return len(store.proxy.requests), len(result) if hasattr(result, "__len__") else result

    assert requests_for(fs.find, top) == (1, 30)
    assert requests_for(fs.find, top, maxdepth=2, withdirs=True) == (1, 61)
    assert requests_for(fs.ls, top, detail=True) == (1, 30)
    assert requests_for(fs.du, top) == (1, 150)
    assert requests_for(fs.glob, f"{top}/*/*.txt", detail=True) == (1, 30)
    assert requests_for(fs.glob, f"{top}/**/*.txt") == (1, 30)
    assert requests_for(fs.glob, f"{top}/*/*.txt") in [(1, 30), (2, 30)]
    assert requests_for(fs.cat_ranges, [big] * 100, starts, [start + 10 for start in starts]) == (2, 100)
    assert requests_for(fs.pipe, f"{top}/new/file", b"") == (1, None)
    assert requests_for(fs.rm, [f"{top}/{number}/part.txt" for number in range(10)]) == (1, None)
    assert requests_for(fs.rm, f"{top}/1*/*") == (2, None)
    assert requests_for(fs.rm, top, recursive=True)[0] <= 4
    assert store.keys() == ["big"]


def test_a_shallow_find_gives_up_listing_a_deep_tree(s3, installed, monkeypatch):
    fs = fsspec.filesystem("s3")
    fs.pipe({s3 / f"a/deep/{number}": b"" for number in range(20)} | {s3 / "z/file": b""})
    monkeypatch.setattr("mleak.gfile.fsspec._requests.WASTED_ENTRIES", 5)
    s3.proxy.requests.clear()
    assert fs.find(s3.root, maxdepth=2) == [f"{s3.bucket}/z/file"]
    assert [request.query.get("delimiter") for request in s3.proxy.requests] == [None, "/", "/", "/"]


def test_it_pickles_and_survives_fork(fs, top):
    fs.pipe(path := f"{top}/file", b"0123456789")
    file = fs.open(path)
    file.read(4)
    assert pickle.loads(pickle.dumps(fs)) is fs and pickle.loads(pickle.dumps(file)).read() == b"456789"
    pending = fs.open(f"{top}/pending", "wb")
    pending.write(b"parent's")

    def child():
        assert file.read(2) == b"45" and fs.cat_ranges([path] * 2, [0, -1], [1, None]) == [b"0", b"9"]
        assert path in type(fs)().ls(top)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    pending.close()
    assert process.exitcode == 0 and fs.cat(f"{top}/pending") == b"parent's"


REFUSED = [
    {"endpoint_url": None},
    {"client_kwargs": {"region_name": "eu-west-1"}},
    {"key": "id", "secret": "hidden"},
    {"anon": True},
    {"profile": "other"},
    {"token": "anon"},
    {"s3_additional_kwargs": {"ServerSideEncryption": "aws:kms"}},
]


@pytest.mark.parametrize("options", REFUSED, ids=lambda options: next(iter(options)))
def test_options_that_it_cannot_honour_are_refused(s3, installed, monkeypatch, options):
    name = next(iter(options))
    options = options | {name: options[name] or s3.proxy.url}
    with pytest.raises(ValueError, match=f"does not support the storage option {name}") as caught:
        fsspec.open(s3 / "file", "wb", **options)
    assert "hidden" not in str(caught.value)
    with pytest.raises(ValueError, match=name):
        fsspec.filesystem("s3").pipe(s3 / "file", b"", **options)
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    with pytest.raises(ValueError, match=name):
        fsspec.open(s3 / "file", "wb")
    assert s3.proxy.requests == []


def test_such_options_go_to_the_displaced_file_system(gfile, systems, monkeypatch):
    class Earlier(fsspec.AbstractFileSystem):
        pass

    monkeypatch.setitem(sys.modules["fsspec.registry"]._registry, "s3", Earlier)
    with gfile.install():
        assert type(fsspec.filesystem("s3", anon=False, default_block_size=5)) is systems.S3FileSystem
        handed = fsspec.filesystem("s3", profile="other")
        assert type(handed) is Earlier and handed.storage_options == {"profile": "other"}
        with pytest.raises(ValueError, match="not a path of the s3:// file system"):
            fsspec.filesystem("s3").exists("gs://bucket/file")
    assert fsspec.get_filesystem_class("s3") is Earlier


def test_other_names_and_chains(store, installed, tmp_path):
    url = store.put("file.txt", b"text").replace("s3:", "s3a:").replace("gs:", "gcs:")
    for chain in (url, f"simplecache::{url}", f"filecache::{url}", f"blockcache::{url}"):
        with fsspec.open(chain) as file:
            assert file.read() == b"text"
    with fsspec.open(store / "a.zip", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("inner", "zipped")
    with fsspec.open(f"zip://inner::{store / 'a.zip'}") as file:
        assert file.read() == b"zipped"
    fsspec.get_mapper(store / "map")["key"] = b"value"
    assert store.get("map/key") == b"value"
