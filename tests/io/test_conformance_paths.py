"""What every file system does with names. The tests reach files through gfile alone, below `root`."""

import re
import time

import pytest

TREE = ["a.txt", "b.csv", ".hidden", "d1/x.txt", "d1/y.txt", "d1/deep/z.txt", "d2/x.txt", "B[1].txt"]


@pytest.fixture
def tree(gfile, root, put):
    for name in TREE:
        gfile.makedirs(f"{root}/{name}".rpartition("/")[0])
        put(f"{root}/{name}", name)
    return root


def test_stat_exists_and_isdir(gfile, errors, tree):
    stat = gfile.stat(f"{tree}/d1/x.txt")
    assert (stat.length, stat.is_directory) == (8, False)
    assert abs(stat.mtime_nsec / 1e9 - time.time()) < 600
    assert gfile.stat(f"{tree}/d1").is_directory
    names = ["a.txt", "d1", "d1/", "d", "missing/x"]
    assert [gfile.exists(f"{tree}/{name}") for name in names] == [True, True, True, False, False]
    assert [gfile.isdir(f"{tree}/{name}") for name in names] == [False, True, True, False, False]
    with pytest.raises(errors.NotFoundError, match="missing"):
        gfile.stat(f"{tree}/missing")


def test_listdir(gfile, errors, tree):
    assert sorted(gfile.listdir(f"{tree}/d1")) == ["deep", "x.txt", "y.txt"]
    assert sorted(gfile.listdir(f"{tree}/d1/")) == ["deep", "x.txt", "y.txt"]
    for name in ("missing", "a.txt"):
        with pytest.raises(errors.NotFoundError):
            gfile.listdir(f"{tree}/{name}")


def test_mkdir_is_silent_on_anything_that_exists(gfile, root, put, get):
    for _ in range(2):
        gfile.mkdir(f"{root}/new")
    assert gfile.listdir(f"{root}/new") == []
    gfile.mkdir(put(f"{root}/file", b"kept"))
    assert get(f"{root}/file") == b"kept"


def test_makedirs(gfile, root):
    for _ in range(2):
        gfile.makedirs(f"{root}/a/b/c")
    assert gfile.isdir(f"{root}/a/b/c")
    assert gfile.listdir(f"{root}/a") == ["b"]


def test_makedirs_refuses_a_file(gfile, errors, root, put):
    with pytest.raises(errors.FailedPreconditionError, match="not a directory"):
        gfile.makedirs(put(f"{root}/file"))


def test_remove(gfile, errors, tree):
    gfile.remove(f"{tree}/a.txt")
    with pytest.raises(errors.NotFoundError):
        gfile.remove(f"{tree}/a.txt")
    with pytest.raises(errors.FailedPreconditionError, match="Is a directory"):
        gfile.remove(f"{tree}/d1")


def test_rmtree_takes_a_tree_or_a_file(gfile, errors, tree, put):
    put(f"{tree}/d1x")
    gfile.rmtree(f"{tree}/d1")
    gfile.rmtree(f"{tree}/a.txt")
    assert sorted(gfile.listdir(tree)) == [".hidden", "B[1].txt", "b.csv", "d1x", "d2"]
    with pytest.raises(errors.NotFoundError):
        gfile.rmtree(f"{tree}/d1")


@pytest.mark.parametrize("operation", ["copy", "rename"])
def test_copy_and_rename_overwrite_only_when_asked(gfile, errors, root, put, get, operation):
    move = getattr(gfile, operation)
    source, target = put(f"{root}/source", b"new"), put(f"{root}/target", b"old and longer")
    with pytest.raises(errors.AlreadyExistsError):
        move(source, target)
    with pytest.raises(errors.NotFoundError, match="missing"):
        move(f"{root}/missing", target, overwrite=True)
    assert get(target) == b"old and longer"
    move(source, target, overwrite=True)
    assert get(target) == b"new"
    assert gfile.exists(source) == (operation == "copy")


def test_copy_onto_itself_is_refused(gfile, errors, root, put, get):
    path = put(f"{root}/file", b"kept")
    with pytest.raises(errors.FailedPreconditionError, match="same file"):
        gfile.copy(path, path, overwrite=True)
    gfile.rename(path, path, overwrite=True)
    assert get(path) == b"kept"


