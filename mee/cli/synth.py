"""`mee synth`: area and speed of the engine or of a whole SoC, on an FPGA or as standard cells."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from functools import partial
from pathlib import Path

from mee.cli.flags import (
    add_board_argument,
    add_cpu_and_bus_arguments,
    exclude,
    integer,
    soc_options,
)
from mee.cli.link import add_link_arguments
from mee.cli.needs import find_tool
from mee.cli.progress import say, working
from mee.cli.status import Status
from mee.cli.synth_asic import ASIC, add_asic_arguments, asic_conditions, measure_asic
from mee.cli.synth_sweep import add_sweep_argument, check_sweep, sweep
from mee.link.words import cipher_core
from mee.sim.machine.runner import configuration
from mee.sim.options import SocOptions
from mee.soc import add_engine_arguments
from mee.soc.boards import BOARDS
from mee.spec.results import Json, Kind, stamped
from mee.support.errors import UsageError
from mee.support.files import check_outputs, write_json
from mee.support.table import table_lines
from mee.targets.flow.area import FAMILIES
from mee.targets.flow.toolchain import YOWASP, require_xilinx_yosys, tool
from mee.targets.synth.asic import opensta
from mee.targets.synth.board import is_routable, measure_soc
from mee.targets.synth.fpga import engine_top
from mee.targets.synth.link_area import WholeLink, part_areas
from mee.targets.synth.routing import Measured, Routed, measure_design, router_of

SCOPES = {
    "soc": "whole SoC",
    "core": "stand-alone core",
    "engine": "engine alone",
    "link": "encrypted link",
}
_LINK_PARTS = {"cipher": "Cipher", "around_cipher": "Bridge around it", "link": "Whole link"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_board_argument(parser, "whose DRAM the engine serves; with --soc, whose SoC")
    parser.add_argument(
        "--family",
        metavar="|".join([*FAMILIES, ASIC]),
        choices=[*FAMILIES, ASIC],
        help=f"the FPGA (default: the board's), or {ASIC} for standard cells",
    )
    for flag, description in (
        ("--soc", "the board's whole SoC, and whether it fits; otherwise the engine alone"),
        ("--core", "the stand-alone core of `mee gen`, with 64-bit AXI ports"),
        ("--versus-plain", "also give the difference from plain with the same line and cache"),
        ("--no-route", "give the area only; routing takes minutes"),
    ):
        parser.add_argument(flag, action="store_true", help=description)
    parser.add_argument(
        "--seed",
        metavar="N",
        type=integer(1, bits=31),
        default=1,
        help="seeds nextpnr's placement (default %(default)s)",
    )
    parser.add_argument("--json", metavar="FILE", type=Path, help="write the figures")
    add_sweep_argument(parser)
    add_asic_arguments(parser)
    add_link_arguments(parser, "measure the link with this cipher, in place of the engine")
    add_engine_arguments(parser)
    add_cpu_and_bus_arguments(parser)


def run(arguments: argparse.Namespace) -> Status:
    options = soc_options(arguments)
    own_family = BOARDS[options.board].fpga.family
    family = arguments.family or own_family
    route = family != ASIC and not arguments.no_route and not arguments.sweep_lanes
    route &= is_routable(BOARDS[options.board]) or not arguments.soc
    _check(arguments, options, family)
    conditions = asic_conditions(arguments, options)
    with working("Finding the tools"):
        programs = [_present(tool("yosys"))]
        if family == "xc7":
            require_xilinx_yosys()  # Before a router is fetched.
        programs += [_present(router_of(family))] if route else []
    systems = [options]
    if arguments.versus_plain:
        systems.append(replace(options, config=options.layout.plain_config))

    if options.link:
        kind = Kind.SYNTH_LINK
        lines, figures = _measure_link(options, family, route=route, seed=arguments.seed)
    elif arguments.sweep_lanes:
        kind, fpga = Kind.SYNTH_LANES, own_family if conditions else family
        lines, figures = sweep(options, arguments.sweep_lanes, fpga, conditions)
    elif conditions:
        kind = Kind.SYNTH_ASIC
        lines, figures = measure_asic(systems, conditions, core=arguments.core)
    else:
        kind = Kind.SYNTH_FPGA
        lines, figures = _measure_fpga(arguments, systems, family, route=route)

    print(f"The {SCOPES[_scope(arguments)]}, {arguments.board}, on {family}", *lines, sep="\n")
    if arguments.json:
        result = {"family": family, "scope": _scope(arguments), **figures}
        if conditions:
            result |= conditions.json()
            programs.append(opensta.PROGRAM)
        result["configuration"] = configuration(options)
        seed = arguments.seed if route else None
        write_json(arguments.json, stamped(kind, result, programs, seed))
    if figures.get("fits") is False:
        say(f"The SoC does not fit the {BOARDS[options.board].fpga.name}.")
        return Status.FAILED
    return Status.SUCCESS


def _present(program: str) -> str:
    find_tool(program, f"{program} is not on PATH: {YOWASP}")
    return program


def _measure_fpga(
    arguments: argparse.Namespace, systems: Sequence[SocOptions], family: str, *, route: bool
) -> tuple[list[str], Json]:
    """The lines to print and the JSON. A second system is the baseline of the first."""
    options, *baselines = systems
    found = _measure(arguments, options, family, route=route)
    for plain in baselines:
        found = replace(found, plain=_measure(arguments, plain, family, route=False).used)
    rows = {options.config.scheme: found.used, **found.against_plain}
    if found.capacity:
        rows[f"{BOARDS[options.board].fpga.name} has"] = found.capacity
    lines = [f"{'':16}{'LUTs':>9}{'Flip-flops':>12}{'18k block RAMs':>16}"]
    lines += [f"{name:16}{row.luts:9,}{row.ffs:12,}{row.brams:16,}" for name, row in rows.items()]
    return lines + _speed(found.routed), found.json()


def _measure(
    arguments: argparse.Namespace, options: SocOptions, family: str, *, route: bool
) -> Measured:
    with working(f"Synthesising {'and routing ' if route else ''}{options.config.scheme}"):
        if arguments.soc:
            return measure_soc(
                options.board, options.config, options.litex_flags, route=route, seed=arguments.seed
            )
        top = partial(engine_top, options.layout, options.port_bits, core=arguments.core)
        return measure_design(top, family, BOARDS[options.board], route=route, seed=arguments.seed)


def _measure_link(
    options: SocOptions, family: str, *, route: bool, seed: int
) -> tuple[list[str], Json]:
    config = options.link_config
    assert config
    with working(f"Synthesising {'and routing ' if route else ''}the link and its parts"):
        top = partial(WholeLink, config, options.bus_standard)
        whole = measure_design(top, family, BOARDS[options.board], route=route, seed=seed)
        areas = part_areas(config, family) | {"link": whole.used}
    table = [["", "LUTs", "Flip-flops", "18k block RAMs"]]
    table += [[_LINK_PARTS[n], *(f"{x:,}" for x in astuple(row))] for n, row in areas.items()]
    start_up = cipher_core(config).start_up_cycles
    note = f"{config.cipher} at a width of {config.width} starts up in {start_up} cycles."
    parts = {name: asdict(row) for name, row in areas.items()}
    figures = {"parts": parts, **whole.json(), "start_up_cycles": start_up}
    return [*table_lines(table), note, *_speed(whole.routed)], figures


def _speed(routed: Routed | None) -> list[str]:
    if routed is None:
        return []
    speed = f"{routed.fmax_mhz:.2f} MHz on an {routed.part}"
    return [f"Routed at {speed}; the critical path is in {routed.log}"]


def _scope(arguments: argparse.Namespace) -> str:
    return next((name for name in ("soc", "core", "link") if getattr(arguments, name)), "engine")


def _check(arguments: argparse.Namespace, options: SocOptions, family: str) -> None:
    config, own_family = options.config, BOARDS[options.board].fpga.family
    if options.link:
        _check_link(arguments, options)
    if arguments.soc:
        exclude(arguments, "soc", ["core"])
    if arguments.sweep_lanes:
        check_sweep(arguments, options)
    if arguments.soc and family == ASIC:
        raise UsageError(f"--family {ASIC}: a board's SoC has FPGA primitives; leave out --soc")
    if arguments.soc and family != own_family:
        raise UsageError(f"--family {family}: the {options.board} is {own_family}; change --board")
    if not arguments.soc and not config.params.scheme.engine:
        raise UsageError(f"--mee {config.scheme} has no engine to synthesise alone: add --soc")
    if _scope(arguments) in ("core", "engine") and options != SocOptions(
        config=config, board=options.board
    ):
        raise UsageError("the CPU's and the bus's flags do not change the engine alone: add --soc")
    if arguments.versus_plain and not config.params.scheme.keyed:
        raise UsageError(f"--versus-plain: --mee {config.scheme} is a baseline itself")
    check_outputs({"--json": arguments.json}, (arguments.liberty, arguments.mee_plan))


def _check_link(arguments: argparse.Namespace, options: SocOptions) -> None:
    if arguments.family == ASIC:
        raise UsageError(f"--link and --family {ASIC}: the link is measured on FPGAs")
    exclude(arguments, "link", ("soc", "core", "versus_plain", "sweep_lanes"))
    kept = {name: getattr(options, name) for name in ("board", "bus_standard", "link_width")}
    if replace(SocOptions(link=options.link), **kept) != options:
        raise UsageError(
            "--link measures the link alone: of the engine's, the CPU's and the bus's flags, "
            "give only --bus-standard"
        )
