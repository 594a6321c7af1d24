"""Each length of text is another program to compile and keep.

Needs: jobs
Cause: jax_recompilation
Cure: Pad inputs
Snapshots: 0
Usage: jax_shapes.py [fixed]
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

FIXED = "fixed" in sys.argv
LONGEST = 70


@jax.jit
def pool(tokens):
    return jnp.tanh(tokens).sum(0)


for length in range(10, LONGEST):
    tokens = np.ones((length, 32), np.float32)
    if FIXED:
        tokens = np.pad(tokens, ((0, LONGEST - length), (0, 0)))
    pool(tokens).block_until_ready()
