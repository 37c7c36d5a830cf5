// The default scheme's opener and sealer, between any tree and any DRAM.
//
// Each block of a pad is its nonce, and so is the mask. The hash is the parity of the words' lowest
// bits. A chunk is two beats of text and one of tags.
localparam READ = 0, POISON = 2, TAG = 2;
assign sys_rst = 0;

// A note on each chunk has its kind, its index and its counter.
localparam NOTE = 2 + 11 + 48;
function [127:0] nonce_of(input [NOTE-1:0] note);
    nonce_of = {8'(note[60:59]), 56'(note[58:48]), 64'(note[47:0])};
endfunction
wire taken = cmd_valid && cmd_ready;
wire fetched = chunk_rdata_valid && chunk_rdata_ready,
    sealed = chunk_wdata_valid && chunk_wdata_ready;
wire [1:0] kind = cmd_op == POISON ? 2 : cmd_line >= lines, reading, writing;
wire [NOTE-1:0] asked = {kind, cmd_line, cmd_counter[47:0]};
wire [2*NOTE-1:0] to_open, to_seal;
wire [127:0] opened_nonce = nonce_of(to_open), sealed_nonce = nonce_of(to_seal);
wire poison = to_seal[60:59] == 2;
reg [1:0] fetched_beat = 0, sealed_beat = 0;
reg fetched_hash = 0, sealed_hash = 0;

queue #(NOTE) reads (
    sys_clk, taken && cmd_op == READ && !cmd_early, asked, fetched && fetched_beat == TAG, reading,
    to_open
);
queue #(NOTE) writes (sys_clk, taken && ^cmd_op, asked, sealed && sealed_beat == TAG, writing,
    to_seal);

// A forged chunk has any wrong tag, or the memory's error. Its text is marked in a bit that no pad
// has. The lowest bit of a chunk's index says where its tag is in the beat.
localparam MARK = 63;
wire [127:0] any_beat;
wire [63:0] any_change;
wire next_is_forged, any_error;
reg forged, is_last = 0, marked = 0;  // The first chunk may be forged too.
wire [63:0] tag = opened_nonce[63:0] ^ fetched_hash ^ (forged ? any_change : 0);
assign chunk_rdata_data = fetched_beat != TAG ? {any_beat[127:MARK+1], forged, any_beat[MARK-1:0]}
    : opened_nonce[64] ? {tag, any_beat[63:0]} : {any_beat[127:64], tag};
assign chunk_rdata_error = fetched_beat == TAG && forged && (any_error || any_change == 0);

always @(posedge sys_clk) begin
    if (fetched) {fetched_beat, fetched_hash} <= fetched_beat == TAG ? 0
        : {fetched_beat + 2'd1, fetched_hash ^ chunk_rdata_data[0] ^ chunk_rdata_data[64]};
    if (sealed) {sealed_beat, sealed_hash} <= sealed_beat == TAG ? 0
        : {sealed_beat + 2'd1, sealed_hash ^ chunk_wdata_data[0] ^ chunk_wdata_data[64]};
    if (fetched && fetched_beat == TAG) forged <= next_is_forged;
    if (rdata_valid && rdata_ready) {is_last, marked} <= {!is_last, rdata_data[MARK]};
end

always @* begin
    if (fetched) opens_what_was_asked: assert (reading[0]);
    if (rdata_valid) last_beat_has_the_verdict: assert (rdata_last == is_last
        && rdata_error == (is_last && marked) && (!is_last || rdata_data[MARK] == marked));
    if (chunk_wdata_valid) sealed_under_its_own_nonce: assert (writing[0] && chunk_wdata_data
        == (sealed_beat == TAG ? {2{sealed_nonce[63:0] ^ sealed_hash}}
            : sealed_nonce ^ (poison ? 0 : wdata_data)));

    line_passes: cover (rdata_valid && rdata_last && !rdata_error && reading[1] && writing[0]);
    line_fails: cover (rdata_valid && rdata_error);
    poison_is_sealed: cover (sealed && sealed_beat == TAG && poison);
end
