"""bzip2 and xz in gfile.open, and data that is compressed already."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import random
import sys
import tarfile
import threading
import zipfile
import zlib

import pytest

pytestmark = pytest.mark.filterwarnings("error")

MODULES = {"bz2": bz2, "xz": lzma}
LINES = [b"%d %s\n" % (number, b"ab" * (number % 40)) for number in range(5000)]
DATA = b"".join(LINES)


@pytest.fixture(params=MODULES)
def kind(request):
    return request.param


@pytest.fixture
def module(kind):
    return MODULES[kind]


@pytest.fixture
def path(tmp_path, kind):
    return tmp_path / f"file.{kind}"


def write(gfile, path, data, mode="wb", **options):
    with gfile.open(path, mode, **options) as file:
        assert file.write(data) == len(data)


def read(gfile, path, mode="rb", **options):
    with gfile.open(path, mode, **options) as file:
        return file.read()


def pack(file, mode):
    with tarfile.open(fileobj=file, mode=mode) as archive:
        member = tarfile.TarInfo("member")
        member.size = len(DATA)
        archive.addfile(member, io.BytesIO(DATA))


def unpack(file, mode):
    with tarfile.open(fileobj=file, mode=mode) as archive:
        return archive.extractfile(archive.next()).read()


def test_every_mode_writes_what_python_reads(gfile, root, get, kind, module):
    path = f"{root}/FILE.{kind.upper()}"
    write(gfile, path, b"", "xb")
    assert get(path) == module.compress(b"")
    write(gfile, path, "é\n", "w", atomic=True, encoding="utf-16", level=1)
    write(gfile, path, "more", "a", encoding="utf-16")
    assert module.decompress(get(path)) == "é\nmore".encode("utf-16")
    with pytest.raises(KeyError), gfile.open(path, "wb", atomic=True) as file:
        file.write(DATA)
        file.flush()
        raise KeyError
    with pytest.warns(RuntimeWarning, match="never closed"):
        gfile.open(path, "wb", atomic=True).write(DATA)
    assert read(gfile, path, "r") == "é\nmore"
    write(gfile, path, DATA)
    assert get(path) == module.compress(DATA)
    assert len(gfile.listdir(root)) == 1


def test_the_argument_decides_whatever_the_name(gfile, errors, tmp_path, kind, module, path):
    write(gfile, tmp_path / "file.gz", module.compress(DATA), compression=kind)
    assert read(gfile, tmp_path / "file.gz", compression=kind) == module.compress(DATA)
    assert module.decompress((tmp_path / "file.gz").read_bytes()) == module.compress(DATA)
    write(gfile, path, DATA, compression=None)
    assert path.read_bytes() == DATA
    with pytest.raises(errors.DataLossError, match=f"corrupted {kind} stream"):
        read(gfile, path, compression=kind)


def test_reads_and_seeks_agree_with_a_model(gfile, path, module):
    path.write_bytes(module.compress(DATA[:1000]) + bytes(8) + module.compress(DATA[1000:]))
    choose, model = random.Random(0), io.BytesIO(DATA)
    with gfile.open(path, "rb") as file:
        assert (file.peek()[:4], list(file), file.seek(-3, os.SEEK_END)) == (DATA[:4], LINES, len(DATA) - 3)
        for _ in range(40):
            offset, size = (
                choose.choice([0, choose.randrange(len(DATA))]),
                choose.choice([0, 9, 70_000, 1 << 40]),
            )
            buffers = [bytearray(50), bytearray(50)]
            ours, theirs = (
                [each.seek(offset), each.readline(size), each.readinto(buffer), each.read(size), each.tell()]
                for each, buffer in zip((file, model), buffers)
            )
            assert (ours, buffers[0]) == (theirs, buffers[1])
    with pytest.raises(ValueError, match="closed file"):
        file.read()


def test_misuse_is_refused_as_for_gzip(gfile, errors, path):
    with gfile.open(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("member", DATA)
        for misuse in (file.read, file.truncate, lambda: file.seek(0)):
            with pytest.raises(io.UnsupportedOperation):
                misuse()
    with pytest.raises(ValueError, match="closed file"):
        file.write(b"late")
    with gfile.open(path, "rb", max_line_bytes=10) as file:
        assert zipfile.ZipFile(file).read("member") == DATA
        for misuse in (lambda: file.write(b"a"), lambda: file.pread(1, 0)):
            with pytest.raises(io.UnsupportedOperation):
                misuse()
        with pytest.raises(errors.InvalidArgumentError):
            file.seek(-1)
        file.seek(0)
        with pytest.raises(errors.ResourceExhaustedError, match=r"offset 0 .* limit of 10"):
            file.readline()
    with pytest.raises(errors.ResourceExhaustedError, match="No space left"):
        write(gfile, "/dev/full", DATA, compression=path.suffix[1:])


def test_damage_is_reported_after_the_good_lines(gfile, errors, path, module):
    first, second = module.compress(b"good\n"), module.compress(DATA)
    for damaged in (second[:-9], b"?" + second[1:], second[:40] + b"different" + second[49:]):
        path.write_bytes(first + damaged)
        with gfile.open(path, "rb") as file:
            assert file.readline() == b"good\n"
            for _ in range(2):
                with pytest.raises(errors.DataLossError, match=f"^{path}; .* stream near offset"):
                    file.read()


def test_a_file_that_grows_is_read_on(gfile, errors, path, module):
    with gfile.open(path, "w") as writer, gfile.open(path, "rb") as reader:
        for line in ("one\n", "two\n"):
            assert reader.read() == b""
            print(line, end="", file=writer, flush=True)
            assert reader.read() == line.encode()
    whole = module.compress(DATA)
    path.write_bytes(whole[:-20])
    with gfile.open(path, "rb") as reader:
        with pytest.raises(errors.DataLossError, match="truncated"):
            reader.read()
        path.write_bytes(whole)
        assert reader.read() == DATA


def test_threads_share_a_file(gfile, path, module):
    with gfile.open(path, "wb") as file:
        threads = [threading.Thread(target=file.writelines, args=(LINES[part::4],)) for part in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(module.decompress(path.read_bytes()).splitlines(keepends=True)) == sorted(LINES)


UNCLOSED = """
import os, sys, threading
from mleak import gfile
gfile.open("dropped" + sys.argv[1], "w").write("kept")
file = gfile.open("inherited" + sys.argv[1], "w")
file.write("kept")
if not os.fork():
    sys.exit()
