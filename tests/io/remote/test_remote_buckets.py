"""Buckets with rules of their own: Object Lock, requester pays, and copies that the store declines."""

import base64
import hashlib
import os

import pytest
from gfile_process import read, write
from stand_ins import error_reply

MIB = 1 << 20
LARGE = os.urandom(MIB) * 17


def uploads(store):
    return [r for r in store.proxy.requests if r.method == "PUT" and "x-amz-copy-source" not in r.headers]


@pytest.fixture
def locked(s3):
    """MinIO locks the objects and checks any MD5, but unlike S3 does not insist on one. The proxy does."""

    def insist(request):
        if request.method != "PUT" or "x-amz-copy-source" in request.headers:
            return None
        if request.headers["Content-MD5"] == base64.b64encode(hashlib.md5(request.body).digest()).decode():
            return None
        return error_reply(400, "InvalidRequest", "Content-MD5 or a checksum is required with Object Lock")

    s3.bucket += "-locked"
    s3.minio.s3.create_bucket(Bucket=s3.bucket, ObjectLockEnabledForBucket=True)
    rule = {"ObjectLockEnabled": "Enabled", "Rule": {"DefaultRetention": {"Mode": "GOVERNANCE", "Days": 1}}}
    s3.minio.s3.put_object_lock_configuration(Bucket=s3.bucket, ObjectLockConfiguration=rule)
    s3.proxy.rule = insist
    return s3


@pytest.mark.parametrize("first", [b"", b"small", LARGE], ids=["empty", "small", "in parts"])
def test_a_locked_bucket_takes_uploads_and_is_remembered(gfile, locked, first):
    write(gfile, locked / "first", first)
    locked.proxy.requests.clear()
    write(gfile, locked / "first", b"more", mode="ab")
    gfile.mkdir(locked / "folder")
    assert all(request.headers["Content-MD5"] for request in uploads(locked))
    assert locked.get("first") == first + b"more" and locked.keys() == ["first", "folder/"]
    assert locked.minio.s3.head_object(Bucket=locked.bucket, Key="first")["ObjectLockMode"] == "GOVERNANCE"


def test_other_buckets_are_spared_the_second_digest(gfile, s3):
    s3.proxy.rule = lambda request: error_reply(400, "InvalidRequest", "for another reason")
    with pytest.raises(gfile.errors.InvalidArgumentError, match="for another reason"):
        write(gfile, s3 / "f", b"data")
    s3.proxy.rule = lambda request: None
    write(gfile, s3 / "f", b"data")
    assert [bool(request.headers["Content-MD5"]) for request in uploads(s3)] == [False, True, False]


def test_requester_pays(gfile, store):
    variable, header, value, refusal = {
        "s3": ("AWS_REQUEST_PAYER", "x-amz-request-payer", "requester", error_reply(403, "AccessDenied")),
        "gs": ("GCS_USER_PROJECT", "x-goog-user-project", "my-7", error_reply(400, "UserProjectMissing")),
    }[store.scheme]
    store.proxy.rule = lambda request: None if request.headers[header] == value else refusal
    with pytest.raises(gfile.errors.OpError, match=r"AccessDenied|set GCS_USER_PROJECT"):
        read(gfile, store.put("d/f", b"data"))
    store.set(**{variable: "yes\nplease"})
    with pytest.raises(gfile.errors.InvalidArgumentError, match=variable):
        read(gfile, store / "d/f")

    store.set(**{variable: value})
    store.proxy.requests.clear()
    write(gfile, store / "d/large", LARGE)
    gfile.rename(store / "d/f", store / "d/g")
    assert read(gfile, store / "d/g") == b"data" and gfile.listdir(store / "d") == ["g", "large"]
    gfile.rmtree(store / "d")
    assert store.keys() == [] and all(request.headers[header] for request in store.proxy.requests)
    if store.scheme == "s3":
        assert all(header in request.headers["Authorization"] for request in store.proxy.requests)


def decline_large_copies(request):
    return (
        error_reply(413, "EntityTooLarge")
        if "large" in request.headers.get("x-goog-copy-source", "")
        else None
    )


def test_a_copy_that_google_declines_goes_through_this_machine(gfile, gs):
    gs.set(MLEAK_REMOTE_MEMORY="4M")
    gs.proxy.rule = decline_large_copies
    gs.put("d/small", b"data")
    gfile.copy(gs.put("d/large", LARGE), gs / "copy")
    gfile.rename(gs / "d", gs / "e")
    assert gs.keys() == ["copy", "e/large", "e/small"]
    assert gs.get("copy") == gs.get("e/large") == LARGE and gs.get("e/small") == b"data"
    assert not any(request.method == "GET" and "small" in request.target for request in gs.proxy.requests)


def test_a_rename_that_fails_on_that_way_loses_nothing(gfile, gs):
    def fail_late(request):
        return error_reply(403, "AccessDenied") if request.query.get("partNumber") == "3" else None

    gs.proxy.rule = lambda request: decline_large_copies(request) or fail_late(request)
    with pytest.raises(gfile.errors.PermissionDeniedError):
        gfile.rename(gs.put("large", LARGE), gs.put("to", b"old"), overwrite=True)
    assert (gs.get("large"), gs.get("to"), gs.unfinished_uploads("to")) == (LARGE, b"old", [])


def test_google_gets_the_half_minute_that_it_takes_to_decline(gfile, gs, on_fake_clock, clock):
    def decline_slowly(request):
        refusal = decline_large_copies(request)
        if refusal:
            clock.keep_silent(request.socket, 30)
        return refusal

    gs.set(MLEAK_REMOTE_STALL=None, MLEAK_REMOTE_TIMEOUT=None)
    gs.proxy.rule = decline_slowly
    on_fake_clock(gfile).rename(gs.put("large", b"data"), gs / "to")
    assert gs.get("to") == b"data" and clock.elapsed < 31
