"""Which tests `-m quick`, `-m gateware` and `-m extra` select. The rest need a whole SoC, or a
command."""

import re

# Each costs a build of its own for a variant of what the others test, and `./run test` has a
# quarter of an hour. They are found anywhere in a test's name.
_EXTRA = (
    r"[\[-](ascon-lanes|ascon(-tree)?-(16|256)|(maee|maee-tree|gcm-tree)-256)[]-]",
    "entropy/test_engine_keys",
    r"test_conformance.*\[tec-",
    r"test_icarus.*\[(gated|32-to-64)]",
    r"test_install.*\[as_git_url",
    r"test_axi_traffic_where_unwritten_memory_is_noise\[xts",
    r"test_the_heap_avoids_loaded_files\[bios",
    r"test_a_file_that_outgrows_its_room_is_named_and_absent\[--trace",
    "test_the_default_scheme_keeps_up_with_plain_on_the_arty",
    "test_a_program_that_draws_in_the_frame_fails",
    "test_mandelbrots_picture_comes_out_of_memory",
    "test_the_monitor_sees_the_secret_only_without_the_link",
    "test_software_gcm_is_measured_beside_the_engine",
    "test_litexs_own_demo_boots_through_litex_term",
    "test_the_bios_trains_dram_passes_its_memory_test",
    "test_a_lost_write_fails_the_run",
    "test_requests_outlast_the_time_out_while_there_is_no_key",
    "test_cruise_(meets|counts)",
    "test_nextpnr_routes_the_rings",
)

# By the start of a test's name under tests/.
TIERS = {
    "quick": (
        *("model/", "planner/", "spec/", "support/", "test_stored", "trust/test_mutants"),
        *("cli/test_bad_input", "cli/test_tree_plan", "soc/test_arguments", "soc/test_litex_hooks"),
        *("sim/test_bench_compare", "sim/test_bench_plan", "targets/synth/test_liberty"),
        *("targets/xilinx/test_parts", "targets/xilinx/test_ripup"),
    ),
    "gateware": (
        *("access/", "backend/", "cache/", "cipher/", "control/", "entropy/", "freshness/"),
        *("frontend/", "hdl/", "link/", "scheme/", "test_engine"),
    ),
}


def tier_of(test):
    if any(re.search(pattern, test) for pattern in _EXTRA):
        return "extra"
    name = test.removeprefix("tests/")
    return next((tier for tier, starts in TIERS.items() if name.startswith(starts)), None)
