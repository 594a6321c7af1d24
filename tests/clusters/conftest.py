import contextlib
import shutil
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT
from hosts import Host, skip_without_namespaces
from slurm_cluster import NODES, Slurm

NOWHERE = "http://127.0.0.1:9"
RAY_ON_LOOPBACK = {
    "RAY_USAGE_STATS_ENABLED": 0,
    "RAY_USAGE_STATS_REPORT_URL": NOWHERE,
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0,  # or it finds its address by the route to a public one
    "RAY_OVERRIDE_RESOURCES": '{"CPU": 2}',  # it starts a worker for each
    "http_proxy": NOWHERE,
    "https_proxy": NOWHERE,
    "no_proxy": "127.0.0.1,localhost",
}


@pytest.fixture
def start_host(request, prefix, tmp_path):
    """The hosts share `tmp_path`, as a cluster's share their users' folders."""
    skip_without_namespaces()
    shared = [tmp_path, ROOT, prefix, request.config.option.environments.resolve()]
    shutil.copytree(PROGRAMS / "clusters", tmp_path, dirs_exist_ok=True)
    with contextlib.ExitStack() as hosts:

        def start(name, python=sys.executable, **variables):
            path = f"{prefix}/bin:{Path(python).parent}:/usr/sbin:/usr/bin:/sbin:/bin"
            host = Host(name, shared, tmp_path, {"PATH": path, "HOME": tmp_path, **variables})
            return hosts.enter_context(contextlib.closing(host))

        yield start


def made_by_the_script(request, name):
    folder = request.config.option.environments.resolve() / name
    if not (folder / ".made").exists():
        pytest.skip(f"there is no {name} here; scripts/test --clusters installs it")
    return folder


@pytest.fixture
def slurm(request, start_host):
    packages = made_by_the_script(request, "slurm")
    return Slurm([start_host(name) for name in ("login", *NODES)], packages)


@pytest.fixture
def ray_host(request, start_host, tmp_path):
    python = made_by_the_script(request, "ray") / "bin/python"
    # Without this file Ray asks the clouds' metadata services where it is, even with its usage reports off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    host = start_host("head", python, **RAY_ON_LOOPBACK)
    host.run("ray get-auth-token --generate")  # `ray start` wants one, and it goes to the host's own HOME
    yield host
    assert host.tries_to_leave() == 0
