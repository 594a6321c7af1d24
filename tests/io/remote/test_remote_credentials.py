"""MinIO checks AWS signatures. The token servers, and the checking of bearer tokens, are stand-ins."""

import base64
import datetime
import json
import socket
import ssl

import pytest
from gfile_process import read
from issuers import form_of, save
from minio_server import KEY_ID, SECRET
from stand_ins import Proxy, Reply, error_reply, first_times, openssl

USER = {
    "type": "authorized_user",
    "client_id": "id",
    "client_secret": "hush-client",
    "refresh_token": "1//hush+",
}
PROFILE = f"aws_access_key_id = {KEY_ID}\naws_secret_access_key = {SECRET}\n"


@pytest.fixture
def gfile(gfile, on_fake_clock):
    """As installed without its extras. test_remote_chains.py has them."""
    gfile = on_fake_clock(gfile)
    gfile.execute("import sys; sys.modules.update(botocore=None, google=None)")
    return gfile


@pytest.fixture
def no_keys(s3):
    s3.set(AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None)
    s3.put("f", b"x")
    return s3


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


def test_a_wrong_secret_is_reported_without_showing_it(gfile, s3):
    s3.set(AWS_SECRET_ACCESS_KEY="hush-wrong")
    with pytest.raises(gfile.errors.UnauthenticatedError, match="SignatureDoesNotMatch") as caught:
        gfile.exists(s3 / "f")
    assert "hush" not in str(caught.value)


def test_half_a_key_pair_is_an_error(gfile, s3):
    s3.set(AWS_SECRET_ACCESS_KEY=None)
    with pytest.raises(gfile.errors.UnauthenticatedError, match="must both be set"):
        gfile.exists(s3 / "f")


@pytest.mark.parametrize(
    "text",
    [
        f"[default]\n{PROFILE}[other]\naws_secret_access_key = wrong\n",
        f"\ufeff; saved by Notepad\n[default]\n{PROFILE}".replace("\n", "\r\n"),
        f"[default]\raws_access_key_id\xa0= '{KEY_ID}'\raws_secret_access_key = \"{SECRET}\"\xa0\r",
        f"[ default ] # mine\n  AWS_ACCESS_KEY_ID:{KEY_ID} \n  aws_secret_access_key\t={SECRET}  # rotate",
    ],
)
def test_the_default_profile_as_people_save_it(gfile, no_keys, tmp_path, text):
    save(tmp_path / ".aws/credentials", text)
    assert read(gfile, no_keys / "f") == b"x"


def test_a_named_profile_with_its_config(gfile, no_keys, tmp_path, serve):
    other = serve(no_keys.minio.port, kind=Proxy)
    config = f"[profile work]\nregion = eu-north-1\nendpoint_url = {other.url}/\ns3 =\n  region = nested\n"
    no_keys.set(
        AWS_PROFILE="work",
        AWS_CONFIG_FILE=save(tmp_path / "c", config),
        AWS_SHARED_CREDENTIALS_FILE=save(
            tmp_path / "k", f"[default]\naws_access_key_id=no\n[work]\n{PROFILE}"
        ),
    )
    assert read(gfile, no_keys / "f") == b"x"
    assert "/eu-north-1/s3/" in no_keys.proxy.requests[0].headers["Authorization"]
    no_keys.set(AWS_REGION="ap-south-1", AWS_ENDPOINT_URL_S3=other.url)
    assert read(gfile, no_keys / "f") == b"x"
    assert "/ap-south-1/s3/" in other.requests[0].headers["Authorization"]


def test_the_endpoint_of_a_services_section(gfile, s3, tmp_path, serve):
    private = serve(s3.minio.port, kind=Proxy)
    services = (
        f"[services mine]\ns3 =\n  endpoint_url = {private.url}\nsts =\n  endpoint_url = {s3.proxy.url}\n"
    )
    # The profile's own endpoint stands for AWS, where a request would otherwise go.
    save(tmp_path / ".aws/config", f"{services}[default]\nservices = mine\nendpoint_url = {s3.proxy.url}\n")
    s3.set(AWS_ENDPOINT_URL=None)
    with gfile.GFile(s3 / "f", "w") as file:
        file.write("private")
    assert [request.body for request in private.requests] == [b"private"] and not s3.proxy.requests


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("[default]\n", "utf-8", "profile 'work' is in neither"),
        ("[work]\nhush\n", "utf-8", "line 2 of .*credentials is neither"),
        (
            "[work]\nrole_arn = r\n",
            "utf-8",
            r"has role_arn: that needs botocore; run `pip install 'mleak\[aws\]'`",
        ),
        ("[work]\naws_secret_access_key = hush\n", "utf-8", "needs aws_access_key_id"),
        (f"[work]\n{PROFILE}", "utf-16", "save it as UTF-8"),
    ],
)
def test_a_bad_profile_is_explained(gfile, no_keys, tmp_path, text, encoding, message):
    save(tmp_path / ".aws/credentials", text, encoding=encoding)
    no_keys.set(AWS_PROFILE="work")
    with pytest.raises(gfile.errors.UnauthenticatedError, match=message) as caught:
        read(gfile, no_keys / "f")
    assert "hush" not in str(caught.value) and not no_keys.proxy.requests


