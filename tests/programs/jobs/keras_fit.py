"""Keras fits a model with validation, evaluates it, and predicts.
Mechanism: with `leak`, a callback keeps a copy of the weights after each epoch.
Needs: tf2
Expect: leak heap
Step: turn
Usage: keras_fit.py [LENGTH [leak]]
"""

import sys

import keras
import numpy as np

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv


class Snapshots(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.weights = []

    def on_epoch_end(self, epoch, logs=None):
        if LEAK:
            self.weights.append(self.model.get_weights())  # culprit


rng = np.random.default_rng(0)
inputs = rng.random((1280 * LENGTH, 256), np.float32)
labels = rng.integers(100, size=len(inputs))
model = keras.Sequential(
    [keras.Input((256,)), keras.layers.Dense(768, "relu"), keras.layers.Dense(100, "softmax")]
)
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(inputs, labels, epochs=8, validation_split=0.2, callbacks=[Snapshots()], verbose=2)
print(model.evaluate(inputs, labels, verbose=2))
print(model.predict(inputs, verbose=2).argmax(1)[:10])
