"""Usage: tensorflow_bfc.py [fixed]. TensorFlow's real BFC allocator, on the CPU."""

import os
import sys
import time

os.environ.update(TF_CPU_ALLOCATOR_USE_BFC="true", TF_ENABLE_ONEDNN_OPTS="0")
import tensorflow as tf

if tf.__version__.startswith("1."):
    tf.enable_eager_execution()
ones = tf.ones([256, 256]) + 1
history = []
for _ in range(400):
    scratch = ones * ones
    result = scratch + ones  # culprit
    if "fixed" not in sys.argv:
        history.append(result)
    time.sleep(0.002)
