"""Finds the command and the libraries that were installed with this package."""

import os


def _prefix() -> str:
    package = os.path.dirname(os.path.abspath(__file__))
    # A wheel has the whole installation inside the package; CMake puts the package in PREFIX/lib/python.
    inside = os.path.join(package, "_prefix")
    return inside if os.path.isdir(inside) else os.path.normpath(os.path.join(package, "../../.."))


def command() -> str:
    return os.path.join(_prefix(), "bin", "mleak")


def library(name: str) -> str:
    return os.path.join(_prefix(), "lib", name)
