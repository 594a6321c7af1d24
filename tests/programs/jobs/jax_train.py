"""JAX trains a perceptron with a compiled step, and evaluates it for about as long.
Mechanism: with `leak`, the log keeps each step's metrics whole, and they include the logits.
Needs: jobs
Expect: leak heap
Step: turn
Usage: jax_train.py [LENGTH [leak]]
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv


def loss_of(weights, inputs, labels):
    logits = jax.nn.relu(inputs @ weights[0]) @ weights[1]
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean(), logits


@jax.jit
def train_step(weights, inputs, labels):
    (loss, logits), gradients = jax.value_and_grad(loss_of, has_aux=True)(weights, inputs, labels)
    return jax.tree.map(lambda w, g: w - 0.01 * g, weights, gradients), {"loss": loss, "logits": logits}


def batches(count):
    for _ in range(count):
        yield rng.random((64, 256), np.float32), rng.integers(100, size=64)


rng = np.random.default_rng(0)
weights = [jnp.asarray(rng.normal(0, 0.05, shape)) for shape in [(256, 512), (512, 100)]]
log = []
for inputs, labels in batches(400 * LENGTH):
    weights, metrics = train_step(weights, inputs, labels)
    loss = float(metrics["loss"])
    if LEAK:
        log.append(jax.tree.map(np.array, metrics))  # culprit

evaluate = jax.jit(loss_of)
print(loss, np.mean([float(evaluate(weights, *batch)[0]) for batch in batches(1000 * LENGTH)]))
