"""Turns what a callback or a chain returns or raises into the answer that extension/credentials.c reads."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from mleak.gfile import _chains, errors
from mleak.gfile._credentials import Credentials

# Below this, a number is surely a lifetime. Above the other, it is in milliseconds.
_YEAR_2001, _YEAR_10000 = 1e9, 2.54e11


class Answer(NamedTuple):
    code: int = errors.OK
    reason: bytes = b""
    key_id: str | None = None
    secret: str | None = None
    token: str | None = None
    expires: int = 0


def _seconds(expires: object) -> int:
    if expires is None:
        return 0
    if isinstance(expires, datetime.datetime):
        if expires.utcoffset() is None:
            raise ValueError("expires needs a time zone, such as datetime.timezone.utc")
        return int(expires.timestamp())
    if not isinstance(expires, (int, float)) or not _YEAR_2001 <= expires < _YEAR_10000:
        raise ValueError("expires must be a datetime, or seconds since 1970 such as time.time() + 3600")
    return int(expires)


def _answer_with(found: Any, was_refused: bool, timeout: float) -> Answer:
    if isinstance(found, Credentials):
        credentials = found
    elif hasattr(found, "get_frozen_credentials"):
        credentials = _chains.from_botocore(found)
    elif hasattr(found, "before_request"):
        credentials = _chains.from_google_auth(found, was_refused, timeout)
    else:
        raise TypeError(
            f"it returned {type(found).__name__}, and not credentials of gfile, botocore or google-auth"
        )
    words = {name: getattr(credentials, name) for name in ("key_id", "secret", "token")}
    for name, word in words.items():
        if word is not None and not (isinstance(word, str) and word.isascii() and "\0" not in word):
            raise TypeError(f"{name} must be a str of ASCII characters")
    return Answer(expires=_seconds(credentials.expires), **words)


def _hide_if_random(word: re.Match[str]) -> str:
    is_random = all(re.search(kind, word[0]) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    return "******" if is_random else word[0]


def _describe(error: Exception) -> bytes:
    """A server may repeat a token that only the vendor's library has seen, so any such word is hidden."""
    text = str(error) if isinstance(error, _chains.ChainError) else f"{type(error).__name__}: {error}"
    return re.sub(r"[\w+/=.~-]{40,}", _hide_if_random, text).replace("\0", " ").encode(errors="replace")


def ask_callback(callback: Callable[[], object], was_refused: bool, timeout: float) -> Answer:
    """Lets through only exceptions such as KeyboardInterrupt, since the old credentials may still serve."""
    try:
        return _answer_with(callback(), was_refused, timeout)
    except Exception as error:
        return Answer(errors.UNAUTHENTICATED, _describe(error))


def ask_chain(scheme: str, source: str, origin: str, timeout: float) -> Answer:
    return ask_callback(lambda: _chains.CHAINS[scheme](source, origin, timeout), False, timeout)
