"""The local file system's conformance tests, on both schemes."""

import importlib.util
import inspect

import pytest
from harness import ROOT

# docs/remote-stores.md gives these differences. The tests at the end hold the part of each that does apply.
DIFFERENCES = {
    "test_update_in_place": "an upload cannot seek",
    "test_records_are_readable_once_flushed": "an object does not exist until it is first flushed",
}


def adopt(path):
    specification = importlib.util.spec_from_file_location(f"remote_{path.stem}", path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    for name, value in vars(module).items():
        if name in DIFFERENCES:
            value = pytest.mark.xfail(reason=DIFFERENCES[name], strict=True)(value)
        if not name.startswith("_") and not inspect.ismodule(value):
            globals()[name] = value


for tests in sorted(ROOT.glob("tests/io/test_conformance_*.py")):
    adopt(tests)


@pytest.fixture
def root(gfile, store):
    if store.scheme == "s3":
        store.use(store.minio.url)
    gfile.mkdir(store / "root")
    return store / "root"


def test_r_plus_reads_its_own_writes(gfile, errors, root, put, get):
    with gfile.GFile(put(f"{root}/file", b"0123456789"), "r+") as file:
        file.write("ab")
        assert file.read(4) == "ab23"
        file.seek(8)
        file.write("xyz")
        assert file.read() == "xyz"
    assert get(f"{root}/file") == b"ab234567xyz"
    with gfile.GFile(f"{root}/file", "w") as file, pytest.raises(errors.UnimplementedError):
        file.seek(0)


def test_w_plus_seeks_and_reads_its_own_writes(gfile, root, put, get):
    with gfile.GFile(put(f"{root}/file", b"longer than what follows"), "w+") as file:
        file.write("0123456789")
        file.seek(0)
        assert file.read(4) == "0123"
        file.seek(8)
        file.write("xyz")
    assert get(f"{root}/file") == b"01234567xyz"


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_records_are_readable_from_the_first_flush_on(gfile, root, compression):
    with gfile.TFRecordWriter(f"{root}/events", compression) as writer:
        writer.flush()
        records = gfile.tf_record_iterator(f"{root}/events", compression)
        for record in (b"one", bytes(range(256)) * 3000, b"three"):
            assert list(records) == []
            writer.write(record)
            writer.flush()
            assert list(records) == [record]
