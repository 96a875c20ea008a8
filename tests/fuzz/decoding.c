/* Fuzzes what reads records: rendering, selections, and both trace formats with every writer. */
#include "base/files.h"
#include "decode/archive/frame.h"
#include "decode/latency/latency.h"
#include "decode/read/gzip.h"
#include "decode/report/report.h"
#include "decode/write/pack.h"
#include "decode/write/traceformat.h"
#include "emit/emit.h"
#include "fuzz.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Each field takes the next of `meanings`, which need not suit it. */
static void give_meanings(Tracepoint *tracepoint, const char *meanings)
{
    static Constant constants[] = {
        {.name.text = "least", .value = INT64_MIN}, {.name.text = "all", .value = -1},
        {.name.text = "none", .value = 0},          {.name.text = "one", .value = 1},
        {.name.text = "three", .value = 3},         {.name.text = "six", .value = 6}};
    static const Annotations named = {
        .constants = {constants, COUNT_OF(constants), COUNT_OF(constants)}};
    for (size_t i = 0; i < tracepoint->fields.count && meanings[i]; i++) {
        TdfMeaning meaning = (TdfMeaning)(meanings[i] & 15);
        tracepoint->fields.items[i].flags |= meaning_flags(meaning);
        if (meaning == TDF_MEANING_ENUM || meaning == TDF_MEANING_FLAGS)
            tracepoint->fields.items[i].annotations = &named;
    }
}

static void render_values(const TdfTracepoint *tracepoint, unsigned encoding, const void *bytes,
                          size_t size)
{
    TdfMessage *message;
    require(tdf_message_new(tracepoint, &message) == TDF_OK, "a written tracepoint is known");
    tdf_message_read(message, encoding, bytes, size);
    for (uint32_t i = 0; i <= tdf_tracepoint_field_count(tracepoint); i++) {
        char text[32];
        const char *name = tdf_message_value_name(message, i);
        tdf_message_value_text(message, i, text, sizeof text);
        require(!name || strcmp(name, text) == 0, "a value that has a name shows it");
    }
    tdf_message_free(message);
}

/* Any bytes read as a record with removals, and a removal leaves the other values as they were. */
static void remove_a_value(const TdfTracepoint *tracepoint, unsigned encoding, const void *bytes,
                           size_t size)
{
    TdfMessage *message;
    require(tdf_message_new(tracepoint, &message) == TDF_OK, "a written tracepoint is known");
    Trace trace = {.encoding = encoding | ENCODING_LISTS_REMOVALS};
    TraceThread thread = {.trace = &trace};
    Record record = {.thread = &thread, .bytes = bytes, .size = size & MAX_RECORD_SIZE};
    read_remaining_values(message, &record);

    uint32_t count = tdf_tracepoint_field_count(tracepoint);
    if (count > 1 && count < FIELD_SET_SIZE &&
        tdf_message_read(message, encoding, bytes, size) == TDF_OK) {
        char before[32];
        char after[32];
        tdf_message_value_text(message, count - 1, before, sizeof before);
        FieldSet fields = {0};
        field_set_add(&fields, (uint32_t)size % (count - 1));
        Buffer room = {0};
        trace.encoding = encoding;
        Record rest = without_fields(&record, message, fields, &room);
        trace.encoding |= ENCODING_LISTS_REMOVALS;
        require(read_remaining_values(message, &rest) == TDF_OK, "what is left still fits");
        tdf_message_value_text(message, count - 1, after, sizeof after);
        require(strcmp(before, after) == 0, "a later value is unchanged");
        buffer_free(&room);
    }
    tdf_message_free(message);
}

/*
 * The input is a byte with the encoding's flags and, in its high half, the system; a template; a
 * NUL; and argument bytes. Digits after the template's first @ are the fields' meanings.
 */
