"""Rust's names are demangled for people, while what the gate stored goes on matching."""

import gzip
import json

import pytest

# The id and the suppression that mleak 0.1 wrote for each of Rust's two schemes.
STORED = {
    "LEGACY": ("da671bb71442", "leak:rust:alloc::raw_vec::finish_grow::hd4cfbc7089650085"),
    "V0": ("dd4f264837d0", "leak:rust:_RNvNtCslNYArtu3iFV_5alloc7raw_vec11finish_grow"),
}


@pytest.fixture(params=STORED)
def scheme(request, mleak, build):
    program = build("rust_symbols.c", "-O0", "-g0", f"-D{request.param}", output=f"{request.param}/rust")
    mleak.trace(program, MLEAK_REPORT=0, MLEAK_KEEPERS=0)
    return request.param


def test_the_text_names_the_programs_own_function(mleak, scheme):
    text = mleak.command("report").stdout
    assert "\n   leak::Store::keep  " in text and "raw_vec" not in text
    mleak.command("pack")
    assert mleak.command("report", "run.mleak.zst").stdout == text


def test_other_formats_have_the_full_name(mleak, scheme):
    full = f"<leak::Store<{'u64' if scheme == 'V0' else 'T'}> as leak::Keep>::keep"
    mleak.command("report", "--write=pprof=profile", "--write=sarif=results")
    assert full.encode() in gzip.decompress((mleak.folder / "profile").read_bytes())
    assert json.dumps(full) in (mleak.folder / "results").read_text()
    assert full in [frame.get("function") for frame in mleak.report()["findings"][0]["stack"]]


def test_a_suppression_may_use_the_name_that_is_shown(mleak, scheme):
    for name, status in (("leak::Store::keep$", 0), ("as leak::Keep>::keep", 0), ("leak::Store::other", 1)):
        (mleak.folder / "known").write_text(f"leak:{name}")
        mleak.command("check", "--suppressions", "known", status=status)


def test_stored_ids_and_suppressions_still_match(mleak, scheme):
    known_id, suppression = STORED[scheme]
    assert [finding["id"] for finding in mleak.report()["findings"]] == [known_id]
    (mleak.folder / "known").write_text(suppression)
    mleak.command("check", "--suppressions", "known")