@pytest.fixture
def start_metadata(minio, serve, clock):
    return lambda version=2, lifetime=3600: serve(instance_metadata(minio, clock, version, lifetime))


def instance_metadata(minio, clock, version, lifetime):
    """Gives out real temporary keys, from MinIO's own token service."""
    import boto3.session

    session = boto3.session.Session(KEY_ID, SECRET, region_name="us-east-1")
    tokens = session.client("sts", endpoint_url=minio.url)

    def answer(request):
        if (request.method, request.target) == ("PUT", "/latest/api/token"):
            return Reply(body=b"session") if version == 2 else Reply(405)
        if version == 2 and request.headers["X-aws-ec2-metadata-token"] != "session":
            return Reply(401)
        if request.target == "/latest/meta-data/iam/security-credentials/":
            return Reply(body=b"trainer\n")
        assert request.target.endswith("/security-credentials/trainer")
        role = tokens.assume_role(RoleArn="arn:aws:iam::0:role/trainer", RoleSessionName="test")[
            "Credentials"
        ]
        end = datetime.datetime.fromtimestamp(clock.now + lifetime, datetime.timezone.utc)
        role |= {"Token": role.pop("SessionToken"), "Expiration": end.strftime("%Y-%m-%dT%H:%M:%SZ")}
        return Reply(body=json.dumps(role).encode())

    return answer


@pytest.mark.parametrize("version", [1, 2])
def test_the_instance_role(gfile, no_keys, start_metadata, version):
    metadata = start_metadata(version)
    no_keys.set(AWS_EC2_METADATA_SERVICE_ENDPOINT=metadata.url + "/")
    with pytest.raises(gfile.errors.PermissionDeniedError, match="no credentials were found"):
        read(gfile, no_keys / "f")
    assert not metadata.requests
    no_keys.set(AWS_EC2_METADATA_DISABLED=None)
    assert read(gfile, no_keys / "f") == read(gfile, no_keys / "f") == b"x"
    assert sum(request.target.endswith("/trainer") for request in metadata.requests) == 1


LOGIN = "[default]\nlogin_session = arn:aws:iam::0:user/me\n"


@pytest.mark.parametrize(
    ("files", "variables", "message"),
    [
        ({".aws/config": LOGIN}, {}, "profile 'default' has login_session: that needs botocore"),
        ({".aws/config": LOGIN + PROFILE}, {}, "has login_session"),
        ({".aws/config": "[default]\nweb_identity_token_file = t\n"}, {}, "has web_identity_token_file"),
        ({".aws/config": "[default]\nsso_account_id = 1\n"}, {}, "has sso_account_id"),
        ({".aws/config": "[DEFAULT]\nrole_arn = r\n[default]\n"}, {}, "has role_arn"),
        ({".aws/config": "[default]\noutput = json\n role_arn = r\n"}, {}, "line 3 of .*config is indented"),
        (
            {".aws/config": "[profile 'my work']\nrole_arn = r\n", ".aws/credentials": "[my work]\n"},
            {"AWS_PROFILE": "my work"},
            "has role_arn",
        ),
        (
            {".aws/credentials": f"[default]\n{PROFILE}"},
            {"AWS_WEB_IDENTITY_TOKEN_FILE": "t"},
            "through AWS_WEB_IDENTITY_TOKEN_FILE",
        ),
        ({}, {"AWS_CREDENTIAL_FILE": "keys"}, "through AWS_CREDENTIAL_FILE"),
        ({".boto": f"[Credentials]\n{PROFILE}"}, {}, r"~/\.boto has AWS keys"),
        ({"b": f"[Credentials]\n{PROFILE}"}, {"BOTO_CONFIG": "~/b"}, "~/b has AWS keys"),
        ({"k": f"[default]\n{PROFILE}"}, {"AWS_SHARED_CREDENTIALS_FILE": "$HOME/k"}, "are not expanded"),
    ],
)
def test_the_instance_role_never_stands_in_for_another_identity(
    gfile, no_keys, start_metadata, tmp_path, files, variables, message
):
    metadata = start_metadata()
    no_keys.set(AWS_EC2_METADATA_SERVICE_ENDPOINT=metadata.url, AWS_EC2_METADATA_DISABLED=None, **variables)
    for name, text in files.items():
        save(tmp_path / name, text)
    with pytest.raises(gfile.errors.UnauthenticatedError, match=message):
        read(gfile, no_keys / "f")
    assert not metadata.requests and not no_keys.proxy.requests