def test_copy_of_a_directory_leaves_nothing(gfile, errors, tree):
    with pytest.raises(errors.FailedPreconditionError):
        gfile.copy(f"{tree}/d1", f"{tree}/copy")
    assert not gfile.exists(f"{tree}/copy")


def test_copy_between_schemes(gfile, root, put, get, tmp_path_factory):
    data = bytes(range(256)) * 9000
    local = tmp_path_factory.mktemp("other") / "file"
    gfile.copy(put(f"{root}/out", data), local)
    gfile.copy(local, f"{root}/back")
    assert local.read_bytes() == get(f"{root}/back") == data


def test_rename_moves_a_directory(gfile, errors, tree, get):
    with pytest.raises(errors.InvalidArgumentError):
        gfile.rename(f"{tree}/d1", f"{tree}/d1/deep/inside")
    gfile.rename(f"{tree}/d1", f"{tree}/c")
    assert get(f"{tree}/c/deep/z.txt") == b"d1/deep/z.txt"
    assert not gfile.exists(f"{tree}/d1")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.txt", "B[1].txt a.txt"),
        ("*", ".hidden B[1].txt a.txt b.csv d1 d2"),
        ("*/", "d1/ d2/"),
        ("d?/x.txt", "d1/x.txt d2/x.txt"),
        ("*/*.txt", "d1/x.txt d1/y.txt d2/x.txt"),
        ("**/x.txt", "d1/x.txt d2/x.txt"),
        ("*/deep/*", "d1/deep/z.txt"),
        ("[a-b].*", "a.txt b.csv"),
        ("d[!1]/*", "d2/x.txt"),
        ("d[^2]", "d1"),
        ("[[:upper:]]*", "B[1].txt"),
        (r"B\[1\].txt", "B[1].txt"),
        ("a.t*txt", ""),
        ("a.txt", "a.txt"),
        ("a.txt/*", ""),
        ("{a,b}.*", ""),
        ("missing/*", ""),
    ],
)
def test_glob(gfile, tree, pattern, expected):
    assert gfile.glob(f"{tree}/{pattern}") == [f"{tree}/{name}" for name in expected.split()]


def test_glob_takes_several_patterns_and_recurses_on_request(gfile, tree):
    assert gfile.glob([f"{tree}/b*", f"{tree}/*.csv"]) == [f"{tree}/b.csv"] * 2
    expected = sorted(f"{tree}/{name}" for name in TREE if name.endswith(".txt"))
    assert gfile.glob(f"{tree}/**/*.txt", recursive=True) == expected
    assert gfile.glob(f"{tree}/**/**/z.txt", recursive=True) == [f"{tree}/d1/deep/z.txt"]
    assert len(gfile.glob(f"{tree}/d1/**", recursive=True)) == 4


@pytest.mark.parametrize("pattern", ["/d1/x.*", "d1//x.txt", "d?//x.txt", "d1///*/", "/*//deep//*"])
def test_glob_keeps_repeated_slashes_except_in_a_store(gfile, tree, pattern):
    found = gfile.glob(f"{tree}/{pattern}")
    plain = gfile.glob(f"{tree}/{re.sub('/+', '/', pattern).lstrip('/')}")
    assert plain and [tree + re.sub("/+", "/", path[len(tree) :]) for path in found] == plain
    for path in found if not tree.startswith(("s3:", "gs:")) else []:
        assert re.findall("/+", path[len(tree) :]) == re.findall("/+", f"/{pattern}")
    assert all(map(gfile.exists, found))


def test_walk(gfile, tree):
    levels = [
        (path[len(tree) :], sorted(folders), sorted(files)) for path, folders, files in gfile.walk(tree)
    ]
    assert levels[0] == ("", ["d1", "d2"], [".hidden", "B[1].txt", "a.txt", "b.csv"])
    assert sorted(levels[1:]) == [
        ("/d1", ["deep"], ["x.txt", "y.txt"]),
        ("/d1/deep", [], ["z.txt"]),
        ("/d2", [], ["x.txt"]),
    ]
    upwards = [path for path, _, _ in gfile.walk(f"{tree}/d1", topdown=False)]
    assert upwards == [f"{tree}/d1/deep", f"{tree}/d1"]


