"""%mleak and the traced kernel, with real kernels that are reached through sockets in the file system."""

import json
import re
import sys

import pytest

# Runs each notebook in a kernel of its own, and prints what each cell wrote. All the kernels stay alive.
DRIVER = """\
import contextlib, json, sys
import nbclient, nbformat
from jupyter_client import AsyncKernelManager

outputs = []
with contextlib.ExitStack() as kernels:
    for number, cells in enumerate(json.loads(sys.argv[2])):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        manager = AsyncKernelManager(kernel_name=sys.argv[1], transport="ipc", ip=f"socket{number}")
        client = nbclient.NotebookClient(notebook, km=manager, startup_timeout=150)
        kernels.enter_context(client.setup_kernel(cleanup_kc=True))
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        outputs.append(["".join(output["text"] for output in cell.outputs) for cell in notebook.cells])
print(json.dumps(outputs))
"""

LEAK = """\
import mleak
kept = []
def {name}():
    kept.append(bytes(1 << 20))
for _ in range(40):
    {name}()
    mleak.step()
"""
LOAD = "%load_ext mleak"


@pytest.fixture
def home(mleak, package_folder):
    mleak.variables |= {"HOME": mleak.folder, "PYTHONPATH": package_folder}
    return mleak


@pytest.fixture
def python(python_of):
    return python_of("notebook")


def leaking_functions(text):
    report, _ = json.JSONDecoder().raw_decode(text[text.index("{") :])
    return [finding["stack"] and finding["culprit"]["function"] for finding in report["findings"]]


@pytest.mark.frameworks
def test_the_installed_kernel_reports_on_itself_and_its_children(home, python):
    assert "%load_ext mleak" in home.untraced(python, "-m", "mleak.notebook", "install").stdout
    newer_run = (
        "import os, subprocess\n"
        "subprocess.run('true', env=os.environ | {'MLEAK_TREE': ''})\n"
        "_ = subprocess.run(['echo'], capture_output=True)"
    )
    cells = [LOAD, LEAK.format(name="fill"), "%mleak", "%mleak --bad", "%mleak -o 'a b' --format json"]
    cells += ["%mleak 'open", newer_run, "%mleak --format json"]
    done = home.untraced(python, "-c", DRIVER, "mleak", json.dumps([cells]))
    ((_, _, text, bad, silent, unquoted, _, last),) = json.loads(done.stdout)
    assert re.match(r"mleak: 1 leak .*running", text) and " in fill\n" in text
    assert "--bad" in bad and "no closing quotation" in unquoted and not silent

    # The reports before it left no trace.
    report = json.loads((home.folder / "a b").read_text())
    assert len(report["findings"]) == 1 and not report["losses"]
    assert str(home.program) not in json.dumps(report)
    assert not any(bytes(home.program) in capture.read_bytes() for capture in home.captures())

    assert leaking_functions(last) == ["fill"]
    assert ["echo"] in [process["command"] for process in json.loads(last)["processes"]]


@pytest.mark.frameworks
def test_under_a_traced_server_other_kernels_are_left_out(home, python):
    notebooks = [[LOAD, LEAK.format(name=name), "%mleak --format json"] for name in ("first", "second")]
    done = home.trace(python, "-c", DRIVER, "python3", json.dumps(notebooks), MLEAK_REPORT=0)
    first, second = (cells[-1] for cells in json.loads(done.stdout))
    assert (leaking_functions(first), leaking_functions(second)) == (["first"], ["second"])
    assert "part of a larger run" in second


def ipython(python, *lines):
    return python, "-m", "IPython", "--no-banner", "--ext=mleak", "-c", "\n".join(lines)


@pytest.mark.frameworks
def test_in_a_terminal_it_leaves_a_clean_run_clean(home, python):
    steps = "for _ in range(20): __import__('mleak').step()"
    session = ipython(python, steps, "%mleak", "%mleak")
    done = home.command("run", "--check", "--keep-preload", "--format=json", "-o", "run.json", "--", *session)
    assert done.stdout.count("mleak: no leak") == 2 and "Not traced" not in done.stdout
    report = json.loads((home.folder / "run.json").read_text())
    assert str(home.program) not in json.dumps(report["processes"])


@pytest.mark.frameworks
def test_a_session_that_is_not_recorded_is_told_the_remedy(home, python):
    untraced = home.untraced(*ipython(python, "%mleak")).stderr
    assert f"{python} -m mleak.notebook install" in untraced and "mleak run -- ipython" in untraced
    assert (
        "no capture of this process" in home.trace(*ipython(python, "%mleak"), MLEAK_DIR="/dev/null").stderr
    )


@pytest.mark.frameworks
def test_the_kernel_keeps_other_preloaded_libraries(home, python):
    install = (python, "-m", "mleak.notebook", "install", "--prefix", "env", "--name")
    home.untraced(*install, "other", LD_PRELOAD="libm.so.6")
    kernel = json.loads((home.folder / "env/share/jupyter/kernels/other/kernel.json").read_text())
    assert kernel["env"]["LD_PRELOAD"] == home.command("--lib").stdout.strip() + ":libm.so.6"
    assert "cannot install the kernel" in home.untraced(*install, "a/b", status=1).stderr


def test_without_ipykernel_the_installer_says_what_to_do(home):
    done = home.untraced(sys.executable, "-S", "-m", "mleak.notebook", "install", status=1)
    assert "pip install ipykernel" in done.stderr


def test_importing_mleak_imports_nothing_of_this(home):
    code = (
        "import mleak, sys; print([name for name in sys.modules if 'notebook' in name or 'IPython' in name])"
    )
    assert home.untraced(sys.executable, "-c", code).stdout == "[]\n"
