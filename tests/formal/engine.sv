// The whole engine, with any master, software, DRAM and entropy, and resets at any time.
localparam LIMIT = 4;

// These are free, and only made rare so that a random search gets anywhere.
wire [9:0] dice[0:7];
wire [12:0] anywhere;
assign {sys_rst, restart, alarm, upset} = {&dice[0], &dice[1], &dice[2], &dice[3]};
assign {node_failed, exhausted, line_failed} = {&dice[4][6:0], &dice[5][6:0], &dice[6][3:0]};
assign csr_we = &dice[7][4:0];
assign address = &dice[7][9:5] ? anywhere : anywhere >> 1;

(* anyconst *) wire [7:0] word;
assign any_word = word;
wire [2:0] is_wiped;
`define WIPE(part, number) wipe #($bits(part``_cleared), $bits(part``_sweep)) part``_wipe ( \
    sys_clk, sys_rst, part``_reset, part``_wiped, part``_begun, &part``_blank, part``_sweep, \
    word[$bits(part``_sweep)-1:0], part``_cleared, part``_written, is_wiped[number]);
`WIPE(cache, 0)
`WIPE(protection, 1)
`WIPE(backend, 2)

wire restarts = sys_rst || restart || reset_request;
wire fails = running && (line_failed || node_failed || exhausted);
wire is_fenced = valid && cmd_ready && !hint && address >= usable_words;
reg [2:0] failed_lines = 0;
reg must_halt = 0, must_record = 0, was_halted = 0, was_running = 0, drew = 0, keeps_record = 0;
reg must_stop = 0;
reg [1:0] must_interrupt = 0, must_tell = 0, lost_a_write = 0, alarmed = 0;
reg [35:0] record = 0;
reg [127:0] last_key = 0;
wire drops_a_write = lost_a_write[1] && running;
wire is_fatal = fails && (!REPORTS || node_failed || exhausted || failed_lines == LIMIT - 1);

always @(posedge sys_clk) begin
    failed_lines <= running && !sys_rst ? failed_lines + line_failed : 0;
    must_halt <= (is_fatal || halted || !REPORTS && drops_a_write) && !restarts;
    alarmed <= {alarmed, alarm};
    must_stop <= (alarmed[1] || upset || testing && test_done && !test_right) && !sys_rst;
    {was_halted, was_running, last_key} <= {halted, running, key};
    drew <= !running && !in_wipe && (drew || entropy_valid && entropy_ready);
    must_record <= fails || drops_a_write;
    keeps_record <= cause != 0 && !clear_fault;
    record <= {cause, offset};
    must_interrupt <= sys_rst ? 0 : {must_interrupt, fails || drops_a_write};
    must_tell <= sys_rst ? 0 : {must_tell, is_fenced};
    lost_a_write <= sys_rst ? 0 : {lost_a_write[0] && running, is_fenced && we && running};
end

always @* begin
    if (must_halt) halts_and_stays_halted: assert (halted);
    if (must_stop) stops_in_any_state: assert (halted);
    if (halted) cpu_is_held: assert (cpu_reset && !running && refused);
    if (!running) nothing_leaves: assert (rdata_data == 0 && rdata_error && !dram_cmd_valid);
    if (halted && was_halted) key_is_wiped: assert (key == 0);
    if (halted) wipe_begins: assert (cache_reset && protection_reset && backend_reset == quiet);
    if (running && !was_running) starts_wiped: assert (&is_wiped);
    if (running) one_key_for_each_run: assert (was_running ? key == last_key : drew);
    if (running)
        not_wiped_under_its_key: assert (!(cache_reset || protection_reset || backend_reset));
    if (must_record) fault_is_recorded: assert (cause != 0);
    if (keeps_record) first_fault_is_kept: assert ({cause, offset} == record);
    if (must_interrupt[1]) fault_interrupts: assert (ev_tamper_pending);
    if (is_fenced) fenced_request_is_refused: assert (refused);
    if (must_tell[1]) refusal_is_noted: assert (ev_refused_pending);

    halts_on_a_line: cover (is_fatal && !node_failed && !exhausted && !restarts);
    halts_on_a_node: cover (halted && cause == 2);
    halts_on_the_alarm: cover (must_stop && cause == 9);
    wiped_in_a_halt: cover (halted && cause == 1 && &is_wiped);
    runs_again_with_the_record: cover (running && !was_running && cause == 1);
    write_is_refused: cover (lost_a_write[1]);

    lemma_state: assert (in_a_state
        && {running, testing, keyed, halted} == {in_run, in_test, in_run || in_test, in_halt});
    if (running) lemma_failures: assert (failures == failed_lines);
    lemma_refusal: assert (refusal_cause == 0 || refusal_cause == 7);
    if (in_draw) lemma_draw: assert (failures == 0 && cache_wiped && protection_wiped
        && backend_wiped && quiet && (drew || for_test || words == 0 && !judged));
end
