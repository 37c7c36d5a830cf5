"""The reference boards' bitstreams, with the real tools: ./run test-release."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

OPEN = "--toolchain yosys+nextpnr"
MISSES = pytest.mark.xfail(strict=True, reason="misses timing; see docs/results/fpga.md")


@pytest.mark.parametrize(
    ("board", "flags", "mhz"),
    [
        ("ulx3s", "", 50),
        *(("arty", f"{OPEN} --nextpnr-seed {seed}", 100) for seed in (1, 2)),
        pytest.param("arty", f"{OPEN} --nextpnr-seed 3", 100, marks=MISSES),
        ("arty", f"{OPEN} --cpu-variant linux", 100),
        ("arty", f"{OPEN} --variant a7-100", 100),
        ("digilent_arty_s7", OPEN, 100),
    ],
)
def test_the_default_soc_meets_timing(tmp_path, board, flags, mhz):
    command = [Path(sys.executable).with_name("mee"), "build", board, "--build", *flags.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "Timing:  met" in result.stdout and f"needs {mhz}.00 MHz" in result.stdout
    (bitstream,) = tmp_path.glob("build/*/gateware/*.bit")
    assert bitstream.stat().st_size > 500_000
