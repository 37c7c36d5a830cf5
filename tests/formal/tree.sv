// The counter tree, between any cache and an ideal cipher over any DRAM.
//
// One line, any line, is watched, and so is each node above it. Level 0 is the line.
localparam READ = 0, POISON = 2, FLUSH = 3;
localparam LINES = 8 << HEIGHT, CHUNKS = HEIGHT == 1 ? 20 : 42;
localparam BEATS = 4 / BEAT_WORDS, BEAT_BITS = 4 * BEAT_WORDS;
(* anyconst *) wire [HEIGHT+2:0] watched;

function [5:0] index_of(input [1:0] its_level, input [5:0] its_place);
    index_of = its_place + (its_level == 0 ? 0 : its_level == 1 ? LINES : LINES + LINES / 4);
endfunction

// What cache.sv and engine.sv prove: the cache keeps to memory, it announces only a line that it
// has named, and a failed node ends the key.
wire [HEIGHT+3:0] any_line;
wire announces, repeats;
(* anyconst *) wire [1:0] cousin;
wire [HEIGHT+2:0] favourite = watched ^ 1 << 2 * cousin;
reg looked_ahead = 0, halted = 0;
assign sys_rst = 0;
assign above_cmd_line = above_cmd_op == FLUSH ? any_line
    : repeats ? favourite : any_line[HEIGHT+2:0];  // Any line; some more often.
assign announced = announces && looked_ahead;
always @(posedge sys_clk) looked_ahead <= ahead_valid && ahead_line < LINES;
always @(posedge sys_clk) halted <= node_failed;
always @* assume (!halted);

// The cipher opens in order and seals in order, after any delay. It has a note on each chunk.
localparam NOTE = HEIGHT + 4;
wire taken = cmd_valid && cmd_ready;
wire opens = taken && cmd_op == READ && !cmd_early, seals = taken && ^cmd_op;
wire opened = rdata_valid && rdata_ready, sealed = wdata_valid && wdata_ready;
wire [HEIGHT:0] is_watched, is_latest, is_forged;  // These have a bit for each level.
wire [1:0] opening, sealing;
wire [2*NOTE-1:0] to_open;
wire [2*HEIGHT+1:0] to_seal;
wire [HEIGHT:0] opened_latest, sealed_watched = to_seal;
wire opened_lead, opened_node, opened_stale;
reg [$clog2(BEATS)-1:0] opened_beats = 0, sealed_beats = 0;
wire [$clog2(BEATS)-1:0] opened_beat = opened_beats + opened_lead;
assign {opened_lead, opened_node, opened_stale, opened_latest} = to_open;

queue #(NOTE) reads (
    sys_clk, opens,
    {lead, cmd_line >= LINES, is_watched[0] && !is_latest[0], is_watched & is_latest},
    opened && rdata_last, opening, to_open
);
queue #(HEIGHT + 1) writes (sys_clk, seals, is_watched, sealed && &sealed_beats, sealing, to_seal);
wire [1:0] owned, seals_its_own;
queue #(1) owners (sys_clk, seals, job_own, sealed && &sealed_beats, owned, seals_its_own);

// Any chunk may hold anything, and may fail. The one limit is the ideal MAC: under the counter that
// it was last sealed with, a watched node passes only if it holds what was sealed.
wire [BEAT_BITS-1:0] any_beat, honest_beat[0:HEIGHT];
wire answers, alters, fails;
wire [9:0] dice;  // Both are free. These only steer a random search.
(* anyconst *) wire hostile;
assign alters = hostile && &dice[1:0] && (serving == watched || &dice[5:2]);
assign fails = hostile && &dice[9:6] && (!opened_node || &dice[5:2]);
reg was_forged = 0, line_was_bad = 0;
assign rdata_valid = opening[0] && answers;
assign rdata_data = alters ? any_beat : honest_beat[HEIGHT];
assign rdata_last = &opened_beats;
assign rdata_error = rdata_last && (fails || was_forged || is_forged != 0);

always @(posedge sys_clk) begin
    if (opened) opened_beats <= opened_beats + 1;
    if (opened) was_forged <= !rdata_last && (was_forged || is_forged != 0);
    if (opened && !above_rdata_valid) line_was_bad <= rdata_error;
    if (job_valid && job_ready && job_own && job_blank) line_was_bad <= 0;
    if (sealed) sealed_beats <= sealed_beats + 1;
end

