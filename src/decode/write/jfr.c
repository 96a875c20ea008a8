/*
 * A JDK Flight Recorder file. It is a run of chunks that each stand alone: a header, events, the
 * settings, one checkpoint and metadata. A chunk is made in memory, since its header has its size.
 */
#include "base/bytes.h"
#include "base/hash.h"
#include "decode/bind/subjects.h"
#include "decode/write/jfr_pools.h"
#include "decode/write/jfr_types.h"

#include <inttypes.h>

enum { HEADER_SIZE = 68, FLAG_VARINTS = 1, FLAG_LAST_CHUNK = 2 };
enum { CHUNK_SIZE = 8 << 20, START_SPREAD_NS = 1000 };

typedef struct Setting {
    uint32_t type;
    const char *name;
    size_t name_length;
    const char *value;
} Setting;

typedef struct Recording {
    JfrMetadata metadata;
    Map types; /* tracepoint -> its JFR type, shared by all traces */
    Map structs;
    ARRAY_OF(Setting) settings;
    uint64_t *bytes_lost; /* by thread */

    Buffer events; /* of the chunk, like all that follows */
    JfrPools pools;
    size_t full_size;
    bool is_first;
    int64_t start_ns;
    int64_t end_ns;
} Recording;

static Buffer *events_of(const Job *job)
{
    return &((Recording *)job->state)->events;
}

/* Readers add up the durations of chunks, so a later one starts where the one before ended. */
static size_t begin_event(Job *job, uint32_t type, int64_t start_ns, int64_t end_ns)
{
    Recording *recording = job->state;
    if (recording->is_first && start_ns < recording->start_ns)
        recording->start_ns = start_ns;
    if (end_ns > recording->end_ns)
        recording->end_ns = end_ns;
    size_t start = jfr_begin_record(&recording->events, type);
    jfr_put_varint(&recording->events, (uint64_t)start_ns);
    return start;
}

static void add_setting(Job *job, uint32_t type, const char *name, size_t name_length,
                        const char *value)
{
    Recording *recording = job->state;
    *ARRAY_ADD(job->arena, &recording->settings) = (Setting){type, name, name_length, value};
}

static void put_setting(const Setting *setting, int64_t time_ns, Buffer *out)
{
    size_t start = jfr_begin_record(out, JFR_ACTIVE_SETTING);
    jfr_put_varint(out, (uint64_t)time_ns);
    jfr_put_varint(out, setting->type);
    jfr_put_string(out, setting->name, setting->name_length);
    jfr_put_text(out, setting->value);
    jfr_end_record(out, start);
}

static void begin(Job *job)
{
    const TraceSet *set = job->traces;
    Recording *recording = job->state = ARENA_NEW(job->arena, Recording, 1);
    jfr_metadata_init(&recording->metadata, job->arena);
    recording->types.arena = recording->structs.arena = job->arena;
    jfr_pools_init(&recording->pools, job);
    recording->bytes_lost = ARENA_NEW(job->arena, uint64_t, set->thread_count);
    recording->full_size = CHUNK_SIZE;
    recording->is_first = true;
    recording->start_ns = INT64_MAX;
    recording->end_ns = INT64_MIN;

    /* A setting belongs to an event type. Those of a whole trace go to the type of settings. */
    for (size_t t = 0; t < set->traces.count; t++) {
        const Trace *trace = set->traces.items[t];
        for (size_t i = 0; i < trace->settings.count; i++) {
            const char *setting = trace->settings.items[i];
            size_t length = strcspn(setting, "=");
            add_setting(job, JFR_ACTIVE_SETTING, setting, length,
                        setting + length + (setting[length] == '='));
        }
    }
}

/*
 * Of chunks with the same start, Mission Control reads only one. So each lasts at least a
 * nanosecond, and two exports of one trace start earlier than their first events by different
 * amounts.
 */
