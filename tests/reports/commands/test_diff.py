"""mleak diff."""

import json
import sys

import pytest
from harness import PROGRAMS
from reports_support import JOB, compile_job


def test_findings_are_sorted_by_where_they_grow(mleak, packed):
    text = mleak.command("diff", packed("second"), packed("files")).stdout
    only_a, rest = text.split("Only in A:")[1].split("Only in B:")
    only_b, both = rest.split("In both:")
    assert "job.py:10 in load" in only_a
    assert "job.py:14 in log" in only_b
    assert both.count("from job.py:8 in load") == 2
    assert "job.py:8" not in only_a + only_b


def test_a_run_does_not_differ_from_itself(mleak, packed):
    text = mleak.command("diff", packed(), packed()).stdout
    assert "Nothing grows in only one of them." in text
    assert "Nothing that was recorded of their environments differs." in text


def test_the_library_on_the_stack_is_named_with_its_compilers_and_the_variables_that_differ(mleak):
    job = JOB.replace('bytes(0 if "fixed" in sys.argv else 256 << 10)', "ctypes.CDLL('./cache').get()")
    (mleak.folder / "job.py").write_text(job)
    for side, size, variables in (("a", 256 << 10, {"MALLOC_ARENA_MAX": 2}), ("b", 0, {})):
        source = (
            f'#ident "compiler {side}"\n#include <stdlib.h>\nvoid *get(void) {{ return malloc({size}); }}'
        )
        compile_job(mleak, source, "-shared", name="cache.c")
        mleak.trace(sys.executable, "job.py", MLEAK_REPORT=0, **variables)
        mleak.command("pack", "-o", side)
    text = mleak.command("diff", "a", "b").stdout
    assert "   MALLOC_ARENA_MAX\n      A: 2\n      B: (not set)\n" in text
    name, first, second = text.split("Libraries on those stacks that differ:\n")[1].splitlines()
    assert (name, "compiler a" in first, "compiler b" in second) == ("   cache", True, True)
    found = json.loads(mleak.command("diff", "a", "b", "--format=json").stdout)
    assert (found["runs"]["a"]["verdict"], found["runs"]["b"]["verdict"]) == ("leak", "clean")
    assert [list(pair) for pair in found["findings"]] == [["a"]]
    assert found["settings"] == [{"name": "MALLOC_ARENA_MAX", "variable": True, "a": "2"}]
    assert [(library["name"], library["suspect"]) for library in found["libraries"]] == [("cache", True)]


def test_both_runs_are_needed(mleak, packed):
    assert "takes two directories or packs" in mleak.command("diff", packed(), status=2).stderr
    assert "cannot read nowhere" in mleak.command("diff", packed(), "nowhere", status=2).stderr


@pytest.mark.frameworks
@pytest.mark.slow
def test_tensorflow_leaks_when_one_compiler_built_it_and_not_when_another_did(mleak, python_of):
    for name, python in [(name, python_of(name)) for name in ("tf1", "tf1-gcc4")]:
        mleak.command("run", "--dir", name, "--", python, PROGRAMS / "verdict/tf1_block_cache.py")
    text = mleak.command("diff", "tf1", "tf1-gcc4").stdout
    assert "tensorflow::RamFileBlockCache::" in text.split("Only in A:")[1]
    assert "Only in B:\n" not in text
    first, second = text.split("   _pywrap_tensorflow_internal\n")[1].splitlines()[:2]
    assert ("GCC" in first, "5.4.0" in first, "GCC" in second, "4.8" in second) == (True,) * 4
