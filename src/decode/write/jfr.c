/* A JDK Flight Recorder file of one chunk: header, events, one checkpoint, metadata. */
#include "base/bytes.h"
#include "decode/bind/subjects.h"
#include "decode/write/jfr_pools.h"
#include "decode/write/jfr_types.h"

#include <inttypes.h>

enum { HEADER_SIZE = 68, FLAGS_VARINTS_AND_LAST = 3 };

typedef struct Recording {
    JfrMetadata metadata;
    Map types; /* tracepoint -> its JFR type, shared by all traces */
    Map structs;
    JfrPools pools;
    uint64_t *bytes_lost; /* by thread */
    int64_t first_ns;
    int64_t last_ns;
    uint64_t checkpoint_size; /* these two end the file */
    uint64_t metadata_size;
} Recording;

static size_t begin_event(Job *job, uint32_t type, int64_t start_ns, int64_t end_ns)
{
    Recording *recording = job->state;
    recording->first_ns = start_ns < recording->first_ns ? start_ns : recording->first_ns;
    recording->last_ns = end_ns > recording->last_ns ? end_ns : recording->last_ns;
    size_t start = jfr_begin_record(&job->out, type);
    jfr_put_varint(&job->out, (uint64_t)start_ns);
    return start;
}

static void put_setting(Job *job, const Trace *trace, uint32_t type, const char *name,
                        size_t name_length, const char *value)
{
    int64_t time = clock_time_ns(&trace->clock, trace->start_ticks);
    size_t start = begin_event(job, JFR_ACTIVE_SETTING, time, time);
    jfr_put_varint(&job->out, type);
    jfr_put_string(&job->out, name, name_length);
    jfr_put_text(&job->out, value);
    jfr_end_record(&job->out, start);
}

static void begin(Job *job)
{
    const TraceSet *set = job->traces;
    Recording *recording = job->state = ARENA_NEW(job->arena, Recording, 1);
    jfr_metadata_init(&recording->metadata, job->arena);
    recording->types.arena = recording->structs.arena = job->arena;
    jfr_pools_init(&recording->pools, job);
    recording->bytes_lost = ARENA_NEW(job->arena, uint64_t, set->thread_count);
    recording->first_ns = recording->last_ns = trace_set_start_ns(set);
    buffer_repeat(&job->out, 0, HEADER_SIZE);

    /* A setting belongs to an event type. Those of a whole trace go to the type of settings. */
    for (size_t t = 0; t < set->traces.count; t++) {
        const Trace *trace = set->traces.items[t];
        for (size_t i = 0; i < trace->settings.count; i++) {
            const char *setting = trace->settings.items[i];
            size_t length = strcspn(setting, "=");
            put_setting(job, trace, JFR_ACTIVE_SETTING, setting, length,
                        setting + length + (setting[length] == '='));
        }
    }
}

static void put_thread(Job *job, const TraceThread *thread)
{
    jfr_put_varint(&job->out, jfr_thread_key(&((Recording *)job->state)->pools, thread));
}

static void put_stack_trace(Job *job, const BoundRecord *bound)
{
    jfr_put_varint(&job->out, jfr_stack_key(&((Recording *)job->state)->pools, bound));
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
    put_setting(job, trace, *type, "enabled", strlen("enabled"), "true");
    if (is_timed(point) && trace->selection) {
        Subject subject = point_subject(point, job->arena);
        uint64_t threshold = tdfrt__apply_selection(trace->selection, &subject, true).threshold_ns;
        put_setting(job, trace, *type, "threshold", strlen("threshold"),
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
        jfr_put_varint(&job->out, (uint64_t)duration);
    if (has_event_thread(point))
        put_thread(job, bound->record->thread);
    if (has_stack_field(point))
        put_stack_trace(job, bound);
    if (has_message_field(point)) {
        const Buffer *message = message_of(job, bound);
        jfr_put_string(&job->out, message->length ? message->data : "", message->length);
    }
    put_field_values(job, bound);
    jfr_end_record(&job->out, start);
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
    jfr_put_varint(&job->out, counts_bytes ? bytes : JFR_UNKNOWN);
    jfr_put_varint(&job->out, counts_bytes ? *total : JFR_UNKNOWN);
    jfr_put_varint(&job->out, counts_bytes ? JFR_UNKNOWN : notice->count);
    jfr_put_text(&job->out, (const char *)notice->bytes);
    jfr_end_record(&job->out, start);
}

static void write_crash(Job *job, const BoundRecord *bound)
{
    const TraceCrash *crash = bound->record->crash;
    Buffer *out = &job->out;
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
        jfr_put_text(&job->out, "Crash");
        jfr_put_varint(&job->out, (uint32_t)-1);
        jfr_end_record(&job->out, start);
    }
}

static void end(Job *job)
{
    Recording *recording = job->state;
    Buffer *out = &job->out;
    size_t start = out->length;
    jfr_pools_finish(&recording->pools, out);
    recording->checkpoint_size = out->length - start;

    start = out->length;
    add_date_time(&job->scratch, &job->presentation.calendar, recording->first_ns);
    jfr_metadata_finish(&recording->metadata, job->presentation.calendar.offset_minutes, out);
    recording->metadata_size = out->length - start;
}

static void final_header(Job *job, uint64_t file_size, Buffer *header)
{
    const Recording *recording = job->state;
    uint64_t metadata = file_size - recording->metadata_size;
    uint64_t start = (uint64_t)recording->first_ns;
    const uint64_t words[] = {
        file_size,     metadata - recording->checkpoint_size, metadata,
        start,         (uint64_t)recording->last_ns - start,  start,
        NS_PER_SECOND,
    };
    buffer_add(header, "FLR\0\0\2\0\1", 8); /* version 2.1 */
    for (size_t i = 0; i < COUNT_OF(words); i++, header->length += sizeof *words)
        store_integer(buffer_reserve(header, sizeof *words), sizeof *words, words[i], true);
    buffer_add(header, (const char[]){0, 0, 0, FLAGS_VARINTS_AND_LAST}, 4);
}

const OutputFormat jfr_output = {
    .begin = begin, .write = write_record, .end = end, .final_header = final_header};
