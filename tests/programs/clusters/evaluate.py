"""A later step of the job, which never leaks."""

import hashlib

for _ in range(100):
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
