"""Prints cpython/opcodes.c, given one interpreter of each version:

    python3 scripts/opcode_tables.py ~/.cache/mleak-tests/python3.*/bin/python3 >cpython/opcodes.c

Each interpreter runs this file to describe itself, so it keeps to what Python 3.6 has.
"""

import dis
import json
import opcode
import re
import subprocess
import sys
import textwrap
from typing import Any

VERSION = sys.version_info[0] * 100 + sys.version_info[1]

# The first that matches counts.
KINDS = [
    ("HIDDEN", "ENTER_EXECUTOR|TRACE_RECORD|LINE|INSTRUCTION|CACHE|RESERVED"),
    ("PREFIX", "EXTENDED_ARG"),
    ("FOR", "FOR_ITER"),
    ("ASYNC_FOR", "GET_ANEXT"),
    ("SEND", "SEND"),
    ("JUMP", "JUMP_(FORWARD|ABSOLUTE|BACKWARD.*)|CONTINUE_LOOP"),
    ("EXIT", "RETURN_(VALUE|CONST)|RAISE_VARARGS|BREAK_LOOP"),
    ("RERAISE", "RERAISE"),
    ("END_HANDLER", "POP_EXCEPT|END_FINALLY"),
    ("STORE_LOCAL", "STORE_FAST"),
    ("STORE_PAIR", "STORE_FAST_(LOAD|STORE)_FAST"),
    ("STORE", "STORE_(NAME|GLOBAL|DEREF|ATTR|SUBSCR|SLICE)"),
    ("DELETE", "DELETE_.*"),
    ("UNPACK", "UNPACK_.*"),
    ("CONSTANT", "LOAD_(CONST|COMMON_CONSTANT)"),
    ("ATTRIBUTE", "LOAD_(ATTR|METHOD)"),
    ("PRECALL", "PRECALL"),
    ("CALL", "CALL(_KW|_METHOD|_FUNCTION.*)?"),
    ("POP", "POP_TOP"),
    ("OTHER", ".*"),
]
HIDDEN = ["HIDDEN", "NOWHERE", 0, 0, 0, 0, 0]
BYTE_SUM = 255

# Where dis.stack_effect gives a bound, or leaves out a generator's first value: (going on, jumping).
EFFECTS = {"GEN_START": (0, 0), "RETURN_GENERATOR": (1, 1), "EXTENDED_ARG": (0, 0), "NOP": (0, 0)}
if VERSION < 309:
    EFFECTS.update(BEGIN_FINALLY=(1, 1), END_FINALLY=(-1, -1), POP_FINALLY=(-1, -1), POP_EXCEPT=(-3, -3))
    EFFECTS.update(WITH_CLEANUP_START=(1, 1), WITH_CLEANUP_FINISH=(-2, -2))
if VERSION < 308:
    EFFECTS.update(SETUP_EXCEPT=(0, 6), SETUP_FINALLY=(0, 6), SETUP_WITH=(1, 6), SETUP_ASYNC_WITH=(0, 5))
    EFFECTS.update(FOR_ITER=(1, -1), JUMP_IF_TRUE_OR_POP=(-1, 0), JUMP_IF_FALSE_OR_POP=(-1, 0))


def effect(name: str, argument: int, jump: bool = False) -> int:
    number = dis.opmap[name]
    if name in EFFECTS:
        return EFFECTS[name][jump]
    if "PRECALL" in dis.opmap and name in ("PRECALL", "CALL"):  # as in later versions, CALL pops it all
        return -1 - argument if name == "CALL" else 0
    given = [argument] if number >= dis.HAVE_ARGUMENT else []
    return dis.stack_effect(number, *given, **({"jump": jump} if VERSION >= 308 else {}))


def measure(argument: int, mask: int) -> int:
    if mask == BYTE_SUM:
        return argument % 256 + argument // 256
    return bin(argument & mask).count("1") if mask else argument


def fit_effect(name: str) -> "list[int]":
    """Returns the effect, scale and mask of struct cpython_opcode."""
    arguments = [2, 3] if name == "BUILD_SLICE" else [*range(1, 17), 258]
    for mask in (0, 1, 4, 15, BYTE_SUM):
        for scale in (0, 1, -1, -2):
            rest = {effect(name, each) - scale * measure(each, mask) for each in arguments}
            if len(rest) == 1:
                return [rest.pop(), scale, mask]
    raise ValueError(f"no formula fits the stack effect of {name}")


def direction(name: str) -> str:
    number = dis.opmap[name]
    if number in dis.hasjabs:
        return "ABSOLUTE"
    if number not in dis.hasjrel or name == "END_ASYNC_FOR":  # whose argument only tells monitors of its loop
        return "NOWHERE"
    return "BACKWARD" if "BACKWARD" in name else "FORWARD"


def describe_opcode(name: str) -> "list[Any]":
    name = getattr(dis, "deoptmap", {}).get(name, name).replace("INSTRUMENTED_", "")
    kind = next(kind for kind, pattern in KINDS if re.fullmatch(pattern, name))
    if kind == "HIDDEN":
        return HIDDEN
    caches: Any = getattr(opcode, "_inline_cache_entries", [0] * 256)
    count = caches[dis.opmap[name]] if isinstance(caches, list) else caches.get(name, 0)
    jumps = direction(name)
    return [kind, jumps, count, *fit_effect(name), 0 if jumps == "NOWHERE" else effect(name, 2, jump=True)]


def describe_this_python() -> "tuple[int, list[Any]]":
    names = {number: name for name, number in getattr(dis, "_all_opmap", dis.opmap).items()}
    opcodes = [describe_opcode(names[number]) if number in names else HIDDEN for number in range(256)]
    return VERSION, opcodes


def describe(python: str) -> Any:
    return json.loads(subprocess.check_output([python, "-B", __file__, "--describe"]))


def print_tables(versions: "dict[int, list[Any]]") -> None:
    shapes = [
        HIDDEN,
        *map(list, sorted({tuple(each) for row in versions.values() for each in row} - {tuple(HIDDEN)})),
    ]
    print('/* Made by scripts/opcode_tables.py. */\n#include "cpython/opcodes.h"\n\n/* clang-format off */')
    print("static const struct cpython_opcode shapes[] = {")
    for kind, jumps, *numbers in shapes:
        print(f"    {{CPYTHON_OP_{kind}, CPYTHON_JUMPS_{jumps}, {', '.join(map(str, numbers))}}},")
    print("};\n\nstatic const uint8_t shape_numbers[][256] = {")
    for version in range(min(versions), max(versions) + 1):
        row = ", ".join(str(shapes.index(each)) for each in versions[version])
        print(f"    /* 3.{version % 100} */")
        print(textwrap.fill(f"{{{row}}},", 110, initial_indent=" " * 4, subsequent_indent=" " * 5))
    print(f"""}};
/* clang-format on */

const struct cpython_opcode *cpython_opcode(unsigned version, uint8_t number)
{{
    unsigned row = version - {min(versions)};
    return &shapes[row < sizeof shape_numbers / sizeof *shape_numbers ? shape_numbers[row][number] : 0];
}}""")


if __name__ == "__main__":
    if sys.argv[1:] == ["--describe"]:
        print(json.dumps(describe_this_python()))
    else:
        print_tables(dict(map(describe, sys.argv[1:])))
