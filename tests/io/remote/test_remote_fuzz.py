"""A short seeded run. For a longer one, set MLEAK_FUZZ_RUNS."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

HERE = Path(__file__).parent
PARSERS = {
    "common": ["beside", "values"],
    "io/base": ["error"],
    "io/remote/base": ["libraries", "settings", "text", "xml"],
    "io/remote/http": ["message"],
    "io/remote/auth": ["aws_keys", "aws_profile", "crypto", "google_grant", "sources"],
    "io/remote/store": ["error_body", "pages"],
}


def test_replies_and_credentials_files_survive_fuzzing(tmp_path):
    clang = shutil.which("clang-14") or shutil.which("clang")
    options = ["-g", "-D_GNU_SOURCE", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    probe = [clang, *options, "-x", "c", "-", "-o", tmp_path / "probe"]
    if not clang or subprocess.run(probe, input=b"int LLVMFuzzerTestOneInput() {return 0;}").returncode:
        pytest.skip("needs clang with libFuzzer")
    sources = [ROOT / folder / f"{name}.c" for folder, names in PARSERS.items() for name in names]
    options += ['-DMLEAK_BUNDLE_PREFIX=""', f"-I{ROOT}", f"-I{ROOT}/io/include"]
    subprocess.run([clang, *options, HERE / "fuzz_remote.c", *sources, "-o", tmp_path / "fuzz"], check=True)

    runs = os.environ.get("MLEAK_FUZZ_RUNS", "10000")
    (tmp_path / "found").mkdir()
    command = [tmp_path / "fuzz", "-seed=1", f"-runs={runs}", tmp_path / "found", HERE / "seeds"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-4000:]
    assert f"Done {runs} runs" in result.stderr