void fuzz_render(Arena *arena, const uint8_t *data, size_t size)
{
    const uint8_t *nul = size ? memchr(data + 1, 0, size - 1) : NULL;
    if (!nul)
        return;
    Module *module = module_from(arena, "Executable=m");
    Tracepoint *tracepoint = module_add_tracepoint(arena, module, module->name, TDF_KIND_EVENT);
    tracepoint->template.text = (const char *)data + 1;
    tracepoint_add_template_fields(arena, tracepoint);
    const char *meanings = strchr(tracepoint->template.text, '@');
    give_meanings(tracepoint, meanings ? meanings + 1 : "");
    Buffer bytes = {0};
    emit_binary_catalog(&(ModuleList){&module, 1, 1}, &bytes);
    TdfCatalog *catalog;
    require(tdf_catalog_open_memory(bytes.data, bytes.length, &catalog) == TDF_OK,
            "a written catalog opens");

    const TdfModule *stored = tdf_catalog_module(catalog, 0);
    size_t left = (size_t)(data + size - nul - 1);
    unsigned encoding = (*data & 15U) | (*data & 0xF0U) << 4;
    render_values(tdf_module_tracepoint(stored, 0), encoding, nul + 1, left);
    remove_a_value(tdf_module_tracepoint(stored, 0), encoding, nul + 1, left);
    size_t length;
    size_t again;
    tdf_render(stored, 0, encoding, nul + 1, left, NULL, 0, &length);
    char *whole = must_reallocate(NULL, length + 1);
    char *half = must_reallocate(NULL, length / 2 + 1);
    tdf_render(stored, 0, encoding, nul + 1, left, whole, length + 1, &again);
    require(again == length && !whole[length], "the length does not depend on the room");
    tdf_render(stored, 0, encoding, nul + 1, left, half, length / 2 + 1, &again);
    require(again == length && memcmp(half, whole, length / 2) == 0,
            "a short buffer gets the start");
    free(whole);
    free(half);
    tdf_catalog_close(catalog);
    buffer_free(&bytes);
}

static void check_term(void *context, const Term *term)
{
    require(term->index <= strlen(context) && term->item.begin <= term->item.end &&
                term->first <= term->last,
            "a term is well formed");
}

void fuzz_selection(Arena *arena, const uint8_t *data, size_t size)
{
    char *text = must_reallocate(NULL, size + 1);
    memcpy(text, arena_copy(arena, (const char *)data, size), size + 1);
    SelectionError error = tdfrt__parse_selection(text, check_term, text);
    require(error.at >= text && error.at <= text + size, "an error lies within the text");
    tdfrt__apply_selection(
        text, &(Subject){"shop", 4, "Trc_Shop_idle", "Event,Java Application", 3}, false);
    tdfrt__apply_selection(text, &(Subject){"shop", 4, NULL, "", 0}, false);

    Calendar calendar = {0};
    Moment moment;
    parse_time_zone(text, &calendar);
    if (parse_moment(text, &calendar, &moment))
        resolve_moment(moment, &calendar, LATEST_NS, 0, LATEST_NS);
    free(text);
}

static void format_as_openj9(const TraceSet *traces, Catalogs *catalogs, unsigned choice,
                             const Output *output)
{
    Buffer statistics = {0};
    TraceformatSettings settings = {.is_for_terminal = choice & 1, .statistics = &statistics};
    Request request = {
        .writer = &traceformat_output,
        .presentation = {.indent = true, .ticks = choice & 2, .settings = &settings}};
    require(decode_traces(traces, catalogs, &request, output) != STATUS_FAILURE,
            "damage is no failure of traceformat");
    buffer_free(&statistics);
}

static void measure_latency(const TraceSet *traces, Catalogs *catalogs, Request request,
                            unsigned choice, const Output *output)
{
    LatencyRequest latency = {.slowest = choice & 64 ? 3 : 0};
    request.filters.has_last = false;
    ask_for_latency(&request, &latency);
    require(decode_traces(traces, catalogs, &request, output) != STATUS_FAILURE,
            "damage is no failure of latency");
}

static void add_whole_catalog(void *context, const Candidate *candidate, Buffer *catalog)
{
    (void)context;
    buffer_add(catalog, candidate->catalog, candidate->catalog_size);
}

static void pack(const TraceSet *traces, Catalogs *catalogs, const Request *common, unsigned choice,
                 const Output *output)
{
    PackRequest request = {common, .keeps_secrets = choice & 64,
                           .extract_module = add_whole_catalog};
    require(pack_traces(traces, catalogs, &request, output) != STATUS_FAILURE,
            "damage is no failure of a pack");
}

