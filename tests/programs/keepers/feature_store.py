"""A module of the user's, for variables.py."""

_cache = {}
