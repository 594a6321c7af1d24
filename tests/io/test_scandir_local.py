"""What scandir and remove_all do with links and with files that vanish."""

import os
import pickle

import pytest


def test_links_are_described_and_never_entered(gfile, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/f").write_bytes(b"four")
    for name, target in {"to_d": "d", "to_f": "d/f", "dangling": "none", "loop": "loop"}.items():
        (tmp_path / name).symlink_to(target)
    entries = {
        os.path.relpath(entry.path, tmp_path): entry for entry in gfile.scandir(tmp_path, recursive=True)
    }
    assert {name: (entry.is_directory, entry.is_link) for name, entry in entries.items()} == {
        "d": (True, False),
        "d/f": (False, False),
        "to_d": (True, True),
        "to_f": (False, True),
        "dangling": (False, True),
        "loop": (False, True),
    }
    assert [entries[name].length for name in ("to_f", "dangling", "loop")] == [4, 0, 0]
    assert pickle.loads(pickle.dumps(entries["d/f"])) == entries["d/f"]
    gfile.remove_all(entry.path for entry in entries.values() if entry.is_link)
    assert (os.listdir(tmp_path), os.listdir(tmp_path / "d")) == (["d"], ["f"])


def test_what_is_removed_during_a_scan_is_passed_over(gfile, tmp_path):
    for number in range(600):
        (tmp_path / str(number)).touch()
    entries = gfile.scandir(tmp_path)
    next(entries)
    gfile.remove_all(tmp_path.iterdir())
    assert len(list(entries)) < 599


def test_bad_arguments(gfile, errors, tmp_path):
    with pytest.raises(errors.UnimplementedError, match="nope"):
        next(gfile.scandir("nope://x"))
    with pytest.raises(errors.UnimplementedError, match="nope"):
        gfile.remove_all([tmp_path / "missing", "nope://x"])
    with pytest.raises(TypeError, match="int"):
        gfile.remove_all([3])
