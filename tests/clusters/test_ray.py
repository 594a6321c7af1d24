"""Jobs on a real Ray."""

import re

import pytest
from harness import PROGRAMS, blames
from recipes import recipes

pytestmark = pytest.mark.clusters

OWN_CLUSTER, JOINING = recipes("Ray")
SOURCE = PROGRAMS / "clusters/actors.py"


def actors_of_the_leak(report):
    (finding,) = report["findings"]
    assert blames(finding, SOURCE)
    return {place.get("actor") for place in finding["places"]}


def test_a_leak_in_one_actor_is_one_finding(ray_host):
    output = ray_host.run("LD_PRELOAD=$(mleak --lib) python actors.py", LEAKING="actor")
    assert output.count("mleak: 1 leak") == 1
    assert re.search(r"In process \d+ \(actor Learner on head\)", output)
    assert actors_of_the_leak(ray_host.report()) == {"Learner"}


def test_a_leak_in_a_task_is_one_finding(ray_host):
    ray_host.run(OWN_CLUSTER, status=1, LEAKING="task")
    report = ray_host.report()
    assert actors_of_the_leak(report) == {None}
    assert "rollout" in [frame.get("function") for frame in report["findings"][0]["stack"]]


def test_the_twin_is_clean_with_rays_daemons(ray_host):
    assert "mleak: no leak" in ray_host.run(OWN_CLUSTER)
    judged = [process for process in ray_host.report()["processes"] if process["role"] == "worker"]
    assert any("log_monitor.py" in " ".join(process["command"]) for process in judged)


def test_a_driver_and_the_cluster_that_it_joins_make_one_run(ray_host):
    ray_host.run(JOINING, status=1, LEAKING="actor")
    report = ray_host.report("captures")
    assert actors_of_the_leak(report) == {"Learner"}
    assert ["python", "actors.py"] in [process["command"] for process in report["processes"]]


def test_the_twin_on_a_joined_cluster_is_clean(ray_host):
    assert "mleak: no leak" in ray_host.run(JOINING)


def test_a_driver_alone_is_not_called_clean(ray_host):
    ray_host.run("ray start --head --disable-usage-stats")
    assert "joined a Ray cluster" in ray_host.run(OWN_CLUSTER, status=3, LEAKING="actor")