@pytest.mark.parametrize("source", ["variables", "credentials"])
def test_keys_that_boto3_prefers_to_a_login_still_serve(gfile, no_keys, tmp_path, source):
    save(tmp_path / ".aws/config", LOGIN)
    if source == "variables":
        no_keys.set(AWS_ACCESS_KEY_ID=KEY_ID, AWS_SECRET_ACCESS_KEY=SECRET)
    else:
        save(tmp_path / ".aws/credentials", f"[default]\n{PROFILE}")
    assert read(gfile, no_keys / "f") == b"x"


def test_a_boto_file_without_aws_keys_leaves_the_instance_role_alone(
    gfile, no_keys, start_metadata, tmp_path
):
    metadata = start_metadata()
    no_keys.set(AWS_EC2_METADATA_SERVICE_ENDPOINT=metadata.url, AWS_EC2_METADATA_DISABLED=None)
    save(tmp_path / ".boto", "[Credentials]\ngs_service_key_file = k\n#aws_access_key_id = <yours>\n")
    assert read(gfile, no_keys / "f") == b"x"


@pytest.mark.parametrize("source", ["variables", "credentials"])
def test_the_older_name_of_the_session_token(gfile, no_keys, tmp_path, source):
    if source == "variables":
        no_keys.set(AWS_ACCESS_KEY_ID=KEY_ID, AWS_SECRET_ACCESS_KEY=SECRET, AWS_SECURITY_TOKEN="older")
    else:
        save(tmp_path / ".aws/credentials", f"[default]\n{PROFILE}aws_security_token = older\n")
    no_keys.proxy.rule = lambda request: error_reply(404, "NoSuchKey")
    with pytest.raises(gfile.errors.NotFoundError):
        read(gfile, no_keys / "f")
    assert no_keys.proxy.requests[0].headers["x-amz-security-token"] == "older"


@pytest.mark.parametrize(("lifetime", "renewed_after"), [(700, 400), (100, 50)])
def test_a_role_is_renewed(gfile, no_keys, start_metadata, clock, lifetime, renewed_after):
    metadata = start_metadata(lifetime=lifetime)
    no_keys.set(AWS_EC2_METADATA_SERVICE_ENDPOINT=metadata.url, AWS_EC2_METADATA_DISABLED=None)
    for seconds in (0, renewed_after - 1, 1):
        clock.advance(seconds)
        read(gfile, no_keys / "f")
    first, second, third = (request.headers["x-amz-security-token"] for request in no_keys.proxy.requests)
    assert first == second != third


def test_a_bucket_in_another_region_is_found_once(gfile, s3):
    moved = error_reply(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-3"})
    s3.proxy.rule = lambda request: None if "/eu-west-3/" in request.headers["Authorization"] else moved
    path = s3.put("f", b"x")
    assert gfile.exists(path) and read(gfile, path) == b"x"
    assert len(s3.proxy.requests) <= 4


@pytest.fixture
def google(gs, serve, tmp_path):
    """A token server, a user's credentials file that names it, and a store that wants its newest token."""

    def issue(request):
        tokens.issued.append(f"hush-token-{len(tokens.issued)}")
        return Reply(
            body=json.dumps({"access_token": tokens.issued[-1], "expires_in": tokens.lifetime}).encode()
        )

    def check(request):
        if tokens.issued and request.headers["Authorization"] == f"Bearer {tokens.issued[-1]}":
            return None
        return error_reply(401, "AuthenticationRequired", f"No use: {request.headers['Authorization']}")

    def use_file(content, path=tmp_path / "google.json"):
        gs.set(GOOGLE_APPLICATION_CREDENTIALS=save(path, json.dumps(content | {"token_uri": tokens.url})))

    tokens = serve(issue)
    tokens.issued, tokens.lifetime, tokens.use_file, gs.proxy.rule = [], 3600, use_file, check
    use_file(USER)
    gs.put("f", b"x")
    return tokens


@pytest.mark.parametrize("folder", ["named", ".config/gcloud", "sdk"])
def test_a_users_file(gfile, gs, google, tmp_path, folder):
    google.use_file(USER, tmp_path / folder / "application_default_credentials.json")
    if folder != "named":
        gs.set(GOOGLE_APPLICATION_CREDENTIALS=None, CLOUDSDK_CONFIG=folder == "sdk" and tmp_path / folder)
    assert read(gfile, gs / "f") == read(gfile, gs / "f") == b"x"
    (request,) = google.requests
    assert form_of(request) | {"type": "authorized_user"} == USER | {"grant_type": "refresh_token"}


def test_a_service_account(gfile, gs, google, keys, clock, tmp_path):
    account = {"type": "service_account", "client_email": "job@example.invalid"}
    google.use_file(account | {"private_key": (keys / "key").read_text()})
    assert read(gfile, gs / "f") == b"x"
    form = form_of(google.requests[0])
    assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    head, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in form["assertion"].split("."))
    (tmp_path / "signature").write_bytes(signature)
    (tmp_path / "signed").write_text(form["assertion"].rpartition(".")[0])
    openssl(
        "dgst", "-sha256", "-prverify", keys / "key", "-signature", "signature", "signed", folder=tmp_path
    )
    claims = json.loads(claims)
    assert json.loads(head)["alg"] == "RS256"
    assert (claims["iss"], claims["aud"]) == (account["client_email"], google.url)
    assert claims["iat"] <= clock.now < claims["exp"] and "devstorage" in claims["scope"]


