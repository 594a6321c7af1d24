"""pytest --mleak."""

import json
import sys

import junitparser
import pytest

SUITE = """
import logging, os, unittest
import pytest

kept, set_up = [], []


@pytest.fixture(scope="session")
def once():
    set_up.append(1)


def remember():
    kept.append(bytes(200_000))


@pytest.mark.mleak
def test_leaks(once):
    remember()


@pytest.mark.mleak
def test_leaks_files():
    kept.append(open(__file__))


@pytest.mark.mleak(repeats=10)
def test_clean_with_fresh_fixtures_logs_and_cycles(once, tmp_path, caplog):
    (tmp_path / "new").mkdir()
    logging.warning("x" * 200_000)
    cycle = [bytes(200_000)]
    cycle.append(cycle)
    assert len(set_up) == len(caplog.records) == 1
    assert "LD_PRELOAD" not in os.environ


@pytest.mark.mleak(repeats=10, warmup=12)
def test_warms_up(cache_of_twelve=[]):
    cache_of_twelve[:] = [*cache_of_twelve, bytes(200_000)][:12]


@pytest.mark.mleak(repeats=10, max_growth="1MiB/step")
def test_within_budget():
    remember()


@pytest.mark.mleak(repeats=10)
@pytest.mark.xfail(strict=True)
def test_known_to_leak():
    remember()


@pytest.mark.mleak(repeats=10)
class TestCase(unittest.TestCase):
    def setUp(self):
        self.data = bytes(200_000)

    def test_of_unittest(self):
        assert self.data


@pytest.mark.mleak
def test_cannot_be_repeated(runs=[]):
    runs.append(1)
    assert len(runs) != 2


@pytest.mark.mleak(repeat=5)
def test_misspelt():
    pass


@pytest.mark.mleak
@pytest.mark.skip
def test_skipped():
    remember()


def test_unmarked():
    remember()
"""
PLUGIN = ["-p", "mleak.pytest_plugin", "-p", "no:cacheprovider", "--strict-markers", "-q"]


@pytest.fixture
def run_pytest(mleak, package_folder):
    (mleak.folder / "test_suite.py").write_text(SUITE)
    (mleak.folder / "pytest.ini").write_text("[pytest]\n")
    mleak.variables |= {
        "PYTHONPATH": package_folder,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "MLEAK_DIR": None,
    }
    return lambda *options, **more: mleak.untraced(sys.executable, "-m", "pytest", *PLUGIN, *options, **more)


@pytest.mark.parametrize("options", [[], ["-p", "xdist.plugin", "-n2"]], ids=["alone", "xdist"])
def test_the_tests_that_leak_fail_with_their_stacks(mleak, run_pytest, options):
    text = run_pytest("--mleak", "--junitxml=results.xml", *options, status=1).stdout
    (suite,) = junitparser.JUnitXml.fromfile(str(mleak.folder / "results.xml"))
    failures = {
        case.name: case.result[0].text for case in suite if not case.is_passed and not case.is_skipped
    }
    assert set(failures) == {"test_leaks", "test_leaks_files", "test_cannot_be_repeated", "test_misspelt"}
    heading, *stack = failures["test_leaks"].splitlines()[2:]
    assert heading.startswith("1. Host memory grows 195 KiB per step: ")
    assert stack[0].startswith("   Kept by `test_suite.kept`, a list of ")
    assert stack[1:4] == [
        "   test_suite.py:14 in remember",
        "       kept.append(bytes(200_000))",
        "   Called from test_suite.py:19 in test_leaks",
    ]
    assert "Open descriptors grow by 1 per step" in failures["test_leaks_files"]
    assert "failed when it was repeated (run 2)" in failures["test_cannot_be_repeated"]
    assert "unexpected keyword argument 'repeat'" in failures["test_misspelt"]
    assert "mleak: judged 7 tests" in text
    assert "4 failed, 5 passed, 1 skipped, 1 xfailed" in text
    assert not list(mleak.folder.glob("mleak-*"))


