"""TensorFlow's cache for remote files keeps a block for each. The twin reads them with mleak's gfile,
on a Python that it serves. The twin of verdict/tf1_block_cache.py gives the cache a size of 0.

Needs: tf1
Twin needs: python
Cause: gfile_cache
Cure: from mleak import gfile
Snapshots: 0
Usage: gfile_cache.py [fixed]
"""

import hashlib
import runpy
import sys
from pathlib import Path

if "fixed" in sys.argv:
    from mleak import gfile

    for number in range(400):
        Path(f"sample{number}").write_bytes(b"s" * 1000)
        with gfile.GFile(f"sample{number}", "rb") as file:
            hashlib.pbkdf2_hmac("sha256", file.read(), b"salt", 1000)
else:  # which drives the real cache with local files, as TensorFlow's own client cannot be kept to loopback
    runpy.run_path(str(Path(__file__).parent.parent / "verdict/tf1_block_cache.py"))