/* The last byte of the input also picks the writer and the options. */
static void fuzz_trace(const TraceFormat *format, Arena *arena, const uint8_t *data, size_t size)
{
    static const OutputFormat *const writers[] = {&text_output, &json_output, &perfetto_output,
                                                  &jfr_output, &statistics_output};
    static Output nowhere = {"/dev/null", NULL, -1, NULL};
    if (size <= strlen(format->magic) || memcmp(data, format->magic, strlen(format->magic)) != 0)
        return;
    if (nowhere.descriptor < 0)
        nowhere.descriptor = open(nowhere.path, O_WRONLY);
    TraceSet traces = {.arena = arena};
    trace_set_add(&traces, as_file(data, size));
    trace_set_finish(&traces);
    Catalogs catalogs = {.arena = arena, .by_name = {.arena = arena}};
    Buffer sample = {0};
    require(read_file("sample.dat", &sample) && catalogs_add(&catalogs, &sample, "sample.dat"),
            "sample.dat is in the working directory");
    buffer_free(&sample);

    unsigned choice = data[size - 1];
    Request request = {
        .writer = writers[choice % 8 % COUNT_OF(writers)],
        .summary = choice % 8 == 4,
        .filters = {.selection = choice & 8 ? "all@1ns,!sample{level1}" : NULL,
                    .since = {choice & 16 ? MOMENT_BEFORE_END : MOMENT_NONE, NS_PER_SECOND},
                    .has_last = choice & 32,
                    .last = 5},
        .presentation = {.indent = true, .date = choice & 64, .json = choice & 128},
    };
    ReportRequest report = {&request, .all = choice & 32, .chooses_run = choice & 64};
    if (traces.traces.count) {
        require(report_traces(&traces, &catalogs, &report, &nowhere) != STATUS_FAILURE,
                "damage is no failure of a report");
        require(decode_traces(&traces, &catalogs, &request, &nowhere) != STATUS_FAILURE,
                "damage is no failure");
        if (choice % 8 == 5)
            measure_latency(&traces, &catalogs, request, choice, &nowhere);
        if (choice % 8 == 6)
            pack(&traces, &catalogs, &request, choice, &nowhere);
        if (format == &omr_format)
            format_as_openj9(&traces, &catalogs, choice, &nowhere);
    }
    catalogs_close(&catalogs);
    trace_set_close(&traces);
}

void fuzz_omr_trace(Arena *arena, const uint8_t *data, size_t size)
{
    fuzz_trace(&omr_format, arena, data, size);
}

void fuzz_core(Arena *arena, const uint8_t *data, size_t size)
{
    fuzz_trace(&core_format, arena, data, size);
}

void fuzz_native_trace(Arena *arena, const uint8_t *data, size_t size)
{
    fuzz_trace(&native_format, arena, data, size);
    fuzz_tail(arena, data, size);
}

/*
 * An input that is not an archive is made one, to get past the checksums: it has headers that each
 * have their frame's plain bytes behind them.
 */
void fuzz_archive(Arena *arena, const uint8_t *data, size_t size)
{
    static Codec *codec;
    codec = codec ? codec : codec_new();
    require(codec != NULL, "zstd can be loaded");
    fuzz_trace(&archive_format, arena, data, size);
    Buffer file = {0};
    Buffer stored = {0};
    buffer_add_string(&file, ARCHIVE_MAGIC);
    for (size_t at = 0; size - at >= FRAME_HEADER_SIZE;) {
        FrameHeader header;
        load_frame_header(data + at, &header);
        at += FRAME_HEADER_SIZE;
        size_t length = header.size < size - at ? header.size : size - at;
        Buffer plain = {.data = arena_copy(arena, (const char *)data + at, length),
                        .length = length};
        at += length;
        stored.length = 0;
        pack_frame(codec, &header, &plain, 1, 0, &stored);
        put_frame_header(&file, &header);
        buffer_add(&file, stored.data, stored.length);
    }
    buffer_add(&file, data + size - (size != 0), size != 0);
    fuzz_trace(&archive_format, arena, (const uint8_t *)file.data, file.length);
    buffer_free(&stored);
    buffer_free(&file);
}

void fuzz_gzip(Arena *arena, const uint8_t *data, size_t size)
{
    enum { LIMIT = 1 << 20 };
    (void)arena;
    TraceFile file = {.path = "input", .descriptor = open(as_file(data, size), O_RDONLY)};
    char peeked[8];
    char start[sizeof peeked];
    require(peek_gzipped(&file, peeked, sizeof peeked), "zlib is there");
    Status status = gunzip(&file, LIMIT, NULL);
    read_at(&file, 0, start, sizeof start);
    require(lseek(file.descriptor, 0, SEEK_END) <= LIMIT, "the limit holds");
    require(status == STATUS_FAILURE || memcmp(start, peeked, sizeof start) == 0,
            "a peek gives the start");
    close(file.descriptor);
}
