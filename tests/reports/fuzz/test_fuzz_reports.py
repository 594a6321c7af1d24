"""A short seeded run of each fuzz target."""

import pytest
from reports_support import SAMPLES, tool

RUN = SAMPLES / "pack-2.mleak.zst"
ROUNDS = 300


@pytest.mark.parametrize("target", ["capture", "pack", "suppressions", "baseline"])
def test_damaged_input_is_refused_or_reported(mleak, request, target):
    seed = mleak.folder / "seed"
    if target == "baseline":
        mleak.command("report", RUN, "--format=baseline", "-o", seed)
    elif target == "suppressions":
        seed.write_text("# why\r\nleak:^fill_*(int)$\nleak: job.c:13 # why\nleak:a::b\n")
    else:
        mleak.untraced(tool("zstd"), "-d", RUN, "-o", seed)
        # Reading this machine's libc would take all the time, and a checksum would stop nearly all damage.
        before, magic, capture = seed.read_bytes().replace(b"/libc.so", b"/gone.so").partition(b"MLEAKCAP")
        seed.write_bytes(
            (before if target == "pack" else b"") + magic + capture[:16] + bytes(8) + capture[24:]
        )
    fuzzer = request.config.option.build.resolve() / "tests/reports/fuzz_reports"
    accepted = int(mleak.untraced(fuzzer, 1, ROUNDS, seed, FUZZ_TARGET=target, FUZZ_RUN=RUN).stdout)
    assert ROUNDS / 20 < accepted < ROUNDS
