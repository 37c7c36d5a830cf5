"""An engine with a random master on every port, for as long as its clock runs: see traffic.h."""

import ctypes
import mmap
import struct

from mee.sim.testbench.engine import EngineTestbench
from mee.support.sizes import MIB
from tests.masters import PATIENCE
from tests.trust.frontends import EVENTS, NATIVE_PORTS, build

MASTERS = ("wishbone", "axi-read", "axi-write", "lite-read", "lite-write", *NATIVE_PORTS)
FRONTENDS = ("Wishbone", "AXI4", "AXI4", "AXI4-Lite", "AXI4-Lite", "native", "native")
NO_PAUSES = (0,) * len(MASTERS)
_OTHER_COUNTS = ("operations refused or cut short", "reads abandoned", "written bytes read back")


class _Tally(ctypes.Structure):
    _fields_ = (
        ("operations", ctypes.c_uint64 * len(MASTERS)),
        ("others", ctypes.c_uint64 * len(_OTHER_COUNTS)),
        ("events", ctypes.c_uint64 * len(EVENTS)),
        ("exposed", ctypes.c_uint64),
        ("fetched", ctypes.c_uint64),
        ("excused", ctypes.c_uint64),
        ("failure", ctypes.c_char * 200),
    )


def _packed(rows):
    return b"".join(struct.pack(f"<{len(row)}Q", *row) for row in rows), len(rows)


class TrafficBench(EngineTestbench):
    """A wrong byte, an error with no cause and a hang each fail an assertion in `tick`.

    truth: DRAM as the engine left it. `tally.exposed` says that a read of DRAM differed from it.
    """

    def __init__(self, rig, seed, patience=PATIENCE):
        layout, self.tally, self.port_bytes = rig.layout, _Tally(), rig.port_bits // 8
        super().__init__(
            layout, port_bits=rig.port_bits, bus_bits=rig.bus_bits, seed=seed, build=build
        )
        self.truth = mmap.mmap(-1, layout.dram_bytes)
        self.truth.write(self.dram[:MIB])
        view = (ctypes.c_char * len(self.truth)).from_buffer(self.truth)
        zero_bytes = layout.usable_bytes if layout.params.scheme.checked else 0
        reports = layout.config.on_tamper == "report"
        address = self.call("traffic_attach", view, zero_bytes, reports, patience, seed)
        self.tally = _Tally.from_address(address)
        self.behave(depths=[0] * len(MASTERS))

    def tick(self, count=1):
        super().tick(count)
        assert not self.tally.failure, self.tally.failure.decode()

    def behave(self, *, depths, pauses=NO_PAUSES, stay=16, writes=128):
        """The arguments are the fields of `Manner`."""
        self._manner = struct.pack("<16Q", *depths, *pauses, stay, writes)
        self.call("traffic_behave", self._manner)

    def visit(self, windows):
        """The masters keep to these ranges, which start and end on multiples of 128."""
        self.call("traffic_visit", *_packed([(each.start, each.stop) for each in windows]))

    def watch(self, places=()):
        """Forgets what was exposed. `tally.fetched` then tells of an altered fetch of these chunks.

        It stays zero for a chunk so short that it has no word of DRAM to itself. Under `report`,
        a line among them may give errors, and `tally.excused` tells of those.
        """
        layout, word, spans, line = self.layout, self.port_bytes, [], (0, 0)
        for level, position in places:
            extents = layout.extents(level, position)
            starts = (-(-each.start // word) * word for each in extents)
            own = [at for at, each in zip(starts, extents, strict=True) if at + word <= each.stop]
            spans += [(each.start, each.stop, own[0]) for each in extents if own]
            if level == 0:
                line = position * layout.line_bytes, (position + 1) * layout.line_bytes
        self.call("traffic_watch", *_packed(spans), layout.chunk_bytes // word + 2, *line)

    def end_life(self):
        self.call("traffic_end_life")

    def drain(self):
        """Holds new operations back until every open one has been answered."""
        self.call("traffic_behave", bytes(len(self._manner)))
        self.call("traffic_drain")
        self.tick()
        self.call("traffic_behave", self._manner)

    def begin_life(self):
        """Memory is empty, and the masters start."""
        self.drain()
        self.call("traffic_begin_life")

    @property
    def operations(self):
        """Those that were answered in full, and rightly."""
        return sum(self.tally.operations)

    def counts(self):
        tally = self.tally
        yield "operations", self.operations
        yield from zip((f"through {name}" for name in FRONTENDS), tally.operations, strict=True)
        yield from zip((*_OTHER_COUNTS, *EVENTS), (*tally.others, *tally.events), strict=True)
        yield "cycles", self.cycles