def test_walk_prunes_and_reports(gfile, errors, tree):
    seen = []
    for path, folders, _ in gfile.walk(tree):
        seen.append(path)
        folders[:] = [name for name in folders if name != "d1"]
    assert seen == [tree, f"{tree}/d2"]
    failures = []
    assert (
        list(gfile.walk(f"{tree}/missing"))
        == list(gfile.walk(f"{tree}/missing", onerror=failures.append))
        == []
    )
    assert [type(failure) for failure in failures] == [errors.NotFoundError]


@pytest.mark.parametrize("name", ["with space", "a+b%20c", "what?#", "统一码.txt", "é"])
def test_unusual_names(gfile, root, put, get, name):
    assert get(put(f"{root}/{name}", b"data")) == b"data"
    assert gfile.listdir(root) == [name]
    assert gfile.glob(f"{root}/*") == [f"{root}/{name}"]


def test_scandir_gives_what_stat_does(gfile, errors, tree):
    gfile.mkdir(f"{tree}/d1/empty")
    entries = sorted(gfile.scandir(f"{tree}/d1/"))
    assert [entry.path for entry in entries] == [
        f"{tree}/d1/{n}" for n in ("deep", "empty", "x.txt", "y.txt")
    ]
    for entry in entries:
        assert entry == (entry.path, *gfile.stat(entry.path), False)
    assert list(gfile.scandir(f"{tree}/d1/empty")) == []
    for name in ("missing", "a.txt"):
        with pytest.raises(errors.NotFoundError, match=name):
            next(gfile.scandir(f"{tree}/{name}"))


def test_scandir_recurses_with_each_directory_before_its_content(gfile, tree):
    gfile.mkdir(f"{tree}/d1/empty")
    entries = list(gfile.scandir(tree, recursive=True))
    files = [(entry.path, entry.length) for entry in entries if not entry.is_directory]
    assert sorted(files) == sorted((f"{tree}/{name}", len(name)) for name in TREE)
    directories = [entry.path for entry in entries if entry.is_directory]
    assert sorted(directories) == [f"{tree}/{name}" for name in ("d1", "d1/deep", "d1/empty", "d2")]
    paths = [tree, *(entry.path for entry in entries)]
    assert all(path.rpartition("/")[0] in paths[:place] for place, path in enumerate(paths) if place)


def test_remove_all_takes_files_of_any_scheme(gfile, errors, tree, put, tmp_path_factory):
    local = put(tmp_path_factory.mktemp("other") / "file")
    names = ["a.txt", "missing", "d1/x.txt", "a.txt"]
    gfile.remove_all(iter([f"{tree}/b.csv", local, *(f"{tree}/{name}" for name in names)]))
    gfile.remove_all([])
    with pytest.raises(errors.FailedPreconditionError, match="Is a directory"):
        gfile.remove_all([f"{tree}/d2/"])
    with pytest.raises(TypeError, match="several paths"):
        gfile.remove_all(f"{tree}/.hidden")
    left = [entry.path for entry in gfile.scandir(tree, recursive=True) if not entry.is_directory]
    assert sorted(left) == sorted(f"{tree}/{name}" for name in TREE if name not in ["b.csv", *names])
    assert not local.exists()


def test_walk_sees_changes_that_are_made_on_its_way(gfile, tree, put):
    found = {}
    for path, folders, files in gfile.walk(tree):
        found[path[len(tree) :]] = sorted(files)
        folders.sort()
        if path == tree:
            gfile.mkdir(f"{tree}/new")
            folders.append("new")
        elif path == f"{tree}/d1":
            gfile.rmtree(f"{path}/deep")
        elif path == f"{tree}/d2":
            put(f"{tree}/new/late.txt")
    del found[""]
    assert found == {"/d1": ["x.txt", "y.txt"], "/d2": ["x.txt"], "/new": ["late.txt"]}
