"""Each trial adds a handler that has no file, and that keeps the settings of the trial.

Needs: python
Cause: logging_handlers
Cure: removeHandler()
Usage: log_dashboards.py [fixed]
"""

import hashlib
import logging
import sys

FIXED = "fixed" in sys.argv


class Dashboard(logging.Handler):
    def __init__(self, settings):
        super().__init__()
        self.settings = settings


for trial in range(600):
    handler = Dashboard(hashlib.shake_128(b"%d" % trial).digest(100000))
    logging.root.addHandler(handler)
    if FIXED:
        logging.root.removeHandler(handler)
        handler.close()
