"""Compares reports with what is known of the generated programs' keepers, and prints the tally."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from _keeper_programs import KeeperProgram

Json = dict[str, Any]
MEASURES = {
    "right": "Keeper right",
    "line": "Keeping line right",
    "wrong": "Wrong keeper named",
    "none": "No keeper",
    "extra": "An innocent keeper listed after the first",
    "split": "More than one finding for the leak",
}
COLUMNS = ["right", "line", "wrong", "none"]


@dataclass
class Score:
    seed: int
    kinds: set[str]
    measures: set[str]  # Empty if the leak was not found.
    said: str = ""


def place(frame: Json | None) -> tuple[str, int]:
    return Path((frame or {}).get("file", "")).name, (frame or {}).get("line", 0)


def is_true_name(program: KeeperProgram, name: str) -> bool:
    goes_on = program.in_library and name.startswith(tuple(f"{true}." for true in program.names))
    return name in program.names or goes_on


def findings_of_leak(program: KeeperProgram, report: Json) -> list[Json]:
    lines = program.marked("allocates") | program.marked("keeps")
    leaks = [finding for finding in report["findings"] if finding["kind"] == "leak"]
    return [leak for leak in leaks if lines & {place(frame) for frame in leak["stack"]}]


def score(seed: int, program: KeeperProgram, report: Json) -> Score:
    """Where one leak gave several findings, the first must be right, and none may be wrong."""
    findings = findings_of_leak(program, report)
    if not findings:
        return Score(seed, program.kinds, set())
    names = [[keeper["name"] for keeper in finding.get("keepers", [])] for finding in findings]
    at = place(findings[0]["keepers"][0].get("at") if names[0] else None)
    (line,) = program.marked("keeps")
    is_wrong = any(each and not is_true_name(program, each[0]) for each in names)
    holds = {
        "right": bool(names[0]) and not is_wrong,
        "line": at == line == place(findings[0].get("culprit")),
        "wrong": is_wrong,
        "none": not names[0] and not is_wrong,
        "extra": any(not is_true_name(program, name) for each in names for name in each[1:]),
        "split": len(findings) > 1,
    }
    truth = f"{' or '.join(sorted(program.names))} at {line[0]}:{line[1]}"
    said = f"{names} at {at[0]}:{at[1]}, for {truth}"
    said = said if any(names) else findings[0].get("no_keeper", {}).get("reason", "")
    return Score(seed, program.kinds, {measure for measure in MEASURES if holds[measure]}, said)


def seeds_with(scores: list[Score], measure: str) -> list[int]:
    return [each.seed for each in scores if measure in each.measures]


def print_scores(scores: list[Score]) -> None:
    found = [each for each in scores if each.measures]
    print(f"  Leaks found: {len(found)}")
    print("  Seeds missed:", *(each.seed for each in scores if not each.measures))
    for measure, title in MEASURES.items():
        count = len(seeds_with(found, measure))
        print(f"  {title}: {count} ({count / max(len(found), 1):.1%})")
    print(f"  {'Kind (a program has several)':30}{'found':>6}", *(f"{column:>6}" for column in COLUMNS))
    for kind in sorted({kind for each in found for kind in each.kinds}):
        chosen = [each for each in found if kind in each.kinds]
        print(f"  {kind:30}{len(chosen):6}", *(f"{len(seeds_with(chosen, c)):6}" for c in COLUMNS))
    for each in found:
        faults = sorted(each.measures - {"right", "line"}) + ["line"] * ("line" not in each.measures)
        if each.said and faults:
            print(f"  Seed {each.seed} ({', '.join(faults)}): {each.said}")
