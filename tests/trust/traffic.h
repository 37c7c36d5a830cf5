// A random master on each port of frontends.py, all at once, checked against a shadow memory.
// It extends the engine's harness, and does nothing until a life begins. traffic.py calls it.
//
// Masters share lines freely, but no operation starts on bytes that an open one writes, and no write
// on bytes that one reads. So every read has exactly one right answer.
#include <array>
#include <cstdio>
#include <unordered_map>

constexpr unsigned MASTERS = 7, EVENTS = 7, BLOCK_BYTES = 256, NEAR_BYTES = 64, PAGE_BYTES = 4096;
constexpr uint16_t WRITTEN = 0x100, OR_ZERO = 0x200;  // Or-ed with a shadow's byte.

// A port of any width. One that a bus does not have takes nothing and reads as zero.
struct Field {
    uint8_t *at = nullptr;
    size_t size = 0;

    template <typename T> void operator=(T &port) { at = reinterpret_cast<uint8_t *>(&port), size = sizeof port; }

    void set(uint64_t value) const {
        for (size_t i = 0; i < size; i++) at[i] = uint8_t(value >> 8 * i);
    }

    bool high() const { return size && *at; }
};

struct Channel {
    Field valid, ready;
    bool held = false;  // What it offers has not been taken.

    bool moves() const { return valid.high() && ready.high(); }
};

// One bus transaction: a word or a burst.
struct Operation {
    uint64_t offset, end, enables;
    bool write, burst;
    bool late;          // It began after a halt.
    unsigned patience;  // If not zero, the master gives up after so many cycles.
    bool asked = false, failed = false;
    uint64_t sent = offset, answered = offset;  // The next word of each.
};

struct Master {
    const char *name;
    bool reads = true, writes = true, bursts = false;
    size_t word = 0, address_unit = 1;
    Channel request, data, answer;
    Field address, length, write, wdata, enables, last, rdata, error;
    std::vector<Operation> open;
    Bench::Span window{};
    uint64_t cursor = 0, moved_at = 0;
    bool streaming = false;
};

// These three are shared with Python.
struct Watched {
    Bench::Span span;  // Of a chunk.
    uint64_t witness;  // A word of DRAM that only a fetch of that chunk reads.
};

struct Manner {
    uint64_t depth[MASTERS];   // The most operations that each has open.
    uint64_t pauses[MASTERS];  // How often in 256 each of its channels pauses.
    uint64_t stay;             // The mean number of operations that a master makes in one place.
    uint64_t writes;           // In 256, of a master that goes both ways.
};

struct Tally {
    uint64_t operations[MASTERS], refused, abandoned, written_bytes_read, events[EVENTS];
    uint64_t exposed;  // DRAM has given the engine a byte that it did not store.
    uint64_t fetched;  // It has given it the whole of a watched chunk, with such a byte.
    uint64_t excused;  // The attacked line has given an error while the engine ran on.
    char failure[200];
};

struct Traffic : Bench {
    Master masters[MASTERS];
    Manner manner{};
    Tally tally{};
    std::vector<Span> windows;
    std::vector<Watched> watched;
    Span attacked{};                            // A line, as the masters address it.
    std::unordered_map<uint64_t, uint8_t> cut;  // The bytes of writes that the key's end met.
    std::unordered_map<uint64_t, std::array<uint16_t, BLOCK_BYTES>> shadow;
    uint8_t *truth = nullptr;  // DRAM as the engine left it.
    uint64_t zero_bytes = 0;   // Below this offset, unwritten memory is zero.
    uint64_t patience = 0, state = 0, grace = 0;
    bool reports = false, halted = false, ending = true;