def test_tensorflows_token_variable_comes_first(gfile, gs, google):
    google.issued.append("hush-given")
    gs.set(GOOGLE_AUTH_TOKEN_FOR_TESTING="hush-given")
    assert read(gfile, gs / "f") == b"x" and not google.requests
    gs.set(GOOGLE_AUTH_TOKEN_FOR_TESTING="hush\nHost: other")
    with pytest.raises(gfile.errors.UnauthenticatedError, match="TESTING must be one word"):
        read(gfile, gs / "f")


def test_a_limit_on_locations_is_refused(gfile, gs):
    gs.set(GCS_ALLOWED_BUCKET_LOCATIONS="europe-west4")
    with pytest.raises(gfile.errors.InvalidArgumentError, match="LOCATIONS is not supported"):
        read(gfile, gs.put("f", b"x"))
    assert not gs.proxy.requests


def test_googles_metadata_server(gfile, gs, google):
    gs.set(GOOGLE_APPLICATION_CREDENTIALS=None, GCE_METADATA_HOST=google.host)
    with pytest.raises(gfile.errors.UnauthenticatedError, match="no credentials were found"):
        read(gfile, gs / "f")
    assert not google.requests
    gs.set(NO_GCE_CHECK=None)
    assert read(gfile, gs / "f") == b"x"
    assert google.requests[0].target == "/computeMetadata/v1/instance/service-accounts/default/token"
    assert google.requests[0].headers["Metadata-Flavor"] == "Google"


@pytest.mark.parametrize("metadata", ["closed", "another provider's"])
def test_without_a_metadata_server_access_is_anonymous(gfile, gs, serve, closed_port, metadata):
    host = closed_port if metadata == "closed" else serve(lambda request: Reply(404)).host
    gs.set(GCE_METADATA_HOST=host, AWS_EC2_METADATA_SERVICE_ENDPOINT=f"http://{host}")
    gs.set(
        NO_GCE_CHECK=None, AWS_EC2_METADATA_DISABLED=None, AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None
    )
    assert read(gfile, gs.put("f", b"x")) == read(gfile, f"s3://{gs.bucket}/f") == b"x"
    assert not any(request.headers["Authorization"] for request in gs.proxy.requests)


@pytest.mark.parametrize(("lifetime", "renewed_after"), [(3600, 3480), (100, 50)])
def test_a_token_is_renewed_before_it_expires(gfile, gs, google, clock, lifetime, renewed_after):
    google.lifetime = lifetime
    for seconds in (0, renewed_after - 1, 1):
        clock.advance(seconds)
        read(gfile, gs / "f")
    assert [r.headers["Authorization"][-1] for r in gs.proxy.requests] == ["0", "0", "1"]


def test_a_token_serves_until_it_expires_while_renewing_it_fails(gfile, gs, google, clock):
    read(gfile, gs / "f")
    google.answer = lambda request: Reply(400)
    clock.advance(google.lifetime - 1)
    assert read(gfile, gs / "f") == b"x" and len(google.requests) == 2
    clock.advance(1)
    with pytest.raises(gfile.errors.UnauthenticatedError, match="HTTP 400"):
        read(gfile, gs / "f")


