"""CPython refcount leak in the SWIG wrapper. Each call loses one small Python object,
served by pymalloc, so malloc sees only a new arena now and then. The twin asks os.path.

Needs: tf1
Expect: leak heap
Usage: tf1_isdir.py [fixed]
"""

import os
import sys

import tensorflow as tf

N = 100000
FIXED = "fixed" in sys.argv

for _ in range(N):
    if FIXED:
        os.path.isdir("/tmp/no-such-run-folder")
    else:
        tf.io.gfile.isdir("/tmp/no-such-run-folder")  # culprit
