"""gfile.local_copy, and bzip2 and xz, on a store."""

import bz2
import lzma
import os
from pathlib import Path

import pytest


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    yield tmp_path / "scratch"
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_file_goes_both_ways_as_it_is_stored(gfile, store, scratch):
    with gfile.local_copy(store / "run/model.gz", "w", directory=scratch) as local:
        assert (Path(local).name, Path(local).parent.parent, os.path.exists(local)) == (
            "model.gz",
            scratch,
            False,
        )
        Path(local).write_text("one")
        assert store.keys() == []
    for mode, stored in (("r", b"one"), ("r+", b"one two")):
        with gfile.local_copy(store / "run/model.gz", mode, directory=scratch) as local:
            Path(local).write_text(Path(local).read_text() + " two")
        assert store.get("run/model.gz") == stored


def test_a_directory_goes_both_ways(gfile, store, scratch):
    store.put("model/older", b"kept")
    with gfile.local_copy(store / "model", "w", directory=scratch) as local:
        Path(local, "deep/empty").mkdir(parents=True)
        Path(local, "deep/weights").write_text("new")
    with gfile.local_copy(store / "model/", directory=scratch) as local:
        found = {
            str(path.relative_to(local)): path.is_dir() or path.read_text() for path in Path(local).rglob("*")
        }
    assert found == {"older": "kept", "deep": True, "deep/empty": True, "deep/weights": "new"}


def test_a_failure_changes_nothing_and_leaves_nothing(gfile, errors, s3, scratch):
    path = s3.put("run/model", b"old")
    for mode in ("w", "r+"):
        with pytest.raises(KeyError), gfile.local_copy(path, mode, directory=scratch) as local:
            Path(local).write_text("half")
            raise KeyError
    for target, mode, suffix, failure, words in (
        (s3 / "missing", "r", "", errors.NotFoundError, "missing"),
        (path, "w", ".npy", errors.NotFoundError, "nothing was uploaded.*it made model.npy instead"),
        (s3 / "run", "w", "", errors.FailedPreconditionError, "cannot replace a directory"),
        ("s3://no-such-bucket/model", "w", "", errors.NotFoundError, "no-such-bucket"),
        ("nope://model", "w", "", errors.UnimplementedError, "scheme 'nope'"),
        (path, "a", "", ValueError, "mode must be"),
    ):
        with pytest.raises(failure, match=words), gfile.local_copy(target, mode, directory=scratch) as local:
            Path(local + suffix).write_text("new")
    assert (s3.keys(), s3.get("run/model")) == (["run/model"], b"old")


def test_a_local_path_is_not_copied(gfile, errors, tmp_path, scratch):
    for given in (tmp_path / "a", f"file://host{tmp_path}/a", bytes(tmp_path / "a")):
        for mode in ("w", "r"):
            with gfile.local_copy(given, mode, directory=scratch) as local:
                assert (local, os.listdir(scratch)) == (str(tmp_path / "a"), [])
                Path(local).touch()
    with pytest.raises(errors.NotFoundError), gfile.local_copy(tmp_path / "missing"):
        pass


def test_a_forked_worker_leaves_the_copy_alone(mleak, script):
    command, variables = script("""
        with gfile.local_copy("ram://file", "w") as local:
            open(local, "w").write("kept")
            if not os.fork():
                sys.exit()
            os.wait()
        print(gfile.open("ram://file").read(), os.path.exists(os.path.dirname(local)))
    """)
    assert mleak.untraced(*command, **variables).stdout == "kept False\n"


@pytest.mark.parametrize(("key", "module"), [("log.bz2", bz2), ("log.xz", lzma)])
def test_pythons_codecs(gfile, store, key, module):
    for mode in ("a", "a"):
        with gfile.open(store / key, mode) as file:
            file.write("line\n")
    assert module.decompress(store.get(key)) == b"line\n" * 2
    with gfile.open(store / key) as file:
        assert list(file) == ["line\n"] * 2


LIBRARIES = """
    import safetensors.torch, torch

    def round_trip(root):
        state = {"weight": torch.rand(300, 300)}
        with gfile.local_copy(f"{root}/model.safetensors", "w") as local:
            safetensors.torch.save_file(state, local)
        with gfile.local_copy(f"{root}/model.pt", "w") as local:
            torch.save(state, local)
        with gfile.local_copy(f"{root}/model.safetensors") as local:
            with safetensors.safe_open(local, "pt") as file:
                assert file.get_slice("weight")[:2].equal(state["weight"][:2])
        with gfile.local_copy(f"{root}/model.pt") as local:
            mapped = torch.load(local, mmap=True)
        assert mapped["weight"].equal(state["weight"]) and not os.path.exists(local)

    import mleak
    for step in range(24):
        round_trip(sys.argv[1])
        mleak.step()
"""


@pytest.mark.frameworks
def test_safetensors_and_torch_in_flat_memory(mleak, script, s3, python_of):
    s3.use(s3.minio.url)
    command, variables = script(LIBRARIES, s3.root)
    mleak.command("run", "--check", "--", python_of("storage"), *command[1:], **variables)
    assert (mleak.report()["verdict"], s3.keys()) == ("clean", ["model.pt", "model.safetensors"])
