import subprocess

from harness import ROOT, exports

LINKERS_OWN = {"__etext", "_init", "_fini"}
LISTS = """
#include "shim/hooks/cuda/entries.h"
#include "shim/hooks/list.h"
#define X(symbol, ...) symbol
listed: WRAPPING_HOOKS(X) REPLACING_HOOKS(X) FRAMEWORK_HOOKS(X) OWN_EXPORTS(X) DRIVER_ENTRIES(X)
"""


def test_the_shim_exports_exactly_what_its_list_of_hooks_says(mleak):
    expanded = subprocess.check_output(["gcc", "-E", "-P", f"-I{ROOT}", "-"], input=LISTS, text=True)
    assert sorted(exports(mleak.shim).keys() - LINKERS_OWN) == sorted(
        expanded.partition("listed:")[2].split()
    )
