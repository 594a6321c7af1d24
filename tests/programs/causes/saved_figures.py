"""pyplot keeps each figure that it has made.

Needs: notebook
Cause: unclosed_figures
Cure: plt.close(
Usage: saved_figures.py [fixed]
"""

import io
import sys

import matplotlib.pyplot as plt

FIXED = "fixed" in sys.argv

plt.switch_backend("agg")
for epoch in range(40):
    figure, axes = plt.subplots()
    axes.plot(range(epoch))
    figure.savefig(io.BytesIO(), format="raw")
    if FIXED:
        plt.close(figure)
