"""botocore's and google-auth's own ways of getting credentials, for the sources that libmleak_io leaves out.

Each renewal starts afresh. So it sees a new login or token file, never gets refused credentials back from a
cache, and keeps no connection or lock for a forked worker to inherit.
"""

from __future__ import annotations

import datetime
import functools
import importlib
import os
import warnings
from typing import Any

from mleak.gfile._credentials import Credentials

_GOOGLE_SCOPE = "https://www.googleapis.com/auth/devstorage.read_write"
_ATTEMPTS = 4


class ChainError(Exception):
    """Its text is the whole reason."""


def _import(extra: str, name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as missing:
        package = (missing.name or name).partition(".")[0].replace("google", "google-auth")
        raise ChainError(f"that needs {package}; run `pip install 'mleak[{extra}]'`") from None


def from_botocore(found: Any) -> Credentials:
    frozen = found.get_frozen_credentials()
    expires = getattr(found, "_expiry_time", None)  # it has no public name
    return Credentials(frozen.access_key, frozen.secret_key, frozen.token, expires)


@functools.cache
def _service_descriptions() -> Any:
    """Shared between sessions, since they take megabytes."""
    return _import("aws", "botocore.loaders").create_loader()


def _fetch_aws(source: str, profile: str, timeout: float) -> Credentials:
    session = _import("aws", "botocore.session").Session()
    session.register_component("data_loader", _service_descriptions())
    each = timeout / _ATTEMPTS
    config = _import("aws", "botocore.config").Config(
        connect_timeout=each, read_timeout=each, retries={"mode": "standard", "total_max_attempts": _ATTEMPTS}
    )
    session.set_default_client_config(config)
    # botocore ranks the variables for these two otherwise. Session(profile=...) would turn web identity off.
    settings = session.get_component("config_store")
    settings.set_config_variable("profile", None if profile == "default" else profile)
    if os.environ.get("AWS_REGION"):
        settings.set_config_variable("region", os.environ["AWS_REGION"])

    # If botocore passes over the source, it must not go on to a later one, which is someone else.
    chain = session.get_component("credential_provider")
    later = ["container-role", "iam-role"]
    if source not in ("AWS_CREDENTIAL_FILE", "boto_file"):
        later += ["ec2-credentials-file", "boto-config"]
    if source == "login_session":
        later += ["custom-process", "config-file"]
        _import("aws", "awscrt")
    for method in later:
        chain.remove(method)
    found = chain.load_credentials()
    if found is None:
        raise ChainError("botocore finds no credentials there; is a setting missing, or botocore too old?")
    return from_botocore(found)


def from_google_auth(found: Any, was_refused: bool, timeout: float) -> Credentials:
    if was_refused or not found.valid:
        requests = _import("google", "requests")
        retry = requests.adapters.Retry(
            total=_ATTEMPTS - 1,
            backoff_factor=0.5,
            status_forcelist=(408, 429, 500, 502, 503, 504),
            allowed_methods=None,
            raise_on_status=False,
        )
        with requests.Session() as session:
            session.max_redirects = 0
            for prefix in ("http://", "https://"):
                session.mount(prefix, requests.adapters.HTTPAdapter(max_retries=retry))
            request = _import("google", "google.auth.transport.requests").Request(session)
            found.refresh(functools.partial(request, timeout=timeout / _ATTEMPTS))
    expires = found.expiry and found.expiry.replace(tzinfo=found.expiry.tzinfo or datetime.timezone.utc)
    return Credentials(token=found.token, expires=expires)


def _fetch_google(source: str, path: str, timeout: float) -> Credentials:
    auth = _import("google", "google.auth")
    _import("google", "requests")
    # Not auth.default(), which would go on to the metadata server if the file vanished, and runs gcloud.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about files from untrusted places
        found, _ = auth.load_credentials_from_file(path)
    # Given the scope while loading, it would ask yet another server for the project's name.
    scoped = _import("google", "google.auth.credentials").with_scopes_if_required(found, [_GOOGLE_SCOPE])
    return from_google_auth(scoped, True, timeout)


CHAINS = {"s3": _fetch_aws, "gs": _fetch_google}
