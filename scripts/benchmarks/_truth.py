"""What a program's header and marks say that its report must hold, and how a report falls short of it.

Expect: clean           no finding
        accumulation    no finding, and an accumulation on a marked line
        named           a leak or an accumulation on a marked line
        leak RESOURCE   the first finding is that leak, on a marked line
        KIND            the first finding is of that kind, which is no leak
Reason: A; B            the accumulation's reason is one of these
Step: A; B              the leak's rate is counted in one of these
Suppress: RULE          the report is made with this suppression
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Truth:
    expect: str
    resource: str = ""
    file: str = ""
    lines: list[int] = field(default_factory=list)
    reasons: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    suppression: str = ""


def header_field(source: Path, name: str) -> str:
    match = re.search(rf"^(?:#| \*)? ?{name}: (.*)$", source.read_text(), re.M)
    return match[1] if match else ""


def truth_of(source: Path) -> Truth:
    kind, _, resource = header_field(source, "Expect").partition(" ")
    numbered = enumerate(source.read_text().splitlines(), 1)
    lines = [number for number, line in numbered if re.search(r"(#|/\*) (culprit|allocates|keeps)\b", line)]
    reasons, steps = (re.findall(r"\w+", header_field(source, name)) for name in ("Reason", "Step"))
    return Truth(kind, resource, source.name, lines, reasons, steps, header_field(source, "Suppress"))


def healthy_truth_of(source: Path) -> Truth:
    return Truth("clean", suppression=header_field(source, "Suppress"))


def lines_in(file: str, frames: list[Json]) -> set[int]:
    return {frame.get("line", 0) for frame in frames if Path(frame.get("file", "")).name == file}


def mentioned_lines(file: str, entry: Json) -> set[int]:
    """Of a finding or an accumulation."""
    allocating = [share["at"] for share in entry.get("allocated_at", [])]
    return lines_in(file, [entry.get("culprit", {}), *entry["stack"], *entry.get("related", []), *allocating])


def step_kind(finding: Json) -> str:
    return str(finding.get("growth", {}).get("step", {}).get("kind", "second"))


def describe(entry: Json) -> str:
    culprit = entry.get("culprit", {})
    place = f"{Path(culprit['file']).name}:{culprit.get('line')}" if "file" in culprit else None
    return f"{entry['kind']} of {entry['resource']} at {place or culprit.get('function', 'no line')}"


def accumulation_shortfall(truth: Truth, report: Json) -> str | None:
    entries = report.get("accumulations", [])
    reasons = [entry["reason"] for entry in entries if mentioned_lines(truth.file, entry) & {*truth.lines}]
    if not reasons:
        return "the growth is not mentioned"
    if truth.reasons and reasons[0] not in truth.reasons:
        return f"{reasons[0]}, not {' or '.join(truth.reasons)}"
    return None


def leak_shortfall(truth: Truth, first: Json) -> str | None:
    # A wrapper may be the culprit in C, whose marked line is then further up the stack.
    frames = [first.get("culprit", {}), *([] if truth.file.endswith(".py") else first["stack"])]
    if not lines_in(truth.file, frames) & {*truth.lines}:
        return f"blames {describe(first)}"
    if truth.steps and step_kind(first) not in truth.steps:
        return f"found, but per {step_kind(first)}, not {' or '.join(truth.steps)}"
    return None


def shortfall(truth: Truth, report: Json) -> str | None:
    """None if the report is right."""
    findings, verdict, expect = report["findings"], report["verdict"], truth.expect
    if expect == "named":
        expect = "leak" if findings else "accumulation"
    found = f"{verdict}: {', '.join(map(describe, findings)) or 'no finding'}"
    if verdict != ("leak" if expect == "leak" else "clean"):
        return found
    if expect in ("clean", "accumulation"):
        if findings:
            return found
        return accumulation_shortfall(truth, report) if expect == "accumulation" else None
    if not findings or findings[0]["kind"] != expect or truth.resource not in ("", findings[0]["resource"]):
        return found
    return leak_shortfall(truth, findings[0]) if expect == "leak" else None
