"""Random traffic and attacks on DRAM, under one key after another, with everything judged."""

import random
from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from mee.control.registers import CONTROL, STATUS
from mee.model.chunks import read_chunk, write_chunk
from mee.spec.config import CACHE_WAYS, NODE_CACHE_WAYS
from mee.spec.entropy import entropy_words
from mee.spec.faults import Cause
from mee.support.sizes import KIB
from tests.masters import PATIENCE
from tests.rigs import assert_quiet, flip
from tests.trust.traffic import MASTERS, TrafficBench

PIECE = 128  # The longest line.
POLL_CYCLES = 48
VERDICT_CYCLES = 2000  # From a fetch to its alarm, with DRAM at its slowest.
SCATTERED = 512  # Lines all over memory: more leaves than a default node cache holds.
# (What is done, to what). A path is a line with every node above it.
FORGERIES = [("flip", "line"), ("splice", "line")]
TREE_ATTACKS = [
    *(("flip", "node"), ("splice", "node"), ("zero", "node")),
    *(("replay", "line"), ("replay", "node"), ("replay", "path")),
    *(("drop", "line"), ("drop", "node"), ("drop", "path")),
]
CAUSES = {"line": [Cause.LINE], "node": [Cause.NODE], "path": [Cause.LINE, Cause.NODE]}


def has_nonces(row):
    return bool(row.blocks or (row.cipher and row.cipher.counted))


def attacks_on(row):
    """Those that the scheme promises to catch."""
    if row.tree:
        return FORGERIES + TREE_ATTACKS
    return FORGERIES if row.cipher and row.checked else []


def assert_distinct(nonces):
    words = np.frombuffer(nonces, np.uint64).reshape(-1, 2)
    ordered = words[np.lexsort(words.T)]
    assert (ordered[1:] != ordered[:-1]).any(axis=1).all(), "a nonce has sealed twice"


def soak(rig, operations, alterations, *, seed=0):
    """Makes at least so many of each, and returns counts of what it did."""
    with TrafficBench(rig, seed) as bench:
        return Soak(bench, seed).run(operations, alterations)


