"""Remote stores through the wheel's own libcurl and OpenSSL."""

import platform
import ssl

import pytest
from harness import exports
from stand_ins import Proxy

pytestmark = pytest.mark.wheel

ROUND_TRIP = """
for name in ("f.gz", "f.zst"):
    with gfile.open(sys.argv[1] + name, "wb") as file:
        file.write(b"data" * 100_000)
    with gfile.open(sys.argv[1] + name, "rb") as file:
        assert file.read() == b"data" * 100_000
print(*gfile.listdir(sys.argv[1]))
"""
LISTED = "f.gz f.zst\n"


@pytest.fixture
def over_tls(s3, serve, keys):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "cert", keys / "key")
    s3.use(serve(s3.minio.port, kind=Proxy, tls=tls).url)
    return s3


def test_on_a_clean_machine(clean_machine, store, script):
    (_, job, folder), variables = script(ROUND_TRIP, store / "")
    del variables["PYTHONPATH"]
    assert clean_machine.run(clean_machine.python, "-c", job.read_text(), folder, **variables) == LISTED
    assert store.get("f.gz").startswith(b"\x1f\x8b")


@pytest.fixture
def with_certificates_at(mleak, with_private_mounts, over_tls, keys, script):
    """Runs the job where /etc has nothing but the server's certificate."""

    def run(path, **options):
        command, variables = script(ROUND_TRIP, over_tls / "")
        prepare = f'mount -t tmpfs none /etc && install -D {keys}/cert {path} && exec "$@"'
        return mleak.untraced(
            *with_private_mounts, "sh", "-c", prepare, "-", *command, **variables, **options
        )

    return run


@pytest.mark.parametrize(
    "path",
    [
        "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/ssl/ca-bundle.pem",
    ],
)
def test_the_distributions_certificates_are_found(with_certificates_at, path):
    assert with_certificates_at(path).stdout == LISTED


def test_without_certificates_the_error_has_the_remedy(with_certificates_at):
    assert (
        "install ca-certificates, or set SSL_CERT_FILE" in with_certificates_at("/etc/other", status=1).stderr
    )


def test_the_programs_libraries_are_not_used(mleak, prefix, over_tls, keys, script):
    """The program has a library by each name that ours had, and all their functions abort."""
    originals = {
        path.name.removeprefix("mleak_bundled_"): path for path in prefix.glob("lib/mleak_bundled_*")
    }
    functions = {name.removeprefix("mleak_bundled_") for path in originals.values() for name in exports(path)}
    aliases = "".join(f'".globl {name}; {name} = trap\\n"' for name in functions - {"_init", "_fini"})
    (mleak.folder / "decoy.c").write_text(
        f"__attribute__((used)) static void trap(void) {{ __builtin_trap(); }}\nasm({aliases});"
    )
    mleak.untraced("cc", "-shared", "-fPIC", "decoy.c", "-o", "decoy.so")
    for name in originals:
        (mleak.folder / name).symlink_to("decoy.so")
    assert {"inflate", "SSL_connect", f"_U{platform.machine()}_step"} <= functions

    over_tls.set(AWS_CA_BUNDLE=keys / "cert")
    command, variables = script(ROUND_TRIP, over_tls / "")
    preload = f"{mleak.shim}:{mleak.folder}/decoy.so"
    done = mleak.trace(*command, **variables, LD_PRELOAD=preload, LD_LIBRARY_PATH=mleak.folder)
    assert done.stdout == LISTED
    assert mleak.report()["losses"] == []
