"""gfile.install and gfile.uninstall."""

from __future__ import annotations


class Installation:
    """What `install` returns. A `with` block ends by undoing the call, unless gfile was installed before."""

    def __init__(self, is_first: bool) -> None:
        self._is_first = is_first

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        if self._is_first:
            uninstall()


def install() -> Installation:
    """Sends s3:// and gs:// URLs in fsspec and pyarrow, and the calls of tf.io.gfile, through gfile.

    It imports none of those libraries. Each is redirected now if it has been imported, or else when it is.
    """
    from mleak.gfile._redirects import redirector

    return Installation(redirector.start())


def uninstall() -> None:
    """Undoes `install`. Files and file systems that were made meanwhile go on using gfile."""
    from mleak.gfile._redirects import redirector

    redirector.stop()
