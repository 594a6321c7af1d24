"""Prints what a run of the hardware tests depends on. Usage: describe_machine.py WHEEL"""

from __future__ import annotations

import hashlib
import importlib.metadata
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

FRAMEWORKS = re.compile(r"(torch|jax|jaxlib|cupy.*|tensorflow|transformers|.*lightning|numpy|pytest)", re.I)


def ask(*command: str) -> str:
    """The command's lines as one, or why there are none."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"none ({error})"
    text = "; ".join((done.stdout + done.stderr).strip().splitlines())
    return f"none ({text})" if done.returncode else text


def of_gpus(fields: str) -> str:
    return ask("nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader")


def frameworks() -> str:
    installed = {each.metadata["Name"] or "": each.version for each in importlib.metadata.distributions()}
    return ", ".join(f"{name} {installed[name]}" for name in sorted(installed) if FRAMEWORKS.fullmatch(name))


def main(wheel: Path) -> None:
    facts = {
        "Date": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime()),
        "Wheel": f"{wheel.name}, SHA-256 {hashlib.sha256(wheel.read_bytes()).hexdigest()}",
        "GPU": of_gpus("name,memory.total,compute_cap"),
        "Driver": of_gpus("driver_version"),
        "Frameworks": frameworks(),
        "nvcc": ask("nvcc", "--version").rpartition("; ")[2],
        "Python": platform.python_version(),
        "System": platform.platform(),
    }
    for name, value in facts.items():
        print(f"{name + ':':12}{value}")
    print()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
