"""Roots that have Python, pip and nothing of mleak's, where a user without privileges installs the wheel."""

import os
import platform
import shlex
import shutil
import subprocess

import pytest
from harness import TIMEOUT

NOBODY = 65534


class Machine:
    """`mounts` maps folders in the root to the host's. Only the user's home and /tmp can be written."""

    def __init__(self, root, python, home, mounts):
        self.root, self.python, self.home = root, python, home
        self.mounts = mounts | {"/home": home, "/tmp": home, "/proc": "/proc", "/dev": "/dev"}
        os.chown(home, NOBODY, NOBODY)
        for inside in self.mounts:
            (root / inside.lstrip("/")).mkdir(parents=True, exist_ok=True)

    def run(self, *command, status=0, **variables):
        """Runs in the user's home. Returns stdout and stderr together."""
        steps = [
            ["mount", "--rbind", outside, f"{self.root}{inside}"] for inside, outside in self.mounts.items()
        ]
        variables |= {"HOME": "/home", "PATH": f"/home/.local/bin:{os.path.dirname(self.python)}:/bin"}
        # A root may have no shell to change the folder with.
        enter = "import os, sys; os.chdir('/home'); os.execvp(sys.argv[1], sys.argv[1:])"
        settings = [f"{name}={value}" for name, value in variables.items() if name != "LD_PRELOAD"]
        if "LD_PRELOAD" in variables:  # the host's programs would not find it
            enter = f"import os; os.environ['LD_PRELOAD'] = {variables['LD_PRELOAD']!r}; {enter}"
        chroot = [shutil.which("chroot"), f"--userspec={NOBODY}:{NOBODY}", "--groups=", self.root]
        steps.append(["exec", "env", "-i", *settings, *chroot, self.python, "-I", "-c", enter, *command])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        done = subprocess.run(
            ["unshare", "--mount", "sh", "-ec", script], capture_output=True, text=True, timeout=TIMEOUT
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr


def made(request, name):
    folder = request.config.option.environments / name
    if not folder.exists():
        pytest.skip(f"there is no {name} here; with micromamba on PATH, scripts/test --wheel installs it")
    return folder


def old_glibc(request, root, home):
    """Enterprise Linux 8's C library, libgcc and a Python from conda-forge. There is not even a shell."""
    sysroot = made(request, "sysroot") / f"{platform.machine()}-conda-linux-gnu/sysroot"
    python = made(request, "python3.11")
    shutil.copytree(
        sysroot / "lib64",
        root / "lib64",
        symlinks=True,
        ignore=shutil.ignore_patterns("*.a", "gconv", "locale"),
    )
    shutil.copy(python / "lib/libgcc_s.so.1", root / "lib64")
    (root / "lib").symlink_to("lib64")
    return Machine(root, f"{python}/bin/python", home, {str(python): python})


@pytest.fixture(scope="session", params=["glibc-2.28", pytest.param("debian", marks=pytest.mark.debootstrap)])
def clean_machine(request, tmp_path_factory):
    if subprocess.run(["unshare", "--mount", "chroot", "/", "true"], capture_output=True).returncode:
        pytest.skip("needs root, with the right to mount")
    home = tmp_path_factory.mktemp("home")
    if request.param == "debian":
        machine = Machine(made(request, "debian"), "/usr/bin/python3", home, {})
    else:
        machine = old_glibc(request, tmp_path_factory.mktemp("root") / "root", home)
    shutil.copytree(made(request, "pytest-wheels"), home / "wheels")
    shutil.copy(request.config.option.wheel, home / "wheels")
    options = ["--user", "--no-index", "--find-links=wheels", "--disable-pip-version-check"]
    machine.run(
        machine.python, "-m", "pip", "install", *options, "mleak", "pytest", PIP_BREAK_SYSTEM_PACKAGES=1
    )
    machine.name = request.param
    return machine
