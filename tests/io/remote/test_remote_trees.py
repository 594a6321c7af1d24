"""How many requests a tree takes to walk, search and remove, and that the savings change no result."""

import ctypes
import os
import random
import threading
import uuid

import pytest
from key_server import Grid, KeyStore, delete_result, keys_to_delete
from stand_ins import Reply, error_reply

TOP = "s3://bucket/t"
MIB = 1 << 20


@pytest.fixture
def keyed(serve, monkeypatch):
    """Serves some keys at s3://bucket. The server's `store` counts what was listed and deleted."""

    def start(keys, rule=lambda request: None, **options):
        store = KeyStore(keys, **options)
        server = serve(lambda request: rule(request) or store(request))
        server.store = store
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        monkeypatch.setenv("MLEAK_REMOTE_STALL", "120")
        return server

    return start


def methods(store):
    found = sorted(request.method for request in store.proxy.requests)
    store.proxy.requests.clear()
    return found


def walk_by_listing(gfile, path):
    entries = list(gfile.scandir(path))
    folders, files = (
        [e.path.rpartition("/")[2] for e in entries if e.is_directory == kind] for kind in (True, False)
    )
    yield path, folders, files
    for name in folders:
        yield from walk_by_listing(gfile, f"{path}/{name}")


def test_a_small_tree_takes_one_request(gfile, store):
    names = ["a-b/f", "a.txt", "a/b/c/f", "a/f", "a0", "b&<c> d+%/f", "empty/", "é/f"]
    for name in names:
        store.put(f"t/{name}", b"" if name.endswith("/") else b"data")
    top, expected = store / "t", list(walk_by_listing(gfile, store / "t"))
    methods(store)
    assert (list(gfile.walk(top)), methods(store)) == (expected, ["GET"])
    assert (sorted(gfile.walk(top, topdown=False)), methods(store)) == (sorted(expected), ["GET"])
    assert (len(gfile.glob(f"{top}/*/f")), methods(store)) == (4, ["GET"])
    assert (len(gfile.glob(f"{top}/**/f", recursive=True)), methods(store)) == (5, ["GET"])
    assert (sum(entry.length for entry in gfile.scandir(top, recursive=True)), methods(store)) == (
        28,
        ["GET"],
    )
    gfile.rmtree(top)
    assert (store.keys(), methods(store)) == ([], ["GET", "HEAD", "POST"])


def test_the_walk_of_c_reads_ahead_and_skips(gfile, keyed, package_folder):
    library = ctypes.CDLL(str(package_folder.parent / "libmleak_io.so"))
    server, seen = keyed(Grid(30, 30)), []

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_char_p), ctypes.c_void_p)
    def visit(entry, context):
        seen.append(entry[0].decode())
        return seen[-1] == f"{TOP}/000001"  # MLEAK_IO_SKIP

    assert library.mleak_io_walk(TOP.encode(), visit, None, None) == 0
    assert len(server.requests) == 1
    assert seen == [e.path for e in gfile.scandir(TOP, recursive=True) if "/000001/" not in e.path]


@pytest.mark.parametrize(("directories", "files"), [(2000, 10), (10, 2000), (1, 20_000)])
def test_a_walk_takes_about_one_request_for_a_page(gfile, keyed, directories, files):
    server = keyed(Grid(directories, files))
    found = [f"{path}/{name}" for path, _, names in gfile.walk(TOP) for name in names]
    assert found == [f"s3://bucket/{key}" for key in server.store.keys]
    assert len(server.requests) <= 20 + 6


def test_a_walk_that_is_pruned_or_abandoned_lists_little(gfile, keyed):
    server = keyed([f"t/{a:02}/{b}/{c:04}" for a in range(40) for b in range(2) for c in range(1000)])
    assert len(next(gfile.walk(TOP))[1]) == 40
    assert len(server.requests) == 2
    server.requests.clear()
    server.store.listed = 0
    for path, folders, _ in gfile.walk(TOP):
        if path != TOP:
            assert folders == ["0", "1"]
            folders.clear()
    assert len(server.requests) <= 41 + 5
    assert server.store.listed < 6000


def test_a_walk_skips_what_was_pruned_and_goes_on_reading_ahead(gfile, keyed):
    server = keyed([*(f"t/a/{n:05}" for n in range(50_000)), *(f"t/b{n:03}/f" for n in range(500))])
    count = 0
    for _, folders, files in gfile.walk(TOP):
        folders[:] = [name for name in folders if name != "a"]
        count += len(files)
    assert (count, len(server.requests)) == (500, 3)


def test_a_walk_that_removes_its_files_still_takes_one_listing(gfile, s3):
    for number in range(5):
        s3.put(f"t/{number}/deep/f", b""), s3.put(f"t/{number}/f", b"")
    for path, _, files in gfile.walk(s3 / "t", topdown=False):
        gfile.remove_all(f"{path}/{name}" for name in files)
    assert (s3.keys(), methods(s3).count("GET")) == ([], 1)


