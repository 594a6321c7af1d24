"""Short-lived credentials on the fake clock, and a store that really refuses them once they have ended."""

import datetime
import json
import re
import urllib.parse

from minio_server import KEY_ID, SECRET
from stand_ins import Reply, error_reply

# Twice this must stay within the 15 minutes by which MinIO lets a signature's time differ from its own.
LIFETIME = 400
DATA = bytes(range(256)) * 8192


def json_reply(content, status=200):
    return Reply(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


def form_of(request):
    return dict(urllib.parse.parse_qsl(request.body.decode()))


def iso_time(seconds, zone=datetime.timezone.utc):
    return datetime.datetime.fromtimestamp(seconds, zone).isoformat().replace("+00:00", "Z")


def save(path, text, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(**options))
    return path


class Issuer:
    """For s3://, the keys come from MinIO's own token service, so MinIO checks each signature."""

    def __init__(self, store, clock):
        self.store, self.clock = store, clock
        self.ends, self.refusals = {}, 0
        self.path = store.put("f", DATA)
        store.proxy.rule = self.check
        store.set(AWS_ACCESS_KEY_ID=None, AWS_SECRET_ACCESS_KEY=None)
        if not hasattr(store.minio, "sts"):
            import boto3.session

            session = boto3.session.Session(KEY_ID, SECRET, region_name="us-east-1")
            store.minio.sts = session.client("sts", endpoint_url=store.minio.url)

    def issue(self):
        """The arguments of gfile.Credentials."""
        issued = {"token": f"hush-token-{len(self.ends)}", "expires": self.clock.now + LIFETIME}
        if self.store.scheme == "s3":
            role = {"RoleArn": "arn:aws:iam::0:role/trainer", "RoleSessionName": "test"}
            keys = self.store.minio.sts.assume_role(**role)["Credentials"]
            issued.update(key_id=keys["AccessKeyId"], secret=keys["SecretAccessKey"])
            issued.update(token=keys["SessionToken"])
        self.ends[issued["token"]] = issued["expires"]
        return issued

    def issue_as_aws(self, token_name="SessionToken", zone=datetime.timezone.utc):
        issued = self.issue()
        keys = {"AccessKeyId": issued["key_id"], "SecretAccessKey": issued["secret"]}
        return keys | {token_name: issued["token"], "Expiration": iso_time(issued["expires"], zone)}

    def answer_as_sts(self, request):
        action = form_of(request)["Action"]
        keys = "".join(f"<{name}>{value}</{name}>" for name, value in self.issue_as_aws().items())
        result = f"<{action}Result><Credentials>{keys}</Credentials></{action}Result>"
        return Reply(body=f"<{action}Response>{result}</{action}Response>".encode())

    def revoke(self):
        self.ends = dict.fromkeys(self.ends, 0)

    def check(self, request):
        bearer = re.sub("^Bearer ", "", request.headers.get("Authorization", ""))
        if self.ends.get(request.headers.get("x-amz-security-token", bearer), 0) > self.clock.now:
            return None
        self.refusals += 1
        return error_reply(*((400, "ExpiredToken") if self.store.scheme == "s3" else (401, "Unauthorized")))

    def read_through_renewals(self, gfile, between=lambda: None):
        """One open file outlives its first credentials, which expire, and its second, which are revoked."""
        with gfile.open(self.path, "rb") as file:
            data = file.read(10)
            assert len(self.ends) == 1
            self.clock.advance(LIFETIME)
            between()
            data += file.read(600_000)
            assert (len(self.ends), self.refusals) == (2, 0)
            self.revoke()
            between()
            file.seek(0)
            assert data == DATA[:600_010] and file.read() == DATA
            assert len(self.ends) == 3 and self.refusals
