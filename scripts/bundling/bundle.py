"""Puts private copies of the libraries that mleak loads into an unpacked wheel.

auditwheel would only rename their files. The loader binds a symbol to its first definition in the process,
so a program with its own zlib or OpenSSL could still get ours, or hand ours half of its own. Each copy's
symbols therefore get the prefix too.
"""

from __future__ import annotations

import argparse
import functools
import os
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Set
from pathlib import Path

import notices

# No file lists these as needed: shim/stack/unwind_rule.c and io/remote/base/libraries.c open them.
OPENED = [
    "libunwind.so.8",
    f"libunwind-{platform.machine()}.so.8",
    "libcurl.so.4",
    "libexpat.so.1",
    "libjansson.so.4",
    "libcrypto.so.3",
]
# Exceptions cross our frames, so a process must have only one of this. manylinux guarantees it.
FROM_THE_SYSTEM = "libgcc_s.so.1"


def words(*command: str | Path) -> list[str]:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


@functools.cache
def needed(file: Path) -> list[str]:
    return words("patchelf", "--print-needed", file)


@functools.cache
def exported(file: Path) -> set[str]:
    nm = os.environ["CC"] + "-nm"
    return set(words(nm, "--dynamic", "--defined-only", "--just-symbols", "--without-symbol-versions", file))


def is_elf(file: Path) -> bool:
    return file.is_file() and file.read_bytes().startswith(b"\x7fELF")


def respell_versions(file: Path) -> None:
    """auditwheel takes zlib-ng's symbol versions, such as ZLIB_NG_2.0.0, for those of a zlib that is too new.

    The library and its users get the same new names, so the loader still finds that they match.
    """
    file.write_bytes(file.read_bytes().replace(b"ZLIB_NG_", b"ZLIB-NG_"))


class Bundler:
    def __init__(self, available: dict[str, Path], folder: Path, prefix: str) -> None:
        self.available, self.folder, self.prefix = available, folder, prefix

    def closure(self, names: list[str]) -> set[str]:
        """Those of the libraries that we bundle, and what they need in turn."""
        ours = self.available.keys() & names
        return ours.union(*(self.closure(needed(self.available[name])) for name in ours))

    def redirect(self, file: Path, original: Path, own_symbols: Set[str] = frozenset()) -> None:
        """Makes the file use the private copies, and search for libraries nowhere else than among them."""
        libraries = self.closure(needed(original))
        symbols = set(own_symbols).union(*(exported(self.available[name]) for name in libraries))
        if symbols:
            with tempfile.NamedTemporaryFile("w") as renames:
                renames.writelines(f"{symbol} {self.prefix}{symbol}\n" for symbol in sorted(symbols))
                renames.flush()
                words("patchelf", "--rename-dynamic-symbols", renames.name, file)
        for name in libraries.intersection(needed(original)):
            words("patchelf", "--replace-needed", name, self.prefix + name, file)
        words("patchelf", "--remove-rpath", file)
        if any((self.folder / name).exists() for name in words("patchelf", "--print-needed", file)):
            way = os.path.relpath(self.folder, file.parent)
            words("patchelf", "--set-rpath", f"$ORIGIN/{way}", file)

    def bundle(self, own_files: list[Path]) -> list[Path]:
        """Returns the originals of what it has copied."""
        names = self.closure(OPENED + [name for file in own_files for name in needed(file)])
        copies = {
            self.folder / (self.prefix + name): self.available[name] for name in sorted({*names, *OPENED})
        }
        for copy, original in copies.items():
            shutil.copy(original, copy)
            words("patchelf", "--set-soname", copy.name, copy)
        for copy, original in copies.items():
            self.redirect(copy, original, exported(original))
        for file in own_files:
            self.redirect(file, file)
        for file in [*copies, *own_files]:
            respell_versions(file)
        return list(copies.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="the unpacked wheel")
    parser.add_argument("environment", type=Path, help="the conda environment that has the libraries")
    parser.add_argument("prefix", help="the build's MLEAK_BUNDLE_PREFIX")
    parser.add_argument("replacements", type=Path, nargs="*", help="libraries to take in place of its own")
    options = parser.parse_args()

    available = {file.name: file for file in [*options.environment.glob("lib/*.so*"), *options.replacements]}
    available.pop(FROM_THE_SYSTEM, None)
    bundler = Bundler(available, options.wheel / "mleak/_prefix/lib", options.prefix)
    copied = bundler.bundle([file for file in options.wheel.rglob("*") if is_elf(file)])

    (metadata,) = options.wheel.glob("*.dist-info")
    notices.collect(options.environment, set(copied) - set(options.replacements), metadata / "licenses")


if __name__ == "__main__":
    main()
