"""Growing cache. A tf.function called with a new Python string is traced again, and
every graph is kept. The twin passes a tensor.

Needs: tf2
Expect: leak heap
Usage: tf2_retrace.py [fixed]
"""

import sys
import tempfile

import tensorflow as tf

N = 200
FIXED = "fixed" in sys.argv

tf.get_logger().setLevel("ERROR")


@tf.function
def load(path):
    return tf.strings.length(tf.io.read_file(path))


with tempfile.TemporaryDirectory() as folder:
    for i in range(N):
        path = "%s/%d.bin" % (folder, i)
        with open(path, "wb") as f:
            f.write(b"p" * 100000)
        load(tf.constant(path) if FIXED else path)  # culprit
