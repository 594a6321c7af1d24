"""What shows only in a process of its own: memory, fork, and which libraries are loaded."""

import concurrent.futures

MIB = 1 << 20
PEAK = """
        def status(field):
            return next(int(line.split()[1]) << 10 for line in open("/proc/self/status") if field in line)
"""


def test_local_files_never_load_libcurl(s3, script, mleak):
    code = """
        def loaded():
            maps = open("/proc/self/maps").read()
            return [name for name in ("libcurl", "libjansson") if name in maps]
        with gfile.open("local.gz", "wb") as file:
            file.write(b"x")
        gfile.glob("*"), gfile.get_registered_schemes(), gfile.exists("ram://x")
        print(loaded())
        gfile.exists(sys.argv[1])
        print(loaded())
    """
    command, variables = script(code, s3 / "f")
    assert mleak.untraced(*command, **variables).stdout == "[]\n['libcurl', 'libjansson']\n"


def test_2500_objects_are_all_listed_and_read_within_the_budget(gfile, gs, script, mleak):
    """scripts/bench remote_memory does this with 10,000 objects and 1 GiB."""
    gs.use(gs.minio.url)
    names = [f"{number:04}" for number in range(2500)]

    def create(name):
        with gfile.open(gs / f"small/{name}", "wb") as file:
            file.write(name.encode() * 1000)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(create, names))
    gs.put("large", bytes(64 * MIB))
    assert gfile.listdir(gs / "small") == gfile.listdir(f"s3://{gs.bucket}/small") == names

    code = """
        gfile.exists(sys.argv[1])
        before = status("VmRSS")
        for path in gfile.glob(sys.argv[1] + "/small/*"):
            assert gfile.GFile(path, "rb").read() == path[-4:].encode() * 1000
        many = [gfile.open(sys.argv[1] + "/large", "rb") for _ in range(64)]
        assert all(file.read(1000) == bytes(1000) for file in many)
        assert sum(map(len, iter(lambda: many[0].read(100_000), b""))) == (64 << 20) - 1000
        print(status("VmHWM") - before)
    """
    gs.set(MLEAK_REMOTE_MEMORY="4M")
    command, variables = script(PEAK + code, gs.root)
    result = mleak.command("run", "--check", "--", *command, **variables)
    assert int(result.stdout) < (4 + 16) * MIB
    assert mleak.report()["verdict"] == "clean"


def test_many_writers_stay_within_the_budget(s3, script, mleak, tmp_path):
    s3.use(s3.minio.url)
    s3.set(MLEAK_REMOTE_MEMORY="4M")
    code = """
        gfile.exists(sys.argv[1])
        before = status("VmRSS")
        files = [gfile.open(f"{sys.argv[1]}/{number}", "wb") for number in range(24)]
        for turn in range(90):
            for number, file in enumerate(files):
                if number == 0 or turn < 15:
                    file.write(bytes([number + turn]) * 100_000)
        for file in files:
            file.close()
        print(status("VmHWM") - before)
    """
    command, variables = script(PEAK + code, s3.root)
    assert int(mleak.untraced(*command, **variables).stdout) < (4 + 16) * MIB
    for number, turns in [(0, 90), (1, 15), (23, 15)]:
        assert s3.get(f"{number}") == b"".join(bytes([number + turn]) * 100_000 for turn in range(turns))
    assert not list(tmp_path.glob("mleak-upload-*"))


def test_forked_workers_get_connections_of_their_own(s3, script, mleak):
    data = bytes(range(256)) * 8192
    code = """
        data = bytes(range(256)) * 8192
        file = gfile.open(sys.argv[1], "rb")
        assert file.read(10) == data[:10]
        for worker in range(3):
            if os.fork() == 0:
                assert file.read() == data[10:]
                gfile.exists(f"{sys.argv[1]}-worker{worker}")
                sys.exit()
        assert [os.wait()[1] for _ in range(3)] == [0, 0, 0]
        assert file.read() == data[10:]
        gfile.exists(sys.argv[1] + "-parent")
    """
    command, variables = script(code, s3.put("f", data))
    mleak.untraced(*command, **variables)
    heads = {r.target.split("-")[-1]: r.connection for r in s3.proxy.requests if r.method == "HEAD"}
    assert len(set(heads.values())) == 4
    assert heads["parent"] == s3.proxy.requests[0].connection


def test_forking_while_threads_read(s3, script, mleak):
    s3.use(s3.minio.url)
    code = """
        import threading
        done = threading.Event()
        def read():
            assert gfile.GFile(sys.argv[1]).read() == "whole"
        def keep_reading():
            while not done.is_set():
                read()
        threads = [threading.Thread(target=keep_reading) for _ in range(2)]
        [thread.start() for thread in threads]
        for _ in range(20):
            if os.fork() == 0:
                read()
                os._exit(0)
            assert os.wait()[1] == 0
        done.set()
    """
    command, variables = script(code, s3.put("f", b"whole"))
    assert "Error" not in mleak.untraced(*command, **variables).stderr


def test_a_worker_cannot_spoil_its_parents_upload(s3, script, mleak):
    code = """
        file = gfile.open(sys.argv[1], "wb")
        file.write(bytes(17 << 20))
        if os.fork() == 0:
            try:
                file.close()
            except Exception as error:
                print(error)
            sys.exit()
        os.wait()
        file.write(b"end")
        file.close()
    """
    command, variables = script(code, s3 / "f")
    assert "opened for writing before a fork" in mleak.untraced(*command, **variables).stdout
    assert s3.get("f") == bytes(17 << 20) + b"end"
