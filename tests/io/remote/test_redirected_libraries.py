"""gfile.install() and `mleak run --gfile`, with the libraries that they redirect."""

import os
import sys
import textwrap
from pathlib import Path

import pytest
from minio_server import is_store_variable
from stand_ins import error_reply

PROGRAMS = Path(__file__).parents[1] / "programs"
STEPS = int(os.environ.get("MLEAK_TEST_LIBRARY_STEPS", 20))


@pytest.fixture
def elsewhere(serve):
    """Where the libraries' own clients would end up, if a redirect missed or they reported their use."""
    return serve(lambda request: error_reply(404, "NoSuchBucket"))


@pytest.fixture
def job(mleak, elsewhere):
    """Runs a command under `mleak run --gfile`."""

    def run(*command, options=(), **more):
        variables = {name: value for name, value in os.environ.items() if is_store_variable(name)}
        variables |= dict.fromkeys(["HF_ENDPOINT", "CLOUD_STORAGE_EMULATOR_ENDPOINT"], elsewhere.url)
        variables |= dict.fromkeys(["http_proxy", "https_proxy"], elsewhere.url)
        variables |= {"no_proxy": "127.0.0.1", "GCE_METADATA_ROOT": elsewhere.host, "HOME": mleak.folder}
        # Offline, datasets would not download from a store either.
        variables |= {"HF_HUB_OFFLINE": 1, "HF_DATASETS_OFFLINE": 0}
        variables |= {"HF_HUB_DISABLE_TELEMETRY": 1, "HF_UPDATE_DOWNLOAD_COUNTS": 0}
        variables |= {"TF_CPP_MIN_LOG_LEVEL": 3, "OMP_NUM_THREADS": 1, "PYTHONFAULTHANDLER": 1}
        return mleak.command("run", "--gfile", *options, "--", *command, **variables | more)

    return run


def assert_gfile_served(store, *libraries):
    requests = store.proxy.requests
    assert {request.headers["User-Agent"] for request in requests} == {"mleak"}
    for library in libraries:
        folder = f"/{store.bucket}/{library}/"
        assert {"GET", "PUT"} <= {each.method for each in requests if each.target.startswith(folder)}, library


@pytest.mark.frameworks
def test_data_and_training_libraries(mleak, job, python_of, s3, gs, elsewhere):
    s3.set(AWS_ENDPOINT_URL=s3.proxy.url, STORAGE_EMULATOR_HOST=gs.proxy.url)
    command = [python_of("storage"), PROGRAMS / "unedited_torch_job.py", STEPS, s3.root, gs.root]
    assert job(*command, options=["--check"]).stdout == f"{STEPS} steps\n"
    assert mleak.report()["verdict"] == "clean" and elsewhere.requests == []
    for store in (s3, gs):
        assert_gfile_served(store, "pandas", "pyarrow", "datasets", "lightning", "checkpoint")


@pytest.mark.frameworks
def test_tensorflow_and_its_libraries(mleak, job, python_of, s3, elsewhere):
    command = [python_of("tf2-storage"), PROGRAMS / "unedited_tensorflow_job.py", STEPS, s3.root]
    assert job(*command, options=["--check"]).stdout == f"{STEPS} steps\n"
    assert mleak.report()["verdict"] == "clean" and elsewhere.requests == []
    assert_gfile_served(s3, "tensorflow", "keras", "tensorboard", "etils")


@pytest.mark.frameworks
def test_pyarrow_imported_first_and_without_fsspec(mleak, script, python_of, s3):
    code = """
        import warnings, pyarrow.fs, pyarrow.parquet
        original, table = pyarrow.fs.FileSystem, pyarrow.table({"a": [1]})
        with gfile.install():
            pyarrow.parquet.write_table(table, sys.argv[1] + "/a%20b/[1].parquet")
            fs, path = pyarrow.fs.FileSystem.from_uri(sys.argv[1])
            fs.copy_file(f"{path}/a b/[1].parquet", f"{path}/a b/1.parquet")
            fs.move(f"{path}/a b", f"{path}/moved")
            fs.delete_file(f"{path}/moved/[1].parquet")
            assert pyarrow.parquet.read_table(sys.argv[1] + "/moved") == table
            sys.modules["fsspec"] = None
            warnings.simplefilter("error")
            try:
                pyarrow.fs.FileSystem.from_uri(sys.argv[1])
            except RuntimeWarning as warning:
                print(warning)
        assert pyarrow.fs.FileSystem is original
    """
    (_, *arguments), variables = script(code, s3.root)
    assert "needs fsspec" in mleak.untraced(python_of("storage"), *arguments, **variables).stdout
    assert s3.keys() == ["moved/1.parquet"]
    assert_gfile_served(s3)


