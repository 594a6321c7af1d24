"""Each server gets its own kind's headers, and none of the other's."""

import dataclasses

import pytest
from gfile_process import write
from stand_ins import Proxy, first_times

LARGE = bytes(17 << 20)


def extension_headers(server):
    names = {name.lower() for request in server.requests for name in request.headers}
    return {name for name in names if name.startswith("x-") or name == "if-none-match"}


def use_every_header(gfile, store):
    write(gfile, store / "large", LARGE)
    write(gfile, store / "new", b"data", mode="xb")
    write(gfile, store / "new", b" and more", mode="ab")
    gfile.rename(store / "new", store / "moved")
    assert store.keys() == ["large", "moved"] and store.get("moved") == b"data and more"


@pytest.mark.parametrize("token", [None, "token"])
def test_google_gets_none_of_s3s_headers(gfile, gs, token):
    gs.set(GOOGLE_AUTH_TOKEN_FOR_TESTING=token)
    use_every_header(gfile, gs)
    expected = {"x-goog-copy-source", "x-goog-if-generation-match", "x-goog-meta-mleak-upload"}
    assert extension_headers(gs.proxy) == expected


def test_s3_gets_none_of_googles_headers(gfile, s3):
    use_every_header(gfile, s3)
    assert not any(name.startswith("x-goog-") for name in extension_headers(s3.proxy))


@pytest.fixture
def emulator(gs, serve):
    """MinIO as it is, named by STORAGE_EMULATOR_HOST."""
    proxy = serve(gs.minio.port, kind=Proxy)
    gs.use(proxy.url)
    return proxy


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_s3_server_for_gs_is_recognised_before_the_first_copy(gfile, gs, emulator, overwrite):
    if overwrite:
        gs.put("to", b"old")
    gfile.copy(gs.put("from", b"data"), gs / "to", overwrite)
    assert gs.get("to") == b"data"
    assert extension_headers(emulator) == {"x-amz-copy-source"}


def test_an_s3_server_for_gs_is_recognised_by_the_start_of_an_upload(gfile, gs, emulator):
    def lose_reply(request):
        return dataclasses.replace(emulator.forward(request), fault="close")

    emulator.rule = first_times(1, lose_reply, when=lambda r: r.method == "POST" and "uploadId" in r.query)
    write(gfile, gs / "f", LARGE)
    assert gs.get("f") == LARGE and gs.unfinished_uploads("f") == []
