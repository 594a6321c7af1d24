"""Usage: workers.py SCENARIO. Each kind of error must come back from a worker as it was raised there."""

import concurrent.futures
import copy
import gzip
import multiprocessing
import pickle
import sys
from pathlib import Path
from typing import Any

from mleak import gfile
from mleak.gfile import errors


def read_after_close(path: str) -> None:
    with gfile.open(path, "rb") as file:
        pass
    file.read()


# By path: how to fail, the classes that the error must have, and its reason.
FAULTS = {
    "absent": (gfile.stat, [errors.NotFoundError], "No such file"),
    "missing": (gfile.open, [errors.NotFoundError, FileNotFoundError], "No such file"),
    "cut.gz": (lambda path: list(gfile.open(path)), [errors.DataLossError, OSError], "offset"),
    "closed": (read_after_close, [errors.FailedPreconditionError, ValueError], "closed file"),
    "latin": (lambda path: list(gfile.GFile(path)), [UnicodeDecodeError], "can't decode byte 0xeb"),
    "ascii": (lambda path: gfile.GFile(path, "w", "ascii").write("ë"), [UnicodeEncodeError], "can't encode"),
}


def fail(path: str) -> None:
    FAULTS[path][0](path)


def caught(action: Any, *arguments: object) -> Any:
    try:
        action(*arguments)
    except Exception as error:
        return error
    raise AssertionError("nothing was raised")


def check(error: Exception, path: str) -> None:
    _, classes, reason = FAULTS[path]
    assert all(isinstance(error, kind) for kind in classes), type(error).__mro__
    assert f"{path}; " in str(error) and reason in str(error), error
    if isinstance(error, errors.OpError) and "tensorflow" in sys.modules:
        assert isinstance(error, getattr(sys.modules["tensorflow"].errors, classes[0].__name__))


def check_same(error: Exception, path: str) -> None:
    check(error, path)
    here = caught(fail, path)
    assert (type(error), error.args, str(error)) == (type(here), here.args, str(here))
    assert getattr(error, "errno", None) == getattr(here, "errno", None)


def class_and_text(path: str) -> tuple[type, str]:
    error = caught(fail, path)
    return type(error), str(error)


def check_pool(method: str, initializer: Any = None) -> None:
    context = multiprocessing.get_context(method)
    with concurrent.futures.ProcessPoolExecutor(1, context, initializer) as pool:
        for path in FAULTS:
            check_same(pool.submit(fail, path).exception(), path)
            kind, text = pool.submit(class_and_text, path).result()
            check(kind(text), path)
            check(pickle.loads(pickle.dumps(kind(text))), path)


def pools() -> None:
    for path in FAULTS:
        error = caught(fail, path)
        assert pickle.loads(pickle.dumps(type(error))) is type(error)
        check_same(copy.copy(error), path)
        check_same(copy.deepcopy(error), path)
    check_pool("fork")
    check_pool("spawn")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for path in FAULTS:
            check_same(caught(pool.apply, fail, [path]), path)


def import_tensorflow() -> None:
    import tensorflow  # noqa: F401


def tensorflow() -> None:
    check_pool("spawn", import_tensorflow)
    assert "tensorflow" not in sys.modules
    import_tensorflow()
    pools()  # a forked worker has TensorFlow, and a spawned one has not


class Failing:
    def __getitem__(self, path: str) -> None:
        fail(path)


def loader() -> None:
    from torch.utils.data import DataLoader

    for method in ("fork", "spawn"):
        options = {"batch_size": None, "num_workers": 1, "multiprocessing_context": method}
        items = iter(DataLoader(Failing(), sampler=list(FAULTS), **options))
        for path in FAULTS:
            check(caught(next, items), path)


if __name__ == "__main__":
    Path("cut.gz").write_bytes(gzip.compress(b"line\n" * 1000)[:-10])
    Path("closed").touch()
    Path("latin").write_text("Zoë\n", "latin-1")
    globals()[sys.argv[1]]()
    print(sys.argv[1])
