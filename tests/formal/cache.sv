// The line cache, between any masters and any protection.
//
// Whether a line will fail its check is fixed before its first beat, and hidden from the cache.
// Only such a line's bytes may have their lowest bit set: they are *marked*. A cache that showed a
// byte before its check would show it whatever the verdict, so one assertion covers both a byte
// that leaves too early and one that leaves after a failure.
localparam READ = 0, POISON = 2, FLUSH = 3, LINES = 21;
localparam [15:0] MARKS = 16'h0101;

wire [15:0] any_data, any_text;
wire any_port, next_is_forged, any_last, any_error;
reg forged = 0, is_last = 0, has_failed = 0;
assign sys_rst = 0;
assign port = any_port;
assign data = any_data & ~MARKS;
assign rdata_data = forged || !rdata_valid ? any_text : any_text & ~MARKS;
assign {rdata_last, rdata_error} = rdata_valid ? {is_last, is_last && forged}
    : {any_last, any_error};
always @(posedge sys_clk) begin
    if (rdata_valid && rdata_ready) is_last <= !is_last;
    if (rdata_valid && rdata_ready ? is_last : !is_last && !rdata_valid) forged <= next_is_forged;
    if (rdata_valid && rdata_ready && rdata_error) has_failed <= 1;
end

// The protection takes a write's beats after its command. It has a note on whether that is poison.
wire [4:0] sealing, poison;
wire takes_a_beat, written = wdata_valid && wdata_ready;
reg half_written = 0;
assign wdata_ready = takes_a_beat && sealing[0];
queue #(1, 5) writes (
    sys_clk, cmd_valid && cmd_ready && ^cmd_op, cmd_op == POISON,
    written && half_written, sealing, poison
);
always @(posedge sys_clk) if (written) half_written <= !half_written;

wire [4:0] acting_line = attempt_line;
wire has_its_turn = its_turn && (attempt_read[0] || attempt_write[0]);
reg looked_ahead = 0, must_ask = 0;
reg [4:0] ahead = 0, announced_line = 0;
reg [1:0] lone_fenced_read = 0;
always @(posedge sys_clk) begin
    {looked_ahead, ahead, announced_line} <= {ahead_valid, ahead_line, ahead};
    must_ask <= announced && !cmd_valid;
    lone_fenced_read <= {lone_fenced_read,
        valid && word_cmd_ready && !we && !hint && address >> 1 >= LINES && request_valid == 0};
end

always @* begin
    nothing_unverified: assert ((word_rdata_data & MARKS) == 0);
    if (written && !poison[0]) failed_line_is_not_sealed: assert ((wdata_data & MARKS) == 0);
    if (word_rdata_valid && word_rdata_error && acting_line < LINES)
        error_follows_fault: assert (has_failed);

    if (valid) refused_beyond_memory: assert (word_refused == address >> 1 >= LINES);
    if (cmd_valid && cmd_op != FLUSH) lines_are_in_memory: assert (cmd_line < LINES);
    if (has_its_turn && acting_line >= LINES) fenced_request_ends: assert (done && !storing
        && word_rdata_valid == (attempt_read[0] && !attempt_hint[0])
        && (!word_rdata_valid || word_rdata_error && word_rdata_data == 0));
    if (lone_fenced_read[1]) fenced_read_is_answered: assert (word_rdata_valid && word_rdata_error);
    if (announced) announces_what_it_named: assert (looked_ahead && ahead < LINES);
    if (must_ask) asks_as_announced: assert (cmd_valid && cmd_op == READ
        && cmd_line == announced_line);

    fetched_line_is_read: cover (word_rdata_valid && !word_rdata_error && word_rdata_data != 0);
    failed_line_is_refused: cover (word_rdata_valid && word_rdata_error && acting_line < LINES);
    failed_line_is_poisoned: cover (written && (wdata_data & MARKS) != 0);
    line_is_written_back: cover (written && !poison[0] && wdata_data != 0 && has_failed);
    fenced_read: cover (lone_fenced_read[1]);
    announced_read: cover (must_ask);
end
