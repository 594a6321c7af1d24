"""Installing from the source with pip."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

LEAK = """\
import mleak, os
kept = []
for _ in range(60):
    kept.append(os.urandom(1 << 20))
    mleak.step()
"""


@pytest.mark.skipif(
    not os.environ.get("MLEAK_TEST_PIP"), reason="builds everything again; set MLEAK_TEST_PIP=1"
)
@pytest.mark.parametrize("source", [ROOT, f"git+file://{ROOT}"], ids=["folder", "git"])
def test_pip_installs_everything(mleak, prefix, tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/mleak"
    subprocess.run([python, "-m", "pip", "install", source], check=True)
    shim = tmp_path / mleak.untraced(command, "--lib").stdout.strip()
    inside = shim.parent.parent
    assert inside.is_relative_to(tmp_path / "env")
    wanted = [
        path.relative_to(prefix)
        for path in prefix.rglob("*")
        if "python" not in path.relative_to(prefix).parts
        and not re.search(r"\.so\.\d+\.|_bundled_", path.name)
    ]
    assert [path for path in wanted if not (inside / path).exists()] == []

    shutil.copy(ROOT / "tests/io/programs/soak.py", tmp_path)
    assert (
        "3000 operations" in mleak.untraced(command, "run", "--check", "--", python, "soak.py", 3000).stdout
    )
    mleak.untraced(python, "-c", LEAK, LD_PRELOAD=shim)
    mleak.untraced(command, "check", status=1)
    inherited = "grep SigIgn /proc/self/status; echo $LC_CTYPE"
    direct = mleak.untraced("sh", "-c", inherited, LANG="C").stdout
    assert mleak.untraced(command, "run", "--", "sh", "-c", inherited, LANG="C").stdout == direct
