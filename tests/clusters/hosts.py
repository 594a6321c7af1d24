"""Hosts made of namespaces. They have no route out, and nothing that runs on them outlives them."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import TIMEOUT

NAMESPACES = ["--net", "--mount", "--uts", "--ipc", "--pid"]
UNSHARE = ["unshare", *NAMESPACES, "--fork", "--kill-child", "--mount-proc"]
SUBNET = "192.0.2"  # reserved for examples


def skip_without_namespaces():
    probe = "ip link add name one type veth peer name other && ip link add name switch type bridge"
    if os.geteuid():
        pytest.skip("a cluster's namespaces need root")
    if subprocess.run([*UNSHARE, "sh", "-c", probe], capture_output=True).returncode:
        pytest.skip("this machine does not allow private namespaces, veth or bridges")


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def private_folders(shared):
    """Commands that give a host its own /tmp, /run, /dev/shm and /etc. The `shared` folders stay."""
    lines = [
        "mount -t tmpfs none /run",
        "mkdir /run/outer /run/etc /run/work",
        "mount --rbind /tmp /run/outer",
        "mount -t tmpfs none /tmp",
        "mount -t tmpfs none /dev/shm",
        "mount -t overlay none -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work /etc",
        "rm -f /etc/resolv.conf /etc/hosts",
        "echo nameserver 127.0.0.1 > /etc/resolv.conf",
    ]
    for folder in shared:
        if Path("/tmp") in folder.parents:
            outer, inner = shlex.quote(f"/run/outer/{folder.relative_to('/tmp')}"), shlex.quote(str(folder))
            lines += [f"mkdir -p {inner}", f"mount --bind {outer} {inner}"]
    return lines


class Host:
    """Its first process waits for a pipe from the tests to close, and the kernel then ends all the others."""

    def __init__(self, name, shared, folder, variables):
        self.name, self.folder, self.variables = name, folder, variables
        script = [
            "read -r outer_pid _ < /proc/self/stat",
            "mount -t proc none /proc",
            f"hostname {name}",
            "ip link set lo up",
            *private_folders(shared),
            f"echo 127.0.0.1 localhost {name} > /etc/hosts",
            'echo "$outer_pid"',
            "cat || true",
        ]
        self.first = subprocess.Popen(
            ["unshare", *NAMESPACES, "--fork", "--kill-child", "sh", "-ec", "\n".join(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = int(self.first.stdout.readline())

    def run(self, script, status=0, **variables):
        """Runs a shell script. Its output goes to a file, as daemons would keep a pipe open."""
        entering = ["nsenter", f"--target={self.pid}", *NAMESPACES, "env", f"--chdir={self.folder}"]
        assignments = [f"{name}={value}" for name, value in (self.variables | variables).items()]
        with tempfile.TemporaryFile("a+") as file:
            done = subprocess.run(
                [*entering, "-i", *assignments, "bash", "-ec", script],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                timeout=TIMEOUT,
            )
            file.seek(0)
            output = file.read()
        assert status in (None, done.returncode), f"status {done.returncode} from {script}\n{output}"
        return output

    def report(self, run="", **variables):
        return json.loads(self.run(f"mleak report --format json {run}", **variables))

    def tries_to_leave(self):
        """How often something on it has asked for an address that has no route."""
        names, counts = (line.split() for line in self.run("grep ^Ip: /proc/net/snmp").splitlines())
        return int(counts[names.index("OutNoRoutes")])

    def close(self):
        if self.first.returncode is None:
            self.first.communicate()


def connect(hosts):
    """Joins hosts by a bridge, which lies within the first."""
    hub, *others = hosts
    hub.run("ip link add name lan type bridge")
    for host in others:
        ends = ["name", host.name, "netns", hub.pid, "type", "veth", "peer", "name", "lan", "netns", host.pid]
        subprocess.run(
            ["nsenter", f"--target={hub.pid}", "--net", "ip", "link", "add", *map(str, ends)], check=True
        )
        hub.run(f"ip link set {host.name} master lan up")
    names = "".join(f"{SUBNET}.{number} {host.name}\n" for number, host in enumerate(hosts, 1))
    for number, host in enumerate(hosts, 1):
        host.run(f"ip address add {SUBNET}.{number}/24 dev lan; ip link set lan up")
        host.run(f"echo '127.0.0.1 localhost\n{names}' > /etc/hosts")
