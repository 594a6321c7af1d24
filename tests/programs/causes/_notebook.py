import nbclient
import nbformat

SETUP = "import numpy as np\nruns = []\ndef scores(rows):\n    return np.sort(np.random.rand(rows))"


def run(cells):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in (SETUP, *cells)])
    nbclient.NotebookClient(notebook, kernel_name="python3").execute()
