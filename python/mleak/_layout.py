"""Where a wheel has the installation, from this package. `cmake --install` writes its own such file."""

COMMAND = "_prefix/bin/mleak"
LIBRARIES = "_prefix/lib"
