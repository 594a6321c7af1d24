"""What gfile.install() changes in other libraries.

Each module here has `redirect(module, undo)`, which changes a library's module once that has been imported,
and adds to `undo` what puts it back. None of them imports its library.
"""

from mleak.gfile._redirects.importing import Redirector

redirector = Redirector(
    {
        "fsspec": f"{__name__}.fsspec_registry",
        "pyarrow.fs": f"{__name__}.pyarrow_fs",
        "tensorboard.compat.tensorflow_stub.io.gfile": f"{__name__}.tensorboard_stub",
        "tensorflow.python.lib.io.file_io": f"{__name__}.tensorflow_files",
        "tensorflow.python.lib.io.tf_record": f"{__name__}.tensorflow_records",
    }
)
