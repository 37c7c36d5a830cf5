"""The whole engine. Its RAMs are taken out, so that a read of one may give anything."""

from litedram.common import LiteDRAMNativePort
from litex.gen import LiteXModule
from litex.soc.interconnect import csr_bus
from migen import C, Cat, If, Signal

from mee import Config, Layout
from mee.engine import Engine
from mee.hdl import wire
from mee.support.sizes import KIB
from tests.formal.design import Design, rams, registers, replaced

SMALL = {"line_bytes": 32, "cache_bytes": 256, "node_cache_bytes": 64, "root_bytes": 16}


def _show_wipe(design, name, module, address):
    """`address` is any word of each of the module's RAMs."""
    (sweep,), (*state, begun) = registers(module, "sweep"), registers(module)
    state = [each for each in state if each is not sweep and each is not module.wiped]
    ports = [next(port for port in ram.ports if port.we is not None) for ram in rams(module)]
    empty = [wire(design, 1, port.dat_w == 0) for port in ports]
    whole = [(p.we == (1 << len(p.we)) - 1) & (p.adr == address[: len(p.adr)]) for p in ports]
    shown = {
        "cleared": Cat(zero & every for zero, every in zip(empty, whole, strict=True)),
        "written": Cat(~zero & (p.we != 0) for zero, p in zip(empty, ports, strict=True)),
        "blank": Cat(each == each.reset for each in state),
        "reset": module.reset,
        "wiped": module.wiped,
        "sweep": sweep,
        "begun": begun,
    }
    design.show(prefix=f"{name}_", **shown)


def engine(fault, *, reports):
    layout = Layout(Config(on_tamper="report" if reports else "halt", **SMALL), 64 * KIB, 64)
    top, dram = LiteXModule(), LiteDRAMNativePort("both", 13, 64)
    with replaced(MAX_FAILURES=4):
        top.engine = engine = Engine(layout=layout, dram=dram)
    port, manager = engine.word_port(), engine.key_manager
    top.bank = csr_bus.CSRBank(engine.get_csrs(), bus=csr_bus.Interface(data_width=32))
    design, address = Design(top, lambda _: fault(engine)), Signal(8)
    for ram in rams(design):
        design.forget(ram)
    design.take(port.cmd, "valid we hint stream address sel data", any_word=address)
    design.take(dram, "cmd.ready wdata.ready rdata.valid rdata.data", "dram_")
    design.take(top.bank.bus, "adr we dat_w", "csr_")
    design.take(engine, "entropy.valid entropy.data restart alarm")
    design.take(manager, "test_done test_right upset")
    design.take(engine.protection.freshness.alarm, "line_failed node_failed exhausted line")
    design.show(port, "cmd.ready refused rdata.valid rdata.error rdata.data")
    design.show(
        engine, "cpu_reset halted reset_request entropy.ready ev.tamper.pending ev.refused.pending"
    )
    design.show(manager, "running testing keyed cause offset failures clear_fault")
    design.show(
        key=engine.protection.keys[0], dram_cmd_valid=dram.cmd.valid, quiet=engine.backend.quiet
    )
    design.show(manager.draw, "for_test judged", words=registers(manager.draw, "count")[0])
    design.show_states(manager.fsm)
    design.show(refusal_cause=engine.refusals.fault.cause, usable_words=C(layout.usable_bytes // 8))
    for name in ("cache", "protection", "backend"):
        _show_wipe(design, name, getattr(engine, name), address)
    return design.verilog()


def _ignores(engine, alarm):
    return If(getattr(engine.protection.alarm, alarm), engine.protection.fault.cause.eq(0))


HALT_FAULTS = {
    "runs on after a failed line": ("halts_and_stays_halted", lambda e: _ignores(e, "line_failed")),
    "ignores the alarm": ("stops_in_any_state", lambda engine: engine.alarm.eq(0)),
    "keeps its key": ("key_is_wiped", lambda engine: engine.key_manager.draw.wipe.eq(0)),
    "starts its counters again": (
        "not_wiped_under_its_key",
        lambda engine: If(engine.cache.words.cmd.we, engine.protection.reset.eq(1)),
    ),
    "cuts its wipe short": ("starts_wiped", lambda engine: engine.key_manager.wiped.eq(1)),
    "drops a write in silence": (
        "refusal_is_noted",
        lambda engine: engine.ev.refused.trigger.eq(0),
    ),
}
REPORT_FAULTS = {
    "runs on after a failed node": ("halts_and_stays_halted", lambda e: _ignores(e, "node_failed")),
}
