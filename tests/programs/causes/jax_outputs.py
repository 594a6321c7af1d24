"""A function is compiled once, which takes more memory than its outputs do. Those are kept.

Needs: jobs
Cause: none
"""

import jax
import numpy as np


@jax.jit
def encode(batch):
    for layer in range(300):
        batch = jax.lax.sin(batch) + layer
    return batch


outputs = []
for _ in range(1500):
    outputs.append(encode(np.ones(1024, np.float32)).block_until_ready())
