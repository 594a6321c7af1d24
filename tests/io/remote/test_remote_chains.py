"""Each source of credentials that renew, read from mid-file. botocore and google-auth are the real ones."""

import datetime
import hashlib
import json
import shlex
import sys

import pytest
from gfile_process import read
from issuers import DATA, LIFETIME, Issuer, form_of, iso_time, json_reply, save
from minio_server import KEY_ID, SECRET
from stand_ins import Reply, error_reply, first_times, openssl

ROLE = "arn:aws:iam::123456789012:role/trainer"
LONG_TOKEN = "hush0Token" * 8


@pytest.fixture
def gfile(gfile, on_fake_clock):
    return on_fake_clock(gfile)


@pytest.fixture
def aws(s3, clock, serve):
    """`aws.server` stands for every service but S3, the instance's metadata included."""
    issuer = Issuer(s3, clock)
    issuer.server = serve(lambda request: Reply(404))
    s3.set(AWS_ENDPOINT_URL=issuer.server.url, AWS_ENDPOINT_URL_S3=s3.proxy.url)
    s3.set(AWS_EC2_METADATA_SERVICE_ENDPOINT=issuer.server.url, AWS_EC2_METADATA_DISABLED=None)
    return issuer


def has_imported(gfile, name):
    return gfile.evaluate(f"{name!r} in __import__('sys').modules")


def test_web_identity_as_on_eks(gfile, aws, s3, tmp_path):
    aws.server.answer = aws.answer_as_sts
    tokens = iter(["second", "third"])
    s3.set(AWS_WEB_IDENTITY_TOKEN_FILE=save(tmp_path / "token", "first"), AWS_ROLE_ARN=ROLE)
    assert not has_imported(gfile, "botocore")
    aws.read_through_renewals(gfile, lambda: save(tmp_path / "token", next(tokens)))
    sent = [(form["RoleArn"], form["WebIdentityToken"]) for form in map(form_of, aws.server.requests)]
    assert sent == [(ROLE, "first"), (ROLE, "second"), (ROLE, "third")]
    gfile.execute("import gc, botocore.session; gc.collect()")
    assert not gfile.evaluate("any(type(each) is botocore.session.Session for each in gc.get_objects())")

    aws.revoke()
    aws.server.answer = lambda request: Reply(
        400, b"<ErrorResponse>%s</ErrorResponse>" % error_reply(400, "InvalidIdentityToken", LONG_TOKEN).body
    )
    with pytest.raises(
        gfile.errors.UnauthenticatedError, match=r"TOKEN_FILE: .*InvalidIdentityToken.*\*{6}$"
    ):
        read(gfile, aws.path)


def test_a_role_from_a_source_profile(gfile, aws, s3, tmp_path):
    aws.server.answer = aws.answer_as_sts
    roles = f"[profile job]\nrole_arn = {ROLE}\nsource_profile = me\n"
    save(tmp_path / ".aws/config", roles + roles.replace("job", "other").replace("trainer", "other"))
    save(tmp_path / ".aws/credentials", "[me]\naws_access_key_id = MINE\naws_secret_access_key = s\n")
    # botocore by itself would prefer the second profile, and no region.
    s3.set(AWS_PROFILE="job", AWS_DEFAULT_PROFILE="other", AWS_REGION="eu-west-1")
    aws.read_through_renewals(gfile)
    for request in aws.server.requests:
        assert form_of(request)["RoleArn"] == ROLE
        assert "=MINE/" in request.headers["Authorization"]
        assert "/eu-west-1/sts/" in request.headers["Authorization"]