    Traffic() {
        Master *m = masters;
        m->name = "wishbone", m->word = BUS_BYTES, m->bursts = true;
        m->wdata = top.wb_dat_w, m->rdata = top.wb_dat_r, m->error = top.wb_err;
#define CHANNEL(which, port) m->which.valid = top.port##_valid, m->which.ready = top.port##_ready
#define AXI(bus, length_of)                                                                       \
    m++, m->name = #bus "-read", m->writes = false, CHANNEL(request, bus##_ar), CHANNEL(answer, bus##_r); \
    m->address = top.bus##_ar_addr, m->rdata = top.bus##_r_data, m->error = top.bus##_r_resp;     \
    m->word = m->rdata.size, length_of(ar);                                                       \
    m++, m->name = #bus "-write", m->reads = false, CHANNEL(request, bus##_aw), CHANNEL(answer, bus##_b); \
    m->address = top.bus##_aw_addr, m->error = top.bus##_b_resp, CHANNEL(data, bus##_w);          \
    m->wdata = top.bus##_w_data, m->enables = top.bus##_w_strb, m->last = top.bus##_w_last;       \
    m->word = m->wdata.size, length_of(aw)
#define BURST(channel) m->length = top.axi_##channel##_len, m->bursts = true
#define SINGLE(channel) m->bursts = false
#define NATIVE(port)                                                                              \
    m++, m->name = #port, CHANNEL(request, port##_cmd), CHANNEL(data, port##_wdata);              \
    CHANNEL(answer, port##_rdata), m->address = top.port##_cmd_addr, m->write = top.port##_cmd_we; \
    m->wdata = top.port##_wdata_data, m->enables = top.port##_wdata_we, m->rdata = top.port##_rdata_data; \
    m->word = m->address_unit = m->rdata.size
        AXI(axi, BURST);
        AXI(lite, SINGLE);
        NATIVE(native);
        NATIVE(other);
    }

    // Each cycle takes dozens of these, so the generator is a plain congruential one.
    uint32_t below(uint64_t limit) {
        state = state * 6364136223846793005 + 1442695040888963407;
        return uint32_t((state >> 32) * limit >> 32);
    }

    bool goes(const Master &m) {
        const uint64_t pauses = manner.pauses[&m - masters];
        return !pauses || below(256) >= pauses;
    }

    uint16_t *cells(uint64_t offset) { return &shadow[offset / BLOCK_BYTES][offset % BLOCK_BYTES]; }

    void fail(const Master &m, const char *what, uint64_t offset) {
        if (*tally.failure) return;
        snprintf(tally.failure, sizeof tally.failure, "%s: %s at %#llx, in cycle %llu", m.name, what,
                 static_cast<unsigned long long>(offset), static_cast<unsigned long long>(cycles));
    }

    // What the masters ask for.

    // Mostly a word near the last, or the next one. Now and then a short burst, or whole lines.
    void begin_operation(Master &m) {
        if (m.window.from == m.window.to || !below(manner.stay)) {
            m.window = windows[below(windows.size())];
            m.cursor = below(m.window.to - m.window.from), m.streaming = !below(4);
        }
        const bool whole = m.bursts && !below(128), write = m.writes && (!m.reads || below(256) < manner.writes);
        const uint64_t step = whole ? BLOCK_BYTES / 2 : m.word;
        const uint64_t near = m.streaming ? m.cursor : m.cursor ^ below(NEAR_BYTES);
        const uint64_t offset = m.window.from + near % (m.window.to - m.window.from) / step * step;
        const uint64_t steps = whole ? 1 + below(2) : m.bursts && !below(16) ? 2 + below(7) : 1;
        const uint64_t end = std::min({offset + steps * step, m.window.to, (offset | (PAGE_BYTES - 1)) + 1});
        for (const Master &other : masters)
            for (const Operation &op : other.open)
                if ((write || op.write) && op.offset < end && offset < op.end) return;

        const uint64_t all = (uint64_t{1} << m.word) - 1, enables = whole || below(4) ? all : below(all + 1);
        const unsigned gives_up = &m == masters && !write && !below(256) ? 1 + below(40) : 0;
        if (m.open.empty()) m.moved_at = cycles;
        m.open.push_back({offset, end, enables, write, below(4) != 0, halted, gives_up});
        if (m.streaming) m.cursor = end - m.window.from;
        for (uint64_t at = offset; write && at < end; at += m.word) {
            uint16_t *cell = cells(at);
            for (size_t i = 0; i < m.word; i++)
                if (enables >> i & 1) cell[i] = uint16_t(WRITTEN | below(256));
        }
    }

    void put_word(Master &m, const Operation &op, uint64_t offset) {
        const uint16_t *cell = cells(offset);
        for (size_t i = 0; i < m.word; i++) m.wdata.at[i] = uint8_t(op.enables >> i & 1 ? cell[i] : ~cell[i]);
    }

    // What they are told. A native port's only error is zeros.

    bool may_fail(const Operation &op) {
        if (halted || ending) return true;
        const bool reported = reports && tally.exposed && op.offset < attacked.to && attacked.from < op.end;
        tally.excused |= reported;
        return reported;
    }

    void take_error(Master &m, Operation &op) {
        op.failed = true;
        if (!may_fail(op)) fail(m, "an error with no cause", op.answered);
    }

    void take_word(Master &m, Operation &op) {
        const bool error = m.error.high(), zeroed = op.answered < zero_bytes;
        const uint16_t *cell = cells(op.answered);
        if (error) take_error(m, op);
        for (size_t i = 0; i < m.word; i++) {
            const uint8_t byte = m.rdata.at[i];
            const bool known = cell[i] & WRITTEN ? zeroed || !ending : zeroed;
            const bool barred = error || (op.late && !ending);
            if (barred ? !byte : !known || byte == uint8_t(cell[i]) || (!byte && cell[i] & OR_ZERO)) {
                tally.written_bytes_read += !barred && known && cell[i] & WRITTEN;
            } else if (!byte && (ending || (!m.error.size && may_fail(op)))) {
                op.failed = true;
            } else {
                fail(m, "a wrong byte", op.answered + i);
            }
        }
    }

    void finish(Master &m, Operation *op) {
        (op->failed || halted || ending ? tally.refused : tally.operations[&m - masters])++;
        m.open.erase(m.open.begin() + (op - m.open.data()));
    }

    // Wishbone.

    void drive_wishbone(Master &m) {
        if (m.request.held) return;
        top.wb_stb = m.request.held = !m.open.empty() && goes(m);
        top.wb_cyc = top.wb_stb || (!m.open.empty() && m.open[0].asked);
        if (!top.wb_stb) return;
        Operation &op = m.open[0];
        op.asked = true;
        top.wb_adr = uint32_t(op.answered / BUS_BYTES), top.wb_we = op.write, top.wb_sel = uint8_t(op.enables);
        top.wb_cti = !op.burst ? CLASSIC : op.answered + BUS_BYTES < op.end ? INCREMENTING : END_OF_BURST;
        if (op.write) put_word(m, op, op.answered);
    }

    void watch_wishbone(Master &m) {
        if (!top.wb_stb) {
            if (top.wb_ack) fail(m, "an answer to nothing", 0);
            m.request.held = false;
            return;
        }
        Operation &op = m.open[0];
        if (top.wb_ack) {
            m.request.held = false, m.moved_at = cycles;
            if (!op.write) take_word(m, op);
            else if (top.wb_err) take_error(m, op);
            if ((op.answered += BUS_BYTES) == op.end) finish(m, &op);
        } else if (op.patience && !--op.patience) {
            m.open.erase(m.open.begin()), tally.abandoned++;
        }
    }

    // AXI4, AXI4-Lite and native ports: a channel each for requests, write data and answers.

    template <typename Test> static Operation *first(Master &m, Test test) {
        const auto found = std::find_if(m.open.begin(), m.open.end(), test);
        return found == m.open.end() ? nullptr : &*found;
    }

    static bool unasked(const Operation &op) { return !op.asked; }
    static bool unsent(const Operation &op) { return op.write && op.sent != op.end; }

    Operation *offer(Master &m, Channel &channel, bool (*is_due)(const Operation &)) {
        if (channel.held) return nullptr;
        Operation *op = first(m, is_due);
        channel.valid.set(channel.held = op && goes(m));
        return channel.held ? op : nullptr;
    }

    void drive_channels(Master &m) {
        if (const Operation *op = offer(m, m.request, unasked)) {
            m.address.set(op->offset / m.address_unit), m.write.set(op->write);
            m.length.set((op->end - op->offset) / m.word - 1);
        }
        if (const Operation *op = offer(m, m.data, unsent)) {
            put_word(m, *op, op->sent);
            m.enables.set(op->enables), m.last.set(op->sent + m.word == op->end);
        }
        m.answer.ready.set(goes(m));
    }

    void watch_channels(Master &m) {
        const bool posted = !m.error.size;  // Its writes get no answer.
        if (m.answer.moves()) {
            Operation *op = first(m, [posted](const Operation &each) { return !(each.write && posted); });
            if (!op || !op->asked || unsent(*op)) return fail(m, "an answer to nothing", 0);
            m.moved_at = cycles;
            if (!op->write) take_word(m, *op);
            else if (m.error.high()) take_error(m, *op);
            if (op->write || (op->answered += m.word) == op->end) finish(m, op);
        }
        if (m.request.moves()) first(m, unasked)->asked = true, m.request.held = false;
        if (m.data.moves()) {
            Operation *op = first(m, unsent);
            op->sent += m.word, m.data.held = false, m.moved_at = cycles;
            if (posted) finish(m, op);
        }
    }

    // DRAM.

    bool differs(Span span) const { return memcmp(dram + span.from, truth + span.from, span.to - span.from); }

    void watch_dram() {
        if (!top.dram_wdata_ready && !top.dram_rdata_valid) return;
        const uint64_t offset = accesses.front().offset;
        if (top.dram_rdata_valid) {
            tally.exposed |= differs({offset, offset + BEAT_BYTES});
            if (grace) grace--;
            else
                for (const Watched &each : watched) tally.fetched |= offset == each.witness && differs(each.span);
            return;
        }
        for (size_t i = 0; i < BEAT_BYTES; i++)
            if (top.dram_wdata_we >> i & 1) truth[offset + i] = reinterpret_cast<uint8_t *>(&top.dram_wdata)[i];
    }

    void forget() {
        for (Master &m : masters) m.open.clear(), m.request.held = m.data.held = false;
        cut.clear();
    }

    void tick() {
        if (!truth) return Bench::tick();
        if (*tally.failure) return;
        if (top.sys_rst) forget();
        // A master that gives up leaves the bus for a cycle.
        const bool gave_up = masters[0].request.held && masters[0].open.empty();
        for (Master &m : masters) {
            if (!ending && m.open.size() < manner.depth[&m - masters] && goes(m)) begin_operation(m);
            if (&m != masters) drive_channels(m);
            else if (gave_up) top.wb_cyc = top.wb_stb = 0;
            else drive_wishbone(m);
        }
        begin_cycle();
        halted |= top.cpu_reset;
        for (Master &m : masters) {
            if (!top.sys_rst) &m == masters ? watch_wishbone(m) : watch_channels(m);
            if (!m.open.empty() && cycles - m.moved_at > patience) fail(m, "a hang", m.open[0].offset);
        }
        watch_dram();
        for (unsigned i = 0; top.events >> i; i++) tally.events[i] += top.events >> i & 1;
        end_cycle();
    }
};

MODEL_ENTRY_POINTS(Traffic)

EXPORT Tally *traffic_attach(Traffic *t, uint8_t *truth, uint64_t zero_bytes, uint64_t reports,
                             uint64_t patience, uint64_t seed) {
    t->truth = truth, t->zero_bytes = zero_bytes, t->reports = reports, t->patience = patience, t->state = seed;
    t->top.axi_ar_size = t->top.axi_aw_size = uint8_t(__builtin_ctz(sizeof t->top.axi_r_data));
    t->top.axi_ar_burst = t->top.axi_aw_burst = 1;  // INCR.
    return &t->tally;
}

EXPORT void traffic_behave(Traffic *t, const Manner *manner) { t->manner = *manner; }

EXPORT void traffic_visit(Traffic *t, const Bench::Span *windows, uint64_t count) {
    t->windows.assign(windows, windows + count);
    for (Master &m : t->masters) m.window = {};
}

// A fetch may be under way already, and have passed the altered byte, so the next `grace` words do
// not count.
EXPORT void traffic_watch(Traffic *t, const Watched *spans, uint64_t count, uint64_t grace, uint64_t from,
                          uint64_t to) {
    t->watched.assign(spans, spans + count);
    t->grace = grace, t->attacked = {from, to};
    t->tally.exposed = t->tally.fetched = t->tally.excused = 0;
}

// The key is about to go. What is open may fail, or take effect under either key.
EXPORT void traffic_end_life(Traffic *t) {
    t->ending = true;
    for (const Master &m : t->masters)
        for (const Operation &op : m.open)
            for (uint64_t at = op.offset; op.write && at < op.end; at++)
                if (op.enables >> at % m.word & 1) t->cut[at] = uint8_t(*t->cells(at));
}

EXPORT void traffic_drain(Traffic *t) {
    const auto busy = [](const Master &m) { return !m.open.empty(); };
    while (!*t->tally.failure && std::any_of(t->masters, t->masters + MASTERS, busy)) t->tick();
    t->tick();
}

// Call it with a key in place, and drained.
EXPORT void traffic_begin_life(Traffic *t) {
    t->shadow.clear();
    for (const auto &byte : t->cut) *t->cells(byte.first) = OR_ZERO | byte.second;
    t->cut.clear();
    t->halted = t->ending = false;
}
