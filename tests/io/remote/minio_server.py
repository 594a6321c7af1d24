"""A real MinIO on loopback, and the variables that keep every client there."""

import json
import socket
import subprocess
import time
import urllib.request

KEY_ID = "mleak-test-key"
SECRET = "mleak-test-secret/with+signs"
STORE_PREFIXES = ("AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_", "STORAGE_EMULATOR_", "MLEAK_REMOTE_", "BOTO_")
STORE_PREFIXES += ("GCS_", "S3_")
OTHER_VARIABLES = ("API_ENDPOINT_OVERRIDE", "NO_GCE_CHECK", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


def is_store_variable(name):
    return name.startswith(STORE_PREFIXES) or name in OTHER_VARIABLES or name.lower().endswith("_proxy")


def loopback_variables(endpoint, home):
    """Every address that a client could use is `endpoint`, and no credentials can be found."""
    host = endpoint.split("://")[1]
    assert host.startswith("127.0.0.1:")
    return {
        "HOME": str(home),
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "STORAGE_EMULATOR_HOST": endpoint,
        "GCE_METADATA_HOST": host,
        "GCE_METADATA_IP": host,
        "NO_GCE_CHECK": "true",
    }


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Minio:
    def __init__(self, program, folder):
        self.folder = folder
        self.log = folder / "minio.log"
        # Another process may take the port between our choosing it and MinIO's binding it.
        for _ in range(3):
            self.port = free_port()
            self.url = f"http://127.0.0.1:{self.port}"
            self.variables = loopback_variables(self.url, folder)
            self.variables |= {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
            if self.start(program):
                return
        raise RuntimeError(f"MinIO did not start:\n{self.log.read_text()}")

    def start(self, program):
        settings = {"UPDATE": "off", "BROWSER": "off", "CALLHOME_ENABLE": "off", "SCANNER_SPEED": "slowest"}
        settings |= {"ROOT_USER": KEY_ID, "ROOT_PASSWORD": SECRET}
        variables = loopback_variables(self.url, self.folder) | {f"MINIO_{k}": v for k, v in settings.items()}
        command = [program, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.folder / "data"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                direct.open(f"{self.url}/minio/health/cluster", timeout=5).close()
                return True
            except OSError:
                time.sleep(0.05)
        self.stop()
        return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def client(self):
        """boto3, as a second opinion on what the store holds. Call it with `variables` in the environment."""
        import boto3.session

        session = boto3.session.Session(KEY_ID, SECRET, region_name="us-east-1")
        return session.client("s3", endpoint_url=self.url)


def make_bucket(client, name, public):
    """MinIO knows no bearer tokens, so a bucket that stands in for Google's is open to all."""
    client.create_bucket(Bucket=name)
    if public:
        resources = [f"arn:aws:s3:::{name}", f"arn:aws:s3:::{name}/*"]
        rule = {"Effect": "Allow", "Principal": {"AWS": ["*"]}, "Action": ["s3:*"], "Resource": resources}
        client.put_bucket_policy(
            Bucket=name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [rule]})
        )
