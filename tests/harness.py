"""Runs programs under an installed mleak, as a user would."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests/programs"
ALLOCATORS = {"glibc": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"}
MIB = 1 << 20
TIMEOUT = 180


def header_field(source, name):
    match = re.search(rf"^(?:#| \*)? ?{name}: (.*)$", source.read_text(), re.M)
    return match and match[1]


def marked_lines(source, marks="culprit|allocates"):
    lines = enumerate(source.read_text().splitlines(), 1)
    return {number for number, line in lines if re.search(rf"(#|/\*) ({marks})\b", line)}


def blames(finding, source):
    return any(
        Path(frame.get("file", "")).name == source.name and frame["line"] in marked_lines(source)
        for frame in finding["stack"]
    )


def functions(entry):
    return [frame.get("function") for frame in entry["stack"]]


def held_by(report, function, resource=None, field="bytes"):
    return sum(
        site.get(field, 0)
        for site in report["unreleased"]
        if function in functions(site) and resource in (None, site["resource"])
    )


def only_site(report, size):
    (site,) = (site for site in report["unreleased"] if site["bytes"] == size)
    return site


def exports(library):
    """Maps each function that a library defines to its version, or to ''."""
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return dict(re.findall(r" [TWi] (\w+)@*(\S*)", listing))


class Mleak:
    """One installation, with a scratch folder to work in and a capture directory inside it."""

    def __init__(self, prefix, folder):
        self.shim = prefix / "lib/libmleak.so"
        self.program = prefix / "bin/mleak"
        self.folder = folder
        self.directory = folder / "captures"
        inherited = ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH")
        self.variables = {name: os.environ[name] for name in inherited if name in os.environ}
        self.variables |= {"TMPDIR": str(folder), "MLEAK_DIR": str(self.directory)}
        self.started = []
        self.emulator = []
        self.is_another_target = False

    def start(self, *command, traced=True, stdin=subprocess.PIPE, **variables):
        """A variable given as None is unset."""
        variables = self.variables | ({"LD_PRELOAD": self.shim} if traced else {}) | variables
        if self.emulator and command[0] != self.program:
            command = (*self.emulator, "-E", f"LD_PRELOAD={variables.pop('LD_PRELOAD', '')}", *command)
        process = subprocess.Popen(
            [str(argument) for argument in command],
            env={name: str(value) for name, value in variables.items() if value is not None},
            cwd=self.folder,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="surrogateescape",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def trace(self, *command, status=0, **variables):
        process = self.start(*command, stdin=subprocess.DEVNULL, **variables)
        stdout, stderr = process.communicate(timeout=TIMEOUT)
        assert status in (None, process.returncode), f"status {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def untraced(self, *command, **options):
        return self.trace(*command, traced=False, **options)

    def strace(self, call, program, **variables):
        """What strace and the program write to stderr. The shim is loaded into the program alone."""
        if self.untraced("env", "strace", "true", status=None).returncode:
            pytest.skip("strace does not work here")
        settings = (f"-E{name}={value}" for name, value in {"LD_PRELOAD": self.shim, **variables}.items())
        return self.untraced("strace", "-ye", f"trace={call}", *settings, program).stderr

    def command(self, *arguments, **options):
        return self.untraced(self.program, *arguments, **options)

    def report(self, *arguments, **options):
        return json.loads(self.command("report", "--format", "json", *arguments, **options).stdout)

    def captures(self):
        return sorted(self.directory.rglob("*.mleak"))

    def close(self):
        for process in self.started:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