def test_without_the_option_it_does_nothing_and_imports_nothing(mleak, run_pytest):
    (mleak.folder / "test_inert.py").write_text(
        "import sys\ndef test_inert():\n"
        "    assert [name for name in sys.modules if 'mleak' in name] == ['mleak', 'mleak.pytest_plugin']\n"
        "    assert 'libmleak' not in open('/proc/self/maps').read()\n"
    )
    text = run_pytest("-k", "inert or test_leaks").stdout
    assert "3 passed" in text
    assert "mleak" not in text


def test_every_test_can_be_judged_and_a_leak_suppressed(mleak, run_pytest):
    assert "this test leaks" in run_pytest("--mleak-all", "-k", "unmarked", status=1).stdout
    (mleak.folder / "known.supp").write_text("leak:test_suite.py:remember\n")
    options = ["--mleak-all", "-k", "unmarked", "-o", "mleak_suppressions=known.supp"]
    assert "mleak: judged 1 test\n" in run_pytest(*options).stdout


def test_a_program_that_calls_pytest_main_gets_its_status_back(mleak, run_pytest):
    arguments = [*PLUGIN, "--mleak", "-k", "test_leaks_files"]
    done = mleak.untraced(
        sys.executable, "-c", f"import pytest; print('status', int(pytest.main({arguments})))"
    )
    assert "this test leaks" in done.stdout
    assert done.stdout.endswith("status 1\n")


def test_a_run_that_lost_data_does_not_pass(run_pytest):
    done = run_pytest("--mleak", "-k", "test_of_unittest", MLEAK_MAX_CAPTURE="64KiB", status=1)
    assert "could not be judged" in done.stdout
    assert "raise MLEAK_MAX_CAPTURE" in done.stdout


def test_a_leak_of_small_objects_is_seen(mleak, run_pytest):
    (mleak.folder / "test_small.py").write_text(
        "kept = []\ndef test_small():\n    kept.append([{'number': number} for number in range(30)])\n"
    )
    assert "test_small.py:3" in run_pytest("--mleak-all", "test_small.py", status=1).stdout


KEEPING = """\
rows = []


def make():
    return bytes(200_000)


def test_clean():
    make()


def test_keeps():
    row = make()
    rows.append(row)
"""


def test_a_failure_points_at_the_keeping_line_and_a_keeper_can_be_suppressed(mleak, run_pytest):
    (mleak.folder / "test_keeping.py").write_text(KEEPING)
    text = run_pytest("--mleak-all", "test_keeping.py", status=1).stdout
    assert "a list of 23 items\n   test_keeping.py:14 in test_keeps\n       rows.append(row)\n" in text
    assert "Allocated at test_keeping.py:5 in make" in text
    (mleak.folder / "known.supp").write_text("keeper:test_keeping.rows\n")
    run_pytest("--mleak-all", "test_keeping.py", "-o", "mleak_suppressions=known.supp")


def test_only_a_test_that_leaks_pays_for_a_snapshot(mleak, run_pytest):
    (mleak.folder / "test_keeping.py").write_text(KEEPING)
    traced = {"LD_PRELOAD": mleak.shim, "MLEAK_DIR": mleak.directory, "MLEAK_REPORT": 0}
    run_pytest("--mleak-all", "test_keeping.py", **traced, status=1)
    (keepers,) = mleak.directory.rglob("*.keepers")
    assert len(json.loads(keepers.read_text())["snapshots"]) == 1


def test_a_leak_fails_without_keepers_too(mleak, run_pytest):
    (mleak.folder / "test_keeping.py").write_text(KEEPING)
    text = run_pytest("--mleak-all", "test_keeping.py", MLEAK_KEEPERS=0, status=1).stdout
    assert "   test_keeping.py:5 in make" in text
    assert "keeper" not in text.lower()


def test_a_keeper_is_found_late_in_a_suite(mleak, run_pytest):
    # After so many steps, all of a test's repeats fall within one epoch.
    (mleak.folder / "conftest.py").write_text("import mleak\nfor _ in range(20000):\n    mleak.step()\n")
    (mleak.folder / "test_keeping.py").write_text(KEEPING)
    text = run_pytest("--mleak-all", "test_keeping.py", status=1).stdout
    assert "test_keeping.py:14 in test_keeps\n       rows.append(row)\n" in text, text
