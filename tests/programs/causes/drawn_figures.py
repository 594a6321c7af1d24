"""Figures that are never rendered are made of many small objects, and no one stack grows by much.

Needs: notebook
Cause: unclosed_figures
Cure: plt.close(
Snapshots: 0
Findings: several
Usage: drawn_figures.py [fixed]
"""

import sys

import matplotlib.pyplot as plt

FIXED = "fixed" in sys.argv

plt.switch_backend("agg")
for epoch in range(100):
    figure = plt.figure()
    plt.plot(range(epoch))
    if FIXED:
        plt.close(figure)
