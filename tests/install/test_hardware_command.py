"""scripts/test --gpu --wheel, on a machine that is offline and has no build tools."""

import os
import sys
from pathlib import Path

import pytest
from harness import ROOT

TEST = ROOT / "scripts/test"


@pytest.mark.wheel
@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="would run the hardware tests a second time")
def test_it_installs_nothing_and_writes_one_file(request, mleak, with_private_mounts):
    tools = mleak.folder / "tools"
    tools.mkdir()
    scripts = dict.fromkeys(["apt-get", "cmake", "pip", "micromamba", "gcc"], f"touch {tools}/../was-used")
    scripts["nvidia-smi"] = 'case $1 in *driver*) echo 580.1;; *) echo "Test GPU, 81559 MiB, 9.0";; esac'
    for name, script in scripts.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    work = mleak.folder / "work"
    work.mkdir()
    command = [
        *with_private_mounts,
        "--net",
        f"--wd={work}",
        TEST,
        "--gpu",
        "--wheel",
        request.config.option.wheel,
    ]
    done = mleak.untraced(
        *command, PATH=f"{tools}:{os.environ['PATH']}", MLEAK_TEST_GPU_PYTHON=sys.executable
    )
    (results,) = work.iterdir()
    assert done.stdout.splitlines()[-1] == str(results)
    text = results.read_text()
    for expected in (
        "Test GPU, 81559 MiB",
        "580.1",
        f"pytest {pytest.__version__}",
        "no NVIDIA GPU",
        " 1 passed, ",
    ):
        assert expected in text
    assert not (mleak.folder / "was-used").exists()


@pytest.mark.parametrize(
    ("file", "cause"), [("missing.whl", "there is no file"), (TEST, "is not a wheel of mleak")]
)
def test_a_wrong_file(mleak, file, cause):
    done = mleak.untraced(TEST, "--gpu", "--wheel", file, MLEAK_TEST_GPU_PYTHON=sys.executable, status=2)
    assert cause in done.stderr
    assert not list(mleak.folder.iterdir())
