"""Reading, writing and naming, checked against what boto3 finds in the store."""

import concurrent.futures
import io
import random
import zipfile

import pytest
from gfile_process import write
from stand_ins import Reply

MIB = 1 << 20
DATA = random.Random(1).randbytes(21 * MIB + 17)
ODD_NAMES = ["a b", "a+b", "100%", "%2F", "what?x=1", "a#b", "a&b<c>", "é日本", "it's ~(ok)!", "a:b;c,d=e@f$"]


def read(gfile, path):
    with gfile.open(path, "rb") as file:
        return file.read()


def lengths_asked(store):
    ranges = [r.headers["Range"].removeprefix("bytes=").split("-") for r in store.proxy.requests]
    return [int(last) - int(first) + 1 for first, last in ranges]


@pytest.mark.parametrize("size", [0, 1, MIB // 2, MIB // 2 + 1, len(DATA)])
def test_round_trip(gfile, store, size):
    write(gfile, store / "f", DATA[:size])
    assert store.get("f") == DATA[:size]
    assert read(gfile, store / "f") == DATA[:size]
    assert gfile.stat(store / "f").length == size


def test_an_upload_streams_in_parts_and_shows_nothing_until_closed(gfile, s3):
    s3.set(MLEAK_REMOTE_MEMORY="20M")
    s3.put("f", b"old")
    with gfile.open(s3 / "f", "wb") as file:
        for start in range(0, len(DATA), 100_003):
            file.write(DATA[start : start + 100_003])
        assert [r.query.get("partNumber") for r in s3.proxy.requests] == [None, "1", "2"]
        assert s3.get("f") == b"old"
    assert s3.get("f") == DATA


@pytest.mark.parametrize("size", [100, 17 * MIB])
def test_flush_publishes_and_writing_goes_on(gfile, store, size):
    with gfile.open(store / "f", "wb") as file:
        file.write(DATA[:size])
        file.flush()
        assert store.get("f") == DATA[:size]
        file.write(b"more")
        assert file.tell() == size + 4
    assert store.get("f") == DATA[:size] + b"more"


@pytest.mark.parametrize("size", [0, 100, 6 * MIB])
def test_append(gfile, store, size):
    write(gfile, store.put("f", DATA[:size]), b"more", mode="ab")
    assert store.get("f") == DATA[:size] + b"more"
    downloads = any(request.method == "GET" for request in store.proxy.requests)
    assert downloads == (size == 100 or (size > 0 and store.scheme == "gs"))


@pytest.mark.parametrize("memory", ["64M", "64K"])
def test_update_in_place(gfile, store, memory):
    store.set(MLEAK_REMOTE_MEMORY=memory)
    expected = io.BytesIO(DATA[:MIB])
    with gfile.open(store.put("f", DATA[:MIB]), "r+b") as file:
        for target in (file, expected):
            target.seek(5)
            target.write(b"patch")
            assert target.read(3) == DATA[10:13]
            target.truncate(1000)
            target.seek(2000)
            target.write(b"end")
    assert store.get("f") == expected.getvalue()


@pytest.mark.parametrize(("scheme", "size"), [("s3", 3), ("s3", 17 * MIB), ("gs", 3)])
def test_exclusive_creation_loses_a_race(gfile, make_store, scheme, size):
    store = make_store(scheme)
    file = gfile.open(store / "f", "xb")
    file.write(DATA[:size])
    store.put("f", b"first")
    with pytest.raises((gfile.errors.AlreadyExistsError, FileExistsError)):
        file.close()
    assert store.get("f") == b"first"


def test_zip_files_stream_out_and_seek_in(gfile, s3):
    with gfile.open(s3 / "a.zip", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("big", DATA[: 4 * MIB])
        archive.writestr("small", b"wanted")
    s3.proxy.requests.clear()
    with gfile.open(s3 / "a.zip", "rb") as file, zipfile.ZipFile(file) as archive:
        assert archive.read("small") == b"wanted"
    assert sum(lengths_asked(s3)) < MIB


def test_a_small_object_takes_one_request_and_connections_are_reused(gfile, store):
    for number in range(10):
        assert read(gfile, store.put(f"{number}", DATA[number:100_000])) == DATA[number:100_000]
    assert [request.method for request in store.proxy.requests] == ["GET"] * 10
    assert len({request.connection for request in store.proxy.requests}) == 1


def test_read_ahead_grows_in_sequence_and_shrinks_on_seeks(gfile, s3):
    with gfile.open(s3.put("f", DATA), "rb") as file:
        assert b"".join(iter(lambda: file.read(50_000), b"")) == DATA
    assert sum(lengths_asked(s3)) == len(DATA)
    assert len(s3.proxy.requests) <= 8
    with gfile.open(s3 / "f", "rb") as file:
        s3.proxy.requests.clear()
        for offset in range(20 * MIB, MIB, -MIB):
            file.seek(offset)
            assert file.read(100) == DATA[offset : offset + 100]
    assert max(lengths_asked(s3)) <= 64 << 10


def test_a_server_that_ignores_ranges(gfile, gs):
    gs.proxy.rule = lambda request: gs.proxy.forward(request, without=["range"])
    with gfile.open(gs.put("f", DATA[: 3 * MIB]), "rb") as file:
        file.seek(2 * MIB + 1)
        assert file.read(100) == DATA[2 * MIB + 1 :][:100]
        file.seek(0)
        assert file.read() == DATA[: 3 * MIB]


def test_threads_share_a_small_budget(gfile, s3):
    s3.use(s3.minio.url)
    s3.set(MLEAK_REMOTE_MEMORY="1M")
    path = s3.put("f", DATA[: 2 * MIB])

    def read_slowly(_):
        with gfile.open(path, "rb") as file:
            return b"".join(iter(lambda: file.read(30_000), b""))

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(data == DATA[: 2 * MIB] for data in pool.map(read_slowly, range(8)))


def test_odd_keys(gfile, store):
    for name in ODD_NAMES:
        write(gfile, store / f"{name}/{name}", name.encode())
    assert store.keys() == sorted(f"{name}/{name}" for name in ODD_NAMES)
    assert sorted(gfile.listdir(store.root)) == sorted(ODD_NAMES)
    for name in ODD_NAMES:
        assert gfile.listdir(store / name) == [name]
        gfile.rename(store / name, store / f"new {name}")
        assert read(gfile, store / f"new {name}/{name}") == name.encode()
    gfile.rmtree(store.root)
    assert store.keys() == []


def test_glob_lists_only_its_prefix(gfile, store):
    for key in ["data/train-1.rec", "data/train-2.txt", "data/test-1.rec", "other/train-1.rec"]:
        store.put(key, b"")
    assert gfile.glob(store / "data/train-*.rec") == [store / "data/train-1.rec"]
    assert [request.query["prefix"] for request in store.proxy.requests] == ["data/train-"]


def test_directories_are_prefixes_and_markers(gfile, store):
    store.put("implied/deep/f", b"x")
    gfile.makedirs(store / "made/empty")
    assert store.keys() == ["implied/deep/f", "made/", "made/empty/"]
    assert gfile.isdir(store / "implied") and gfile.isdir(store / "made/empty/") and gfile.isdir(store.root)
    assert not gfile.exists(store / "impl") and not gfile.exists("s3://no-such-bucket/f")
    assert gfile.listdir(store / "made/empty") == []
    gfile.rename(store / "made", store / "implied/moved")
    gfile.rmtree(store / "implied/deep")
    assert store.keys() == ["implied/moved/", "implied/moved/empty/"]


def test_rmtree_spares_names_that_merely_start_alike(gfile, store):
    for key in ["run/f", "run2/f", "run.txt"]:
        store.put(key, b"")
    gfile.rmtree(store / "run")
    assert store.keys() == ["run.txt", "run2/f"]


def test_copy_and_rename_move_no_bytes_through_the_client(gfile, store):
    gfile.copy(store.put("a", DATA[:MIB]), store / "b")
    gfile.rename(store / "b", store / "c")
    assert store.keys() == ["a", "c"] and store.get("c") == DATA[:MIB]
    assert not any(request.body or request.headers["Range"] for request in store.proxy.requests)
    header = "x-goog-copy-source" if store.scheme == "gs" else "x-amz-copy-source"
    sources = [request.headers[header] for request in store.proxy.requests if request.method == "PUT"]
    assert sources == [f"/{store.bucket}/a", f"/{store.bucket}/b"]


def test_an_object_over_5_gib_is_copied_in_parts(gfile, s3, serve):
    size = (5 << 30) + 1

    def answer(request):
        if request.method == "HEAD":
            found = request.target.endswith("/big")
            return Reply(headers={"ETag": '"e"', "Content-Length": size}) if found else Reply(404)
        root = {"GET": "ListBucketResult", "PUT": "CopyPartResult", "POST": "CompleteMultipartUploadResult"}
        name = "InitiateMultipartUploadResult" if "uploads" in request.query else root[request.method]
        return Reply(body=f"<{name}><UploadId>1</UploadId><ETag>e</ETag></{name}>".encode())

    server = serve(answer)
    s3.use(server.url)
    gfile.copy(s3 / "big", s3 / "copy")
    parts = sorted(
        (r for r in server.requests if r.method == "PUT"), key=lambda r: int(r.query["partNumber"])
    )
    ranges = [[int(n) for n in r.headers["x-amz-copy-source-range"][6:].split("-")] for r in parts]
    assert [first for first, _ in ranges] + [size] == [0] + [last + 1 for _, last in ranges]
    assert all(5 * MIB <= last - first < 5 << 30 for first, last in ranges)
    assert server.requests[-1].body.count(b"<Part>") == len(parts)


def test_between_stores_and_local_files(gfile, s3, gs, tmp_path):
    gfile.copy(s3.put("f", DATA[:MIB]), gs / "f")
    gfile.copy(gs / "f", str(tmp_path / "f"))
    assert (tmp_path / "f").read_bytes() == DATA[:MIB]
    with pytest.raises(gfile.errors.UnimplementedError, match="copy it and remove it"):
        gfile.rename(s3 / "f", gs / "g")


def test_compressed_records(gfile, store):
    records = [DATA[:size] for size in range(0, 50_000, 1000)]
    with gfile.TFRecordWriter(store / "r", "GZIP") as writer:
        for record in records:
            writer.write(record)
    assert list(gfile.tf_record_iterator(store / "r", "GZIP")) == records


@pytest.mark.parametrize("name", ["MLEAK_REMOTE_MEMORY", "MLEAK_REMOTE_TIMEOUT", "MLEAK_REMOTE_STALL"])
def test_a_bad_setting_is_named(gfile, monkeypatch, name):
    monkeypatch.setenv(name, "plenty")
    with pytest.raises(gfile.errors.InvalidArgumentError, match=f"{name} is 'plenty'"):
        gfile.exists("s3://bucket/f")