def test_a_revoked_token_is_replaced_and_the_token_server_is_retried(gfile, gs, google):
    read(gfile, gs / "f")
    google.issued.append("someone else's")
    issue, fail = google.answer, first_times(2, lambda request: Reply(503))
    google.answer = lambda request: fail(request) or issue(request)
    assert read(gfile, gs / "f") == b"x"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {"type": "external_account"},
            r"type external_account: that needs google-auth; run `pip install 'mleak\[google\]'`",
        ),
        ({"type": "external_account", "token_url": "ftp://127.0.0.1"}, "has a token_url that is not https"),
        (USER | {"refresh_token": ""}, "has no refresh_token"),
        ({"type": "service_account", "client_email": "e", "private_key": "hush"}, "not an RSA key"),
        ('{"type": "authorized_user",\n"refresh_token": "hush', "is not valid JSON at line 2"),
        (None, "cannot read .*google.json: No such file"),
    ],
)
def test_a_bad_google_file_is_explained(gfile, gs, google, tmp_path, content, message):
    if isinstance(content, dict):
        google.use_file(content)
    elif content:
        save(tmp_path / "google.json", content)
    else:
        (tmp_path / "google.json").unlink()
    with pytest.raises(gfile.errors.UnauthenticatedError, match=message) as caught:
        read(gfile, gs / "f")
    assert "hush" not in str(caught.value)


def test_secrets_that_a_server_repeats_stay_out_of_messages(gfile, gs, google):
    gs.proxy.rule = lambda request: error_reply(403, "AccessDenied", request.headers["Authorization"])
    with pytest.raises(gfile.errors.PermissionDeniedError, match=r"Bearer \*{6}$"):
        read(gfile, gs / "f")
    refusal = {"error": "invalid_grant", "error_description": f"{USER['refresh_token']} was revoked"}
    google.answer = lambda request: Reply(400, json.dumps(refusal).encode())
    gs.proxy.rule = lambda request: Reply(401)
    with pytest.raises(gfile.errors.UnauthenticatedError, match=r"json: HTTP 400: invalid_grant: \*{6} was"):
        read(gfile, gs / "f")


def test_no_secret_reaches_a_capture(gs, google, script, mleak):
    gs.set(AWS_SECRET_ACCESS_KEY=SECRET)
    command, variables = script(
        "gfile.exists('gs' + sys.argv[1]), gfile.exists('s3' + sys.argv[1])", gs.root[2:]
    )
    gs.proxy.rule = lambda request: None
    result = mleak.command("run", "--exact", "--", *command, **variables)
    assert google.issued and mleak.captures()
    for content in [result.stderr.encode(), *(capture.read_bytes() for capture in mleak.captures())]:
        assert b"hush" not in content and SECRET.encode() not in content


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_redirects_are_not_followed(gfile, gs, google, serve, status):
    elsewhere = serve(lambda request: Reply())
    redirect = Reply(status, headers={"Location": elsewhere.url + "/f"})
    gs.proxy.rule = lambda request: redirect
    for path in (gs / "f", f"s3://{gs.bucket}/f"):
        with pytest.raises(gfile.errors.FailedPreconditionError, match="redirects are not followed"):
            read(gfile, path)
    google.answer, gs.proxy.rule = lambda request: redirect, lambda request: Reply(401)
    with pytest.raises(gfile.errors.UnauthenticatedError, match=f"HTTP {status}"):
        read(gfile, gs / "f")
    assert not elsewhere.requests


def test_certificates_are_verified(gfile, store, serve, keys):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "cert", keys / "key")
    secure = serve(store.minio.port, kind=type(store.proxy), tls=tls)
    store.use(secure.url)
    data = bytes(range(256)) * 40_000
    with pytest.raises(gfile.errors.UnavailableError, match="certificate"):
        read(gfile, store.put("f", data))
    assert not secure.requests
    store.set(**{"AWS_CA_BUNDLE" if store.scheme == "s3" else "SSL_CERT_FILE": keys / "cert"})
    assert read(gfile, store / "f") == data
    with gfile.GFile(store / "f", "rb") as file:
        assert b"".join(iter(lambda: file.read(300_001), b"")) == data
    store.use(secure.url.replace("127.0.0.1", "localhost"))
    with pytest.raises(gfile.errors.UnavailableError, match="certificate subject name"):
        read(gfile, store / "f")


def test_an_endpoint_with_a_password_is_refused_without_showing_it(gfile, s3):
    s3.set(AWS_ENDPOINT_URL=f"http://user:hush@{s3.proxy.host}")
    with pytest.raises(gfile.errors.InvalidArgumentError, match="AWS_ENDPOINT_URL must look like") as caught:
        gfile.exists(s3 / "f")
    assert "hush" not in str(caught.value)
