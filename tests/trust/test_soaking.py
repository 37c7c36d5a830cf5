"""A moment of the soak, and that each of its checks can fail."""

import random
from contextlib import nullcontext
from dataclasses import replace

import pytest

from mee.model.chunks import byte_offsets
from mee.spec.entropy import entropy_words
from tests.rigs import RIGS
from tests.trust.frontends import BUS_BITS, EVENTS
from tests.trust.soaking import FORGERIES, TREE_ATTACKS, Soak, assert_distinct, soak
from tests.trust.traffic import FRONTENDS, MASTERS, TrafficBench

RIG = replace(RIGS["ascon-cw-128"], bus_bits=BUS_BITS[128][0])  # As tests/frontend builds it.
LINES = [range(2048)]


@pytest.fixture
def bench():
    with TrafficBench(RIG, seed=0, patience=20_000) as started:
        yield started


@pytest.fixture
def run(bench):
    return Soak(bench, seed=0)


def alter_lines(*memories):
    for memory in memories:
        for line in range(16):
            memory[byte_offsets(RIG.layout, 0, line)[0]] ^= 1


def written(bench):
    """Fills LINES and sees them into DRAM. The masters only read from then on."""
    bench.visit(LINES)
    bench.behave(depths=[1] * len(MASTERS), stay=4, writes=255)
    bench.tick(5000)
    bench.behave(depths=[0] * len(MASTERS))
    bench.drain()
    bench.flush()
    bench.behave(depths=["read" in name for name in MASTERS])


def test_a_short_soak_meets_everything_that_it_counts():
    counts = soak(RIG, 40_000, 60)
    assert counts["operations"] >= 40_000
    assert counts["alterations"] == 60
    wanted = [
        *(f"through {name}" for name in FRONTENDS),
        *(f"{target} {verb} caught" for verb, target in FORGERIES + TREE_ATTACKS),
        *("resets", "new keys", "draws partly repeated", "written bytes read back", *EVENTS),
    ]
    assert [name for name in wanted if not counts[name]] == []


def test_a_flush_takes_every_write_that_has_been_answered(bench):
    seals = EVENTS.index("line seals")
    bench.begin_life()
    bench.visit([range(128)])
    for cycles in range(20, 120):
        bench.behave(depths=[1] * len(MASTERS), writes=255)
        bench.tick(cycles)
        bench.behave(depths=[0] * len(MASTERS))
        bench.drain()
        bench.flush()
        sealed = bench.tally.events[seals]
        bench.flush()
        assert bench.tally.events[seals] == sealed


@pytest.mark.parametrize("reader", [name for name in MASTERS if "write" not in name])
def test_a_wrong_byte_is_found(run, bench, reader):
    bench.behave(depths=[name == reader for name in MASTERS], writes=0)
    bench.visit([range(128)])
    assert bench.write(96, b"\x10" * 8, sel=1 << 4).ok  # The shadow knows nothing of this.
    with pytest.raises(AssertionError, match=f"{reader}: a wrong byte at 0x64,"):
        bench.tick(5000)


def test_an_error_with_no_alteration_is_found(run, bench):
    written(bench)
    alter_lines(bench.dram, bench.truth)
    with pytest.raises(AssertionError, match="an error with no cause"):
        bench.tick(5000)


@pytest.mark.parametrize("attacked", [0, 100])
def test_only_the_attacked_line_may_give_errors(run, bench, attacked):
    written(bench)
    bench.watch([(0, attacked)])
    bench.dram[byte_offsets(RIG.layout, 0, 0)[0]] ^= 1
    bench.visit([range(128)])
    found = pytest.raises(AssertionError, match="an error with no cause")
    with found if attacked else nullcontext():
        bench.tick(600)
    assert bench.tally.excused == (not attacked)


def test_an_error_with_no_alarm_is_found(run, bench):
    def alter(verb, window, places):
        bench.watch()
        bench.truth[RIG.layout.extents(*places[0])[0].start] ^= 1
        bench.tally.excused = 1

    run.alter = alter
    with pytest.raises(AssertionError, match="an error with no alarm"):
        run.attack("flip", "line")


def test_a_halt_with_no_alteration_is_found(run, bench):
    bench["alarm"] = 1
    with pytest.raises(AssertionError, match="a false alarm: ALARM"):
        run.roam(1000)


@pytest.mark.parametrize("target", ["line", "path"])
def test_an_alteration_that_passes_is_found(run, bench, target):
    """DRAM stays sound, and the record of what the engine stored is altered in its place."""

    def alter(verb, window, places):
        bench.watch(places)
        bench.truth[RIG.layout.extents(*places[-1])[0].start] ^= 1

    run.alter = alter
    with pytest.raises(AssertionError, match="a missed flip"):
        for _ in range(5):
            run.attack("flip", target)


def test_a_hang_is_found(run, bench):
    written(bench)
    bench.stall(100, 0)
    bench.tick(50)
    with pytest.raises(AssertionError, match="a hang"):
        bench.drain()


def test_a_repeated_nonce_is_found(run, bench):
    run.roam(5000)
    nonces = bench.take_nonces()
    assert_distinct(nonces)
    with pytest.raises(AssertionError, match="twice"):
        assert_distinct(nonces + nonces[160:176])


def test_a_nonce_that_an_earlier_life_used_under_the_same_key_is_found(run):
    """The engine remembers two draws, so it takes one that is older."""
    size = 4 * entropy_words(RIG.config.params)
    draws = [random.Random(number).randbytes(size) for number in (0, 1, 0)]
    for draw in draws:
        run.restart(draw, reset=True)
        run.roam(500)
    with pytest.raises(AssertionError, match="twice"):
        run.restart()