def test_a_policy_that_allows_only_some_directories(gfile, errors, keyed):
    def rule(request):
        if request.method == "HEAD":
            return Reply(headers={"ETag": '"e"'})
        if "delimiter" not in request.query or request.query["prefix"] == "t/b/":
            return error_reply(403, "AccessDenied")

    keyed(["t/a/f", "t/b/f", "t/c/f"], rule)
    failures = []
    assert [path for path, _, _ in gfile.walk(TOP, onerror=failures.append)] == [TOP, f"{TOP}/a", f"{TOP}/c"]
    assert [(type(failure), failure.message.split(";")[0]) for failure in failures] == [
        (errors.PermissionDeniedError, f"{TOP}/b")
    ]
    assert gfile.glob(f"{TOP}/[ac]/*") == [f"{TOP}/a/f", f"{TOP}/c/f"]
    assert gfile.glob(f"{TOP}/a/**", recursive=True) == [f"{TOP}/a/f"]
    assert gfile.glob(f"{TOP}/*/f") == [f"{TOP}/{name}/f" for name in "abc"]


@pytest.mark.parametrize("seed", range(4))
def test_random_trees_agree_with_ram(gfile, keyed, seed):
    """Pages are short and names sort on both sides of the slash, so that every boundary is met."""
    choices, ram = random.Random(seed), f"ram://{uuid.uuid4().hex}"
    folders, files = ["a", "a-", "a0", "b", "c"], ["a.x", "a1", "f", "z.x"]
    keys = {
        "/".join([*choices.choices(folders, k=choices.randrange(6)), choices.choice([*files, ""])])
        for _ in range([30, 300, 3000, 3000][seed])
    }
    for key in keys:
        gfile.makedirs(f"{ram}/{key}".rpartition("/")[0])
        if key.rpartition("/")[2]:
            gfile.GFile(f"{ram}/{key}", "w").close()
    keyed(sorted(f"t/{key}" for key in keys), page=[3, 20, 100, 1000][seed])

    def walk(top, order):
        for path, names, files in gfile.walk(top):
            names.sort(key=order)
            yield path[len(top) :], list(names), sorted(files)
            names[:] = [name for name in names if random.Random(f"{path[len(top) :]}/{name}").random() < 0.7]

    def scan(top):
        return sorted(
            (entry.path[len(top) :], entry.is_directory) for entry in gfile.scandir(top, recursive=True)
        )

    for order in (lambda name: f"{name}/", str, lambda name: name[::-1]):
        assert list(walk(TOP, order)) == list(walk(ram, order))
    assert scan(TOP) == scan(ram)
    for _ in range(40):
        parts = choices.choices(["*", "**", "a*", "a", "b", "[bc]", "*.x", "f", "?"], k=choices.randint(1, 4))
        pattern, recursive = "/".join(parts) + choices.choice(["", "", "/"]), choices.random() < 0.5
        if "*" in pattern:
            found = [
                [p[len(top) :] for p in gfile.glob(f"{top}/{pattern}", recursive=recursive)]
                for top in (TOP, ram)
            ]
            assert found[0] == found[1], (pattern, recursive)
    gfile.rmtree(ram)


def test_names_that_would_lead_out_are_left_out(gfile, keyed):
    keyed(["t/../f", "t/./f", "t//f", "t/a/..", "t/a/f"])
    assert list(gfile.walk(TOP)) == [(TOP, ["a"], []), (f"{TOP}/a", [], ["f"])]
    found = [entry.path for entry in gfile.scandir(TOP, recursive=True)]
    assert found == gfile.glob(f"{TOP}/**", recursive=True) == [f"{TOP}/a", f"{TOP}/a/f"]
    assert gfile.glob(f"{TOP}//*//f") == [f"{TOP}/a/f"]


def test_a_glob_that_matches_most_keys_takes_one_request_for_a_page(gfile, keyed):
    for grid in (Grid(1000, 5), Grid(5, 1000)):
        server = keyed(grid)
        assert len(gfile.glob(f"{TOP}/*/0*")) == 5000
        assert len(server.requests) == 5


@pytest.mark.parametrize("name", ["000007", "000007*"])
def test_a_glob_that_matches_few_lists_directories_side_by_side(gfile, keyed, name):
    together = threading.Barrier(8, timeout=60)

    def rule(request):
        if request.query["prefix"] != "t/":
            together.wait()

    server = keyed(Grid(16, 50_000), rule)
    assert gfile.glob(f"{TOP}/*/{name}") == [f"{TOP}/{number:06}/000007" for number in range(16)]
    assert (len(server.requests), server.store.listed) == (2 + 16, 1000 + 16 + 16)


def test_remove_all_takes_one_request_for_a_batch(gfile, keyed):
    server = keyed([])
    gfile.remove_all(f"s3://bucket/{key}" for key in Grid(5, 1100))
    assert (server.store.deleted, [request.method for request in server.requests]) == (5500, ["POST"] * 6)


