"""The commands that the manual gives, so that the tests run those."""

import re

from harness import ROOT


def recipes(heading):
    """The shell blocks of one section of docs/clusters.md."""
    section = (ROOT / "docs/clusters.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S)