def test_single_sign_on(gfile, aws, tmp_path, clock):
    def answer(request):
        assert request.headers["x-amz-sso_bearer_token"] == "signed-in"
        assert request.query == {"role_name": "trainer", "account_id": "123456789012"}
        issued = aws.issue()
        keys = {"accessKeyId": issued["key_id"], "secretAccessKey": issued["secret"]}
        keys |= {"sessionToken": issued["token"], "expiration": int(issued["expires"] * 1000)}
        return json_reply({"roleCredentials": keys})

    aws.server.answer = answer
    profile = "[default]\nsso_session = firm\nsso_account_id = 123456789012\nsso_role_name = trainer\n"
    session = f"[sso-session firm]\nsso_region = us-east-1\nsso_start_url = {aws.server.url}\n"
    save(tmp_path / ".aws/config", profile + session)
    with pytest.raises(gfile.errors.UnauthenticatedError, match=r"has sso_\w+: .*Token for firm does not"):
        read(gfile, aws.path)
    token = {"accessToken": "signed-in", "expiresAt": iso_time(clock.now + 86400)}
    save(tmp_path / f".aws/sso/cache/{hashlib.sha1(b'firm').hexdigest()}.json", json.dumps(token))
    aws.read_through_renewals(gfile)


def test_aws_login(gfile, aws, tmp_path, clock):
    pytest.importorskip("awscrt", reason="botocore needs awscrt for `aws login`")

    def answer(request):
        assert json.loads(request.body)["refreshToken"] == f"refresh-{len(aws.ends)}"
        issued = aws.issue()
        keys = {"accessKeyId": issued["key_id"], "secretAccessKey": issued["secret"]}
        result = {"accessToken": keys | {"sessionToken": issued["token"]}, "expiresIn": LIFETIME}
        return json_reply(result | {"refreshToken": f"refresh-{len(aws.ends)}", "tokenType": "aws_sigv4"})

    aws.server.answer = answer
    openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "key", folder=tmp_path)
    ended = dict.fromkeys(["accessKeyId", "secretAccessKey", "sessionToken", "accountId"], "old")
    login = {"accessToken": ended | {"expiresAt": iso_time(clock.now - 1)}, "refreshToken": "refresh-0"}
    login |= {"clientId": "arn:aws:signin:::devtools/same-device", "dpopKey": (tmp_path / "key").read_text()}
    save(tmp_path / f".aws/login/cache/{hashlib.sha256(ROLE.encode()).hexdigest()}.json", json.dumps(login))
    save(tmp_path / ".aws/config", f"[default]\nlogin_session = {ROLE}\nregion = us-east-1\n")
    with gfile.open(aws.path, "rb") as file:
        start = file.read(10)
        clock.advance(LIFETIME)
        assert start + file.read() == DATA
    assert (len(aws.ends), aws.refusals) == (2, 0)


def test_botocore_never_goes_on_to_another_identity(gfile, aws, s3, tmp_path):
    save(tmp_path / ".boto", "[Credentials]\naws_access_key_id = OLD\naws_secret_access_key = s\n")
    save(tmp_path / ".aws/config", "[default]\nsso_start_url = half a setup\n")
    s3.set(AWS_CONTAINER_CREDENTIALS_FULL_URI=aws.server.url)
    with pytest.raises(
        gfile.errors.UnauthenticatedError, match="sso_start_url: botocore finds no credentials"
    ):
        read(gfile, aws.path)
    assert not aws.server.requests and not s3.proxy.requests

    (tmp_path / ".aws/config").unlink()
    with pytest.raises(gfile.errors.UnauthenticatedError, match="ExpiredToken"):
        read(gfile, aws.path)
    assert "=OLD/" in s3.proxy.requests[0].headers["Authorization"] and not aws.server.requests


def test_the_container_endpoint_as_with_pod_identity(gfile, aws, s3, tmp_path):
    busy = first_times(1, lambda request: Reply(429))
    aws.server.answer = lambda request: busy(request) or json_reply(aws.issue_as_aws("Token"))
    tokens = iter(["second", "third\n"])
    s3.set(AWS_CONTAINER_CREDENTIALS_FULL_URI=aws.server.url + "/v1/credentials?id=7")
    s3.set(AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=save(tmp_path / "token", "first"))
    s3.set(AWS_CONTAINER_AUTHORIZATION_TOKEN="Basic hush-variable")
    aws.read_through_renewals(gfile, lambda: save(tmp_path / "token", next(tokens)))
    s3.set(AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=None)
    assert gfile.exists(aws.path)
    s3.set(AWS_CONTAINER_AUTHORIZATION_TOKEN=None)
    assert gfile.exists(aws.path)
    sent = [request.headers["Authorization"] for request in aws.server.requests]
    assert sent == ["first", "first", "second", "third", "Basic hush-variable", None]
    assert {request.target for request in aws.server.requests} == {"/v1/credentials?id=7"}
    assert not has_imported(gfile, "botocore")


