"""One rank of a job. LEAKING is the rank that leaks. With WAITING it stays until the job is ended."""

import hashlib
import os
import signal

rank = os.environ.get("SLURM_PROCID", "0")
history = []
for _ in range(400):
    batch = bytes(20000)  # allocates
    if rank == os.environ.get("LEAKING"):
        history.append(batch)  # culprit
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
if os.environ.get("WAITING"):
    print("waiting", flush=True)
    signal.pause()