static void settle_times(Recording *recording, const TraceSet *set)
{
    const Buffer *events = &recording->events;
    if (events->length == 0)
        recording->start_ns = recording->end_ns = trace_set_start_ns(set);
    else if (recording->is_first && recording->start_ns >= START_SPREAD_NS)
        recording->start_ns -=
            (int64_t)(XXH3_64bits(events->data, events->length) % START_SPREAD_NS);
    if (recording->end_ns == recording->start_ns && recording->end_ns < INT64_MAX)
        recording->end_ns++;
}

static void write_chunk(Job *job, bool is_last)
{
    Recording *recording = job->state;
    Buffer *out = &job->out;
    settle_times(recording, job->traces);
    size_t header = out->length;
    buffer_repeat(out, 0, HEADER_SIZE);
    for (size_t i = 0; i < recording->settings.count; i++)
        put_setting(&recording->settings.items[i], recording->start_ns, out);
    size_t repeated = out->length - header;
    if (recording->events.length)
        buffer_add(out, recording->events.data, recording->events.length);
    size_t checkpoint = out->length;
    jfr_pools_flush(&recording->pools, out);
    size_t metadata = out->length;
    if (recording->is_first) /* to learn the zone's offset */
        calendar_turn_to(&job->presentation.calendar, recording->start_ns / NS_PER_SECOND);
    jfr_metadata_write(&recording->metadata, job->presentation.calendar.offset_minutes, out);
    repeated += out->length - metadata;

    uint64_t start = (uint64_t)recording->start_ns; /* in ticks too */
    const uint64_t words[] = {out->length - header,
                              checkpoint - header,
                              metadata - header,
                              start,
                              (uint64_t)recording->end_ns - start,
                              start,
                              NS_PER_SECOND};
    static const char magic[8] = {'F', 'L', 'R', 0, 0, 2, 0, 1}; /* version 2.1 */
    memcpy(out->data + header, magic, sizeof magic);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        store_integer(out->data + header + sizeof magic + i * sizeof *words, sizeof *words,
                      words[i], true);
    out->data[header + HEADER_SIZE - 1] = is_last ? FLAG_VARINTS | FLAG_LAST_CHUNK : FLAG_VARINTS;

    /* What each chunk repeats must not outweigh its events. */
    recording->full_size = repeated > CHUNK_SIZE ? repeated : CHUNK_SIZE;
    recording->events.length = 0;
    recording->is_first = false;
    recording->start_ns = recording->end_ns;
}

static void put_thread(Job *job, const TraceThread *thread)
{
    jfr_put_varint(events_of(job), jfr_thread_key(&((Recording *)job->state)->pools, thread));
}

static void put_stack_trace(Job *job, const BoundRecord *bound)
{
    jfr_put_varint(events_of(job), jfr_stack_key(&((Recording *)job->state)->pools, bound));
}

static uint32_t *type_of(Job *job, const Point *point, bool with_removals)
{
    Recording *recording = job->state;
    const char *key =
        arena_format(job->arena, "%p %u %d %d %s", (const void *)point->tracepoint, point->number,
                     has_stack_field(point), with_removals, point->module->name);
    uint32_t *type = map_get(&recording->types, key);
    if (type)
        return type;
    type = ARENA_NEW(job->arena, uint32_t, 1);
    *type = declare_event_type(&recording->metadata, &recording->structs, point, with_removals);
    map_add(&recording->types, key, type);

    const Trace *trace = point->module->trace;
    add_setting(job, *type, "enabled", strlen("enabled"), "true");
    if (is_timed(point) && trace->selection) {
        Subject subject = point_subject(point, job->arena);
        uint64_t threshold = tdfrt__apply_selection(trace->selection, &subject, true).threshold_ns;
        add_setting(job, *type, "threshold", strlen("threshold"),
                    arena_format(job->arena, "%" PRIu64 " ns", threshold));
    }
    return type;
}