@pytest.mark.parametrize("first", ["", "import fsspec"])
def test_installing_imports_nothing_and_can_be_undone(mleak, script, first):
    code = f"""
        {first}
        finders, modules = list(sys.meta_path), set(sys.modules)
        gfile.install()
        assert not {{"fsspec", "numpy", "pandas", "pyarrow", "tensorflow"}} & (set(sys.modules) - modules)
        import mleak.gfile.fsspec, fsspec

        def served():
            entries = [fsspec.registry.get(name) or known[name]["class"] for name in names]
            return ["mleak" in str(entry) for entry in entries]

        names, known = ["s3", "s3a", "gs", "gcs"], sys.modules["fsspec.registry"].known_implementations
        with gfile.install():
            assert fsspec.get_filesystem_class("s3") is mleak.gfile.fsspec.S3FileSystem
        assert all(served()) and type(fsspec.__loader__) is type(mleak.__loader__)
        gfile.uninstall()
        gfile.uninstall()
        assert not any(served()) and known["s3"]["class"].startswith("s3fs") and sys.meta_path == finders
        with gfile.install():
            assert all(served())
        assert not any(served())
    """
    command, variables = script(code)
    mleak.untraced(*command, **variables)


def test_importing_changes_nothing(mleak, script):
    code = """
        import mleak.gfile.fsspec, fsspec
        print([name for name, kind in fsspec.registry.items() if "mleak" in kind.__module__], sys.meta_path)
        print(sys.modules["fsspec.registry"].known_implementations)
    """
    command, variables = script(code)
    assert "mleak" not in mleak.untraced(*command, **variables).stdout


def test_the_flag_reaches_children_however_they_start(mleak, job, s3):
    code = """
        import multiprocessing, os, subprocess, sys, fsspec

        def write(name):
            fsspec.filesystem("s3").pipe(f"{sys.argv[1]}/{name}", b"")

        if __name__ == "__main__" and sys.argv[2:]:
            write(sys.argv[2])
        elif __name__ == "__main__":
            for method in ("fork", "forkserver", "spawn"):
                process = multiprocessing.get_context(method).Process(target=write, args=[method])
                process.start()
                process.join()
            subprocess.run([sys.executable, "-I", "-Xdev", *sys.argv, "isolated"], check=True)
            subprocess.run(["env", "PYTHONPATH=.", sys.executable, *sys.argv, "own-path"], check=True)
    """
    (mleak.folder / "job.py").write_text(textwrap.dedent(code))
    job(sys.executable, "job.py", s3.root)
    assert s3.keys() == ["fork", "forkserver", "isolated", "own-path", "spawn"]
    assert_gfile_served(s3)


@pytest.mark.parametrize("own", ["answer = 42", "import missing_module", "raise ValueError('broken')"])
def test_the_jobs_sitecustomize_runs_as_it_would(mleak, job, own):
    (mleak.folder / "sitecustomize.py").write_text(f"print('mine')\n{own}")
    code = "import sys; print(getattr(sys.modules.get('sitecustomize'), 'answer', None))"
    plain = mleak.untraced(sys.executable, "-c", code, PYTHONPATH=mleak.folder)
    done = job(sys.executable, "-c", f"{code}; print(sys.meta_path)", PYTHONPATH=mleak.folder)
    assert done.stdout.startswith(plain.stdout) and plain.stdout.startswith("mine")
    assert done.stderr.startswith(plain.stderr) and "Redirector" in done.stdout


def test_every_python_is_served_or_told(job, each_python):
    code = "from sys import *; print('Redirector' in str(meta_path), version_info >= (3, 9), 't' in abiflags)"
    done = job(each_python, "-c", code)
    is_served, is_new, is_free_threaded = (word == "True" for word in done.stdout.split())
    assert is_served == (is_new and not is_free_threaded)
    assert ("--gfile does not reach" in done.stderr) != is_served
