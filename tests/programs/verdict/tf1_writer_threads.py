"""Thread and fd leak. A summary writer that is flushed but not closed is kept alive by
its own worker thread.

Needs: tf1
Expect: leak thread
Usage: tf1_writer_threads.py [fixed]
"""

import sys
import tempfile

import tensorflow as tf

N = 100
FIXED = "fixed" in sys.argv

with tempfile.TemporaryDirectory() as folder:
    for trial in range(N):
        writer = tf.summary.FileWriter("%s/%d" % (folder, trial))  # culprit
        writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="reward", simple_value=1)]))
        writer.flush()
        if FIXED:
            writer.close()
