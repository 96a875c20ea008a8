#include "decode/write/jfr_pools.h"

#include "base/files.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>

/* The numbers that async-profiler has for them. */
enum { INLINED_FRAME = 2, NATIVE_FRAME = 3 };
enum { KEY_BITS = 56 };

#define NO_LINE UINT32_MAX

void jfr_pools_init(JfrPools *pools, Job *job)
{
    *pools = (JfrPools){.job = job,
                        .thread_keys = ARENA_NEW(job->arena, uint64_t, job->traces->thread_count),
                        .keys.arena = &pools->arena,
                        .stacks.arena = &pools->arena};
}

static Buffer *add_entry(JfrPools *pools, JfrType type, uint64_t key)
{
    JfrPool *pool = &pools->of_type[type];
    pool->count++;
    jfr_put_varint(&pool->entries, key);
    return &pool->entries;
}

/* Moves the end of `entry`, from `start` on, to a pool unless it is there. Returns its key. */
static uint64_t intern(JfrPools *pools, JfrType type, size_t start)
{
    const char *bytes = pools->entry.data + start;
    size_t size = pools->entry.length - start;
    uint64_t key = XXH3_64bits_withSeed(bytes, size, type) >> (64 - KEY_BITS) | 1;
    if (map_mark(&pools->keys, &key, sizeof key)) {
        buffer_add(add_entry(pools, type, key), bytes, size);
        pools->size += sizeof key + size;
    }
    pools->entry.length = start;
    return key;
}

uint64_t jfr_thread_key(JfrPools *pools, const TraceThread *thread)
{
    uint64_t *key = &pools->thread_keys[thread->index];
    if (!*key && !is_nobody(thread)) {
        for (int i = 0; i < 2; i++) { /* as the system knows it, and as Java does */
            jfr_put_text(&pools->entry, thread->name);
            jfr_put_varint(&pools->entry, thread->id);
        }
        *key = intern(pools, JFR_THREAD, 0);
    }
    return *key;
}

static uint64_t symbol_key(JfrPools *pools, const char *text, size_t length)
{
    size_t start = pools->entry.length;
    jfr_put_string(&pools->entry, text ? text : "", length);
    return intern(pools, JFR_SYMBOL, start);
}

/* The file is the method's class. */
static uint64_t method_key(JfrPools *pools, const char *file, size_t file_length,
                           const char *function, size_t function_length)
{
    Buffer *entry = &pools->entry;
    size_t start = entry->length;
    jfr_put_varint(entry, 0); /* its loader */
    jfr_put_varint(entry, symbol_key(pools, file, file_length));
    buffer_repeat(entry, 0, 2); /* its package and modifiers */
    jfr_put_varint(entry, intern(pools, JFR_CLASS, start));
    jfr_put_varint(entry, symbol_key(pools, function, function_length));
    jfr_put_varint(entry, symbol_key(pools, "()V", strlen("()V")));
    buffer_repeat(entry, 0, 2); /* its modifiers, and whether it is hidden */
    return intern(pools, JFR_METHOD, start);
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

static uint64_t add_site(JfrPools *pools, const TdfMessage *site)
{
    jfr_put_varint(&pools->entry, false); /* whether it is cut */
    jfr_put_varint(&pools->entry, 1);
    put_frame(&pools->entry, method_of_site(pools, site), tdf_message_site_line(site), false);
    return intern(pools, JFR_STACK_TRACE, 0);
}

static uint64_t add_stack(JfrPools *pools, const BoundRecord *bound, uint32_t site_line)
{
    Places places = symbols_of_stack(pools->job->symbols, bound->record);
    Buffer *stack = &pools->entry;
    jfr_put_varint(stack, bound->record->stack_is_cut);
    jfr_put_varint(stack, places.count);
    for (size_t i = 0; i < places.count; i++) {
        const Place *place = &places.items[i];
        if (i == 0 && site_line && !place->line)
            put_frame(stack, method_of_site(pools, bound->values), site_line, false);
        else
            put_frame(stack, method_of_place(pools, place), place->line ? place->line : NO_LINE,
                      place->is_inlined);
    }
    return intern(pools, JFR_STACK_TRACE, 0);
}

static void add_site_identity(Buffer *out, const TdfMessage *site)
{
    size_t length;
    const char *text = tdf_message_site_file(site, &length);
    jfr_put_string(out, text, length);
    text = tdf_message_site_function(site, &length);
    jfr_put_string(out, text, length);
}

uint64_t jfr_stack_key(JfrPools *pools, const BoundRecord *bound)
{
    const Record *record = bound->record;
    bool has_site = bound->point && (bound->point->flags & TDF_TRACEPOINT_STACK_TRACE);
    if (!record->frames && !has_site)
        return 0;
    uint32_t site_line = has_site ? tdf_message_site_line(bound->values) : 0;
    Buffer *identity = &pools->job->scratch;
    identity->length = 0;
    jfr_put_varint(identity, record->frames);
    jfr_put_varint(identity, site_line);
    if (record->frames)
        add_stack_identity(identity, record);
    else
        add_site_identity(identity, bound->values);

    void **slot = map_slot(&pools->stacks, identity->data, identity->length);
    if (!*slot) {
        pools->size += identity->length; /* so that the chunk's size bounds the map too */
        uint64_t *key = *slot = ARENA_NEW(&pools->arena, uint64_t, 1);
        *key = record->frames ? add_stack(pools, bound, site_line) : add_site(pools, bound->values);
    }
    return *(const uint64_t *)*slot;
}

void jfr_pools_flush(JfrPools *pools, Buffer *out)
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
        pool->count = 0;
    }
    jfr_end_record(out, start);

    buffer_free(&pools->entry);
    arena_free(&pools->arena);
    memset(pools->thread_keys, 0, pools->job->traces->thread_count * sizeof *pools->thread_keys);
    pools->keys = pools->stacks = (Map){.arena = &pools->arena};
    pools->size = 0;
}
