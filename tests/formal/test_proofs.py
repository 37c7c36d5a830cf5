"""The proofs of docs/design/proofs.md. `./run prove` runs them."""

import pytest

from tests.formal import cache, cipher, engine, frontends, tree
from tests.formal.checker import PDR, Proof, bounded, induction

pytestmark = pytest.mark.long


def _first(faults):
    """For a variant of a proof whose other form has them all."""
    return dict(list(faults.items())[:1])


PROOFS = {
    "engine-halt": Proof(engine.engine, "engine", induction(4), engine.HALT_FAULTS, {"reports": 0}),
    "engine-report": Proof(
        engine.engine, "engine", induction(4), engine.REPORT_FAULTS, {"reports": 1}
    ),
    "cache-halt": Proof(cache.cache, "cache", induction(5), cache.FAULTS, {"reports": 0}),
    "cache-report": Proof(cache.cache, "cache", induction(5), _first(cache.FAULTS), {"reports": 1}),
    "tree-1": Proof(
        tree.tree, "tree", induction(5), tree.TREE_FAULTS, {"height": 1, "beat_words": 2}
    ),
    "tree-2": Proof(
        tree.tree, "tree", induction(5), tree.TREE_FAULTS, {"height": 2, "beat_words": 1}
    ),
    "counters": Proof(tree.counters, "counters", induction(3), tree.COUNTER_FAULTS),
    "cipher": Proof(cipher.cipher, "cipher", induction(5), cipher.FAULTS),
    "axi-reads-32": Proof(
        frontends.axi_reads, "axi_reads", bounded(10), frontends.AXI_READ_FAULTS, {"width": 32}
    ),
    "axi-reads-128": Proof(
        frontends.axi_reads,
        "axi_reads",
        bounded(9),
        _first(frontends.AXI_READ_FAULTS),
        {"width": 128},
    ),
    "axi-writes": Proof(frontends.axi_writes, "axi_writes", bounded(9), frontends.AXI_WRITE_FAULTS),
    "wishbone": Proof(frontends.wishbone_slave, "wishbone", PDR, frontends.WISHBONE_FAULTS),
    "native": Proof(frontends.native, "native", bounded(10), frontends.NATIVE_FAULTS),
}


@pytest.mark.parametrize("name", PROOFS)
def test_it_holds_and_reaches_every_cover(name):
    model = PROOFS[name].model()
    assert model.holds(PROOFS[name].method), model.why_not()
    assert model.unreached() == []


@pytest.mark.parametrize(
    ("name", "fault"), [(name, fault) for name, proof in PROOFS.items() for fault in proof.faults]
)
def test_it_fails_on_a_broken_design(name, fault):
    label, statements = PROOFS[name].faults[fault]
    model = PROOFS[name].model(statements)
    assert model.breaks(label)
    assert not model.holds(PROOFS[name].method)
