"""Each cell adds an array to a list of the user's, and shows only its length.

Needs: notebook
Cause: none
"""

import _notebook

_notebook.run(f"runs.append(scores({400000 + number}))\nlen(runs)" for number in range(50))