def _piece(offset):
    return range(offset // PIECE * PIECE, offset // PIECE * PIECE + PIECE)


def _contents(memory, chunks):
    return [b"".join([memory[extent] for extent in extents]) for extents in chunks]


class Soak:
    """A life is the time of one key. DRAM has at most one alteration, so each has its verdict."""

    def __init__(self, bench, seed):
        self.bench, self.layout, self.rng = bench, bench.layout, random.Random(seed)
        self.row, self.counts = self.layout.params.scheme, Counter()
        self.end = self.layout.usable_bytes // PIECE * PIECE
        self.scattered = [self._anywhere() for _ in range(SCATTERED)]
        self.sealed = defaultdict(bytes)  # Each key that the engine has held -> its nonces.
        self.draw = self.opening = None  # The last accepted, and the first since a reset.
        self.key = bench["live_key"]
        self.stir()
        bench.begin_life()

    def run(self, operations, alterations):
        bench, rng, counts = self.bench, self.rng, self.counts
        attacks, steps = attacks_on(self.row), alterations or 20
        for step in range(1, steps + 1):
            # Most lives are short, so resets are many. A few are long enough to wear counters.
            owed = operations * step // steps - bench.operations
            self.roam(round(owed * rng.random() ** min(100, steps // 10)))
            if rng.random() < (0.05 if alterations else 1):
                self._look_for_hangs()
                assert_quiet(bench)
                self.restart()
            if alterations and self.attack(*rng.choice(attacks)):
                self.restart()
        self.roam(operations - bench.operations)
        self._compare_with_model()
        self._take_nonces()
        assert bool(counts["nonces"]) == has_nonces(self.row)
        for name, count in bench.counts():
            counts[name] += count
        return counts

    # Traffic.

    def _anywhere(self):
        return _piece(self.rng.randrange(self.end))

    def _rivals(self, offset, *, of_leaf):
        """More lines than this one's set holds. of_leaf: their leaves crowd its leaf's set too."""
        layout, params = self.layout, self.layout.params
        step = max(params.cache_bytes // CACHE_WAYS, PIECE)
        if of_leaf and self.row.tree == "counters":  # The node cache folds a position into a set.
            sets = params.node_cache_bytes // layout.line_bytes // NODE_CACHE_WAYS
            step = 2 * (sets + 1) * layout.tree.arity * layout.line_bytes
        count = self.rng.randint(CACHE_WAYS + 1, 2 * CACHE_WAYS)
        return [_piece((offset ^ n * step) % self.end) for n in range(1, count + 1)]

    def _windows(self):
        """Shared lines, one crowded set, buffers about the cache's size, or lines far apart."""
        rng, layout = self.rng, self.layout
        ends = [_piece(0), _piece(self.end - 1)]
        if layout.plain_bytes:
            ends += [_piece(layout.plain_offset), _piece(layout.dram_bytes - 1)]
        home = rng.choice(self.scattered[:4]).start
        size = max(layout.params.cache_bytes, KIB) << rng.randrange(4) >> 2
        match rng.randrange(4):
            case 0:
                return [*ends, *self.scattered[:4], range(home, min(home + KIB, self.end))]
            case 1:
                return self._rivals(home, of_leaf=rng.random() < 0.5)
            case 2:
                starts = (each.start for each in self.scattered[:2])
                return [range(at, min(at + size, self.end)) for at in starts]
        return self.scattered[: SCATTERED >> rng.randrange(3)]

    def stir(self, stays=(4, 8, 16, 16, 32, 64)):
        """Changes the masters' places and manners, and DRAM's pace."""
        bench, rng = self.bench, self.rng
        calm = rng.random() < 0.75
        bench.stall(0 if calm else rng.choice([0, 10, 10, 50]), rng.getrandbits(64))
        bench.behave(
            depths=[1, *(rng.randint(calm, 4) for _ in MASTERS[1:])],
            pauses=[0 if calm else rng.choice([0, 64, 160]) for _ in MASTERS],
            stay=rng.choice(stays),
            writes=rng.choice([64, 96, 96, 192]),
        )
        self.windows = self._windows()
        bench.visit(self.windows)

    def roam(self, operations):
        bench = self.bench
        goal = bench.operations + operations
        while (left := goal - bench.operations) > 0:
            self.stir()
            if self.rng.random() < 0.03:
                self._flush()
            bench.tick(self.rng.randint(1, min(POLL_CYCLES + 4 * left, 20_000)))
            assert not self._alarmed(), "an alarm with no alteration"

    def _look_for_hangs(self):
        """A halt or a reset would free a stuck master. Half the time the traffic is left alone."""
        if self.rng.random() < 0.5:
            self.bench.drain()

    def _flush(self):
        if not self.bench.register("status") & STATUS["flushing"]:
            self.bench.set_register("control", CONTROL["flush"])

    def _compare_with_model(self):
        bench, window = self.bench, _piece(0)
        bench.visit([window])
        bench.behave(depths=[1] * len(MASTERS), writes=255)
        self._until(lambda goal=bench.operations + 200: bench.operations > goal)
        bench.behave(depths=[0] * len(MASTERS))
        bench.drain()
        bench.flush()
        assert bench.image().read(0, PIECE) == bench.read(0, PIECE).data
        assert_quiet(bench)

    # Attacks.

    def _alarmed(self):
        stopped, cause = self.bench["cpu_reset"], self.bench.register("fault_cause")
        assert cause or not stopped, "a halt with no cause"
        assert not cause or self.bench.tally.exposed, f"a false alarm: {Cause(cause).name}"
        return cause

    def _until(self, holds):
        """Or until an alarm. It flushes the caches, at once or if evictions take too long."""
        bench, delay = self.bench, 0 if self.rng.random() < 0.02 else 4000
        for waited in range(0, 10 * PATIENCE, POLL_CYCLES):
            if waited >= delay:
                self._flush()
            bench.tick(POLL_CYCLES)
            if self._alarmed() or holds():
                return
        raise AssertionError("a hang: the traffic does not reach DRAM")

    def _dwell(self, window):
        """Has the masters read and write this line alone."""
        bench = self.bench
        bench.visit([window])
        goal = bench.operations + 40  # More than can be open.
        while bench.operations < goal and not self._alarmed():
            bench.tick(POLL_CYCLES // 2)

    def _store_anew(self, window, chunks):
        """Has the line written and then evicted, until the engine has stored each chunk again."""
        bench = self.bench
        polls = [_contents(bench.truth, chunks)]

        def write_and_evict():
            self._dwell(window)
            bench.visit([self.windows[0], *self._rivals(window.start, of_leaf=True)])

        def stored():
            polls.append(_contents(bench.truth, chunks))
            changed = all(old != new for old, new in zip(polls[0], polls[-1], strict=True))
            if not changed and len(polls) % 24 == 0:
                write_and_evict()
            # The last two polls must agree, or a replay might have half of each version.
            return changed and (polls[-1] == polls[-2] or len(polls) > 64)

        write_and_evict()
        self._until(stored)

    def attack(self, verb, target):
        """Alters DRAM under the traffic. Returns the alarm; with none, the alteration is gone."""
        bench, rng, layout = self.bench, self.rng, self.layout
        self.stir(stays=(2, 4, 8))
        window = rng.choice([self._anywhere(), rng.choice(self.scattered[:64])])
        line = rng.choice(window) // layout.line_bytes
        path = layout.tree.path(line)
        places = {"line": path[:1], "node": [rng.choice(path[1:] or path)], "path": path}[target]
        chunks = [layout.extents(*place) for place in places]
        self._store_anew(window, chunks)
        self._look_for_hangs()
        self.alter(verb, window, places)

        def gone():
            return _contents(bench.dram, chunks) == _contents(bench.truth, chunks)

        assert not gone(), "the attack altered nothing"
        bench.visit([window, window, *self._rivals(window.start, of_leaf=True)])
        self._until(lambda: bench.tally.fetched or gone())
        deadline = bench.cycles + VERDICT_CYCLES * (bench.tally.fetched | bench.tally.exposed)
        while not (cause := self._alarmed()) and bench.cycles < deadline:
            bench.tick(POLL_CYCLES)
        assert cause or not bench.tally.fetched, f"a missed {verb} of {places}"
        assert cause or not bench.tally.excused, "an error with no alarm"
        if cause:
            self._check_alarm(Cause(cause), target, line)
            bench.tick(rng.randrange(100))
            self._look_for_hangs()
            for span in chain(*chunks):
                bench.truth[span] = bench.dram[span]
        # A neighbour's fetch can take an altered byte along, and so can one that `watch` excuses.
        harmless = "overwritten after a read" if bench.tally.exposed else "overwritten unread"
        outcome = "caught" if cause else harmless
        if not cause:
            bench.watch()
        self.counts.update(["alterations", outcome, f"{target} {verb} {outcome}"])
        return cause

    def _check_alarm(self, cause, target, line):
        bench = self.bench
        assert cause in CAUSES[target], f"a false alarm: {cause.name} for a {target}"
        if cause == Cause.LINE:
            assert bench.register("fault_address") == line * self.layout.line_bytes
        assert bench.halted or (self.layout.config.on_tamper, cause) == ("report", Cause.LINE)

    def alter(self, verb, window, places):
        bench, rng, layout = self.bench, self.rng, self.layout
        chunks, (level, position) = [layout.extents(*place) for place in places], places[0]
        if verb == "drop":
            bench.watch(places)
            bench.freeze(*chain(*chunks))
            self._store_anew(window, chunks)
            bench.freeze()
            return
        forged = _contents(bench.dram, chunks)
        if verb == "replay":
            self._store_anew(window, chunks)
        if rng.random() < 0.5:  # The line is cached again, so its write-back races its next fetch.
            self._dwell(window)
        bench.watch(places)
        if verb == "flip":
            byte, bit = rng.randrange(layout.chunk_bytes), rng.randrange(8)
            flip(bench, position, level=level, byte=byte, bit=bit)
            return
        if verb == "splice":
            forged = [read_chunk(layout, bench.dram, level, position ^ 1)]
        elif verb == "zero":
            forged = [bytes(layout.chunk_bytes)]
        for place, chunk in zip(places, forged, strict=True):
            write_chunk(layout, bench.dram, *place, chunk)

    # Keys.

    def _take_nonces(self):
        nonces = self.bench.take_nonces()
        self.counts["nonces"] += len(nonces) // 16
        self.sealed[self.key] += nonces
        assert_distinct(self.sealed[self.key])

    def _next_draw(self):
        """Mostly fresh. Some repeat all but a word, and some a draw that the engine must refuse."""
        rng, size = self.rng, 4 * entropy_words(self.layout.params)
        choice = rng.random() if self.draw else 1
        if choice < 0.01 and self.row.keyed:
            return "wholly", rng.choice([self.draw, self.opening or self.draw])
        if choice < 0.25:
            at = rng.randrange(0, size, 4)
            return "partly", self.draw[:at] + rng.randbytes(4) + self.draw[at + 4 :]
        return None, rng.randbytes(size)

    def restart(self, draw=None, *, reset=False):
        """Ends the life in the middle of its traffic, and begins the next."""
        bench, counts, began = self.bench, self.counts, self.bench.cycles
        repeats, draw = (None, draw) if draw else self._next_draw()
        reset = reset or self.rng.random() < 0.5
        bench.end_life()
        (bench.reset if reset else bench.new_key)(entropy=False)
        bench.tick(8)
        self._take_nonces()  # The next key may use one at once, for the hash's key.
        bench.clear_fault()
        bench.watch()
        while not bench["entropy_ready"] and bench.cycles < began + PATIENCE:
            bench.tick(POLL_CYCLES)
        bench.give_entropy(draw)
        counts.update(["resets" if reset else "new keys"])
        counts.update([f"draws {repeats} repeated"] if repeats else [])
        counts["cycles of start-up"] += bench.cycles - began
        refusal = Cause.ENTROPY if repeats == "wholly" else Cause.NONE
        assert bench.register("fault_cause") == refusal
        if bench.halted:
            counts["draws refused"] += 1
            self.restart(reset=True)
            return
        self.key, self.draw = bench["live_key"], draw
        self.opening = draw if reset else self.opening
        bench.begin_life()
