"""An eager GradientTape loop over a tf.data pipeline, then a test pass.
Mechanism: with `leak`, gradients are kept for a histogram, but only once the warm-up is over.
Needs: tf2
Expect: leak heap
Step: turn
Usage: tf_tape.py [LENGTH [leak]]
"""

import sys

import keras
import tensorflow as tf

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv
STEPS = 160 * LENGTH
WARM_UP = STEPS // 2

data = tf.data.Dataset.from_tensor_slices((tf.random.normal((4096, 128)), tf.range(4096) % 10))
batches = data.shuffle(1024).repeat().batch(32).prefetch(2)
model = keras.Sequential([keras.Input((128,)), keras.layers.Dense(256, "relu"), keras.layers.Dense(10)])
optimizer = keras.optimizers.SGD()
loss_of = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
histograms = []
for step, (inputs, labels) in enumerate(batches.take(STEPS)):
    with tf.GradientTape() as tape:
        loss = loss_of(labels, model(inputs, training=True))
    gradients = tape.gradient(loss, model.trainable_weights)
    optimizer.apply(gradients, model.trainable_weights)
    if LEAK and step >= WARM_UP:
        histograms.append(gradients[0].numpy())  # culprit

accuracy = keras.metrics.SparseCategoricalAccuracy()
for inputs, labels in batches.take(STEPS):
    accuracy.update_state(labels, model(inputs))
print(float(accuracy.result()))
