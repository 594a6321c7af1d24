"""Records programs under an installed mleak, each as a pack and the truth that its header and marks give.

A NAME is FOLDER/PROGRAM[:VARIANT], or a FOLDER, of tests/programs: jobs, phases or verdict. The variants
are `healthy` and `leaking` in jobs, and `plain` and `fixed` elsewhere. By default all are recorded.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from _launch import HOST, NEUTRAL, PROGRAMS, ROOT, LaunchError, environment_of, launch
from _truth import Truth, header_field, healthy_truth_of, shortfall, truth_of

FOLDERS = ("jobs", "phases", "verdict")


@dataclass
class Recording:
    source: Path
    variant: str
    arguments: list[str]
    truth: Truth

    @property
    def name(self) -> str:
        return f"{self.source.parent.name}-{self.source.stem}-{self.variant}"


def recordings_of(source: Path, length: int) -> list[Recording]:
    truth, healthy = truth_of(source), healthy_truth_of(source)
    if source.parent.name == "jobs":
        clean = Recording(source, "healthy", [str(length)], healthy)
        leaking = Recording(source, "leaking", [str(length), "leak"], truth)
        return [clean, leaking] if truth.expect == "leak" else [clean]
    plain, fixed = (
        Recording(source, "plain", [], truth),
        Recording(source, "fixed", ["fixed"], healthy),
    )
    return [plain, fixed] if header_field(source, "Usage") else [plain]


def named(name: str, length: int) -> list[Recording]:
    path, _, variant = name.partition(":")
    folder, _, stem = path.partition("/")
    sources = sorted((PROGRAMS / folder).glob("[a-z]*.*")) if folder in FOLDERS else []
    return [
        recording
        for source in sources
        if stem in ("", source.stem, source.name)
        for recording in recordings_of(source, length)
        if variant in ("", recording.variant)
    ]


def local_names_in(pack: Path, places: list[Path]) -> list[str]:
    content = subprocess.check_output(["zstd", "--decompress", "--stdout", pack])
    names = {f"{place}/" for place in places if place not in NEUTRAL} | ({socket.gethostname()} - {HOST})
    # As whole words, since a host's name may be as short as `vm`.
    patterns = {name: rf"(?<![\w./-]){re.escape(name)}" + r"(?![\w-])" * (name[-1] != "/") for name in names}
    strings = b"\n".join(re.findall(rb"[ -~]{6,}", content)).decode()
    return [name for name, pattern in patterns.items() if re.search(pattern, strings)]


def record(prefix: Path, recording: Recording, corpus: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        launch(prefix, recording.source, recording.arguments, folder, neutral=True)
        pack = folder / "run.mleak.zst"
        places = [prefix, ROOT, Path.home(), folder, environment_of(recording.source)]
        if names := local_names_in(pack, places):
            raise LaunchError(f"the pack names {', '.join(names)}")
        shutil.copy(pack, corpus / f"{recording.name}.mleak.zst")
        (corpus / f"{recording.name}.json").write_text(json.dumps(asdict(recording.truth)) + "\n")
        wrong = shortfall(recording.truth, json.loads((folder / "report.json").read_text()))
        return f"{pack.stat().st_size / 1000:6.0f} kB  {f'misjudged, {wrong}' if wrong else 'right'}"


def main() -> int:
    parser = argparse.ArgumentParser(
        "record-corpus", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prefix", type=Path, metavar="PREFIX", help="holds bin/mleak and lib/libmleak.so")
    parser.add_argument("names", nargs="+", metavar="NAME", help="such as phases, or jobs/keras_fit:leaking")
    parser.add_argument("--length", type=int, default=1, help="of the jobs")
    parser.add_argument("--into", type=Path, default=ROOT / "tests/corpus", metavar="FOLDER")
    options = parser.parse_args()
    if not (options.prefix / "bin/mleak").exists():
        parser.error(f"there is no {options.prefix / 'bin/mleak'}")
    if unknown := [name for name in options.names if not named(name, options.length)]:
        parser.error(f"there is no {', '.join(unknown)}")
    options.into.mkdir(parents=True, exist_ok=True)
    failures = 0
    for recording in (each for name in options.names for each in named(name, options.length)):
        try:
            outcome = record(options.prefix.resolve(), recording, options.into)
        except LaunchError as error:
            outcome, failures = f"not recorded: {error}", failures + 1
        print(f"{recording.name:44}{outcome}", flush=True)
    print(f"The corpus takes {sum(pack.stat().st_size for pack in options.into.glob('*.zst')) / 1e6:.1f} MB")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