def test_a_key_that_a_batch_fails_on_is_tried_alone(gfile, errors, keyed):
    def rule(request):
        if request.method == "POST":
            failed = [("busy", "InternalError"), ("locked", "AccessDenied"), ("missing", "NoSuchKey")]
            return delete_result(["gone", "never asked for"], failed)
        if keys_to_delete(request) == ["locked"]:
            return error_reply(403, "AccessDenied")

    server = keyed([], rule)
    gfile.remove_all(f"s3://bucket/{key}" for key in ["gone", "busy", "missing", "unmentioned"])
    assert sorted(request.target for request in server.requests[1:]) == [
        "/bucket/busy",
        "/bucket/unmentioned",
    ]
    with pytest.raises(errors.PermissionDeniedError, match="s3://bucket; locked: HTTP 403 AccessDenied"):
        gfile.remove_all(["s3://bucket/gone", "s3://bucket/locked"])


@pytest.mark.parametrize("refusal", [(501, "NotImplemented"), (400, "InvalidArgument"), (405, "Method")])
def test_a_server_that_takes_no_batches(gfile, gs, refusal):
    gs.proxy.rule = lambda request: error_reply(*refusal) if request.method == "POST" else None
    for name in "abc":
        gs.put(f"t/{name}", b"")
    gfile.rmtree(gs / "t")
    assert (gs.keys(), methods(gs)) == ([], ["DELETE"] * 3 + ["GET", "HEAD", "POST"])


def test_keys_that_xml_would_alter_remove_no_other_object(gfile, store):
    kept, removed = ["a\nb", "c"], ["a\rb", "c ", "\x01", "x", "y"]
    for key in kept + removed:
        store.put(key, b"")
    gfile.remove_all(store / key for key in removed)
    assert store.keys() == kept


def test_rmtree_of_a_file_spares_the_directory_that_it_hides(gfile, keyed):
    server = keyed(
        ["t", "t/a", "t/b"], lambda r: Reply(headers={"ETag": '"e"'}) if r.method == "HEAD" else None
    )
    gfile.rmtree(TOP)
    assert [(r.method, r.target) for r in server.requests if r.method in ("POST", "DELETE")] == [
        ("DELETE", "/bucket/t")
    ]


def test_memory_does_not_grow_with_the_number_of_keys(keyed, script, mleak):
    """MLEAK_TEST_KEYS=1000000 is the long form. The first round is on a quarter of the keys."""
    count = int(os.environ.get("MLEAK_TEST_KEYS", 80_000))
    small, large = keyed(Grid(count // 4000, 1000)), keyed(Grid(count // 1000, 1000))
    code = """
        for os.environ["AWS_ENDPOINT_URL"] in sys.argv[2:]:
            top = sys.argv[1]
            walked = sum(len(files) for _, _, files in gfile.walk(top))
            scanned = sum(not entry.is_directory for entry in gfile.scandir(top, recursive=True))
            matched = len(gfile.glob(top + "/**/000007/000008", recursive=True))
            gfile.rmtree(top)
            peak = next(int(line.split()[1]) << 10 for line in open("/proc/self/status") if "VmHWM" in line)
            print(walked, scanned, matched, peak)
    """
    command, variables = script(code, TOP, small.url, large.url)
    lines = mleak.untraced(*command, **variables).stdout.splitlines()
    (*_, before), (*counts, after) = ([int(word) for word in line.split()] for line in lines)
    print(f"{count} keys, {len(large.requests)} requests, peak {before / MIB:.1f} then {after / MIB:.1f} MiB")
    assert (counts, large.store.deleted) == ([count, count, 1], count)
    assert len(large.requests) <= 5 * count // 1000 + 5
    assert after - before < 2 * MIB


def test_walks_that_end_in_every_way_leak_nothing(keyed, script, mleak):
    def rule(request):
        if "000003" in request.target or b"000003" in request.body:
            return error_reply(400, "InvalidArgument")

    keyed(Grid(5, 5), rule, page=10)
    code = """
        import contextlib
        from mleak.gfile import errors
        top = sys.argv[1]
        for _ in range(20):
            for work in (
                lambda: list(gfile.walk(top)),
                lambda: next(gfile.walk(top)),
                lambda: next(gfile.scandir(top, recursive=True)),
                lambda: list(gfile.scandir(top + "/000003")),
                lambda: gfile.glob([top + "/*/*1", top + "/**", top + "/000003/*/*"], recursive=True),
                lambda: gfile.remove_all([top + "/a", top + "/b", top + "/c/"]),
                lambda: gfile.rmtree(top),
            ):
                with contextlib.suppress(errors.InvalidArgumentError, errors.FailedPreconditionError):
                    work()
    """
    command, variables = script(code, TOP)
    mleak.command("run", "--exact", "--check", "--", *command, **variables)
    assert mleak.report()["verdict"] == "clean"
