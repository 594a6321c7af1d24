"""Writes Python programs of several phases, whose truth follows from the table in docs/judging.md.

Each may load, then trains, serves or runs a plain loop, and may evaluate or idle. Every phase has innocent
habits. Programs with odd seeds also have one leak, in the middle phase.
"""

from __future__ import annotations

import random
import re
from dataclasses import dataclass

from _habits import BYTES_HEADER, MIB, Code, Habits, grows, release
from _phases import SCOPES, STAND_IN, Phase, idle, new_phase, serve, work

LEAK_SIZES = (1.5, 2, 4, 8, 16, 32)
PACES = ("each step", "now and then", "starting late", "each epoch", "each fold")
FATES = ("held at exit", "freed at return", "cancelled")
WORK = 3_500_000  # bytes that the middle phase compresses, in about a tenth of a second

PREAMBLE = """\
import collections, functools, os, random, sys, time, zlib
rng, byte = random.Random({seed}), b"x"
def numbers(count):
    yield from range(count)
"""
MARKS = ["import ctypes", 'mark = getattr(ctypes.CDLL(None), "mleak_mark_step", int)']
GRADIENTS = [
    'sys.path.insert(0, os.path.abspath("site-packages"))',
    "import jax",
    "gradient = jax.value_and_grad(zlib.compress)",
]
WAITER = [
    "async def wait_with(blocks, event):",
    "    try:",
    "        await event.wait()",
    "    finally:",
    "        zlib.compress(rng.randbytes({work}))",
]


@dataclass
class Growth:
    """Over 16 MiB, and no leak."""

    lines: set[int]
    reason: str | None  # None where the table leaves it open


@dataclass
class Program:
    files: dict[str, str]
    main_phase: str
    leak_mib: float
    leak_lines: set[int]
    leak_kinds: list[str]
    growths: dict[str, Growth]
    features: set[str]


def hoard(rng: random.Random, phase: Phase, mib: float, pace: str, keep: str, mark: str) -> Code:
    """Keeps `mib` over the phase, by the statement `keep`, which takes a list of blocks."""
    size = min(int(2 ** rng.uniform(7 if mib < 16 else 9, 17)), int(mib * MIB / 60))
    count = mib * MIB / (size + BYTES_HEADER)
    if pace in ("each epoch", "each fold"):
        blocks = f"[byte * {size} for _ in range({round(count / phase.epochs)})]"
        if pace == "each epoch":
            return Code(after_epoch=[keep.format(blocks) + mark])
        after = ["del model"]  # or the last fold's would outlive a release of the rest
        return Code([], [], [f"model = {blocks}{mark}"], [keep.format("model") + mark], after)
    start = int(phase.steps * rng.choice([0.25, 0.5])) if pace == "starting late" else 0
    period = phase.steps // 12 if pace == "now and then" else 1
    share = count / len(range(start, phase.steps, period))
    jitter = rng.choice(["1", "rng.uniform(0.5, 1.5)"])
    # The hardest kind keeps a part of what a busy line allocates.
    blocks = f"[byte * {size} for _ in range(due * {rng.choice([1, 1, 4])})][:due]"
    due = f"    due = int({share:.3f} * {jitter} + rng.random())"
    return Code(
        [], [f"if step >= {start} and step % {period} == 0:", due, f"    {keep.format(blocks)}{mark}"]
    )