for (genvar l = 0; l <= HEIGHT; l++) begin : path
    wire [HEIGHT+2:0] place = watched >> 2 * l;
    wire [5:0] index = index_of(l, place);
    reg [3:0] latest = 0;  // The counter that the chunk was last sealed under.
    reg [7:0] truth = 0;  // The group that has its counter, as the walk last wrote it.
    wire in_group = level == l && position >> 1 == place >> 1;
    wire is_blank = job_valid && job_ready && job_op == READ && job_blank
        && !(job_late && was_forged)
        && (job_own ? job_line == index : l == 0 && serving == watched);

    assign {is_watched[l], is_latest[l]} = {cmd_line == index, cmd_counter == latest};
    always @(posedge sys_clk) begin
        if (seals && is_watched[l]) latest <= cmd_counter;
        if (in_bump && in_group) truth <= bumped;
    end

    always @* begin
        if (seals && is_watched[l]) counter_rises: assert (cmd_counter > latest);
        if (opens && is_watched[l] && !cmd_late) opened_under_latest: assert (is_latest[l]);
        if (is_blank) blank_is_unwritten: assert (latest == 0);
        sealed_again: cover (seals && is_watched[l] && latest > 1);
        sibling_sealed_again: cover (seals && is_watched[l] && at_sibling);
        opened_after_sealing: cover (opened && rdata_last && !rdata_error && opened_latest[l]
            && latest != 0);
    end

    if (l == 0) begin : line
        assign {is_forged[l], honest_beat[l]} = 0;
    end else begin : node
        // The watched group as it was last sealed. It is noted with the command, and
        // `node_is_sealed_whole` shows that the beats which follow are the same.
        reg [7:0] stored = 0;
        wire row = path[l-1].place[1];
        wire [15:0] both = {2{stored}};
        wire [BEAT_BITS-1:0] opens_as = both >> BEAT_BITS * opened_beat;
        wire [BEAT_BITS-1:0] seals_as = both >> BEAT_BITS * sealed_beats;
        wire is_opened = opened_latest[l] && opened_beat >= BEATS / 2 == row;
        always @(posedge sys_clk) if (seals && is_watched[l]) stored <= path[l-1].truth;
        assign is_forged[l] = is_opened && rdata_data != opens_as;
        assign honest_beat[l] = is_opened ? opens_as : honest_beat[l-1];
        always @* if (sealed && sealed_watched[l] && sealed_beats >= BEATS / 2 == row)
            node_is_sealed_whole: assert (wdata_data == seals_as);
    end
end

// The command at hand is the last one taken, or else the read that was announced.
reg [HEIGHT+3:0] named = 0;
reg [HEIGHT+5:0] asked = 0;
always @(posedge sys_clk) begin
    named <= ahead_line;
    if (in_idle && above_cmd_ready)
        asked <= above_cmd_valid ? {above_cmd_op, above_cmd_line} : {2'(READ), named};
end

wire passes_up = above_rdata_valid && above_rdata_ready;
wire passes_down = above_wdata_valid && above_wdata_ready;
reg [$clog2(BEATS)-1:0] beats_up = 0;
always @(posedge sys_clk) if (passes_up) beats_up <= beats_up + 1;

always @* begin
    seals_the_caches_beats: assert (passes_down == (sealed && !seals_its_own[0])
        && (!passes_down || owned[0] && wdata_data == above_wdata_data));
    if (passes_up) line_has_all_its_beats: assert (above_rdata_last == &beats_up);
    if (above_rdata_valid) no_beat_under_an_old_counter: assert (!opened_stale);
    if (passes_up) cache_gets_a_line_or_zeros: assert (gets_zeros
        ? above_rdata_data == 0 && !above_rdata_error && !(opened && opened_node)
        : opened && !opened_node && {above_rdata_data, above_rdata_last, above_rdata_error}
            == {rdata_data, rdata_last, rdata_error});
    if (passes_up && above_rdata_error) failed_line_is_raised: assert (line_failed);
    if (opened && rdata_error && !above_rdata_valid)
        failed_chunk_is_raised: assert (opened_node ? node_failed : line_failed);
    if (seals && job_own && cmd_line < LINES)
        failed_sibling_is_poisoned: assert ((cmd_op == POISON) == line_was_bad);
    if (taken && cmd_op != FLUSH && !job_own)
        does_what_was_asked: assert ({cmd_op, cmd_line} == asked);
    if (taken && cmd_op != FLUSH)
        keeps_to_its_chunks: assert (cmd_line < (job_own ? CHUNKS : LINES));

    counter_runs_out: cover (exhausted && (path[0].in_group || path[1].in_group));
    dirty_node_is_evicted: cover (seals && is_watched[1] && in_write_back && !sweeping);
    dirty_node_is_flushed: cover (seals && is_watched[1] && sweeping);
    forged_counter_opens_a_line: cover (opens && is_watched[0] && !is_latest[0]);
    line_waits_for_a_node: cover (above_wdata_valid && sealed && owned[1] && seals_its_own == 1);
    sibling_is_poisoned: cover (seals && job_own && cmd_op == POISON);
end
