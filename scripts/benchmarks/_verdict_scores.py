"""Compares reports with the truth of the generated programs."""

from __future__ import annotations

from dataclasses import dataclass

from _programs import LEAK_SIZES, Program
from _truth import Json, mentioned_lines


@dataclass
class Score:
    seed: int
    program: Program
    is_found: bool
    is_false_alarm: bool  # an innocent line is accused, or the verdict is inconclusive
    unmentioned: list[str]
    wrong_reasons: list[str]


def score(seed: int, program: Program, report: Json) -> Score:
    findings, accumulations = report["findings"], report.get("accumulations", [])
    are_right = [
        finding["kind"] == "leak" and bool(mentioned_lines("job.py", finding) & program.leak_lines)
        for finding in findings
    ]
    unmentioned, wrong_reasons = [], []
    for name, growth in program.growths.items():
        entries = [
            each for each in findings + accumulations if mentioned_lines("job.py", each) & growth.lines
        ]
        reasons = [entry["reason"] for entry in entries if "reason" in entry]
        if not entries:
            unmentioned.append(name)
        elif growth.reason and reasons and growth.reason not in reasons:
            wrong_reasons.append(f"{name} is {growth.reason}, not {reasons[0]}")
    is_false_alarm = not all(are_right) or report["verdict"] == "inconclusive"
    return Score(seed, program, any(are_right), is_false_alarm, unmentioned, wrong_reasons)


def print_found(label: str, scores: list[Score]) -> None:
    missed = [each.seed for each in scores if not each.is_found]
    print(
        f"  {label:28}{len(scores) - len(missed)}/{len(scores)}", *(["  missed:", *missed] if missed else [])
    )


def print_by_fault(faults: list[tuple[str, int]]) -> None:
    for fault in sorted({fault for fault, _ in faults}):
        print(f"    {fault}:", *(seed for each, seed in faults if each == fault))


def print_scores(scores: list[Score]) -> None:
    leaking = [each for each in scores if each.program.leak_mib]
    print_found("Leaks caught:", leaking)
    for mib in LEAK_SIZES:
        print_found(f"  {mib} MiB", [each for each in leaking if each.program.leak_mib == mib])
    kinds = {(place, kind) for each in leaking for place, kind in enumerate(each.program.leak_kinds)}
    for _, kind in sorted(kinds):
        print_found(f"  {kind}", [each for each in leaking if kind in each.program.leak_kinds])
    alarms = [each.seed for each in scores if each.is_false_alarm]
    print(f"  False alarms: {len(alarms)}", *(["  seeds:", *alarms] if alarms else []))
    unmentioned = [(name, each.seed) for each in scores for name in each.unmentioned]
    growths = sum(len(each.program.growths) for each in scores)
    print(f"  Large growth not mentioned: {len(unmentioned)} of {growths}")
    print_by_fault(unmentioned)
    wrong = [(what, each.seed) for each in scores for what in each.wrong_reasons]
    print(f"  Wrong reasons: {len(wrong)}")
    print_by_fault(wrong)
