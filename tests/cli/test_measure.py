import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mee.cli import measure
from mee.sim.report.bundle import COMMANDS, MEASURED
from mee.spec.results import Kind, sources_of
from mee.support.sources import package_folder
from tests.cli.test_bench_dma import AXI

SMALL = " ".join([*AXI, "--size", "16K", "--latency", "0"])


def states(mee, folder):
    return dict(line.split()[:2] for line in mee("measure", folder, "--list").out.splitlines())


def test_every_bundled_result_has_its_command():
    assert {path.stem for path in MEASURED.glob("*.json")} == set(COMMANDS)


@pytest.mark.long
def test_no_bundled_result_is_stale_or_missing(mee):
    assert set(states(mee, str(MEASURED)).values()) == {"current"}


def test_what_is_missing_or_stale_is_measured_and_a_failure_keeps_the_old_file(mee, monkeypatch):
    monkeypatch.setattr(measure, "COMMANDS", {"bad": "bench --only nothing", "good": SMALL})
    old = json.loads((MEASURED / "area-maee.json").read_text()) | {"sources": "0123"}
    Path("out").mkdir()
    Path("out/bad.json").write_text(json.dumps(old))
    assert states(mee, "out") == {"bad": "stale", "good": "missing"}

    result = mee("measure", "out")
    assert (result.status, result.err.endswith(": bad\n")) == (1, True)
    assert json.loads(Path("out/bad.json").read_text()) == old
    assert json.loads(Path("out/good.json").read_text())["tools"]["verilator"]
    assert states(mee, "out") == {"bad": "stale", "good": "current"}
    assert "0 measured, 1 already current" in mee("measure", "out", "--only", "G*").err


def test_the_plots_are_drawn_from_the_folder(mee):
    pytest.importorskip("matplotlib")
    shutil.copytree(MEASURED, "out")
    area = json.loads(Path("out/area-maee.json").read_text())
    area |= {"format": 2, "kind": Kind.SYNTH_FPGA, "sources": sources_of(Kind.SYNTH_FPGA)}
    Path("out/area-maee.json").write_text(json.dumps({"tools": {}} | area))
    assert mee("measure", "out", "--only", "area-maee", "--plots", "plots").status == 0
    assert {path.stem for path in Path("plots").glob("*.png")} == {"cost", "latency", "cruise"}


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--only area-*,nothing", "'nothing': no result"), ("--only tamper", "is not JSON")],
)
def test_bad_input_measures_nothing_and_overwrites_nothing(mee, flags, message):
    Path("tamper.json").write_text("my notes")
    result = mee("measure", ".", *flags.split())
    assert (result.status, message in result.err) == (2, True)
    assert [path.read_text() for path in Path().glob("*.json")] == ["my notes"]


@pytest.mark.parametrize(
    ("changed", "stale"),
    [
        (None, ""),
        ("cli/bench.py", ""),
        ("cache/cache.py", "synth-fpga bench tamper"),
        ("sw/linux/kernel.options", "bench tamper"),
        ("sim/tamper/attacks.py", "tamper"),
        ("targets/synth/routing.py", "synth-fpga"),
    ],
)
def test_a_copy_has_the_same_digests_until_source_behind_them_changes(tmp_path, changed, stale):
    copy, kinds = tmp_path / "mee", ("synth-fpga", "bench", "tamper")
    shutil.copytree(package_folder("mee"), copy)
    for name in ("soc", "sim", "sw", "targets"):
        shutil.copytree(package_folder(f"mee.{name}"), copy / name, dirs_exist_ok=True)
    if changed:
        (copy / changed).write_text((copy / changed).read_text() + "\n")
    script = f"from mee.spec.results import *; print(*(sources_of(Kind(k)) for k in {kinds}))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    pairs = zip(kinds, printed.split(), strict=True)
    assert [kind for kind, digest in pairs if digest != sources_of(Kind(kind))] == stale.split()
