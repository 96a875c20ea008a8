/*
 * Turns entries back into the parts of a trace. A later entry replaces an earlier one of its key.
 * Each is read whole before any of it is used, and nothing in it is trusted.
 */
#include "decode/read/archive.h"

#include "base/bounds.h"
#include "format/stack.h"

#include <math.h>

enum { MAX_PLACES = 256 };

typedef struct Reading {
    const ArchiveFrame *frame;
    ArchiveTrace *owner;
    TraceSet *set;
    uint64_t segment;
    uint64_t key;
    Input in;
} Reading;

/* Segments repeat their texts, and threads their names. NULL stays NULL. */
static const char *get_kept(Reading *reading, size_t *size)
{
    const char *bytes = get_bytes(&reading->in, size);
    if (!bytes)
        return NULL;
    void **slot = map_slot(&reading->owner->archives->texts, bytes, *size);
    return *slot ? *slot : (*slot = arena_copy(reading->set->arena, bytes, *size));
}

static const char *get_optional_text(Reading *reading)
{
    size_t size;
    return get_kept(reading, &size);
}

static const char *get_text(Reading *reading)
{
    const char *text = get_optional_text(reading);
    return expect(&reading->in, text != NULL) ? text : "";
}

/* For what is printed without escapes, since no other reader takes it from its file. */
static const char *plain(Reading *reading, const char *text)
{
    for (const char *at = text; at && *at; at++)
        expect(&reading->in, *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\');
    return text;
}

static bool get_flag(Reading *reading)
{
    return get_at_most(&reading->in, 1);
}

static uint32_t get_u32(Reading *reading)
{
    return (uint32_t)get_at_most(&reading->in, UINT32_MAX);
}

/* A value that a later release has added is 0, which is unknown. */
static unsigned get_choice(Reading *reading, unsigned last)
{
    uint64_t value = get_number(&reading->in);
    return value <= last ? (unsigned)value : 0;
}

/* Whether the entry is sound, and not older than what the part has. */
static bool takes_over(const Reading *reading, uint64_t *segment)
{
    if (reading->in.failed || reading->segment < *segment)
        return false;
    *segment = reading->segment;
    return true;
}

/* A position counts on records, which a torn flush may have lost. */
static void set_position(const Reading *reading, TraceThread *thread, uint64_t position)
{
    if (reading->frame->offset < reading->frame->archive->flushed && position > thread->position)
        thread->position = position;
}

static void **part_slot(Map *parts, uint64_t key)
{
    return map_slot(parts, &key, sizeof key);
}

static Clock get_line(Reading *reading)
{
    Clock line = {.base_ticks = get_word(&reading->in)};
    line.base_ns = (int64_t)get_word(&reading->in);
    memcpy(&line.ns_per_tick, &(uint64_t){get_word(&reading->in)}, sizeof line.ns_per_tick);
    line.is_split = get_flag(reading);
    line.is_counter = get_flag(reading);
    expect(&reading->in, line.base_ns >= -LATEST_NS && line.base_ns <= LATEST_NS &&
                             isfinite(line.ns_per_tick) && line.ns_per_tick >= 0);
    return line;
}

static bool is_json_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits && !text[digits] && (*text != '0' || digits == 1);
}

/* A recording's facts may change at every flush, so the lists keep their room. */
static void read_lists(Reading *reading, Trace *trace)
{
    Arena *arena = reading->set->arena;
    trace->settings.count = trace->facts.count = 0;
    for (const char *setting; (setting = get_optional_text(reading));)
        *ARRAY_ADD(arena, &trace->settings) = setting;
    for (Fact fact; (fact.key = plain(reading, get_optional_text(reading)));) {
        fact.label = plain(reading, get_text(reading));
        fact.value = get_text(reading);
        fact.is_number = get_flag(reading) && is_json_number(fact.value);
        if (!reading->in.failed)
            *ARRAY_ADD(arena, &trace->facts) = fact;
    }
}

