// What makes tree.sv inductive. All of it is proved, and none assumed.

// The node cache has two entries. A tag is a position, a level, `dirty` and `valid`.
localparam TAG_BITS = 5 + HEIGHT;
wire [TAG_BITS-1:0] chosen = way ? tag1 : tag0;
function [1:0] ways_with(input [1:0] its_level, input [TAG_BITS-5:0] its_place);
    ways_with = {tag1[0], tag0[0]}
        & {tag1 >> 2 == {its_place, its_level}, tag0 >> 2 == {its_place, its_level}};
endfunction
function is_node(input [TAG_BITS-1:0] tag);
    is_node = tag[0] ? tag[3:2] != 0 && tag[3:2] <= HEIGHT && tag >> 4 < LINES >> 2 * tag[3:2]
        : !tag[1];
endfunction

// How far the walk is with its chunk, and with the way that it has chosen.
wire walking = !in_idle && !in_pass && !in_begin_step && !sweeping;
wire climbing = in_find_parent || in_match_parent || in_use_parent || in_weigh || in_bump;
wire placing = walking && !climbing && !in_stopped;
wire fetching = !sweeping && (in_read_node || in_fetch_line || in_copy_out || in_write_back
    || in_receive_node || in_open_line || in_install && fetched_early);
wire at_node = fetching || in_find_node || in_match_node || in_check_node || in_install;
wire resealing = in_read_sibling || in_receive_sibling || in_write_sibling;
wire has_node = in_open_line || fetched_early && (in_write_back || in_install);
wire has_victim = in_write_back || write_back && fetched_early && (in_receive_node || in_open_line);
wire receiving = in_receive_node || in_receive_sibling, copying = in_copy_out || in_receive_sibling;
wire awaiting = receiving || fetching && !in_read_node && !has_node;
wire usable = level == HEIGHT || (writing ? hit_dirty : hit);
wire leads = BEAT_WORDS > 1 && serving[1] && !at_sibling;
wire [1:0] here = ways_with(level, position);
wire [$clog2(BEATS)-1:0] buffer_tail = buffer_head + buffer_level;
reg [BEATS-1:0] received = 0, copied = 0;
reg evicted = 0, asked_blank = 0, stale = 0;
wire has_counter = &received[serving[1] * (BEATS / 2) +: BEATS / 2];

