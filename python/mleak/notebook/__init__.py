"""mleak in Jupyter and IPython: the %mleak magic, and a kernel that is traced. See docs/notebooks.md."""
