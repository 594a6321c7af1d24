"""gfile as fsspec file systems. Importing this registers nothing; `gfile.install()` does that."""

from mleak.gfile.fsspec._filesystem import GFileSystem


class S3FileSystem(GFileSystem):
    """What s3:// URLs get. As in s3fs, its names are BUCKET/KEY."""

    protocol = ("s3", "s3a")
    _prefix = "s3://"


class GCSFileSystem(GFileSystem):
    """What gs:// URLs get. As in gcsfs, its names are BUCKET/KEY."""

    protocol = ("gs", "gcs")
    _prefix = "gs://"


__all__ = ["GCSFileSystem", "GFileSystem", "S3FileSystem"]
