"""A program's own credentials callback, in Python and in C, and what can go wrong around one."""

import json
from pathlib import Path

import pytest
from gfile_process import read
from issuers import DATA, LIFETIME, Issuer, json_reply, save
from stand_ins import Reply, first_times

FROM_VAULT = """
        import http.client, json, threading, time
        def from_vault():
            connection = http.client.HTTPConnection(vault)
            connection.request("GET", "/")
            return gfile.Credentials(**json.load(connection.getresponse()))
"""


@pytest.fixture
def gfile(gfile, on_fake_clock):
    return on_fake_clock(gfile)


@pytest.fixture
def with_vault(clock, serve):
    def start(store):
        issuer = Issuer(store, clock)
        issuer.vault = serve(lambda request: json_reply(issuer.issue()))
        return issuer

    return start


@pytest.fixture
def google(gfile, gs, with_vault):
    """The process knows `path` and `from_vault`, which is the callback for gs://."""
    issuer = with_vault(gs)
    gfile.execute(FROM_VAULT, {"vault": issuer.vault.host, "path": issuer.path})
    gfile.execute("gfile.set_credentials('gs', from_vault)")
    return issuer


def test_a_callback_renews_in_mid_read_and_can_be_taken_back(gfile, store, with_vault):
    issuer = with_vault(store)
    store.set(AWS_ACCESS_KEY_ID="usual", AWS_SECRET_ACCESS_KEY="usual", GOOGLE_AUTH_TOKEN_FOR_TESTING="usual")
    gfile.execute(FROM_VAULT, {"vault": issuer.vault.host})
    gfile.execute(f"import weakref; gfile.set_credentials({store.scheme!r}, from_vault)")
    issuer.read_through_renewals(gfile)
    gfile.execute("kept = weakref.ref(from_vault); del from_vault")
    gfile.set_credentials(store.scheme, None)
    with pytest.raises(gfile.errors.UnauthenticatedError):
        read(gfile, issuer.path)
    assert "usual" in store.proxy.requests[-1].headers["Authorization"] and gfile.evaluate("kept() is None")


