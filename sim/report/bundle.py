"""The results that come with LiteMEE, and the command that measures each."""

from collections.abc import Iterator
from pathlib import Path

from mee.spec.schemes import DEFAULT_SCHEME

MEASURED = Path(__file__).with_name("measured")

_SWEEPS = "read,write,copy"
_STUDIES = "pi mandelbrot mandelbrot-float mnist cruise --max-cycles 400M"
_LINUX = "--linux --only boot,read,write"
_LINE_SCHEMES = ("ascon-tree", "maee-tree", "gcm-tree", "ascon", "maee", "gcm", "xts")
_WORD_SCHEMES = ("memenc", "memenc64")
_TEC = "--mee tec --mee-size 2M"


def _default_scheme() -> Iterator[tuple[str, str]]:
    yield "bench-arty", f"bench --size 384K --only {_SWEEPS},single,worst"
    for board in ("genesys2", "ulx3s"):
        yield f"bench-{board}", f"bench --board {board} --size 384K --only {_SWEEPS}"
    for board, memory in ("arty", "200M"), ("genesys2", "200M"), ("ulx3s", "24M"):
        yield f"linux-{board}", f"bench {_LINUX} --board {board} --memory {memory}"
    yield "dma", "bench --only dma --size 512K"
    yield "dma-2", "bench --only dma --mee-lanes 2 --size 512K"
    yield "dma-axi", "bench --only axi --data-width 128"
    yield "studies", f"bench {_STUDIES}"
    yield "video", "bench mnist --video --max-cycles 400M"
    yield "campaign", "tamper --campaign 10000"
    yield "area", "synth --family xc7 --versus-plain"
    yield "route-genesys2", "synth --board genesys2"


def _other_schemes() -> Iterator[tuple[str, str]]:
    kernels = f"--only {_SWEEPS},single"
    for scheme in _LINE_SCHEMES:
        yield f"bench-arty-{scheme}", f"bench --mee {scheme} --size 384K {kernels} --max-block 16M"
        yield f"area-{scheme}", f"synth --family xc7 --mee {scheme} --versus-plain"
    for scheme in _WORD_SCHEMES:
        flags, sizes = f"--mee {scheme} --l2-size 0", "--size 64K --max-block 1M"
        yield f"bench-arty-{scheme}", f"bench {flags} {sizes} {kernels},random-word"
        yield f"area-{scheme}", f"synth --family xc7 {flags} --versus-plain"
    yield "bench-arty-tec", f"bench {_TEC} --size 16K {kernels} --max-block 256K"
    yield "area-tec", f"synth --family xc7 {_TEC} --versus-plain"
    for scheme in ("ascon-tree", "maee"):
        for board in ("genesys2", "ulx3s"):
            flags = f"--board {board} --mee {scheme}"
            yield f"bench-{board}-{scheme}", f"bench {flags} --size 384K --only {_SWEEPS}"
        yield f"linux-arty-{scheme}", f"bench {_LINUX} --mee {scheme} --memory 200M"
    yield "dma-ascon-tree", "bench --only dma --mee ascon-tree --size 512K"
    yield "studies-xts", f"bench {_STUDIES} --mee xts"
    words = f"bench {_STUDIES} --mee memenc --l2-size 0"
    yield "studies-memenc", words
    yield "studies-part-memenc", f"{words} --mee-size 1M --protect section"
    yield "tamper", "tamper --mee all"


# The name of each file, less `.json`, and the words after `mee` that write it.
COMMANDS = {f"{name}-{DEFAULT_SCHEME}": words for name, words in _default_scheme()}
COMMANDS |= _other_schemes()
