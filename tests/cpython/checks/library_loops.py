"""Compares the loops around the standard library's simple statements with those in its syntax trees."""

import ast
import dis
import glob
import os
import tokenize

from bytecode_reader import code_type, line_of, loops_at

LOOPS = (ast.For, ast.AsyncFor, ast.While)
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
INNER_CODE = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


def find_statements(node, around, found):
    if isinstance(node, (ast.Assign, ast.AugAssign, ast.Expr)):
        if not any(isinstance(each, INNER_CODE) for each in ast.walk(node)):
            found[node.lineno] = around
        return
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            continue
        inside = [*around, node] if isinstance(node, LOOPS) and child in node.body else around
        if getattr(child, "lineno", 0) != getattr(node, "lineno", -1):
            find_statements(child, [] if isinstance(node, SCOPES) else inside, found)


def all_code(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, code_type):
            yield from all_code(constant)


def is_loop(code, loop, node):
    is_for = isinstance(node, ast.For)
    has_slot = loop.slot >= 0
    return node.lineno <= line_of(code, loop.start) <= node.body[0].lineno and has_slot == is_for


def compare(path):
    """Yields for each statement whether all its loops were found, and whether all that were found are its."""
    with tokenize.open(path) as file:
        tree = ast.parse(file.read())
    statements = {}
    find_statements(tree, [], statements)
    for code in all_code(compile(tree, path, "exec")):
        if not any(statements.get(line) for _, line in dis.findlinestarts(code)):
            continue
        done = set()
        for offset, line in dis.findlinestarts(code):
            if line in statements and line not in done:
                done.add(line)
                loops, nodes = loops_at(code, offset), statements[line]
                is_true = all(any(is_loop(code, loop, node) for node in nodes) for loop in loops)
                yield f"{path}:{line}", len(loops) >= len(nodes), is_true and len(loops) <= len(nodes)


folder = os.path.dirname(os.__file__)
paths = sorted(glob.glob(f"{folder}/*.py") + glob.glob(f"{folder}/asyncio/*.py"))
results = [result for path in paths for result in compare(path)]
missed = [place for place, is_complete, _ in results if not is_complete]
wrong = [place for place, _, is_true in results if not is_true]
print(len(results), "statements,", len(missed), "with a loop missed,", len(wrong), "with a wrong one")
assert len(results) > 3000
# Both are on the way out of a loop. What comes before a `break` or a `raise` may lie beyond the last jump
# back, and the compiler copies a `finally`, or the function's last lines, to where the loop is left.
assert len(missed) < len(results) / 100, missed
assert len(wrong) < len(results) / 1000, wrong