def test_a_failing_container_endpoint_never_means_the_instance_role(gfile, aws, s3, tmp_path):
    s3.set(AWS_CONTAINER_CREDENTIALS_FULL_URI=aws.server.url + "/c")
    s3.set(AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=tmp_path / "token")
    for token, reply, message in [
        (None, None, "cannot read .*token: No such file"),
        ("", None, "token must hold the container's token on one line"),
        ("hush\nHost: other", None, "on one line"),
        ("hush-hush", json_reply({"message": "hush-hush is old"}, 403), r"role: HTTP 403: \*{6} is old"),
        ("hush-hush", Reply(404), "role: HTTP 404"),
        ("hush-hush", json_reply({"SecretAccessKey": "hush"}), "the answer holds no keys"),
    ]:
        if token is not None:
            save(tmp_path / "token", token)
        aws.server.answer = lambda request, reply=reply: reply
        with pytest.raises(gfile.errors.UnauthenticatedError, match=message) as caught:
            read(gfile, aws.path)
        assert "hush" not in str(caught.value)
    assert [request.target for request in aws.server.requests] == ["/c"] * 3 and not s3.proxy.requests


def use_process(tmp_path, command):
    save(tmp_path / ".aws/config", f"[default]\ncredential_process = {command}\n")


def test_a_credential_process(gfile, aws, tmp_path):
    west = datetime.timezone(datetime.timedelta(hours=-7))
    aws.server.answer = lambda request: json_reply(aws.issue_as_aws(zone=west) | {"Version": 1})
    code = """import http.client, sys
connection = http.client.HTTPConnection(sys.argv[1])
connection.request("POST", "/", repr(sys.argv[2:]))
print(connection.getresponse().read().decode())"""
    program, arguments = save(tmp_path / "my tools/keys.py", code), r"""$HOME a\ b '' "c \"d\" \e" #f 'g'"""
    use_process(tmp_path, f'"{sys.executable}" -S "{program}" {aws.server.host} {arguments}')
    aws.read_through_renewals(gfile)
    assert {request.body.decode() for request in aws.server.requests} == {repr(shlex.split(arguments))}
    assert not has_imported(gfile, "botocore")


def test_a_process_whose_keys_never_expire_runs_once(gfile, aws, s3, tmp_path, clock):
    save(tmp_path / "keys", json.dumps({"Version": 1, "AccessKeyId": KEY_ID, "SecretAccessKey": SECRET}))
    use_process(tmp_path, f"sh -c 'cd {tmp_path}; cat keys; echo run >> runs'")
    s3.proxy.rule = lambda request: None
    for _ in range(2):
        assert gfile.exists(aws.path)
        clock.advance(LIFETIME)
    assert (tmp_path / "runs").read_text() == "run\n"


def test_a_failing_credential_process_is_explained(gfile, aws, s3, tmp_path):
    keys = '"AccessKeyId": "a", "SecretAccessKey": "hush"'
    for command, message in [
        ("no-such-program hush", "cannot run the credential_process no-such-program: No such file"),
        ("sh -c 'echo hush; exit 3'", "the credential_process sh exited with status 3"),
        ("sh -c 'kill -9 $$'", "was ended by signal 9"),
        ("echo 'hush", "has an unclosed quote"),
        ("echo\n  --profile other", "line 3 of .* is indented"),
        ("true", "must print JSON"),
        (f"""echo '{{"Version": 2, {keys}}}'""", 'must print JSON with "Version": 1'),
        (f"""echo '{{"Version": 1, {keys}, "Expiration": "soon"}}'""", "any Expiration like"),
        ("sh -c 'head -c 70000 /dev/zero; exec sleep 1000'", "printed over 64 KiB"),
    ]:
        use_process(tmp_path, command)
        with pytest.raises(gfile.errors.UnauthenticatedError, match=message) as caught:
            read(gfile, aws.path)
        assert "hush" not in str(caught.value)
    assert not aws.server.requests and not s3.proxy.requests


