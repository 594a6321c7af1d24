"""Runs job.py to its keeping line's third turn, and prints whether the names there lead to the first item.

Usage: check_truth.py FILE LINE NAME...
"""

import contextlib
import gc
import os
import runpy
import sys
import threading
import types

KEEPING_LINE, NAMES = (sys.argv[1], int(sys.argv[2])), sys.argv[3:]
items = []


def values_of(names, frame):
    while frame:
        for name in names:
            with contextlib.suppress(NameError, AttributeError):
                yield eval(name, frame.f_globals, frame.f_locals)
        frame = frame.f_back


def leads_to(start, goal):
    # A module's globals lead to everything.
    seen, pending = {id(vars(module)) for module in sys.modules.values()}, [start]
    while pending and (each := pending.pop()) is not goal:
        if id(each) not in seen and not isinstance(each, (type, types.ModuleType)):
            seen.add(id(each))
            pending += [*gc.get_referents(each), *(each if isinstance(each, dict) else ())]
    return each is goal


def trace(frame, event, _):
    if event == "line" and (os.path.basename(frame.f_code.co_filename), frame.f_lineno) == KEEPING_LINE:
        items.append(next(values_of(["item"], frame)))
        if len(items) == 3:
            keepers = list({id(each): each for each in values_of(NAMES, frame)}.values())
            print([leads_to(keeper, items[0]) for keeper in keepers], flush=True)
            os._exit(0)
    return trace


def trace_own_files(frame, *_):
    return trace if os.path.basename(frame.f_code.co_filename) == KEEPING_LINE[0] else None


sys.path.insert(0, os.getcwd())
threading.settrace(trace_own_files)
sys.settrace(trace_own_files)
runpy.run_path("job.py")