static void read_trace(Reading *reading)
{
    ArchiveTrace *owner = reading->owner;
    Trace read = owner->trace;
    const char *format = plain(reading, get_text(reading));
    read.program = get_text(reading);
    read.run = get_number(&reading->in);
    read.encoding = get_u32(reading);
    read.buffer_size = get_u32(reading);
    read.clock = get_line(reading);
    read.start_ticks = get_number(&reading->in);
    read.ending = (Ending)get_choice(reading, ENDING_SNAPSHOT);
    read.selection = get_optional_text(reading);
    if (!takes_over(reading, &owner->segment))
        return;
    owner->format.name = format;
    owner->trace = read;
    read_lists(reading, &owner->trace);
}

static void read_piece(Reading *reading)
{
    ArchiveTrace *owner = reading->owner;
    Clock line = get_line(reading);
    line.from_ticks = reading->key;
    if (reading->in.failed)
        return;
    void **slot = part_slot(&owner->pieces, reading->key);
    if (!*slot)
        *ARRAY_ADD(reading->set->arena, &owner->piece_list) = *slot =
            ARENA_NEW(reading->set->arena, ArchivePiece, 1);
    ArchivePiece *piece = *slot;
    if (takes_over(reading, &piece->segment))
        piece->line = line;
}

/* The first takes the process that a trace starts with. */
static ArchiveProcess *meet_process(Reading *reading, uint64_t serial)
{
    ArchiveTrace *owner = reading->owner;
    void **slot = part_slot(&owner->processes, serial);
    if (*slot)
        return *slot;
    ArchiveProcess *met = *slot = ARENA_NEW(reading->set->arena, ArchiveProcess, 1);
    met->process = owner->process_list.count ? trace_add_process(reading->set, &owner->trace)
                                             : owner->trace.processes.items[0];
    met->process->nobody.serial = serial;
    return *ARRAY_ADD(reading->set->arena, &owner->process_list) = met;
}

static void read_process(Reading *reading)
{
    ArchiveProcess *met = meet_process(reading, reading->key);
    TraceProcess read = *met->process;
    read.pid = get_u32(reading);
    read.ending = (Ending)get_choice(reading, ENDING_SNAPSHOT);
    read.has_status = get_flag(reading);
    read.status = get_u32(reading);
    read.end_ticks = get_number(&reading->in);
    read.overwritten = get_number(&reading->in);
    read.dropped = get_number(&reading->in);
    set_position(reading, &read.nobody, get_number(&reading->in));
    read.killed_by = plain(reading, get_optional_text(reading));
    if (takes_over(reading, &met->segment))
        *met->process = read;
}

static void read_thread(Reading *reading)
{
    uint64_t process = get_number(&reading->in);
    uint64_t id = get_number(&reading->in);
    const char *name = get_text(reading);
    ThreadLife life = (ThreadLife)get_choice(reading, THREAD_RUNS);
    uint64_t position = get_number(&reading->in);
    if (reading->in.failed)
        return;
    ArchiveThread *met = find_archive_thread(reading->owner, reading->key);
    if (!met) {
        met = add_archive_thread(reading->owner, reading->key);
        met->thread.id = id;
        met->thread.process = meet_process(reading, process)->process;
    }
    set_position(reading, &met->thread, position);
    if (takes_over(reading, &met->segment)) {
        met->thread.name = name;
        met->thread.life = life;
    }
}

