"""Each trial has a logger of its own, whose handler keeps all that was logged.

Needs: python
Cause: logging_handlers
Cure: removeHandler()
Usage: logger_per_trial.py [fixed]
"""

import hashlib
import io
import logging
import sys

FIXED = "fixed" in sys.argv

for trial in range(600):
    log = logging.getLogger(f"trial{trial}")
    handler = logging.StreamHandler(io.StringIO(hashlib.shake_128(b"%d" % trial).hexdigest(20000)))
    log.addHandler(handler)
    if FIXED:
        log.removeHandler(handler)
        handler.close()
