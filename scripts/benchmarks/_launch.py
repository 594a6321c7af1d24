"""Runs a program of tests/programs under an installed mleak, in the environment that its header names."""

from __future__ import annotations

import functools
import os
import pwd
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from _truth import header_field

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
TIMEOUT = 900
HOST = "node1"
NEUTRAL = [Path("/opt/mleak"), Path("/opt/env"), Path("/srv/job"), Path("/srv/run")]
# Nothing is fetched or reported, and two jobs at a time do not fight over the cores.
VARIABLES = {
    "LANG": "C.UTF-8",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "NO_GCE_CHECK": "true",
    "GCE_METADATA_HOST": "127.0.0.1:9",
    "JAX_PLATFORMS": "cpu",
}


class LaunchError(Exception):
    pass


@functools.cache
def named_environment(name: str) -> Path:
    script = 'set -euo pipefail; source "$1"; named_environment "$2"; echo "$cache/$2"'
    command = ["bash", "-c", script, "-", str(ROOT / "scripts/setup.sh"), name]
    made = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if made.returncode:
        raise SystemExit(f"The environment '{name}' could not be made.")
    return Path(made.stdout.strip())


def environment_of(source: Path) -> Path:
    needs = header_field(source, "Needs")
    return named_environment("python3.12" if needs in ("python", "cc") else needs)


def job_script(source: Path, arguments: list[str], places: list[Path], packs: bool) -> str:
    prefix, environment, programs, _ = places
    mleak, program = str(prefix / "bin/mleak"), str(programs / source.relative_to(PROGRAMS))
    lines, command = [], [str(environment / "bin/python"), program]
    if header_field(source, "Needs") == "cc":
        flags = ["-O1", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{programs}", "-o", source.stem]
        lines, command = [shlex.join(["cc", program, *flags]) + " || exit"], [f"./{source.stem}"]
    run = [mleak, "run", "--dir=captures", "--output=report.txt", "--write=json=report.json"]
    if rule := header_field(source, "Suppress"):
        lines.append(f"echo {shlex.quote(rule)} >suppressions.txt")
        run.append("--suppressions=suppressions.txt")
    lines += [shlex.join([*run, "--", *command, *arguments]), "status=$?"]
    lines += [shlex.join([mleak, "pack", "captures"]) + " || exit"] * packs
    return "\n".join([*lines, "exit $status"])


def in_neutral_places(places: list[Path], user: str, command: list[str]) -> list[str]:
    lines = ["set -e", f"hostname {HOST}"]
    # Opened first, since what is to be mounted may itself lie under /opt or /srv.
    lines += [f"exec {fd}<{shlex.quote(str(place))}" for fd, place in enumerate(places, 3)]
    lines += ["mount -t tmpfs none /opt", "mount -t tmpfs none /srv"]
    for fd, target in enumerate(NEUTRAL, 3):
        lines += [f"mkdir {target}", f"mount -c --bind /proc/self/fd/{fd} {target}", f"exec {fd}<&-"]
    if user and os.geteuid():  # one who is not root has only their own id to go back to
        command = ["unshare", f"--map-user={os.geteuid()}", *command]
    elif user:
        group = pwd.getpwnam(user).pw_gid
        command = ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups", *command]
    # The output is opened again, since a descriptor remembers its path.
    lines += [f"cd {NEUTRAL[-1]}", "unset OLDPWD", f"exec {shlex.join(command)} >>output.txt 2>&1"]
    as_root = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", "--mount", "--uts", *as_root, "sh", "-c", "\n".join(lines)]


def launch(prefix: Path, source: Path, arguments: list[str], folder: Path, neutral: bool = False) -> None:
    """Leaves captures, report.txt, report.json and output.txt in `folder`.

    A neutral run sees none of this machine's names. It also leaves run.mleak.zst, since the files that its
    captures name are gone afterwards. So does that of another user, who may be unable to reach the real ones.
    """
    user = header_field(source, "User")
    if user and os.geteuid() == 0:
        shutil.chown(folder, user)
    neutral = neutral or bool(user)
    places = [prefix, environment_of(source), PROGRAMS, folder]
    seen = NEUTRAL if neutral else places
    command = ["sh", "-c", job_script(source, arguments, seen, packs=neutral)]
    variables = VARIABLES | {"PATH": "/usr/bin:/bin", "HOME": str(seen[-1]), "PYTHONDONTWRITEBYTECODE": "1"}
    if neutral:
        variables["TMPDIR"] = variables["HOME"]
    with open(folder / "output.txt", "w") as output:
        job = subprocess.Popen(
            in_neutral_places(places, user, command) if neutral else command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        job.wait(TIMEOUT)
    except subprocess.TimeoutExpired:
        raise LaunchError(f"still running after {TIMEOUT} s") from None
    finally:
        if job.returncode is None:
            os.killpg(job.pid, signal.SIGKILL)
            job.wait()
    expected = int(header_field(source, "Status") or 0)
    if job.returncode != (128 - expected if expected < 0 else expected):
        last_lines = (folder / "output.txt").read_text(errors="replace").splitlines()[-3:]
        raise LaunchError(f"status {job.returncode}: {' | '.join(last_lines)}")
