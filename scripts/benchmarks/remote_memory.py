"""Reads many small objects and a large one under `mleak run --check`, and reports the growth in memory."""

from __future__ import annotations

import argparse
import os
import random
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor

from remote import BUCKET, MIB, running_store

JOB = """
import sys, zlib
from mleak import gfile

def mib(field):
    return next(int(line.split()[1]) / 1024 for line in open("/proc/self/status") if field in line)

root, count, expected = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
before = mib("VmRSS")
for number in range(count):
    with gfile.GFile(f"{root}/small/{number}", "rb") as file:
        assert file.read() == b"%08d" % number * 512
small, checksum = mib("VmHWM") - before, 0
with gfile.GFile(f"{root}/large", "rb") as file:
    while piece := file.read(1 << 20):
        checksum = zlib.crc32(piece, checksum)
assert checksum == expected
print(f"{small:.1f} MiB after the small objects, {mib('VmHWM') - before:.1f} MiB after the large one", end="")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=10_000, help="of 4 KiB each")
    parser.add_argument("--mib", type=int, default=1024, help="size of the large object")
    options = parser.parse_args()
    with running_store() as (gfile, _), tempfile.TemporaryDirectory() as captures:

        def create(number: int) -> None:
            with gfile.GFile(f"s3://{BUCKET}/small/{number}", "wb") as file:
                file.write(b"%08d" % number * 512)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(create, range(options.objects)))
        checksum = 0
        with gfile.GFile(f"s3://{BUCKET}/large", "wb") as large:
            for _ in range(options.mib):
                large.write(piece := random.randbytes(MIB))
                checksum = zlib.crc32(piece, checksum)

        print("Peak resident memory over that before the first remote call, libraries included:")
        mleak = [f"{os.environ['MLEAK_PREFIX']}/bin/mleak", "run", "--check", "--dir", captures, "--"]
        for scheme, budget in (("s3", "64M"), ("gs", "4M")):
            job = [sys.executable, "-c", JOB, f"{scheme}://{BUCKET}", str(options.objects), str(checksum)]
            variables = {**os.environ, "MLEAK_REMOTE_MEMORY": budget}
            result = subprocess.run([*mleak, *job], env=variables, capture_output=True, text=True)
            if result.returncode:
                sys.exit(result.stderr)
            print(f"{scheme}://, budget {budget}: {result.stdout}; clean")


if __name__ == "__main__":
    main()