class Writer:
    def __init__(self, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.top = PREAMBLE.format(seed=seed).splitlines()
        self.ending: list[str] = []
        self.files: dict[str, str] = {}
        self.main_phase = rng.choice(["training", "training", "serving", "working"])
        self.loaded = None if self.main_phase == "working" else "loaded"
        self.leak_mib = rng.choice(LEAK_SIZES) if seed % 2 else 0
        self.leak_kinds: list[str] = []
        self.features = {self.main_phase}

    def add_habits(self, phase: Phase, number: int) -> None:
        self.features |= {phase.loop, phase.scope}
        for kind in self.rng.sample(Habits.KINDS, number):
            habit = Habits(self.rng, f"{phase.name}_{kind}", phase.steps, self.rng.random() < 0.25)
            habit.reason_before_loop = None if phase.name == "evaluating" else self.loaded
            habit.reason_in_loop = self.loaded if phase.name == "loading" else None
            phase.parts.append(habit.write(kind))
            self.features.add(f"large {kind}" if habit.is_large else kind)

    def loading(self) -> list[str]:
        rng = self.rng
        way = rng.choice(["none", "at once", "shards", "joined", "joined and released"])
        phase = new_phase(rng, "loading")
        shards = Habits(rng, "shards", phase.steps, rng.random() < 0.6)
        self.features.add(f"load {way}")
        if way == "none":
            return []
        if way == "at once":
            return [f"data = byte * {int(shards.mib * MIB)}{shards.mark(self.loaded, 'data')}"]
        # Loading may outlast training or serving. A plain loop has only its share of the time to show for it.
        phase.parts.append(
            work(rng, phase, WORK * rng.choice([0.2, 0.5, 1.5] if self.loaded else [0.1, 0.3]))
        )
        self.add_habits(phase, rng.randint(0, 1))
        if way == "shards":
            code, phase.results = shards.collected(self.loaded or "stopped"), ["shards"]
        else:
            code, phase.results = shards.collected(self.loaded if way == "joined" else "released"), ["data"]
            code.after = [f"data = b''.join(shards){shards.mark(self.loaded, 'data')}"]
            code.after += [] if way == "joined" else [release(rng, "shards")]
        phase.parts.append(code)
        return phase.lines()

    def plant_leak(self, phase: Phase, pace: str, fate: str) -> None:
        keep, setup = "kept.extend({})", ["kept = []"]
        if fate == "cancelled":
            keep, setup = "asyncio.create_task(wait_with({}, never))", ["never = asyncio.Event()"]
            tasks = {"each step": phase.steps, "starting late": phase.steps, "now and then": 12}
            self.top += [line.format(work=WORK // tasks.get(pace, phase.epochs)) for line in WAITER]
        code = hoard(self.rng, phase, self.leak_mib, pace, keep, "  # culprit")
        (self.top if fate == "held at exit" else code.before).extend(setup)
        phase.parts.append(code)
        self.leak_kinds = [self.main_phase, pace, fate]

    def plant_released_hoard(self, phase: Phase, pace: str) -> None:
        """It has a leak's very curve, until the program's last statement."""
        mib = self.rng.choice([2, 8, 24, 32])
        mark = grows("kept", "released") if mib > 16 else ""
        phase.parts.append(hoard(self.rng, phase, mib, pace, "kept.extend({})", mark))
        self.top.append("kept = []")
        self.ending.append("del kept")
        self.features.add(f"released hoard, {pace}")

    def middle(self) -> list[str]:
        rng, name = self.rng, self.main_phase
        pace = rng.choice(["each step", *(PACES[:3] if name == "serving" else PACES)])
        fate = rng.choice(["held at exit", *(FATES[:2] if name == "serving" else FATES)])
        scope = dict(zip(FATES, [None, *SCOPES[1:]]))[fate]
        phase = new_phase(rng, name, "epochs" if pace in PACES[3:] else None, scope)
        self.top += ["import asyncio"] * (scope == "coroutine")
        is_marked = name == "training" and rng.random() < 0.4
        has_gradients = name == "training" and not is_marked
        phase.parts.append(work(rng, phase, WORK, "gradient" if has_gradients else "zlib.compress"))
        self.add_habits(phase, rng.randint(1, 3))
        if self.leak_mib:
            self.plant_leak(phase, pace, fate)
        elif rng.random() < 0.2:
            self.plant_released_hoard(phase, pace)
        if name != "serving" and rng.random() < 0.2:
            phase.parts.append(Code([], [f"time.sleep({0.1 / phase.steps})"]))
        if is_marked:
            self.top += MARKS
            phase.parts.append(Code([], ["mark()"]))
        if has_gradients:
            self.top += GRADIENTS
            self.files |= STAND_IN
        if name == "serving":
            self.top += ["import select, socket", *serve(rng, phase).splitlines()]
        if self.leak_mib and name == "training":
            self.leak_kinds[0] = "training with marks" if is_marked else "training without marks"
        return phase.lines()

    def afterwards(self) -> list[str]:
        rng = self.rng
        if self.main_phase == "serving":
            return idle(rng)
        if self.main_phase == "working" or rng.random() < 0.25:
            return []
        phase = new_phase(rng, "evaluating")
        phase.parts.append(work(rng, phase, WORK * rng.choice([0.3, 1, 1.5])))
        self.add_habits(phase, rng.randint(0, 1))
        if rng.random() < 0.5:
            phase.parts.append(
                Habits(rng, "predictions", phase.steps, rng.random() < 0.6).collected("stopped")
            )
            phase.results = ["predictions"]
            self.features.add("predictions")
        return phase.lines()


def generate(seed: int) -> Program:
    writer = Writer(seed)
    phases = [*writer.loading(), *writer.middle(), *writer.afterwards()]
    lines = [*writer.top, *phases, *writer.ending, "# end of program"]
    growths: dict[str, Growth] = {}
    for number, line in enumerate(lines, 1):
        if match := re.search(r"# grows: (\w+), (\w+)$", line):
            reason = None if match[2] == "any" else match[2]
            growths.setdefault(match[1], Growth(set(), reason)).lines.add(number)
    return Program(
        {"job.py": "\n".join(lines) + "\n"} | writer.files,
        writer.main_phase,
        writer.leak_mib,
        {number for number, line in enumerate(lines, 1) if line.endswith("# culprit")},
        writer.leak_kinds,
        growths,
        writer.features | set(writer.leak_kinds),
    )
