import dataclasses
import itertools
import os
import sys
import textwrap
from pathlib import Path

import pytest
from fake_clock import FakeClock
from gfile_process import Handle
from minio_server import KEY_ID, SECRET, Minio, is_store_variable, loopback_variables, make_bucket
from stand_ins import GoogleProxy, Proxy, Server, error_reply, openssl

HERE = Path(__file__).parent
bucket_numbers = itertools.count()


def replace_variables(monkeypatch, variables):
    for name in [name for name in os.environ if is_store_variable(name)]:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def clock(tmp_path_factory):
    return FakeClock(tmp_path_factory.mktemp("clock") / "time")


@pytest.fixture
def clock_variables(build, clock):
    """A process that has them runs on `clock`."""
    library = build(HERE / "fake_clock.c", "-shared", "-fPIC", output="fake_clock.so")
    return {"LD_PRELOAD": library, "TEST_CLOCK_FILE": clock.path}


@pytest.fixture
def on_fake_clock(mleak, package_folder, clock_variables):
    """Turns gfile into one that runs on `clock`, so no result depends on the machine's speed."""

    def start(gfile):
        command = [sys.executable, HERE / "gfile_process.py"]
        handle = Handle(mleak.start(*command, traced=False, PYTHONPATH=package_folder, **clock_variables))
        handle.errors = gfile.errors
        return handle

    return start


@pytest.fixture
def serve(clock):
    """Starts a Server or a Proxy for one test."""
    servers = []

    def start(*arguments, kind=Server, **options):
        servers.append(kind(*arguments, clock=clock, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    name = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    new_key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "key"]
    openssl("req", "-x509", *new_key, "-out", "cert", *name, folder=folder)
    return folder


@pytest.fixture(scope="session")
def nowhere():
    server = Server(lambda request: error_reply(404, "NoSuchBucket"))
    yield server
    server.stop()


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, tmp_path, nowhere):
    """Whatever a test forgets to set, no client can address a real store or a real metadata server."""
    replace_variables(monkeypatch, loopback_variables(nowhere.url, tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@pytest.fixture(scope="session")
def minio(request, tmp_path_factory):
    program = request.config.option.environments / "minio/bin/minio"
    if not program.exists():
        pytest.skip("there is no MinIO here; with micromamba on PATH, scripts/test installs it")
    server = Minio(program, tmp_path_factory.mktemp("minio"))
    try:
        with pytest.MonkeyPatch.context() as monkeypatch:
            replace_variables(monkeypatch, server.variables)
            server.s3 = server.client()
        yield server
    finally:
        server.stop()


@dataclasses.dataclass
class Store:
    """An empty bucket. `put`, `get` and the rest go through boto3, and never through the proxy."""

    scheme: str
    bucket: str
    minio: Minio
    proxy: Proxy
    monkeypatch: pytest.MonkeyPatch

    @property
    def root(self):
        return f"{self.scheme}://{self.bucket}"

    def __truediv__(self, key):
        return f"{self.root}/{key}"

    def use(self, url):
        self.set(AWS_ENDPOINT_URL=url, STORAGE_EMULATOR_HOST=url)

    def set(self, **variables):
        for name, value in variables.items():
            self.monkeypatch.setenv(name, str(value or ""))

    def put(self, key, data):
        self.minio.s3.put_object(Bucket=self.bucket, Key=key, Body=data)
        return self / key

    def get(self, key):
        return self.minio.s3.get_object(Bucket=self.bucket, Key=key)["Body"].read()

    def keys(self):
        pages = self.minio.s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket)
        return sorted(entry["Key"] for page in pages for entry in page.get("Contents", []))

    def unfinished_uploads(self, key):
        return self.minio.s3.list_multipart_uploads(Bucket=self.bucket, Prefix=key).get("Uploads", [])


@pytest.fixture
def make_store(minio, serve, monkeypatch):
    def make(scheme):
        proxy = serve(minio.port, kind=GoogleProxy if scheme == "gs" else Proxy)
        store = Store(scheme, f"bucket-{next(bucket_numbers)}", minio, proxy, monkeypatch)
        make_bucket(minio.s3, store.bucket, public=scheme == "gs")
        store.use(proxy.url)
        store.set(AWS_ACCESS_KEY_ID=KEY_ID, AWS_SECRET_ACCESS_KEY=SECRET)
        # On the real clock, a busy machine must not pass for a silent server.
        store.set(MLEAK_REMOTE_STALL=120, MLEAK_REMOTE_TIMEOUT=120)
        return store

    return make


@pytest.fixture(params=["s3", "gs"])
def store(request, make_store):
    return make_store(request.param)


@pytest.fixture
def s3(make_store):
    return make_store("s3")


@pytest.fixture
def gs(make_store):
    return make_store("gs")


@pytest.fixture
def script(tmp_path, package_folder):
    """Gives the command and the variables for running some code in a process of its own."""

    def prepare(code, *arguments):
        path = tmp_path / "job.py"
        path.write_text("import os, sys\nfrom mleak import gfile\n" + textwrap.dedent(code))
        variables = {name: value for name, value in os.environ.items() if is_store_variable(name)}
        return [sys.executable, path, *arguments], variables | {
            "PYTHONPATH": package_folder,
            "HOME": tmp_path,
        }

    return prepare
