"""Each cell ends in a bare array, which IPython keeps. No two cells are alike, so no stack grows.

Needs: notebook
Cause: output_history
Only keeper: Out
Cure: semicolon
Usage: output_history.py [fixed]
"""

import sys

import _notebook

END = ";" if "fixed" in sys.argv else ""

_notebook.run(f"latest = scores({400000 + number})\nlatest{END}" for number in range(50))
