"""Credentials for s3:// and gs:// from Python: a program's own callback, or else a vendor's chain."""

from __future__ import annotations

import _thread
import atexit
import os
import sys

from mleak.gfile import _native, errors

TYPE_CHECKING = False
if TYPE_CHECKING:
    import datetime
    from collections.abc import Callable

    from mleak.gfile._renewal import Answer

_LONGEST_FORK_WAIT = 60


class Credentials:
    """What a callback returns: `key_id`, `secret` and perhaps `token` for s3://, and `token` alone for gs://.

    `expires` is a datetime with a time zone, or seconds since 1970. Without it, the callback is asked again
    every 5 minutes.
    """

    __slots__ = ("expires", "key_id", "secret", "token")

    def __init__(
        self,
        key_id: str | None = None,
        secret: str | None = None,
        token: str | None = None,
        expires: datetime.datetime | float | None = None,
    ) -> None:
        self.key_id, self.secret, self.token, self.expires = key_id, secret, token, expires

    def __repr__(self) -> str:
        return f"<Credentials key_id={self.key_id!r} expires={self.expires!r}>"


def set_credentials(scheme: str, callback: Callable[[], object] | None) -> None:
    """Makes `callback` the only source of credentials for "s3" or "gs". None brings the usual sources back.

    It is called with no arguments when credentials are first needed, shortly before they expire, and when the
    store refuses them. It returns a `Credentials`, or a credentials object of botocore or google-auth.
    Forked workers keep the callback. A spawned worker must set it again.
    """
    if callback is None:
        _native.set_credentials(scheme, None, False)
        return
    if not callable(callback):
        raise TypeError(
            f"callback must be a function that returns credentials, not {type(callback).__name__}"
        )
    from mleak.gfile import _renewal

    def ask(was_refused: int, timeout: float, source: None, origin: None) -> Answer:
        return _renewal.ask_callback(callback, bool(was_refused), timeout)

    _native.set_credentials(scheme, ask, False)


class _ForkGuard:
    """Holds a fork back while a chain runs. The child would wait for ever for a half-imported module."""

    def __init__(self) -> None:
        self.precedes_logging = False
        self.renew()
        self.register()

    def register(self) -> None:
        os.register_at_fork(before=self.wait, after_in_parent=self.resume, after_in_child=self.renew)

    def precede_logging(self) -> None:
        """Its handler takes a lock that chains need, and the handler that was registered last runs first."""
        if not self.precedes_logging:
            import logging  # noqa: F401

            self.register()
            self.precedes_logging = True

    def renew(self) -> None:
        self.lock = _thread.RLock()

    def wait(self) -> None:
        self.lock.acquire(timeout=_LONGEST_FORK_WAIT)

    def resume(self) -> None:
        try:
            self.lock.release()
        except RuntimeError:
            return  # the wait ran out


def _use_chain_for(scheme: str) -> None:
    def ask(was_refused: int, timeout: float, source: bytes, origin: bytes) -> Answer:
        with _guard.lock:
            _guard.precede_logging()
            from mleak.gfile import _renewal

            return _renewal.ask_chain(scheme, os.fsdecode(source), os.fsdecode(origin), timeout)

    _native.set_credentials(scheme, ask, True)


@atexit.register
def _load_for_open_writers() -> None:
    """Files that were left open are stored later in the exit, when no Python code can run."""
    for path in {path.partition(b"://")[0]: path for path in _native.paths_of_writers()}.values():
        try:
            _native.load_credentials(path)
        except errors.OpError as error:
            print(f"mleak.gfile: {error}", file=sys.stderr)


_guard = _ForkGuard()
_use_chain_for("s3")
_use_chain_for("gs")
