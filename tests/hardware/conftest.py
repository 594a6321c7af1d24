"""These tests import nothing but pytest, since the machine may have nothing else."""

import os

import pytest


@pytest.fixture
def mleak(mleak):
    """A cluster's scheduler and modules choose the GPUs and the frameworks through these."""
    kept = ("CUDA_", "NVIDIA_", "PYTHONPATH", "PYTHONHOME", "CONDA_PREFIX")
    mleak.variables |= {name: value for name, value in os.environ.items() if name.startswith(kept)}
    return mleak


@pytest.fixture
def python_with(mleak, python_of):
    """The GPU's Python, if it has the module."""

    def find(module):
        python = python_of("gpu")
        code = f"import importlib.util; print(importlib.util.find_spec({module!r}))"
        if mleak.untraced(python, "-c", code).stdout == "None\n":
            pytest.skip(f"{python} has no {module}")
        return python

    return find
