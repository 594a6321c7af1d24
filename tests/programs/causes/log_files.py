"""Each trial adds a handler to one logger.

Needs: python
Cause: logging_handlers
Cure: removeHandler()
Snapshots: 0
Findings: several
Usage: log_files.py [fixed]
"""

import hashlib
import logging
import sys

FIXED = "fixed" in sys.argv

log = logging.getLogger("sweep")
for trial in range(300):
    handler = logging.FileHandler(f"{trial}.log")
    log.addHandler(handler)
    hashlib.pbkdf2_hmac("sha256", b"trial", b"salt", 5000)
    if FIXED:
        log.removeHandler(handler)
        handler.close()
