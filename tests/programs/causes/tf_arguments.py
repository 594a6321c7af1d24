"""Each Python number is another graph to trace and keep.

Needs: tf2
Cause: tf_retracing
Cure: Pass tensors
Snapshots: 0
Usage: tf_arguments.py [fixed]
"""

import sys

import tensorflow as tf

FIXED = "fixed" in sys.argv


@tf.function
def decay(weights, step):
    return tf.reduce_sum(tf.tanh(weights) / (step + 1.0))


weights = tf.ones(16)
for step in range(120):
    decay(weights, tf.constant(float(step)) if FIXED else float(step))
