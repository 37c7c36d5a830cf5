"""The counter tree, with its node cache and root, and the arithmetic of a counter group."""

from types import SimpleNamespace

from migen import C, Cat, If

from mee.freshness.counter_tree import CounterTree
from mee.freshness.counters import CounterGroup
from mee.hdl.ports import Op
from mee.spec.format import COUNTER_BITS
from tests.formal.design import Design, rams, registers, replaced

# A group is two words of 4 bits: a base of 4 bits, and two deltas of 2. A node has two groups.
SMALL_GROUPS = {
    "WORD_BITS": 4,
    "GROUP_BITS": 8,
    "GROUP_BYTES": 1,
    "BASE_BITS": 4,
    "COUNTER_BITS": 4,
}
SMALL_GROUPS |= {"GROUP_CHILDREN": 2, "CHILD_BITS": 1, "DELTA_BITS": 2, "MOST_LAG": 2}
LEVELS = {1: [16, 4], 2: [32, 8, 2]}


def _layout(height, beat_words):
    """What the tree asks of a `Layout`, which cannot be so small. The cache has two nodes."""
    levels = LEVELS[height]
    return SimpleNamespace(
        params=SimpleNamespace(node_cache_bytes=4, counter_bits=4, in_flight=1, tagged_bytes=0),
        tree=SimpleNamespace(height=height, arity=4, levels=levels, root_bytes=levels[-1] // 2),
        chunk_index=lambda level, position: sum(levels[:level]) + position,
        lines=levels[0],
        dram_bytes=4 * levels[0],
        line_bytes=2,
        line_words=4,
        line_beats=4 // beat_words,
        beat_words=beat_words,
        beat_bits=4 * beat_words,
        bundle=beat_words,
        partial_lines=False,
        plain_bytes=0,
    )


def tree(fault, *, height, beat_words):
    with replaced(**SMALL_GROUPS):
        tree = CounterTree(layout=_layout(height, beat_words))
    design, above, below, nodes = Design(tree, fault), tree.above, tree.below, tree.nodes
    design.start_wiped()
    design.take(above, "cmd.valid cmd.op cmd.line wdata.valid wdata.data rdata.ready", "above_")
    design.take(above, "ahead.valid ahead.line announced", root_index=tree.root_index)
    design.take(below, "cmd.ready wdata.ready rdata.valid rdata.data rdata.error rdata.last")
    design.show(above, "cmd.ready wdata.ready", "above_")
    design.show(above, "rdata.valid rdata.last rdata.error rdata.data", "above_")
    design.show(below, "cmd.valid cmd.op cmd.line cmd.counter cmd.early cmd.late")
    design.show(below, "wdata.valid wdata.data rdata.ready", lead=getattr(below.cmd, "lead", C(0)))
    design.show(tree, "job.valid job.ready job.op job.own job.blank job.late job.line")
    design.show(gets_zeros=tree.reads.source.blank)
    design.show(tree.alarm, "node_failed line_failed exhausted")

    # For the lemmas.
    design.show_states(tree.fsm)
    for name in ("reads", "writes", "buffer"):
        design.show_queue(name, getattr(tree, name))
    design.show(tree, "_op _writing _serving _level _position _at_parent _at_sibling _new_counter")
    design.show(tree, "_fetched_early _write_back _beat buffer.sink.valid buffer.sink.ready")
    design.show(tree.counters, "group bumped child lags")
    design.show(nodes, "way sweeping install invalidate write_beat word hit hit_dirty")
    tags0, tags1, _, kept, data0, data1 = rams(nodes)
    written_beats, read_beats, *_ = registers(tree, "count")
    design.show(
        tag0=design.word(tags0, 0),
        tag1=design.word(tags1, 0),
        kept=design.contents(kept),
        cached=Cat(design.contents(data0), design.contents(data1)),
        root=design.contents(*rams(tree.root_ram)),
        buffer=Cat(
            design.word(*rams(tree.buffer), n)[: 4 * beat_words] for n in range(4 // beat_words)
        ),
        written_beats=written_beats,
        read_beats=read_beats,
        line_is_due=registers(tree, "due")[0],
        own_place=registers(tree, "own")[0],
    )
    return design.verilog()


def counters(fault):
    counters = CounterGroup(counter_bits=COUNTER_BITS)
    design = Design(counters, fault)
    design.take(counters, "group child weigh", begins=counters.begin)
    design.show(counters, "counter next_counter unwritten exhausted lags bumped")
    return design.verilog()


def _in(tree, state):
    return tree.fsm.state == tree.fsm.encoding[state]


TREE_FAULTS = {
    "loses a dirty node": (
        "counter_rises",
        lambda tree: If(_in(tree, "WRITE_BACK"), tree.job.op.eq(Op.FLUSH)),
    ),
    "lets a counter wrap": ("counter_rises", lambda tree: tree.counters.exhausted.eq(0)),
    "trusts a failed node": (
        "counter_rises",
        lambda tree: [tree.alarm.node_failed.eq(0), tree.own_rdata.error.eq(0)],
    ),
    "answers under a failed leaf": (
        "no_beat_under_an_old_counter",
        lambda tree: tree.alarm.node_failed.eq(0),
    ),
    "seals poison as a line": (
        "does_what_was_asked",
        lambda tree: If(_in(tree, "WRITE_LINE"), tree.job.op.eq(Op.WRITE)),
    ),
    "drops the cache's beats": (
        "seals_the_caches_beats",
        lambda tree: tree.above.wdata.ready.eq(1),
    ),
    "seals a failed sibling as sound": (
        "failed_sibling_is_poisoned",
        lambda tree: If(_in(tree, "WRITE_SIBLING"), tree.job.op.eq(Op.WRITE)),
    ),
}
COUNTER_FAULTS = {
    "never runs out": ("counter_rises", lambda counters: counters.exhausted.eq(0)),
}
