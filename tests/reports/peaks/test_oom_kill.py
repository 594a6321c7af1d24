"""Jobs that a real kernel kills for want of memory. It runs in QEMU, so this machine is never short."""

import json
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import MIB, TIMEOUT
from reports_support import check_schema, tool

LIMIT = 112 * MIB

# The group `all` loses every process at once, as a container does, so nobody is left to note the death.
INIT = """\
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc none /proc; mount -t sysfs none /sys; mount -t devtmpfs none /dev
mount -t cgroup2 none /sys/fs/cgroup
echo +memory > /sys/fs/cgroup/cgroup.subtree_control
echo 1 > /proc/sys/vm/overcommit_memory
job() {{
    group=/sys/fs/cgroup/$1
    mkdir $group; echo $3 > $group/memory.max; echo $4 > $group/memory.oom.group
    outputs="--write json=/tmp/$1.json -o /tmp/$1.text"
    sh -c "echo 0 > $group/cgroup.procs; exec {mleak} run --dir /tmp/$1 $outputs -- {program} $2"
    [ -s /tmp/$1.json ] || {mleak} report /tmp/$1 $outputs
    for form in json text; do printf '\\0%s\\0' $1.$form; cat /tmp/$1.$form; done > /dev/ttyS1
}}
for how in block mapping pieces worker; do job $how $how {limit} 0; done
job all block {limit} 1
job machine block max 0
stty -F /dev/ttyS1 sane
reboot -f
"""


def with_libraries(*files):
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout
    return {*map(Path, files), *map(Path, re.findall(r"(/\S+) \(0x", listing))}


def make_initramfs(root, files, init):
    busybox = tool("busybox")
    for file in files | with_libraries(busybox):
        copy = root / file.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    for folder in ("bin", "proc", "sys", "dev", "tmp"):
        (root / folder).mkdir(exist_ok=True)
    shutil.copy(busybox, root / "bin/busybox")
    (root / "init").write_text(init)
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    return subprocess.check_output([busybox, "cpio", "-o", "-H", "newc"], input=names.encode(), cwd=root)


@pytest.fixture(scope="module")
def reports(request, prefix, build, tmp_path_factory):
    kernel = request.config.option.environments / "kernel/vmlinuz"
    if platform.machine() != "x86_64" or not kernel.exists():
        pytest.skip("there is no x86-64 kernel to boot; on Debian, scripts/test fetches one")
    qemu, folder = tool("qemu-system-x86_64"), tmp_path_factory.mktemp("guest")
    mleak, program = prefix / "bin/mleak", build("peaks/exhausts.c")
    unwinder = subprocess.check_output(["gcc", "-print-file-name=libunwind.so.8"], text=True).strip()
    files = with_libraries(
        mleak, program, *Path(unwinder).parent.resolve().glob("libunwind*.so.8"), *prefix.glob("lib/*.so*")
    )
    init = INIT.format(mleak=mleak, program=program, limit=LIMIT)
    (folder / "initramfs").write_bytes(make_initramfs(folder / "root", files, init))
    machine = ["-accel", "tcg", "-m", "256", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"]
    boot = [
        "-kernel",
        kernel,
        "-initrd",
        "initramfs",
        "-append",
        "console=ttyS0 quiet panic=-1 mitigations=off",
    ]
    ports = ["-serial", "file:console", "-serial", "file:reports"]
    subprocess.run([qemu, *machine, *boot, *ports], cwd=folder, check=True, timeout=3 * TIMEOUT)
    parts = (folder / "reports").read_text().split("\0")[1:]
    return dict(zip(parts[::2], parts[1::2], strict=True)), (folder / "console").read_text()


# One test, as each worker of a parallel run would boot a machine of its own.
def test_the_report_names_the_line_that_took_the_memory(reports):
    written, console = reports
    assert console.count("Memory cgroup out of memory: Killed process") >= 5, console
    assert "] Out of memory: Killed process" in console
    functions = {"mapping": "fill_mapping", "pieces": "gather_pieces"}
    for job in ("block", "mapping", "pieces", "worker", "all", "machine"):
        text, peak = written[f"{job}.text"], check_schema(json.loads(written[f"{job}.json"]))["peaks"][0]
        function = functions.get(job, "fill_block")
        assert [line["at"]["function"] for line in peak["lines"]] == [function], text
        assert "That was as it was killed" in text, text
        assert f" in {function}" in text, text
        assert "bump allocator" not in text, text
        if job != "all":
            assert (peak["reason"], "(out of memory)" in text) == ("death", True), text
        if job in ("block", "mapping", "pieces"):
            assert peak["bytes"] == pytest.approx(LIMIT, rel=0.15), text
