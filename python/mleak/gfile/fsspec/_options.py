"""The options of s3fs and gcsfs. Few can be ignored: most say where the data goes, as whom, or how."""

# mypy: disable-error-code="import-untyped"
from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from fsspec.config import apply_config
from fsspec.spec import AbstractFileSystem

from mleak.gfile._redirects import fsspec_registry

# These tune another client's buffers, caches and threads, or ask for what gfile does anyway.
_HARMLESS = frozenset(
    {
        "asynchronous",
        "auto_mkdir",
        "batch_size",
        "block_size",
        "cache_options",
        "cache_regions",
        "cache_timeout",
        "cache_type",
        "callback",
        "chunksize",
        "default_block_size",
        "default_cache_type",
        "default_fill_cache",
        "fill_cache",
        "finalize_on_close",
        "listings_expiry_time",
        "max_concurrency",
        "max_paths",
        "refresh",
        "size",
        "skip_instance_cache",
        "use_listings_cache",
    }
)
# datasets passes these to every file system, though they are meant for `open` or for its HTTP client.
_STRAY = frozenset({"encoding", "errors", "newline", "requote_redirect_url", "trust_env"})
_DEFAULTS = {
    "anon": False,
    "requester_pays": False,
    "token": "google_default",
    "use_ssl": True,
    "version_aware": False,
}


def unsupported(options: Mapping[str, Any]) -> list[str]:
    def matters(name: str, value: Any) -> bool:
        if name in _HARMLESS or name in _STRAY:
            return False
        if name == "client_kwargs" and value:
            return bool(unsupported(value))
        return value not in (None, {}, _DEFAULTS.get(name))

    return sorted(name for name, value in options.items() if matters(name, value))


def check(path: str, options: Mapping[str, Any]) -> None:
    """For the options of one call. The message has no values, which may be secrets."""
    if names := unsupported(options):
        raise ValueError(f"{path}; mleak.gfile does not support the option {', '.join(names)}")


class OptionsDecide(type(AbstractFileSystem)):  # type: ignore[misc]
    """Gives the file system that gfile displaced to a caller whose storage options gfile cannot honour."""

    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        names = unsupported(apply_config(cls, options)) + ["given by position"] * bool(arguments)
        if not names:
            return super().__call__(**options)
        if displaced := fsspec_registry.displaced_class(cls.protocol[0]):
            return displaced(*arguments, **options)
        # pandas answers a refusal by trying again anonymously. The refusal is what the user must see.
        if names == ["anon"] and isinstance(refusal := sys.exc_info()[1], PermissionError):
            raise refusal
        raise ValueError(
            f"mleak.gfile does not support the storage option {', '.join(names)}. It takes the endpoint and "
            "the credentials from the environment, as in AWS_ENDPOINT_URL and AWS_PROFILE. Set those, or "
            "install s3fs or gcsfs, to which gfile.install() leaves calls with such options"
        )