os.wait()
held = gfile.open("held" + sys.argv[1], "w")
held.write("kept")
threading.Thread(target=lambda file: threading.Event().wait(), args=(held,), daemon=True).start()
"""


def test_an_unclosed_file_is_finished_once(run_python, tmp_path, kind, module):
    run_python(sys.executable, "-c", UNCLOSED, f".{kind}")
    for name in ("dropped", "inherited", "held"):
        assert module.decompress((tmp_path / f"{name}.{kind}").read_bytes()) == b"kept"


# What worked while gfile.open left these names alone.


@pytest.mark.parametrize("data", [DATA, b"BZh9 is no stream\n", b"a"], ids=["long", "BZh", "short"])
def test_a_plain_file_under_the_name_stays_plain(gfile, path, data):
    path.write_bytes(data)
    write(gfile, path, "more", "a")
    assert path.read_bytes() == read(gfile, path) == read(gfile, path, "r").encode() == data + b"more"
    with gfile.open(path, "rb") as file:
        assert (file.pread(4, len(data)), file.seek(-4, os.SEEK_END), file.read()) == (
            b"more",
            len(data),
            b"more",
        )
    with pytest.warns(RuntimeWarning, match="cannot use"), gfile.open(path, "r+b") as file:
        file.write(b"!")
    assert path.read_bytes() == b"!" + data[1:] + b"more"


def test_a_python_without_the_module_loses_nothing(gfile, path, module, monkeypatch):
    path.write_bytes(b"plain")
    monkeypatch.setitem(sys.modules, module.__name__, None)
    with pytest.raises(ImportError, match=module.__name__):
        write(gfile, path, b"new")
    write(gfile, path, b" text", "ab")
    assert read(gfile, path) == b"plain text"


def test_a_program_that_runs_the_codec_itself(gfile, root, get, kind, module):
    path = f"{root}/file.{kind}"
    for mode in ("wb", "ab"):
        with gfile.open(path, mode) as file, module.open(file, "wb") as wrapped:
            pickle.dump(DATA, wrapped)
    assert module.decompress(get(path)) == pickle.dumps(DATA) * 2
    with gfile.open(path, "rb") as file:
        assert file.read(2) == pickle.dumps(DATA)[:2]
        file.seek(0)
        with module.open(file) as wrapped:
            assert (pickle.load(wrapped), wrapped.seek(0), pickle.load(wrapped)) == (DATA, 0, DATA)


def test_a_stream_with_no_signature(gfile, tmp_path):
    options = {"format": lzma.FORMAT_RAW, "filters": [{"id": lzma.FILTER_LZMA2, "preset": 0}]}
    with gfile.open(tmp_path / "a.xz", "wb") as file, lzma.open(file, "wb", **options) as wrapped:
        wrapped.write(DATA)
    assert lzma.decompress((tmp_path / "a.xz").read_bytes(), **options) == DATA
    with gfile.open(tmp_path / "a.xz", "rb") as file, lzma.open(file, **options) as wrapped:
        assert wrapped.read() == DATA


@pytest.mark.parametrize("writing", ["w", "w|", "w:{}", "w|{}"])
def test_every_mode_of_tarfile(gfile, path, kind, writing):
    with gfile.open(path, "wb") as file:
        pack(file, writing.format(kind))
    with path.open("rb") as file:
        assert unpack(file, f"r:{kind}") == DATA
    for reading in ("r", "r:", "r|", "r|*", f"r:{kind}", f"r|{kind}"):
        with gfile.open(path, "rb") as file:
            assert unpack(file, reading) == DATA, reading


def test_a_finished_stream_is_stored_as_it_is(gfile, path, module):
    with pytest.warns(RuntimeWarning, match="stored as it is.*compression=None"):
        write(gfile, path, module.compress(DATA))
    assert path.read_bytes() == read(gfile, path, compression=None) == module.compress(DATA)


# Compressing twice.


@pytest.mark.parametrize("mode", ["w:gz", "w|gz", "w:bz2", "w:xz"])
def test_tarfile_is_warned_once(gfile, tmp_path, mode):
    path = tmp_path / "x.tar.gz"
    with pytest.warns(RuntimeWarning) as caught, gfile.open(path, "wb") as file:
        pack(file, mode)
    (message,) = (str(each.message) for each in caught)
    assert message.startswith(f"{path}; the data is already a") and "compression=None" in message
    with gfile.open(path, "rb") as file:
        assert unpack(file, mode.replace("w", "r")) == DATA
    for options, remedy in (({"compression": None}, mode), ({}, "w")):
        with gfile.open(path, "wb", **options) as file:
            pack(file, remedy)
        with path.open("rb") as file:
            assert unpack(file, "r") == DATA


@pytest.mark.parametrize("suffix", ["gz", "zz", "zst", "bz2", "xz"])
def test_any_stream_is_warned_of_under_any_suffix(gfile, tmp_path, suffix):
    write(gfile, tmp_path / "made.zst", DATA)
    streams = [("zlib", zlib.compress(DATA, level)) for level in (1, 3, 6, 9)] + [
        ("gzip", gzip.compress(DATA)),
        ("zstd", (tmp_path / "made.zst").read_bytes()),
        ("lzma", lzma.compress(DATA, lzma.FORMAT_ALONE, preset=0)),
    ]
    for name, stream in streams:
        with pytest.warns(RuntimeWarning, match=f"already a {name} stream") as caught:
            write(gfile, tmp_path / f"file.{suffix}", stream)
        assert (caught[0].filename, read(gfile, tmp_path / f"file.{suffix}")) == (__file__, stream)
    for name, data, options in (
        (f"file.{suffix}", b"x^2 + y^2 = 1", {}),
        (f"file.{suffix}", DATA + gzip.compress(DATA), {}),
        (f"file.{suffix}", gzip.compress(DATA), {"compression": "gzip"}),
        ("file.bin", gzip.compress(DATA), {}),
    ):
        write(gfile, tmp_path / name, data, **options)
        assert read(gfile, tmp_path / name, **options) == data
