"""The blamed line is the user's own, however the job is started."""

import json
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, marked_lines
from reports_support import check_schema

PACKAGE = """\
import ctypes, json
import multiprocessing
import sys

HISTORY, LOG = [], []


def train(leaks):
    for _ in range(200):
        if "history" in leaks:
            HISTORY.append(json.loads('"%s"' % ("x" * 200_000)))
        if "log" in leaks:
            LOG.append(json.loads('"%s"' % ("y" * 200_000)))
        ctypes.PyDLL(None).mleak_mark_step()


def main():
    if sys.argv[1] in multiprocessing.get_all_start_methods():
        worker = multiprocessing.get_context(sys.argv[1]).Process(target=train, args=(["history"],))
        worker.start()
        worker.join()
    else:
        train(sys.argv[1:])
"""
HISTORY_LINE, LOG_LINE = ("cli.py", 11), ("cli.py", 13)
STUB = f"""\
#!{sys.executable}
import sys
from job.cli import main
if __name__ == '__main__':
    sys.exit(main())
"""
SCRIPT = "import job.cli\n\njob.cli.train(['history'])\n"


@pytest.fixture
def installed(mleak):
    """With the package `job` installed, and its console script `./train`."""
    package = mleak.folder / "lib/site-packages/job"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "cli.py").write_text(PACKAGE)
    (package / "__main__.py").write_text("from job.cli import main\n\nmain()\n")
    (mleak.folder / "train").write_text(STUB)
    (mleak.folder / "train").chmod(0o755)
    (mleak.folder / "script.py").write_text(SCRIPT)
    mleak.variables |= {"PYTHONPATH": package.parent, "MLEAK_KEEPERS": "0", "MLEAK_REPORT": "0"}
    return mleak


def place(frame):
    return Path(frame["file"]).name, frame["line"]


def blamed(report):
    return [place(finding["culprit"]) for finding in report["findings"]]


@pytest.mark.parametrize(
    "command",
    [
        "./train history",
        "./train spawn",
        "./train fork",
        "./train forkserver",
        f"{sys.executable} -um job history",
        f"{sys.executable} -m job spawn",
    ],
    ids=lambda command: command.replace(sys.executable, "python"),
)
def test_the_package_that_was_started_is_the_users(installed, command):
    installed.trace(*command.split())
    assert blamed(installed.report()) == [HISTORY_LINE]
    assert "train:" not in installed.command("report").stdout


def test_a_packaged_jobs_baseline_fails_on_another_leak_in_it(installed):
    installed.trace("./train", "history")
    installed.command("report", "--format", "baseline", "-o", "known.json")
    gate = ("run", "--check", "--baseline", "known.json", "--")
    installed.command(*gate, "./train", "history")
    installed.command(*gate, sys.executable, "-m", "job", "history")
    installed.command(*gate, "./train", "log", status=1)
    installed.command(*gate, "./train", "history", "log", status=1)
    assert blamed(installed.report("--baseline", "known.json")) == [LOG_LINE]


def test_a_baseline_from_when_the_package_was_a_library_still_holds(installed):
    """A command that is no launcher leaves it one, as every command once did."""
    installed.trace(sys.executable, "-c", "import job.cli; job.cli.train(['history'])")
    assert blamed(installed.report())[0][0] == "decoder.py"
    installed.command("report", "--format", "baseline", "-o", "known.json")
    installed.command(
        "run", "--check", "--baseline", "known.json", "--", sys.executable, "-m", "job", "history"
    )
    assert installed.report("--baseline", "known.json")["notes"] == []


def test_a_runners_stub_is_never_blamed(installed):
    (installed.folder / "lib/site-packages/uvicorn.py").write_text("from job.cli import main\n")
    (installed.folder / "train").write_text(STUB.replace("job.cli", "uvicorn"))
    installed.trace("./train", "history")
    assert blamed(installed.report())[0][0] == "decoder.py"


def test_code_that_a_started_package_runs_is_blamed_before_it(installed):
    (installed.folder / "lib/site-packages/job/run.py").write_text(
        "import runpy\nrunpy.run_path('script.py')\n"
    )
    installed.trace(sys.executable, "-m", "job.run")
    assert blamed(installed.report()) == [("script.py", 3)]


def test_mine_names_other_packages(installed):
    installed.command("run", "--", sys.executable, "script.py")
    assert blamed(installed.report()) == [("script.py", 3)]
    installed.command("run", "--mine", "job", "--mine", "other", "--", sys.executable, "script.py")
    assert blamed(installed.report()) == [HISTORY_LINE]
    installed.trace(sys.executable, "script.py", MLEAK_MINE="other,job")
    installed.command("pack")
    assert blamed(check_schema(installed.report("run.mleak.zst"))) == [HISTORY_LINE]


def test_mine_takes_no_path(installed):
    error = installed.command("run", "--mine", "src/job", "--", "true", status=2).stderr
    assert "--mine src/job is not valid; use the names that you import" in error
    assert "MLEAK_MINE=src/job is not valid" in installed.trace("true", MLEAK_MINE="src/job").stderr


def test_a_script_on_a_pipe_is_left_for_python_to_read(mleak):
    process = mleak.start(sys.executable, "/dev/stdin", MLEAK_REPORT=0)
    assert process.communicate("print('read')")[0] == "read\n"


