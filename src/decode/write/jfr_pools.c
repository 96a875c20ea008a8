#include "decode/write/jfr_pools.h"

#include "base/files.h"

#include <inttypes.h>
#include <stdio.h>

enum { NATIVE_FRAME = 1, INLINED_FRAME, MOST_SITES = 1 << 16 };

#define NO_LINE UINT32_MAX

void jfr_pools_init(JfrPools *pools, Job *job)
{
    *pools = (JfrPools){.job = job,
                        .has_thread = ARENA_NEW(job->arena, bool, job->traces->thread_count),
                        .methods.arena = job->arena,
                        .sites.arena = job->arena,
                        .stacks.arena = job->arena};
}

static Buffer *add_entry(JfrPools *pools, JfrType type, uint64_t key)
{
    JfrPool *pool = &pools->of_type[type];
    pool->count++;
    jfr_put_varint(&pool->entries, key);
    return &pool->entries;
}

uint64_t jfr_thread_key(JfrPools *pools, const TraceThread *thread)
{
    uint64_t key = is_nobody(thread) ? 0 : thread->index + 1;
    if (key && !pools->has_thread[thread->index]) {
        pools->has_thread[thread->index] = true;
        Buffer *entry = add_entry(pools, JFR_THREAD, key);
        jfr_put_text(entry, thread->name);
        jfr_put_varint(entry, thread->id);
    }
    return key;
}

/* Finds the key of what the scratch buffer describes. Returns true if that takes a new entry. */
static bool assign_key(JfrPools *pools, Map *map, JfrType type, uint64_t *key)
{
    void **slot = map_slot(map, pools->job->scratch.data, pools->job->scratch.length);
    bool is_new = !*slot;
    if (is_new) {
        *slot = ARENA_NEW(map->arena, uint64_t, 1);
        *(uint64_t *)*slot = pools->of_type[type].count + 1;
    }
    *key = *(const uint64_t *)*slot;
    return is_new;
}

/* The file is the method's class, and the two share the key. */
static uint64_t method_key(JfrPools *pools, const char *file, size_t file_length,
                           const char *function, size_t function_length)
{
    Buffer *name = &pools->job->scratch;
    name->length = 0;
    jfr_put_string(name, file ? file : "", file_length);
    size_t class_size = name->length;
    jfr_put_string(name, function ? function : "", function_length);
    uint64_t key;
    if (assign_key(pools, &pools->methods, JFR_METHOD, &key)) {
        buffer_add(add_entry(pools, JFR_CLASS, key), name->data, class_size);
        Buffer *method = add_entry(pools, JFR_METHOD, key);
        jfr_put_varint(method, key);
        buffer_add(method, name->data + class_size, name->length - class_size);
        jfr_put_text(method, "()V");
        jfr_put_varint(method, 0);
    }
    return key;
}

static Buffer *add_stack_trace(JfrPools *pools, uint64_t key, bool is_cut, size_t frames)
{
    Buffer *stack = add_entry(pools, JFR_STACK_TRACE, key);
    jfr_put_varint(stack, is_cut);
    jfr_put_varint(stack, frames);
    return stack;
}

static void put_frame(Buffer *stack, uint64_t method, uint32_t line, bool is_inlined)
{
    jfr_put_varint(stack, method);
    jfr_put_varint(stack, line);
    jfr_put_varint(stack, 0); /* its bytecode index */
    jfr_put_varint(stack, is_inlined ? INLINED_FRAME : NATIVE_FRAME);
}

/* The object stands in for an unknown file, and the offset for an unknown function. */
static uint64_t method_of_place(JfrPools *pools, const Place *place)
{
    const TraceObject *object = place->frame.object;
    const char *file = place->file ? place->file : object ? path_name(object->path) : "unknown";
    char offset[sizeof "0xffffffffffffffff"];
    if (!place->function)
        snprintf(offset, sizeof offset, "0x%" PRIx64, place->frame.offset);
    const char *function = place->function ? place->function : offset;
    return method_key(pools, file, strlen(file), function, strlen(function));
}

static uint64_t method_of_site(JfrPools *pools, const TdfMessage *site)
{
    size_t file_length;
    size_t function_length;
    const char *file = tdf_message_site_file(site, &file_length);
    const char *function = tdf_message_site_function(site, &function_length);
    return method_key(pools, file, file_length, function, function_length);
}

/* The sites are text from the trace, so they may all differ. */
static uint64_t site_key(JfrPools *pools, const TdfMessage *site)
{
    Buffer *name = &pools->job->scratch;
    size_t length;
    name->length = 0;
    jfr_put_varint(name, tdf_message_site_line(site));
    const char *text = tdf_message_site_file(site, &length);
    jfr_put_string(name, text, length);
    text = tdf_message_site_function(site, &length);
    jfr_put_string(name, text, length);

    if (pools->sites.count >= MOST_SITES && !map_find(&pools->sites, name->data, name->length))
        return 0;
    uint64_t key;
    if (assign_key(pools, &pools->sites, JFR_STACK_TRACE, &key))
        put_frame(add_stack_trace(pools, key, false, 1), method_of_site(pools, site),
                  tdf_message_site_line(site), false);
    return key;
}

uint64_t jfr_stack_key(JfrPools *pools, const BoundRecord *bound)
{
    const Record *record = bound->record;
    bool has_site = bound->point && (bound->point->flags & TDF_TRACEPOINT_STACK_TRACE);
    if (!record->frames)
        return has_site ? site_key(pools, bound->values) : 0;
    Job *job = pools->job;
    job->scratch.length = 0;
    add_stack_identity(&job->scratch, record);
    uint32_t site_line = has_site ? tdf_message_site_line(bound->values) : 0;
    jfr_put_varint(&job->scratch, site_line);
    uint64_t key;
    if (!assign_key(pools, &pools->stacks, JFR_STACK_TRACE, &key))
        return key;
    Places places = symbols_of_stack(job->symbols, record);
    Buffer *stack = add_stack_trace(pools, key, record->stack_is_cut, places.count);
    for (size_t i = 0; i < places.count; i++) {
        const Place *place = &places.items[i];
        if (i == 0 && site_line && !place->line)
            put_frame(stack, method_of_site(pools, bound->values), site_line, false);
        else
            put_frame(stack, method_of_place(pools, place), place->line ? place->line : NO_LINE,
                      place->is_inlined);
    }
    return key;
}

void jfr_pools_finish(JfrPools *pools, Buffer *out)
{
    jfr_put_text(add_entry(pools, JFR_FRAME_TYPE, NATIVE_FRAME), "Native");
    jfr_put_text(add_entry(pools, JFR_FRAME_TYPE, INLINED_FRAME), "Inlined");
    size_t filled = 0;
    for (size_t type = 0; type < COUNT_OF(pools->of_type); type++)
        filled += pools->of_type[type].count > 0;

    size_t start = jfr_begin_record(out, JFR_CHECKPOINT);
    buffer_repeat(out, 0, 4); /* start, duration, distance to another checkpoint, flags */
    jfr_put_varint(out, filled);
    for (size_t type = 0; type < COUNT_OF(pools->of_type); type++) {
        JfrPool *pool = &pools->of_type[type];
        if (pool->count) {
            jfr_put_varint(out, type);
            jfr_put_varint(out, pool->count);
            buffer_add(out, pool->entries.data, pool->entries.length);
        }
        buffer_free(&pool->entries);
    }
    jfr_end_record(out, start);
}
