"""The examples in examples/ci: their files against each system's schema, and their commands run."""

import json
import sys
from pathlib import Path

import junitparser
import pytest
import yaml
from harness import ROOT
from reports_support import JOB

EXAMPLES = ROOT / "examples/ci"


@pytest.fixture
def checkout(mleak, packed):
    """Runs commands in a repository with one leak more than its baseline has."""
    (mleak.folder / "job.py").write_text(JOB)
    (mleak.folder / "train.py").write_text(
        "import sys\nsys.argv.append('second')\nexec(compile(open('job.py').read(), 'job.py', 'exec'))"
    )
    mleak.command("report", packed(), "--format=baseline", "-o", "mleak-baseline.json")
    path = f"{mleak.program.parent}:{Path(sys.executable).parent}:{mleak.variables['PATH']}"
    return lambda command, **options: mleak.untraced(
        "sh", "-ec", command, PATH=path, MLEAK_DIR=None, **options
    )


def valid(mleak, name, schema):
    mleak.untraced(sys.executable, "-m", "check_jsonschema", "--builtin-schema", schema, EXAMPLES / name)
    return yaml.safe_load((EXAMPLES / name).read_text())


def test_github_actions(mleak, checkout):
    _, gate, pack, upload, scan = valid(mleak, "github-actions.yml", "github-workflows")["jobs"]["leaks"][
        "steps"
    ]
    checkout(gate["run"], GITHUB_STEP_SUMMARY="summary.md", status=1)
    checkout(pack["run"])
    assert "mleak: 1 new leak" in (mleak.folder / "summary.md").read_text()
    assert all((mleak.folder / name).exists() for name in upload["with"]["path"].split())
    assert json.loads((mleak.folder / scan["with"]["sarif_file"]).read_text())["version"] == "2.1.0"


def test_gitlab_ci(mleak, checkout):
    job = valid(mleak, "gitlab-ci.yml", "gitlab-ci")["leaks"]
    checkout("\n".join(job["script"]), status=1)
    checkout("\n".join(job["after_script"]))
    assert all((mleak.folder / name).exists() for name in job["artifacts"]["paths"])
    assert (
        junitparser.JUnitXml.fromfile(str(mleak.folder / job["artifacts"]["reports"]["junit"])).failures == 1
    )


def test_ctest(mleak):
    mleak.untraced(
        "cmake", "-S", EXAMPLES / "ctest", "-B", ".", f"-DCMAKE_PREFIX_PATH={mleak.program.parent.parent}"
    )
    mleak.untraced("cmake", "--build", ".")
    text = mleak.untraced("ctest", "--output-on-failure", status=8).stdout
    assert "greets_one .......................   Passed" in text
    assert "greets_many (Failed)" in text
    assert "greet.c:11 in main" in text