static void write_tracepoint(Job *job, const BoundRecord *bound)
{
    const Point *point = bound->point;
    void **types = point_state(job, point); /* for whole records, and for those with removals */
    if (!*types)
        *types = ARENA_NEW(job->arena, const uint32_t *, 2);
    const uint32_t **type = (const uint32_t **)*types + has_removals(bound->record);
    if (!*type)
        *type = type_of(job, point, has_removals(bound->record));
    int64_t duration = duration_ns_of(bound);
    size_t start = begin_event(job, **type, bound->time_ns - duration, bound->time_ns);
    if (is_timed(point))
        jfr_put_varint(events_of(job), (uint64_t)duration);
    if (has_event_thread(point))
        put_thread(job, bound->record->thread);
    if (has_stack_field(point))
        put_stack_trace(job, bound);
    if (has_message_field(point)) {
        const Buffer *message = message_of(job, bound);
        jfr_put_string(events_of(job), message->length ? message->data : "", message->length);
    }
    put_field_values(job, events_of(job), bound);
    jfr_end_record(events_of(job), start);
}

static void write_loss(Job *job, const BoundRecord *bound)
{
    const Record *notice = bound->record;
    uint64_t *total = &((Recording *)job->state)->bytes_lost[notice->thread->index];
    bool counts_bytes = notice->type == RECORD_LOST || notice->type == RECORD_DAMAGE;
    uint64_t bytes =
        notice->count * (notice->type == RECORD_LOST ? trace_of(bound)->buffer_size : 1);
    *total += counts_bytes ? bytes : 0;
    size_t start = begin_event(job, JFR_DATA_LOSS, bound->time_ns, bound->time_ns);
    put_thread(job, notice->thread);
    jfr_put_varint(events_of(job), counts_bytes ? bytes : JFR_UNKNOWN);
    jfr_put_varint(events_of(job), counts_bytes ? *total : JFR_UNKNOWN);
    jfr_put_varint(events_of(job), counts_bytes ? JFR_UNKNOWN : notice->count);
    jfr_put_text(events_of(job), (const char *)notice->bytes);
    jfr_end_record(events_of(job), start);
}

static void write_crash(Job *job, const BoundRecord *bound)
{
    const TraceCrash *crash = bound->record->crash;
    Buffer *out = events_of(job);
    size_t start = begin_event(job, JFR_CRASH, bound->time_ns, bound->time_ns);
    put_thread(job, bound->record->thread);
    put_stack_trace(job, bound);
    jfr_put_text(out, crash->signal_name);
    jfr_put_string(out, crash->code_name, crash->code_name ? strlen(crash->code_name) : 0);
    jfr_put_varint(out, crash->has_address ? crash->address : JFR_UNKNOWN);
    jfr_put_varint(out, bound->record->thread->process->pid);
    jfr_put_text(out, crash->words);
    jfr_end_record(out, start);
}

static void write_record(Job *job, const BoundRecord *bound)
{
    const Recording *recording = job->state;
    if (recording->events.length + recording->pools.size >= recording->full_size)
        write_chunk(job, false);
    const TraceProcess *process = bound->record->thread->process;
    if (bound->point) {
        write_tracepoint(job, bound);
    } else if (bound->record->type == RECORD_CRASH) {
        write_crash(job, bound);
    } else if (is_loss(bound->record->type)) {
        write_loss(job, bound);
    } else if (bound->record->type == RECORD_END && process->ending == ENDING_ABNORMAL &&
               !process->has_status) {
        size_t start = begin_event(job, JFR_DUMP_REASON, bound->time_ns, bound->time_ns);
        jfr_put_text(events_of(job), "Crash");
        jfr_put_varint(events_of(job), (uint32_t)-1);
        jfr_end_record(events_of(job), start);
    }
}

static void end(Job *job)
{
    Recording *recording = job->state;
    write_chunk(job, true);
    buffer_free(&recording->events);
    jfr_metadata_free(&recording->metadata);
}

const OutputFormat jfr_output = {.begin = begin, .write = write_record, .end = end};
