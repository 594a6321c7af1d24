"""No leak. The job calls a shell, sort and a compiler, which never free before they exit.

Needs: python
Expect: clean
"""

import subprocess

subprocess.run("seq 500000 | sort -r | tail -n 1", shell=True, check=True)
subprocess.run(
    ["c++", "-xc++", "-O1", "-S", "-o", "/dev/null", "-"],
    check=True,
    input=b'#include <regex>\nstd::regex pattern("a+");\n',
)