static void read_module(Reading *reading)
{
    Arena *arena = reading->set->arena;
    ArchiveTrace *owner = reading->owner;
    TraceModule read = {.trace = &owner->trace, .name = get_text(reading)};
    read.written = get_text(reading);
    uint64_t place = get_number(&reading->in);
    read.fingerprint = get_word(&reading->in);
    read.count = (uint32_t)get_at_most(&reading->in, MAX_RECORD_SIZE);
    bool has_hashes = get_flag(reading);
    Input hashes = get_part(&reading->in, has_hashes ? read.count * sizeof(uint32_t) : 0);
    read.catalog = (const uint8_t *)get_kept(reading, &read.catalog_size);
    if (!expect(&reading->in, has_hashes || read.count == 0))
        return;
    void **slot = part_slot(&owner->modules, reading->key);
    ArchiveModule *met = *slot;
    if (!met) {
        uint32_t *turned = has_hashes ? ARENA_NEW(arena, uint32_t, read.count) : NULL;
        for (size_t i = 0; turned && i < read.count; i++)
            turned[i] = load_u32(hashes.at + i * sizeof *turned, false);
        read.name_hashes = turned;
        met = *slot = *ARRAY_ADD(arena, &owner->module_list) = ARENA_NEW(arena, ArchiveModule, 1);
        met->module = read;
    }
    met->place = place ? place : met->place;
    if (read.catalog) {
        met->module.catalog = read.catalog;
        met->module.catalog_size = read.catalog_size;
    }
}

static ArchiveObject *meet_object(Reading *reading, uint32_t number)
{
    void **slot = part_slot(&reading->owner->objects, number);
    if (*slot)
        return *slot;
    ArchiveObject *met = *slot = ARENA_NEW(reading->set->arena, ArchiveObject, 1);
    met->object = (TraceObject){.path = "", .build_id = (const uint8_t *)"", .number = number};
    return *ARRAY_ADD(reading->set->arena, &reading->owner->object_list) = met;
}

static void read_object(Reading *reading)
{
    size_t size;
    const char *path = get_text(reading);
    const char *id = get_kept(reading, &size);
    uint64_t bias = get_number(&reading->in);
    if (!expect(&reading->in, size <= MAX_BUILD_ID_SIZE && reading->key <= UINT32_MAX))
        return;
    TraceObject *object = &meet_object(reading, (uint32_t)reading->key)->object;
    object->path = path;
    object->build_id = (const uint8_t *)(id ? id : "");
    object->build_id_size = (uint32_t)size;
    object->bias = bias;
}

static void read_places(Reading *reading)
{
    uint32_t number = get_u32(reading);
    ResolvedFrame frame = {.offset = get_number(&reading->in)};
    frame.is_exact = get_flag(reading);
    size_t count = get_at_most(&reading->in, input_left(&reading->in) / 4);
    /* Past the limit, the innermost calls give way. */
    frame.count = count < MAX_PLACES ? count : MAX_PLACES;
    StoredPlace *places = ARENA_NEW(reading->set->arena, StoredPlace, frame.count);
    for (size_t i = 0; i < count; i++) {
        StoredPlace *place = &places[i + frame.count < count ? 0 : i + frame.count - count];
        place->function = get_optional_text(reading);
        place->file = get_optional_text(reading);
        place->line = get_u32(reading);
        place->is_inlined = get_flag(reading);
    }
    frame.places = places;
    if (!expect(&reading->in, count != 0))
        return;
    ArchiveObject *object = meet_object(reading, number);
    *ARRAY_ADD(reading->set->arena, &object->resolved) = frame;
}

const TraceThread *get_thread_reference(const ArchiveTrace *owner, Input *in)
{
    bool is_process = get_at_most(in, 1);
    uint64_t serial = get_number(in);
    const void *met =
        is_process ? find_part(&owner->processes, serial) : find_archive_thread(owner, serial);
    if (!expect(in, met != NULL))
        return NULL;
    return is_process ? &((const ArchiveProcess *)met)->process->nobody
                      : &((const ArchiveThread *)met)->thread;
}

