"""python -m mleak.notebook install: adds a Jupyter kernel that runs this Python under the shim."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import sys

from mleak import _installation
from mleak.notebook._unrecorded import run_unrecorded


def _shim() -> str:
    status, path, errors = run_unrecorded([_installation.command(), "--lib"])
    if status:
        sys.exit(errors.strip())
    return path.strip()


def _kernel_variables() -> dict[str, str]:
    """Not `mleak run`, which would pass on an interrupt that Jupyter has already sent to the kernel."""
    preloaded = re.findall(r"[^ :]+", os.environ.get("LD_PRELOAD", ""))
    others = [library for library in preloaded if not os.path.basename(library).startswith("libmleak.so")]
    # A report at exit would go to the server's log, and hold up every restart.
    variables = {"LD_PRELOAD": ":".join([_shim(), *others]), "MLEAK_REPORT": "0"}
    if os.environ.get("PYTHONPATH"):  # which may be how this package is found
        folders = os.environ["PYTHONPATH"].split(os.pathsep)
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, folders))
    # Jupyter takes the values for templates.
    return {name: value.replace("$", "$$") for name, value in variables.items()}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m mleak.notebook",
        description="Adds a Jupyter kernel that runs this Python under mleak, by default for this user.",
    )
    parser.add_argument("action", choices=["install"])
    parser.add_argument("--name", default="mleak", help="the kernel's name for tools (default: %(default)s)")
    parser.add_argument("--display-name", default="Python (mleak)", help="in menus (default: %(default)s)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--prefix", help="install it under PREFIX/share/jupyter")
    where.add_argument(
        "--sys-prefix", dest="prefix", action="store_const", const=sys.prefix, help="in this environment"
    )
    return parser.parse_args()


def main() -> None:
    options = _parse_arguments()
    try:
        kernelspec = importlib.import_module("ipykernel.kernelspec")
    except ImportError:
        sys.exit(f"mleak: the kernel needs ipykernel; run: {sys.executable} -m pip install ipykernel")
    try:
        folder = kernelspec.install(
            user=not options.prefix,
            prefix=options.prefix,
            kernel_name=options.name,
            display_name=options.display_name,
            env=_kernel_variables(),
        )
    except (OSError, ValueError) as error:
        sys.exit(f"mleak: cannot install the kernel: {error}")
    print(
        f'Installed "{options.display_name}" in {folder}. In that kernel, run %load_ext mleak, then %mleak.'
    )


if __name__ == "__main__":
    main()
