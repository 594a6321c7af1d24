"""Innocent habits for the generated programs. None is a leak, and each holds megabytes."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

MIB = 1 << 20
BYTES_HEADER = 33
LARGE_MIB = (20, 28)  # clear of the 16 MiB that a report must mention, even after sampling


@dataclass
class Code:
    """Statements around a loop whose turn is `step`."""

    before: list[str] = field(default_factory=list)
    each_step: list[str] = field(default_factory=list)
    before_epoch: list[str] = field(default_factory=list)
    after_epoch: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def grows(name: str, reason: str | None) -> str:
    """Marks a line of large growth that is no leak. The reason is None where the rule leaves it open."""
    return f"  # grows: {name}, {reason or 'any'}"


class Habits:
    """Writes one habit, whose variable is `name`, for a loop of `steps` turns."""

    KINDS = (
        *("full_deque", "saturating_cache", "data_set", "warm_up", "epoch_outputs", "queue", "epoch_summary"),
        *("checkpoint", "filling_deque", "filling_lru_cache", "cleared_after_loop"),
    )

    def __init__(self, rng: random.Random, name: str, steps: int, is_large: bool) -> None:
        self.rng, self.name, self.steps, self.is_large = rng, name, steps, is_large
        self.mib = rng.uniform(*LARGE_MIB) if is_large else rng.uniform(2, 12)
        self.choose_size(10 if is_large else 7)
        self.reason_before_loop: str | None = None
        self.reason_in_loop: str | None = None

    def choose_size(self, least_power: int) -> None:
        """Habits that replace their blocks many times over take larger ones, to stay cheap."""
        self.size = int(2 ** self.rng.uniform(least_power, 17))
        self.count = max(int(self.mib * MIB / (self.size + BYTES_HEADER)), 20)

    def blocks(self, number: object) -> str:
        return f"[byte * {self.size} for _ in range({number})]"

    def evenly(self, steps: int) -> str:
        """How many blocks to take in this step, so as to take `count` in every `steps`."""
        return f"(step + 1) * {self.count} // {steps} - step * {self.count} // {steps}"

    def mark(self, reason: str | None, name: str | None = None) -> str:
        return grows(name or self.name, reason) if self.is_large else ""

    def stay_small(self) -> None:
        self.is_large, self.mib = False, min(self.mib, 12)
        self.choose_size(11)

    def write(self, kind: str) -> Code:
        code: Code = getattr(self, kind)()
        return code

    def full_deque(self) -> Code:
        self.choose_size(11)
        full_at = int(self.steps * self.rng.uniform(0.25 if self.is_large else 0.05, 0.4))
        return self.deque(self.count, full_at)

    def filling_deque(self) -> Code:
        return self.deque(int(self.count * self.rng.uniform(1.2, 4)), self.steps)

    def deque(self, bound: int, steps: int) -> Code:
        add = f"{self.name}.extend({self.blocks(self.evenly(steps))}){self.mark('bounded')}"
        return Code([f"{self.name} = collections.deque(maxlen={bound})"], [add])

    def filling_lru_cache(self) -> Code:
        self.choose_size(10)
        mark, bound = self.mark("bounded"), int(self.count * self.rng.uniform(1.2, 4))
        cached = [f"@functools.lru_cache(maxsize={bound})", f"def {self.name}(step, part):"]
        return Code(
            [*cached, f"    return byte * {self.size}{mark}"],
            [f"for part in range({self.evenly(self.steps)}):", f"    {self.name}(step, part){mark}"],
        )

    def saturating_cache(self) -> Code:
        self.stay_small()
        draws = f"range({self.count * 12 // self.steps + 1})"
        entries = f"(rng.randrange({self.count}), byte * {self.size}) for _ in {draws}"
        return Code([f"{self.name} = {{}}"], [f"{self.name}.update({entries})"])

    def data_set(self) -> Code:
        load = f"{self.name} = {self.blocks(self.count)}{self.mark(self.reason_before_loop)}"
        return Code([load], [f"sample = len(rng.choice({self.name}))"])

    def warm_up(self) -> Code:
        steps = int(self.steps * self.rng.uniform(0.05, 0.4))
        add = f"    {self.name} += {self.blocks(self.evenly(steps))}{self.mark(self.reason_in_loop)}"
        return Code([f"{self.name} = []"], [f"if step < {steps}:", add])

    def epoch_outputs(self) -> Code:
        self.choose_size(10)
        epoch = self.steps // self.rng.choice([4, 5] if self.is_large else [3, 4, 5, 7, 10])
        add = f"{self.name} += {self.blocks(self.evenly(epoch))}{self.mark('released')}"
        return Code([], [f"if step % {epoch} == 0:", f"    {self.name} = []", add])

    def queue(self) -> Code:
        self.stay_small()
        turn = f"{self.name} = {self.name}[rng.randrange(5):] + [{self.blocks(self.count // 40 + 1)}]"
        return Code([f"{self.name} = []"], [turn])

    def epoch_summary(self) -> Code:
        self.stay_small()
        epoch = self.steps // self.rng.randint(3, 10)
        return Code([], [f"{self.name} = {self.blocks(self.count)} if (step + 1) % {epoch} == 0 else None"])

    def checkpoint(self) -> Code:
        self.stay_small()
        return Code([], [f"{self.name} = " + self.blocks(f"{self.count} * (step == {self.steps - 2})")])

    def collected(self, reason: str | None) -> Code:
        add = f"{self.name} += {self.blocks(self.evenly(self.steps))}{self.mark(reason)}"
        return Code([f"{self.name} = []"], [add])

    def cleared_after_loop(self) -> Code:
        code = self.collected("released")
        code.after = [f"total = sum(map(len, {self.name}))", release(self.rng, self.name)]
        return code


def release(rng: random.Random, name: str) -> str:
    return rng.choice(["{}.clear()", "del {}", "{} = []", "{} = None", "del {}[:]"]).format(name)
