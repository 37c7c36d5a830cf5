"""The frontends, each alone."""

from litedram.common import LiteDRAMNativePort
from litex.gen import LiteXModule
from litex.soc.interconnect import axi, wishbone
from migen import If

from mee import Config, Layout
from mee.frontend.arbiter import Arbiter
from mee.frontend.axi import AxiFrontend
from mee.frontend.native import NativeFrontend
from mee.frontend.wishbone import WishboneFrontend
from mee.hdl.ports import FrontendPort, WordPort
from mee.support.sizes import KIB
from tests.formal.design import Design

# The smallest memory and line that there are, and beats of 64 bits.
LAYOUT = Layout(Config(line_bytes=32, cache_bytes=256), 64 * KIB, 64)


def _frontend(module, port, fault):
    design = Design(module, fault)
    design.take(port.rdata, "valid error data", "answer_")
    design.take(ready=port.cmd.ready, refused=port.refused)
    design.show(port.cmd, "valid we hint address")
    return design


def _axi(width):
    bus = axi.AXIInterface(width, address_width=17, id_width=2)
    reads, writes = FrontendPort(LAYOUT), FrontendPort(LAYOUT)
    module = AxiFrontend(layout=LAYOUT, bus=bus, reads=reads, writes=writes, whole_address=True)
    return module, bus, reads, writes


def axi_reads(fault, *, width):
    module, bus, port, _ = _axi(width)
    design = _frontend(module, port, fault)
    design.take(bus, "ar.valid ar.addr ar.len ar.size ar.burst ar.id r.ready")
    design.take(port, "halted wiping key_ended")
    design.show(bus, "ar.ready r.valid r.id r.resp r.last r.data")
    return design.verilog()


def axi_writes(fault):
    module, bus, reads, port = _axi(32)
    design = _frontend(module, port, fault)
    design.take(bus, "aw.valid aw.addr aw.len aw.size aw.burst aw.id w.valid b.ready")
    design.take(reads, "halted key_ended")
    design.take(port, "wiping")
    design.show(bus, "aw.ready w.ready b.valid b.id b.resp")
    return design.verilog()


def wishbone_slave(fault):
    bus = wishbone.Interface(data_width=32, address_width=16, addressing="word")
    port = FrontendPort(LAYOUT)
    design = _frontend(WishboneFrontend(bus=bus, port=port), port, lambda _: fault((bus, port)))
    design.take(bus, "cyc stb adr cti bte", write=bus.we)
    design.show(bus, "ack err dat_r")
    return design.verilog()


def native(fault):
    mine, other = (LiteDRAMNativePort("both", 14, 32) for _ in range(2))
    module, port = LiteXModule(), WordPort(LAYOUT)
    above = [FrontendPort(LAYOUT, posts=True) for _ in range(2)]
    module.mine = NativeFrontend(layout=LAYOUT, port=mine, words=above[0])
    module.other = NativeFrontend(layout=LAYOUT, port=other, words=above[1])
    module.arbiter = Arbiter(ports=above, cache=port)
    module.comb += module.arbiter.running.eq(1)
    design = _frontend(module, port, fault)
    for prefix, each in (("", mine), ("other_", other)):
        design.take(each, "cmd.valid cmd.we cmd.addr wdata.valid rdata.ready", prefix)
    design.take(answer_port=port.rdata.port)
    design.show(mine, "cmd.ready wdata.ready rdata.valid rdata.data")
    design.show(port=port.cmd.port, other_rdata_valid=other.rdata.valid)
    return design.verilog()


def _acks_any_answer(ports):
    bus, port = ports
    return If(bus.cyc & bus.stb & ~bus.we & port.rdata.valid, bus.ack.eq(1))


AXI_READ_FAULTS = {
    "ignores RREADY": ("held", lambda axi: If(axi._bus.r.valid, axi.notes.source.ready.eq(1))),
    "ends every beat": ("id_and_last", lambda axi: axi.notes.sink.last.eq(1)),
}
AXI_WRITE_FAULTS = {
    "does not wait for W": (
        "after_its_data",
        lambda axi: axi.writer.wanted.eq(axi.responses.sink.ready),
    ),
}
WISHBONE_FAULTS = {"passes on an abandoned answer": ("own_data", _acks_any_answer)}
NATIVE_FAULTS = {
    "takes another port's data": (
        "data_follows_command",
        lambda top: If(top.other._port.wdata.ready, top.mine._port.wdata.ready.eq(1)),
    ),
    "takes another port's answer": (
        "asked_for",
        lambda top: If(top.other._words.rdata.valid, top.mine._words.rdata.valid.eq(1)),
    ),
}