def test_credentials_expire_between_the_halves_of_one_reply(gfile, store, with_vault, clock):
    def cut_and_outlive(request):
        reply = store.proxy.forward(request)
        clock.advance(LIFETIME)
        return Reply(reply.status, reply.body, reply.headers, "close", len(reply.body) // 2)

    # The clock leaps while the client waits for the reply, which it must not take for a stall.
    store.set(MLEAK_REMOTE_STALL=2 * LIFETIME, MLEAK_REMOTE_TIMEOUT=2 * LIFETIME)
    issuer, cut = with_vault(store), first_times(1, cut_and_outlive)
    store.proxy.rule = lambda request: issuer.check(request) or cut(request)
    gfile.execute(FROM_VAULT, {"vault": issuer.vault.host})
    gfile.execute(f"gfile.set_credentials({store.scheme!r}, from_vault)")
    assert read(gfile, issuer.path) == DATA and (len(issuer.ends), issuer.refusals) == (2, 0)


def test_a_callback_may_return_a_vendors_object(gfile, store, with_vault):
    issuer = with_vault(store)
    gfile.execute(FROM_VAULT, {"vault": issuer.vault.host})
    with_botocore = """
        import botocore.credentials, datetime
        def fetch():
            new = from_vault()
            end = datetime.datetime.fromtimestamp(new.expires, datetime.timezone.utc).isoformat()
            return dict(access_key=new.key_id, secret_key=new.secret, token=new.token, expiry_time=end)
        theirs = botocore.credentials.DeferredRefreshableCredentials(fetch, "vault")
        gfile.set_credentials("s3", lambda: theirs)
    """
    with_google_auth = """
        import google.oauth2.credentials, datetime
        def fetch(request, scopes):
            new = from_vault()
            return new.token, datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=new.expires)
        theirs = google.oauth2.credentials.Credentials(None, refresh_handler=fetch)
        gfile.set_credentials("gs", lambda: theirs)
    """
    gfile.execute(with_botocore if store.scheme == "s3" else with_google_auth)
    issuer.read_through_renewals(gfile)


def test_bad_callbacks_are_explained_and_nothing_is_sent(gfile, gs):
    with pytest.raises(ValueError, match="s3://; only the schemes 's3' and 'gs'"):
        gfile.set_credentials("s3://", None)
    with pytest.raises(TypeError, match="must be a function that returns credentials, not str"):
        gfile.set_credentials("s3", "hush")
    gfile.execute("import datetime; C = gfile.Credentials")
    assert "hush" not in gfile.evaluate("repr(C('id', 'hush', 'hush'))")
    for scheme, result, message in [
        ("s3", "1 / 0", "the credentials callback failed: ZeroDivisionError: division by zero"),
        ("s3", "open('/no/such/file')", "FileNotFoundError: .*/no/such/file"),
        ("s3", "None", "it returned NoneType, and not credentials"),
        ("s3", "C(token='hush')", "needs a key_id and a secret"),
        ("s3", "C('id', b'hush')", "secret must be a str"),
        ("s3", "C('id', 'hush' * 100)", "under 256 bytes"),
        ("s3", "C('id', 'hush', expires=3600)", "seconds since 1970"),
        ("s3", "C('id', 'hush', expires=float('nan'))", "seconds since 1970"),
        ("s3", "C('id', 'hush', expires=datetime.datetime.now())", "needs a time zone"),
        ("gs", "C('id', 'hush', 'hush')", "takes no key_id"),
        ("gs", r"C(token='hush\r\nHost: other')", "a token of one word"),
        ("gs", r"C(token='hush\0')", "token must be a str of ASCII"),
        ("gs", f"gfile.exists('{gs.root}/f')", "callback for gs:// cannot itself use such a path"),
    ]:
        gfile.execute(f"gfile.set_credentials({scheme!r}, lambda: {result})")
        with pytest.raises(gfile.errors.UnauthenticatedError, match=message) as caught:
            gfile.exists(f"{scheme}://{gs.bucket}/f")
        assert "hush" not in str(caught.value)
    assert not gs.proxy.requests


def test_old_credentials_serve_while_the_callback_fails(gfile, google, clock):
    assert gfile.exists(google.path)
    gfile.execute("json.load = lambda file: 1 / 0")
    clock.advance(LIFETIME - 10)
    assert gfile.exists(google.path) and gfile.exists(google.path) and len(google.vault.requests) == 2
    clock.advance(10)
    with pytest.raises(gfile.errors.UnauthenticatedError, match="ZeroDivisionError"):
        gfile.exists(google.path)


THREADS = """
        import concurrent.futures, os, signal, sys
        entered, finish, calls = threading.Event(), threading.Event(), []
        def slowly():
            calls.append(os.getpid())
            if len(calls) == 1:
                entered.set()
                finish.wait()
            return outcome()
        def start(count):
            futures = [pool.submit(gfile.exists, f"{path}{'/' * number}") for number in range(count)]
            entered.wait()
            return futures
        pool, outcome = concurrent.futures.ThreadPoolExecutor(16), from_vault
        gfile.set_credentials("gs", slowly)
"""


def test_threads_share_one_call_and_its_failure(gfile, google):
    gfile.execute(THREADS)
    gfile.execute("futures = start(16); finish.set(); [each.result() for each in futures]")
    assert gfile.evaluate("len(calls)") == 1

    gfile.execute("""
        entered.clear(), finish.clear(), calls.clear()
        outcome = lambda: 1 / 0
        gfile.set_credentials("gs", slowly)
        # A thread that waits asks again and again whether it is interrupted.
        import ctypes
        asked = []
        handler = ctypes.CFUNCTYPE(ctypes.c_bool)(lambda: bool(asked.append(threading.get_ident())))
        ctypes.CDLL(gfile._native.__file__).mleak_io_set_interrupt_handler(handler)
        futures = start(16)
        while sum(asked.count(thread) > 2 for thread in set(asked)) < 15:
            os.sched_yield()
        finish.set()
    """)
    reason = "the credentials callback failed: ZeroDivisionError: division by zero"
    messages = gfile.evaluate("[str(each.exception()) for each in futures]")
    assert messages == [f"{google.path}{'/' * number}; {reason}" for number in range(16)]
    assert gfile.evaluate("len(calls)") == 1


def test_no_thread_waits_while_the_old_credentials_serve(gfile, google, clock):
    gfile.execute(THREADS)
    gfile.execute("calls.append(0); gfile.exists(path); calls.clear()")
    clock.advance(LIFETIME - 10)
    gfile.execute("(renewing,) = start(1)")
    clock.advance(9)
    assert gfile.exists(google.path) and gfile.evaluate("len(calls) == 1 and not renewing.done()")
    gfile.execute("finish.set(); renewing.result()")


def test_a_wait_for_another_thread_ends_on_ctrl_c_and_a_forked_worker_does_not_wait(gfile, google):
    gfile.execute(THREADS)
    gfile.execute("""
        (stuck,) = start(1)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            gfile.exists(path)
        except KeyboardInterrupt:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
        if os.fork() == 0:
            os._exit(0 if gfile.exists(path) and calls[1:] == [os.getpid()] else 1)
        assert os.wait()[1] == 0 and len(calls) == 1
        finish.set()
        assert stuck.result()
    """)


def test_ctrl_c_in_a_callback_is_raised_and_the_upload_is_cleaned_up(gfile, google, gs):
    gfile.execute("""
        file = gfile.open(path, "wb")
        file.write(bytes(17 << 20))
        outcomes = iter([lambda: exec("raise KeyboardInterrupt"), from_vault])
        gfile.set_credentials("gs", lambda: next(outcomes)())
        try:
            file.close()
        except KeyboardInterrupt:
            file = "interrupted"
    """)
    assert gfile.evaluate("file") == "interrupted"
    assert gs.get("f") == DATA and not gs.unfinished_uploads("f")


def test_a_callback_may_fork_and_use_the_other_store(gfile, google, gs):
    gs.put("token", google.issue()["token"].encode())
    gs.set(AWS_ENDPOINT_URL=gs.minio.url)
    gfile.execute("""
        import os
        def from_s3():
            if os.fork() == 0:
                os._exit(0)
            os.wait()
            return gfile.Credentials(token=gfile.GFile("s3" + path[2:-1] + "token").read())
        gfile.set_credentials("gs", from_s3)
    """)
    assert read(gfile, google.path) == DATA


@pytest.fixture
def web_identity(s3, clock, serve, tmp_path):
    issuer = Issuer(s3, clock)
    issuer.server = serve(issuer.answer_as_sts)
    s3.set(AWS_ENDPOINT_URL_STS=issuer.server.url, AWS_ROLE_ARN="arn:aws:iam::123456789012:role/trainer")
    s3.set(AWS_WEB_IDENTITY_TOKEN_FILE=save(tmp_path / "token", "identity"))
    return issuer


def test_files_left_open_are_stored_though_no_credentials_were_needed_before_the_exit(
    web_identity, s3, script, mleak
):
    code = """
        import threading
        dropped = gfile.GFile(sys.argv[1] + "/dropped", "w")
        dropped.write("one")
        held = gfile.GFile(sys.argv[1] + "/held", "w")
        held.write("two")
        threading.Thread(target=lambda file: threading.Event().wait(), args=[held], daemon=True).start()
        assert "botocore" not in sys.modules
    """
    command, variables = script(code, s3.root)
    assert mleak.untraced(*command, **variables).stderr == ""
    assert (s3.get("dropped"), s3.get("held")) == (b"one", b"two")


def test_a_fork_waits_until_botocore_is_imported(web_identity, script, mleak):
    code = """
        import logging, signal, threading
        importing = threading.Event()
        sys.addaudithook(lambda event, about: about[:1] == ("botocore.client",) and importing.set())
        threading.Thread(target=gfile.exists, args=[sys.argv[1]]).start()
        importing.wait()
        if os.fork() == 0:
            signal.alarm(100)
            os.environ["AWS_ROLE_SESSION_NAME"] = "worker"
            os._exit(0 if gfile.exists(sys.argv[1]) else 1)
        assert os.wait()[1] == 0
    """
    command, variables = script(code, web_identity.path)
    mleak.untraced(*command, **variables)
    assert len({request.connection for request in web_identity.server.requests}) == 2


def test_memory_stays_flat_over_many_renewals(gs, script, mleak):
    code = """
        def make_callback(ballast):
            def callback():
                if turn % 2 == 0:
                    raise RuntimeError(ballast)
                return gfile.Credentials(token=ballast)
            return callback
        for turn in range(300):
            gfile.set_credentials("gs", make_callback(f"{turn:012000}"))
            try:
                gfile.exists(sys.argv[1])
            except gfile.errors.UnauthenticatedError:
                assert turn % 2 == 0
    """
    command, variables = script(code, gs.put("f", b"x"))
    mleak.command("run", "--check", "--", *command, **variables)
    assert mleak.report()["verdict"] == "clean" and len(gs.proxy.requests) == 150


def test_from_c(gs, build, prefix, mleak, script, tmp_path):
    program = build(Path(__file__).with_name("with_credentials.c"), f"-L{prefix}/lib", "-lmleak_io")
    gs.proxy.rule = lambda request: Reply(401) if request.headers["Authorization"] == "Bearer first" else None
    account = save(tmp_path / "account.json", json.dumps({"type": "external_account"}))
    gs.set(GOOGLE_APPLICATION_CREDENTIALS=account)
    _, variables = script("")
    output = mleak.untraced(program, gs.put("f", b"x"), LD_LIBRARY_PATH=prefix / "lib", **variables).stdout
    assert output.splitlines() == [
        f"{gs.root}/f; {account} is of type external_account, which libmleak_io cannot use by itself; "
        "see mleak_io_set_credentials",
        "gs; a credentials callback needs its struct_size and a fetch function",
        f"fallback asked for gs: external_account in {account}",
        f"{gs.root}/f; {account} is of type external_account: the vault is closed",
        "own asked, not refused",
        "own asked, refused",
        "found",
        "own released",
        "fallback released",
    ]
    sent = [request.headers["Authorization"] for request in gs.proxy.requests]
    assert set(sent) == {"Bearer first", "Bearer second"}
