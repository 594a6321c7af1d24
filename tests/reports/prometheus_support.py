"""Reads Prometheus's text format strictly, runs the exporter, and finds Debian's Prometheus."""

import http.client
import re
import subprocess

import pytest
from harness import TIMEOUT

LABEL = r'(\w+)="((?:[^"\\\n]|\\["\\n])*)"'
SAMPLE = re.compile(rf"(?P<name>mleak_\w+)(?:\{{(?P<labels>{LABEL}(?:,{LABEL})*)\}})? (?P<value>\S+)")


def debians(config, name):
    path = config.option.environments / "prometheus/usr/bin" / name
    return path if path.exists() else pytest.skip(f"there is no {name} here; scripts/test unpacks Debian's")


def lint(config, text):
    command = [debians(config, "promtool"), "check", "metrics"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


class Metrics:
    def __init__(self, text):
        assert text.endswith("\n")
        self.text, self.samples, self.series = text, [], set()
        for line in text.splitlines():
            if line.startswith("#"):
                continue
            match = SAMPLE.fullmatch(line)
            assert match, line
            pairs = re.findall(LABEL, match["labels"] or "")
            labels = {name: re.sub(r"\\(.)", r"\1", value) for name, value in pairs}
            assert not labels.keys() & {"job", "instance"}
            self.samples.append((match["name"].removeprefix("mleak_"), labels, float(match["value"])))
            self.series.add((match["name"], *sorted(pairs)))
        assert len(self.series) == len(self.samples), "a series is repeated"

    def select(self, name, /, **wanted):
        return [
            (labels, value)
            for its, labels, value in self.samples
            if its == name and wanted.items() <= labels.items()
        ]

    def value(self, name, /, **wanted):
        ((_, value),) = self.select(name, **wanted)
        return value

    def by(self, label, name, /, **wanted):
        return {labels.get(label): value for labels, value in self.select(name, **wanted)}

    def verdicts(self):
        found = [(labels["run"], labels["verdict"]) for labels, value in self.select("run_verdict") if value]
        assert len(found) * 4 == len(self.select("run_verdict"))
        return dict(found)


class Exporter:
    def __init__(self, mleak, *arguments, listen="127.0.0.1:0", prefix=()):
        command = (*prefix, mleak.program, "export", f"--listen={listen}", *arguments)
        self.process = mleak.start(*command, traced=False)
        line = self.process.stdout.readline()
        assert line, self.process.communicate()
        host, port = re.fullmatch(r"mleak: serving http://(.*):(\d+)/metrics\n", line).groups()
        self.address = host.strip("[]"), int(port)

    def request(self, path="/metrics", method="GET", timeout=3600):
        """By default it allows so long that no machine has to defer a run."""
        connection = http.client.HTTPConnection(*self.address, timeout=TIMEOUT)
        connection.request(method, path, headers={"X-Prometheus-Scrape-Timeout-Seconds": str(timeout)})
        response = connection.getresponse()
        body = response.read().decode()
        connection.close()
        return response, body

    def scrape(self, **options):
        response, body = self.request(**options)
        assert response.status == 200
        assert response.getheader("Content-Type") == "text/plain; version=0.0.4; charset=utf-8"
        return Metrics(body)

    def stop(self):
        """Returns what it wrote to stderr."""
        self.process.terminate()
        _, errors = self.process.communicate(timeout=TIMEOUT)
        assert self.process.returncode == 0, errors
        return errors


def start_job(mleak, *command, **variables):
    """Waits for the job's first line. Its `folder` is that of its captures."""
    before = set(mleak.directory.glob("run-*"))
    job = mleak.start(*command, **{"MLEAK_REPORT": 0, "MLEAK_KEEPERS": 0} | variables)
    assert job.stdout.readline(), job.communicate()
    (job.folder,) = set(mleak.directory.glob("run-*")) - before
    job.run = job.folder.name
    return job
