"""The metrics and the alert rule in Debian's Prometheus, promtool and node exporter."""

import http.client
import json
import re
import shutil
import sys
import time
from pathlib import Path

import pytest
from harness import TIMEOUT
from keepers_support import KEEPING_JOB, LINES, Capture, keeper, snapshot, variable
from prometheus_support import Exporter, Metrics, debians, start_job

KEEPER = 'say "a\\b"\n{{ é }}'


@pytest.fixture
def rules(mleak, prefix):
    return Path(shutil.copy(prefix / "share/mleak/mleak.rules.yml", mleak.folder))


class Server:
    """One of Prometheus's programs, on a port of its own choice."""

    def __init__(self, mleak, *command, ready=""):
        self.process = mleak.start(*command, "--web.listen-address=127.0.0.1:0", traced=False)
        log = ""
        while not ((port := re.search(r"Listening on\W+address=127.0.0.1:(\d+)", log)) and ready in log):
            line = self.process.stderr.readline()
            assert line, log
            log += line
        self.port = int(port[1])

    def get(self, path):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)
        connection.request("GET", path)
        body = connection.getresponse().read().decode()
        connection.close()
        return body

    def api(self, path):
        return json.loads(self.get(f"/api/v1/{path}"))["data"]


def test_promtool_accepts_the_rule_and_its_cases(mleak, rules, pytestconfig):
    promtool = debians(pytestconfig, "promtool")
    assert "SUCCESS: 1 rules found" in mleak.untraced(promtool, "check", "rules", rules).stdout
    cases = shutil.copy(Path(__file__).with_name("alert_cases.yml"), mleak.folder)
    mleak.untraced(promtool, "test", "rules", cases)


def test_the_alert_fires_on_a_job_that_leaks_and_not_on_its_twin(mleak, rules, pytestconfig):
    program = debians(pytestconfig, "prometheus")
    (mleak.folder / "job.py").write_text(KEEPING_JOB + "print(flush=True)\nsys.stdin.read()\n")
    (mleak.folder / "twin.py").write_text(
        (mleak.folder / "job.py").read_text().replace("kept.append(", "id(")
    )
    leaky, twin = (start_job(mleak, sys.executable, name) for name in ("job.py", "twin.py"))
    Capture(next(leaky.folder.glob("*.mleak"))).write(snapshot(keeper(variable(KEEPER))))
    exporter = Exporter(mleak)
    assert exporter.scrape().verdicts() == {leaky.run: "leak", twin.run: "clean"}

    # The installed rule can only become pending in a test's time. A copy without the wait fires.
    at_once = rules.read_text().replace("for: 15m", "for: 0s").replace("MleakJobLeaks", "AtOnce")
    (mleak.folder / "at_once.yml").write_text(at_once)
    settings = {
        "global": {"scrape_interval": "4s", "evaluation_interval": "500ms"},
        "rule_files": [rules.name, "at_once.yml"],
        "scrape_configs": [
            {"job_name": "mleak", "static_configs": [{"targets": ["{}:{}".format(*exporter.address)]}]}
        ],
    }
    (mleak.folder / "prometheus.yml").write_text(json.dumps(settings))
    options = ("--config.file=prometheus.yml", "--storage.tsdb.path=data")
    prometheus = Server(mleak, program, *options, ready="Server is ready")

    deadline = time.monotonic() + TIMEOUT
    while len(alerts := prometheus.api("alerts")["alerts"]) < 2:  # it tells nobody of its first scrape
        assert time.monotonic() < deadline, prometheus.api("targets")
        time.sleep(0.1)
    assert sorted(
        (alert["labels"]["alertname"], alert["state"], alert["labels"]["run"]) for alert in alerts
    ) == [
        ("AtOnce", "firing", leaky.run),
        ("MleakJobLeaks", "pending", leaky.run),
    ]
    assert set(prometheus.api("label/run/values")) == {leaky.run, twin.run}
    shown = KEEPER.replace("\n", " ")
    assert prometheus.api("label/keeper/values") == [shown]
    words = alerts[0]["annotations"]
    assert re.fullmatch(r"`python\S* job.py` on \S+ leaks", words["summary"])
    assert f"of heap memory, kept by `{shown}`, at job.py:{LINES['keeps']} in keep." in words["description"]


def test_the_node_exporter_serves_the_files_of_several_jobs(mleak, packed, hostile, gpu_run, pytestconfig):
    program = debians(pytestconfig, "prometheus-node-exporter")
    written = []
    for number, run in enumerate([packed("fixed"), hostile, gpu_run]):
        mleak.command("report", run, "--format=prometheus", "-o", f"{number}.prom")
        written += Metrics((mleak.folder / f"{number}.prom").read_text()).samples
    collectors = ("--collector.disable-defaults", "--collector.textfile", "--collector.textfile.directory=.")
    lines = Server(mleak, program, *collectors).get("/metrics").splitlines(keepends=True)
    assert "node_textfile_scrape_error 0\n" in lines

    def in_order(samples):
        """It gives the series of one file all the labels that any of them has."""
        return sorted(
            (name, sorted(pair for pair in labels.items() if pair[1]), value)
            for name, labels, value in samples
        )

    assert in_order(
        Metrics("".join(line for line in lines if line.startswith("mleak_"))).samples
    ) == in_order(written)