def test_a_hung_credential_process_is_ended(gfile, aws, tmp_path, clock):
    gfile.execute("""
        import os
        def has_children():
            try:
                return bool(os.waitpid(-1, os.WNOHANG))
            except ChildProcessError:
                return False
        def interrupted(path):
            try:
                gfile.exists(path)
            except KeyboardInterrupt:
                return True
    """)
    use_process(tmp_path, "sh -c 'kill -INT $PPID; exec sleep 1000'")
    assert gfile.evaluate(f"interrupted({aws.path!r}) and not has_children()")

    aws.server.answer = lambda request: clock.advance(120) or Reply()
    code = f"import http.client as h, signal; h.HTTPConnection('{aws.server.host}').request('GET', '/')"
    use_process(tmp_path, f'{sys.executable} -S -c "{code}; signal.pause()"')
    with pytest.raises(
        gfile.errors.DeadlineExceededError, match="gave up waiting for the credential_process"
    ):
        read(gfile, aws.path)
    assert not gfile.evaluate("has_children()")


def test_keys_rank_around_a_credential_process_as_in_botocore(gfile, aws, s3, tmp_path):
    def signer(**variables):
        s3.set(**variables)
        with pytest.raises(gfile.errors.UnauthenticatedError, match="ExpiredToken"):
            read(gfile, aws.path)
        return s3.proxy.requests[-1].headers["Authorization"].split("=")[1].split("/")[0]

    output = json.dumps({"Version": 1, "AccessKeyId": "PROCESS", "SecretAccessKey": "s"})
    use_process(tmp_path, f"echo '{output}'\naws_access_key_id = CONFIG\naws_secret_access_key = s")
    assert signer() == "PROCESS"
    shared = save(tmp_path / "keys", "[default]\naws_access_key_id = SHARED\naws_secret_access_key = s\n")
    assert signer(AWS_SHARED_CREDENTIALS_FILE=shared) == "SHARED"


def test_a_google_external_account(gfile, gs, clock, serve, tmp_path):
    def answer(request):
        return json_reply({"access_token": google.issue()["token"], "expires_in": LIFETIME})

    google, server, tokens = Issuer(gs, clock), serve(answer), iter(["second", LONG_TOKEN])
    account = {
        "type": "external_account",
        "audience": "//iam.invalid/projects/1/locations/global/workloadIdentityPools/pool/providers/ci",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": server.url + "/token",
        "credential_source": {"file": str(save(tmp_path / "token", "first"))},
    }
    # A request for any other server would show at this proxy.
    elsewhere = serve(lambda request: Reply(403))
    gs.set(https_proxy=elsewhere.url, http_proxy=elsewhere.url, no_proxy="127.0.0.1")
    gs.set(GOOGLE_APPLICATION_CREDENTIALS=save(tmp_path / "account.json", json.dumps(account)))
    assert not has_imported(gfile, "google.auth")
    google.read_through_renewals(gfile, lambda: save(tmp_path / "token", next(tokens)))
    sent = [form_of(request)["subject_token"] for request in server.requests]
    assert sent == ["first", "second", LONG_TOKEN] and next(elsewhere.numbers) == 0

    google.revoke()
    server.answer = lambda request: json_reply(
        {"error": "invalid_grant", "error_description": LONG_TOKEN}, 400
    )
    with pytest.raises(
        gfile.errors.UnauthenticatedError, match=r"external_account: .*invalid_grant"
    ) as caught:
        read(gfile, google.path)
    assert "hush" not in str(caught.value)