def test_the_frame_beneath_a_constructor_is_passed_over(mleak, python_of):
    source = (
        "import ctypes, queue\nkept, step = [], ctypes.PyDLL(None).mleak_mark_step\n"
        "for _ in range(200):\n    kept += [queue.Queue() for _ in range(100)]\n    step()\n"
    )
    (mleak.folder / "job.py").write_text(source)
    mleak.trace(python_of("python3.14"), "job.py", MLEAK_KEEPERS=0)
    report = mleak.report()
    assert blamed(report) == [("job.py", 4)]
    assert "__init__" in [frame.get("file") for frame in report["findings"][0]["stack"]]
    assert "__init__:0" not in mleak.command("report").stdout


@pytest.mark.frameworks
def test_a_function_that_cloudpickle_sent_is_the_users(mleak, python_of):
    program = PROGRAMS / "explain/joblib_workers.py"
    mleak.trace(python_of("notebook"), program, MLEAK_KEEPERS=0)
    (finding,) = mleak.report()["findings"]
    assert (Path(finding["culprit"]["file"]), {finding["culprit"]["line"]}) == (
        program,
        marked_lines(program),
    )
    assert "np.sort" in finding["source"]


NOTEBOOK = """\
import nbclient, nbformat
cells = ["kept = []", "def load():\\n    return bytearray(300_000)  # secret", "pass"]
cells += ["%time pass\\nfor _ in range(200):\\n    kept.append(load())"]
notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
nbclient.NotebookClient(notebook, kernel_name="python3").execute()
"""


@pytest.mark.frameworks
def test_a_notebooks_line_has_its_cell_and_source(mleak, python_of):
    (mleak.folder / "run.py").write_text(NOTEBOOK)
    mleak.trace(python_of("notebook"), "run.py", MLEAK_KEEPERS=0, HOME=mleak.folder)
    mleak.command("pack")
    for run in (mleak.directory, "run.mleak.zst"):
        report = check_schema(mleak.report(run))
        (finding,) = report["findings"] + report["accumulations"]
        assert finding["source"] == "return bytearray(300_000)  # secret"
        cells = [(frame["cell"], frame["line"]) for frame in finding["stack"] if "cell" in frame]
        assert cells == [(2, 2), (4, 3)]
    assert "cell 2, line 2 in load" in mleak.command("report").stdout

    mleak.command("pack", "--no-source")
    assert "secret" not in mleak.untraced("zstd", "-dc", "run.mleak.zst").stdout
    report = mleak.report("run.mleak.zst")
    assert "secret" not in json.dumps(report)
    assert (report["findings"] + report["accumulations"])[0]["culprit"]["cell"] == 2


@pytest.mark.parametrize("caller", ["main", "thread"])
@pytest.mark.parametrize("version", ["3.9", "3.11", "3.12", "3.14", "3.14t"])
def test_a_librarys_thread_leads_to_the_line_that_it_works_for(mleak, build, python_of, version, caller):
    program = PROGRAMS / "explain/uses_a_pool.py"
    library = build("explain/own_thread.c", "-shared", "-fPIC")
    mleak.trace(python_of(f"python{version}"), program, library, caller, MLEAK_KEEPERS=0)
    (finding,) = check_schema(mleak.report())["findings"]
    assert finding["culprit"] == finding["requested_at"]
    assert {finding["culprit"]["line"]} == marked_lines(program)
    assert [frame for frame in finding["stack"] if frame["language"] == "python"] == []
    text = mleak.command("report").stdout
    assert "library.compute(256 << 10)  # culprit\n   While that line ran, a library's own thread" in text


def test_no_line_is_claimed_when_several_threads_could_be_meant(mleak, build):
    library = build("explain/own_thread.c", "-shared", "-fPIC")
    program = PROGRAMS / "explain/uses_a_pool.py"
    mleak.trace(sys.executable, program, library, "main", MLEAK_KEEPERS=0)
    known = mleak.report()["findings"][0]["id"]
    mleak.trace(sys.executable, program, library, "rival", MLEAK_KEEPERS=0)
    (finding,) = mleak.report()["findings"]
    assert "requested_at" not in finding
    assert (finding["culprit"]["function"], finding["id"]) == ("serve", known)


def test_a_pools_results_lead_to_the_line_that_waits_for_them(mleak):
    source = (
        "import multiprocessing\nkept = []\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    for _ in range(200):\n        kept.append(pool.apply(bytes, [300_000]))\n"
    )
    (mleak.folder / "job.py").write_text(source)
    mleak.trace(sys.executable, "job.py", MLEAK_KEEPERS=0)
    report = mleak.report()
    assert place((report["findings"] + report["accumulations"])[0]["culprit"]) == ("job.py", 5)


@pytest.mark.frameworks
def test_ipython_clearing_its_variables_at_exit_is_no_release(mleak, python_of):
    cells = (
        "import ctypes; kept, step = [], ctypes.PyDLL(None).mleak_mark_step\n"
        "for _ in range(200): kept.append(bytearray(300_000)); step()\n\n"
    )
    shell = mleak.start(python_of("notebook"), "-m", "IPython", "--simple-prompt", HOME=mleak.folder)
    shell.communicate(cells)
    (finding,) = mleak.report()["findings"]
    assert finding["culprit"]["cell"] == 2
