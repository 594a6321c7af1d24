"""The licence notices of a conda environment's packages.

Run on a new environment, it copies them out of the package cache, which may later be cleaned.
"""

from __future__ import annotations

import json
import re
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

SAVED = "notices"
INTRODUCTION = """\
This wheel holds copies of the libraries below, as conda-forge built them. conda-forge's recipe for each
package says where its source is. Only names were changed, of files and of symbols, by scripts/wheel, which
can also bundle other builds of them. Each package's notices are in the folder of its name.

The command also contains the C++ demangler of GCC's libiberty. The folder GNU has its licence, and the GPL
that the LGPL refers to.

"""


def packages(environment: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(environment.glob("conda-meta/*.json"))]


def save(environment: Path) -> None:
    for package in packages(environment):
        declared, saved = Path(package["extracted_package_dir"], "info/licenses"), environment / SAVED
        if not declared.is_dir():
            continue
        shutil.copytree(declared, saved / package["name"])
        # The declared file may only point to one of these.
        for file in package["files"]:
            if re.fullmatch(r"share/doc/[^/]*/(LICEN[CS]E|COPYING|NOTICE)[^/]*", file):
                shutil.copy(environment / file, saved / package["name"])


def collect(environment: Path, files: Iterable[Path], destination: Path) -> None:
    """Copies the notices of the packages that the files are from, and lists the packages."""
    unclaimed = {str(file.resolve().relative_to(environment.resolve())) for file in files}
    listing = INTRODUCTION
    for package in packages(environment):
        if unclaimed.isdisjoint(package["files"]):
            continue
        unclaimed -= set(package["files"])
        texts = environment / SAVED / package["name"]
        if not texts.is_dir():
            sys.exit(f"{package['name']} comes without its licence, so it cannot be bundled")
        shutil.copytree(texts, destination / package["name"])
        listing += (
            f"{package['name']} {package['version']} (build {package['build']}): {package['license']}\n"
        )
    if unclaimed:
        sys.exit(f"no package has {', '.join(sorted(unclaimed))}, so its licence is unknown")
    (gnu,) = (environment / SAVED).glob("ld_impl_*")  # GCC's own package has none of these texts
    shutil.copytree(gnu, destination / "GNU")
    (destination / "BUNDLED.txt").write_text(listing)


if __name__ == "__main__":
    save(Path(sys.argv[1]))
