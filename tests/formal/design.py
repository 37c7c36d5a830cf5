"""Real gateware with the ports that the properties name, made small or broken on purpose."""

import sys
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from unittest.mock import patch

from litex.gen import LiteXModule
from migen import Cat, Mux, Signal
from migen.fhdl.tools import list_targets

from mee.hdl import wire
from mee.hdl.verilog import to_verilog
from mee.hdl.wiping import memories


class Design(LiteXModule):
    """A finished module. The statements that `fault` gives override its own, and its inputs."""

    def __init__(self, module, fault):
        self._fragment += module.get_fragment()
        self._fault = fault(module)
        self._inputs, self._outputs = {}, {}

    def take(self, record=None, names="", prefix="", **signals):
        """Makes inputs of signals, and of a record's fields. Any logic that drove them is cut."""
        self._inputs |= _fields(record, names, prefix, signals)

    def show(self, record=None, names="", prefix="", **values):
        self._outputs |= _fields(record, names, prefix, values)

    def show_states(self, fsm):
        self.show(**{f"in_{name.lower()}": fsm.state == n for name, n in fsm.encoding.items()})
        self.show(in_a_state=fsm.state < len(fsm.encoding))

    def show_queue(self, name, queue):
        """Its level, its entries from the oldest on, and that its pointers agree with the level."""
        (ram,) = rams(queue)
        tail, head = registers(queue, "produce")[0], registers(queue, "consume")[0]

        def ahead(places):
            total = wire(self, len(head) + 2, head + places)
            return wire(self, len(head), Mux(total < ram.depth, total, total - ram.depth))

        entries = [self.word(ram, ahead(n)) for n in range(ram.depth)]
        agree = (queue.level <= ram.depth) & (ahead(queue.level) == tail) & (head < ram.depth)
        shown = {"level": queue.level, "head": head, "sound": agree}
        shown["entries"] = Cat(each[: len(queue.sink.payload)] for each in entries)
        shown["lasts"] = Cat(each[-1] for each in entries)
        self.show(prefix=f"{name}_", **shown)

    def word(self, ram, address):
        """Of a RAM, through a port of its own."""
        port = ram.get_port(async_read=True)
        self.specials += port
        self.comb += port.adr.eq(address)
        return port.dat_r

    def contents(self, ram):
        return Cat(self.word(ram, address) for address in range(ram.depth))

    def start_wiped(self):
        for ram in rams(self):
            ram.init = [0] * ram.depth

    def forget(self, ram):
        """Takes a RAM out, so that a read of it may give anything."""
        self._fragment.specials -= {ram, *ram.ports}
        for port in ram.ports:
            self._inputs[f"read_{len(self._inputs)}"] = port.dat_r

    def verilog(self):
        ports = {name: wire(self, len(value), value) for name, value in self._outputs.items()}
        for name, signal in self._inputs.items():
            ports[name] = Signal(len(signal))
            self.comb += signal.eq(ports[name])
        self.comb += self._fault
        return to_verilog(self, ports)


def _fields(record, names, prefix, others):
    fields = {name.strip("_").replace(".", "_"): attrgetter(name)(record) for name in names.split()}
    return {prefix + name: value for name, value in (fields | others).items()}


def rams(module):
    """Of a finished module, in the order in which they were made."""
    return memories(module._fragment)


def registers(module, name=None):
    """As `rams`: all of them, or those that the source calls `name`."""
    found = sorted(list_targets(module._fragment.sync["sys"]), key=attrgetter("duid"))
    return [each for each in found if name in (None, *(n for n, _ in each.backtrace[-3:]))]


@contextmanager
def replaced(**values):
    """Gives constants or functions other values, in every module of the product that has them."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if name.startswith("mee.") and (own := values.keys() & vars(module)):
                stack.enter_context(patch.multiple(module, **{each: values[each] for each in own}))
        yield