always @(posedge sys_clk) begin
    if (write_beat) received <= received | 1 << (word >> BEAT_WORDS - 1);
    if (buffer_sink_valid && buffer_sink_ready) copied <= {copied, 1'b1};
    if (seals && job_own) copied <= 0;
    if (seals && in_write_back) evicted <= 1;
    if (install || invalidate) {received, evicted} <= 0;
    if (job_valid && job_ready && job_own && job_op == READ) asked_blank <= job_blank;
    if (opens && is_watched[0] && !is_latest[0]) stale <= 1;
end

always @* begin
    lemma_tags: assert (is_node(tag0) && is_node(tag1)
        && !(tag0[0] && tag1[0] && tag0 >> 2 == tag1 >> 2));
    lemma_state: assert (in_a_state && (in_copy_out || in_write_back
        || sweeping == (in_find_dirty || in_check_dirty || in_drop)));
    lemma_parent: assert (at_parent ? !(at_node || resealing || sweeping) : !(in_idle || climbing));
    if (walking) begin
        lemma_place: assert (serving < LINES && level <= HEIGHT
            && position == (serving >> 2 * level ^ at_sibling));
        lemma_op: assert (writing == ^op && op != FLUSH
            && (writing || !(at_sibling || in_weigh || in_bump || placing && !at_node)));
        lemma_sibling: assert (at_sibling
            ? placing && !fetching && !in_write_line && !in_to_sibling && own_place != position[0]
            : !resealing && !in_from_sibling);
        lemma_asked: assert ({op, serving} == asked);
        lemma_level: assert (level == 0 ? !at_node : !in_write_line);
        lemma_early: assert (fetched_early
            ? fetching && !in_read_node && !in_fetch_line && !writing && level == 1
            : !in_open_line);
        for (int n = 1; n <= HEIGHT; n++) if (n <= level)
            lemma_climbed: assert ((ways_with(n,
                serving >> 2 * n) & (writing ? {tag1[1], tag0[1]} : 3)) == 0);
    end else lemma_rest: assert (level == 0 && !at_sibling && (in_idle || !fetched_early));
    if (in_pass) lemma_pass: assert (op == FLUSH);
    if (in_use_parent) lemma_lookup: assert (hit == (ways_with(level + 1, position >> 2) != 0)
        && child == position[level == HEIGHT || hit ? 0 : 2]);
    if (placing && !fetched_early && !in_receive_node)
        lemma_child: assert (child == (position[0] ^ in_to_sibling));
    if (fetching || resealing && level != 0) lemma_missing: assert (here == 0);
    if (fetching) lemma_victim: assert (write_back == chosen[1]);
    if (in_copy_out || in_write_back) lemma_dirty: assert (chosen[1]);
    if (in_install && !fetched_early) lemma_hit: assert (here[way]);
    if (in_write_sibling)
        lemma_poison: assert ((job_op == POISON) == line_was_bad && (level == 0 || !line_was_bad));
    if (in_receive_sibling && asked_blank) lemma_no_poison: assert (!line_was_bad);
    lemma_evicted: assert (evicted == (in_drop ? chosen[1]
        : fetching && write_back && (in_install || in_receive_node && !fetched_early)));
    lemma_beat: assert (in_copy_out ? beat == buffer_tail : in_receive_node || beat == 0);
    lemma_copied: assert (copying ? copied == (1 << buffer_tail) - 1
        : copied == {BEATS{has_victim || in_write_sibling}} && buffer_tail == 0);
    lemma_received: assert (received
        == (in_receive_node ? (1 << beat) - 1 << leads : {BEATS{has_node}}));
    if (line_is_due) lemma_line_is_due: assert ((in_receive_node || in_open_line)
        && fetched_early && has_counter && child == serving[0]);
    if (stale) lemma_stale: assert (was_forged && in_receive_node && !is_late[0]);
    if (was_forged) lemma_forged: assert (receiving && is_own[0] && !asked_blank && level != 0
        && read_beats != 0);
end

// The tree's own queues agree with the cipher's.
wire [1:0] is_own, is_late, is_real, own_write;
for (genvar n = 0; n < 2; n++) begin : routes
    wire own, blank, late, lead, node, is_stale;
    wire [HEIGHT+3:0] line;
    wire [HEIGHT:0] is_latest;
    assign {line, late, blank, own} = reads_entries >> (HEIGHT + 7) * n;
    assign {lead, node, is_stale, is_latest} = to_open >> (n && is_real[0] ? NOTE : 0);
    assign {is_own[n], is_late[n], is_real[n]} = n < reads_level ? {own, late, late || !blank} : 0;
    assign own_write[n] = n < writes_level && writes_entries[3*n];
    always @* begin
        if (is_own[n]) lemma_own: assert (blank == asked_blank && !late
            && line == index_of(level, position));
        if (is_real[n]) lemma_note: assert (node == line >= LINES && (own ? lead == leads : !node)
            && (!is_stale || late && stale));
        for (int l = 1; l <= HEIGHT; l++) if (is_real[n])
            lemma_watched: assert (is_latest[l] == (line == index_of(l, watched >> 2 * l)));
        if (n < writes_level) lemma_write: assert (!writes_entries[3*n+1]
            && (own_write[n] || to_seal[(HEIGHT+1)*n+1 +: HEIGHT] == 0));
    end
end

always @* begin
    lemma_queues: assert (reads_sound && writes_sound && buffer_sound);
    lemma_reads: assert (opening == {&is_real, |is_real} && is_own[0] + is_own[1] == 2'(awaiting));
    if (is_own[0] && reads_level == 2)
        lemma_late: assert (is_late[1] && in_receive_node && fetched_early && has_counter
            && !line_is_due);
    lemma_read_beats: assert (opened_beats == (is_real[0] ? read_beats : 0)
        && (reads_level != 0 || read_beats == 0)
        && (is_own[0] ? read_beats : 0)
        == (in_receive_node ? beat : in_receive_sibling ? buffer_tail : 0));
    lemma_writes: assert (sealing == (1 << writes_level) - 1 && sealed_beats == written_beats
        && (writes_level != 0 || written_beats == 0));
    lemma_owners: assert (owned == sealing && seals_its_own == own_write);
    lemma_beats_up: assert (beats_up == (is_own[0] ? 0 : read_beats));
    lemma_buffer: assert (buffer_head == (own_write[0] ? written_beats : 0)
        && buffer_level + buffer_head
        == BEATS * (own_write[0] + own_write[1] + &copied) + buffer_tail);
end

// Wherever a watched group is kept, it is the true one. A counter that has been raised and not yet
// used is `owed` to the chunk at hand, or to a dirty node.
function [3:0] counter_of(input [7:0] group, input child);
    counter_of = group[3:0] + (child ? group[7:6] : group[5:4]);
endfunction
function is_sound(input [7:0] group);  // A child lags by three only if its turn is next.
    is_sound = group[3:0] <= 8 && group[7:4] != (group[0] ? 4'b1100 : 4'b0011);
endfunction

for (genvar l = 0; l <= HEIGHT; l++) begin : levels
    wire [HEIGHT+2:0] place = path[l].place;
    wire [7:0] truth = path[l].truth;
    wire [3:0] latest = path[l].latest, counter = counter_of(truth, place[0]);
    wire in_group = path[l].in_group, at = level == l && position == place, dirty;
    wire due = writing && placing && in_group
        && (serving >> 2 * l == place || in_to_sibling || at_sibling && !in_from_sibling);
    wire below_root = l == HEIGHT && !writing && level == l - 1 && position >> 3 == place >> 1;

    always @* begin
        lemma_sound: assert (is_sound(truth));
        lemma_owed: assert (due || dirty ? counter > latest : counter == latest);
        if (due) lemma_due: assert (new_counter == counter);
        if ((due || !writing && placing && at) && !dirty && !fetched_early)
            lemma_old: assert (counter_of(group, place[0]) == latest);
        if (in_use_parent && (usable ? in_group : below_root)) lemma_found: assert (group == truth);
        if (awaiting && asked_blank && at) lemma_blank: assert (latest == 0);
        if (l == HEIGHT) lemma_root: assert (root[8*place[1] +: 8] == truth);
    end

    if (l == 0) begin : line
        assign dirty = 0;
    end else begin : node
        wire [7:0] stored = path[l].node.stored, below = path[l-1].truth;
        wire row = path[l].node.row;
        wire [1:0] holds = ways_with(l, place);
        wire [1:0] is_dirty = holds & {tag1[1], tag0[1]} & ~(2'(evicted) << way);
        wire [BEATS-1:0] unsealed = to_seal[l] ? -1 << sealed_beats : to_seal[HEIGHT+1+l] ? -1 : 0;
        assign dirty = is_dirty != 0;

        always @* begin
            if (!dirty) lemma_stored: assert (stored == below);
            if (latest == 0) lemma_unwritten: assert (stored == 0);
            for (int w = 0; w < 2; w++) begin
                if (holds[w] && !(way == w && received != 0))
                    lemma_cached: assert (cached[16*w + 8*row +: 8] == below);
                if (is_dirty[w] && !due) lemma_kept: assert (kept[4*w +: 4] == counter);
            end
        end
        for (genvar b = 0; b < BEATS; b++) begin : beats
            localparam AT = BEAT_BITS * b;
            wire [BEAT_BITS-1:0] old = stored >> AT % 8, now = below >> AT % 8;
            always @* if (row == AT / 8) begin
                if (unsealed[b]) lemma_unsealed: assert (buffer[AT +: BEAT_BITS] == old);
                if (copied[b] && (at_sibling ? at && !was_forged : holds[way]))
                    lemma_buffered: assert (buffer[AT +: BEAT_BITS] == now);
                if (received[b] && at && !was_forged) begin
                    lemma_arrived: assert (cached[16*way + AT +: BEAT_BITS] == now);
                    if (fetched_early && serving[1] == row)
                        lemma_early_group: assert (group[AT % 8 +: BEAT_BITS] == now);
                end
            end
        end
    end
end