static Record get_notice(Reading *reading)
{
    Record notice = {.thread = get_thread_reference(reading->owner, &reading->in)};
    notice.ticks = get_number(&reading->in);
    const char *text = get_text(reading);
    size_t frames = get_at_most(&reading->in, MAX_CRASH_FRAMES);
    bool is_cut = get_flag(reading);
    notice.bytes = (const uint8_t *)text;
    notice.size = (strlen(text) + 1) & MAX_RECORD_SIZE;
    Input stack = get_part(&reading->in, frames * sizeof(uint64_t));
    if (expect(&reading->in, strlen(text) < MAX_RECORD_SIZE) && (frames || is_cut)) {
        uint8_t *room = make_room_for_frames(reading->set->arena, &notice, frames, is_cut);
        turn_stack(memcpy(room, stack.at, input_left(&stack)), frames);
    }
    return notice;
}

static void read_crash(Reading *reading)
{
    TraceCrash read = {.signal = get_u32(reading)};
    read.signal_name = plain(reading, get_text(reading));
    read.has_code = get_flag(reading);
    read.code = (int32_t)get_u32(reading);
    read.code_name = plain(reading, get_optional_text(reading));
    read.words = plain(reading, get_text(reading));
    read.has_address = get_flag(reading);
    read.address = get_number(&reading->in);
    read.stack_pointer = get_number(&reading->in);
    read.is_overflow = get_flag(reading);
    read.record = get_notice(reading);
    if (!expect(&reading->in, read.record.thread && !is_nobody(read.record.thread)))
        return;
    void **slot = part_slot(&reading->owner->crashes, reading->key);
    if (!*slot)
        *ARRAY_ADD(reading->set->arena, &reading->owner->trace.crashes) = *slot =
            ARENA_NEW(reading->set->arena, TraceCrash, 1);
    read.record.type = RECORD_CRASH;
    read.record.crash = *slot;
    *(TraceCrash *)*slot = read;
}

bool set_notice_count(const ArchiveTrace *owner, Record *notice, uint64_t type, uint64_t count)
{
    notice->type = (uint8_t)(type <= RECORD_SELECTION ? type : RECORD_NOTICE);
    notice->count = count;
    if (type == RECORD_CRASH)
        return (notice->crash = find_part(&owner->crashes, count)) != NULL;
    return type != RECORD_TRACEPOINT;
}

static void read_closing_notice(Reading *reading)
{
    uint64_t type = get_number(&reading->in);
    uint64_t count = get_number(&reading->in);
    Record notice = get_notice(reading);
    if (expect(&reading->in, set_notice_count(reading->owner, &notice, type, count)))
        *ARRAY_ADD(reading->set->arena, &reading->owner->notices) =
            (ArchiveNotice){notice, reading->segment, reading->key};
}

bool read_entries(const ArchiveFrame *frame, Input in)
{
    static void (*const readers[])(Reading *) = {
        [ENTRY_TRACE] = read_trace,          [ENTRY_CLOCK_PIECE] = read_piece,
        [ENTRY_PROCESS] = read_process,      [ENTRY_THREAD] = read_thread,
        [ENTRY_MODULE] = read_module,        [ENTRY_OBJECT] = read_object,
        [ENTRY_PLACES] = read_places,        [ENTRY_CRASH] = read_crash,
        [ENTRY_NOTICE] = read_closing_notice};
    ArchiveFile *archive = frame->archive;
    bool is_sound = true;
    while (input_left(&in) && !in.failed) {
        uint64_t kind = get_number(&in);
        uint64_t trace = get_word(&in);
        Reading reading = {.frame = frame,
                           .set = archive->archives->set,
                           .segment = archive->segment,
                           .key = get_word(&in)};
        reading.in = get_part(&in, get_number(&in));
        if (in.failed || kind >= COUNT_OF(readers) || !readers[kind])
            continue;
        if (archive->traces.count == MAX_ARCHIVE_TRACES && !find_archive_trace(archive, trace))
            return false;
        reading.owner = meet_archive_trace(archive, trace);
        readers[kind](&reading);
        is_sound &= !reading.in.failed;
    }
    return is_sound && !in.failed;
}
