/*
 * A name in the trace stays, since it was recorded with the records. A thread without one takes the
 * javacore's only if that is surely about the same thread: the VM hands the id of one that has
 * ended to the next, while its buffer is still in the trace.
 */
#include "decode/read/omr_names.h"

#include "base/now.h"
#include "base/text.h"

/* The VM translates "(unnamed thread)", so any name in ASCII or full-width brackets counts. */
static bool is_placeholder(const char *name)
{
    return !*name || same_text(name, "MISSING") ||
           (*name == '(' && ends_with_any_case(name, ")")) ||
           (starts_with(name, "\xEF\xBC\x88") && ends_with_any_case(name, "\xEF\xBC\x89"));
}

size_t count_unnamed_threads(const Trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->threads.count; i++)
        count += is_placeholder(trace->threads.items[i]->name);
    return count;
}

static void note_end(Roster *roster, const OmrBuffer *buffer)
{
    int64_t ms = clock_time_ns(&roster->omr->trace.clock, buffer->last_ticks) / NS_PER_MS;
    if (buffer->write_ms < LATEST_NS / NS_PER_MS && (int64_t)buffer->write_ms > ms)
        ms = (int64_t)buffer->write_ms;
    roster->end_ms = ms > roster->end_ms ? ms : roster->end_ms;
}

/* `met` has the identities whose buffers have come before, by the index of their thread. */
static void note_buffer(Roster *roster, Map *met, const OmrStream *stream, const OmrBuffer *buffer)
{
    const TraceThread *thread = omr_thread(stream, buffer, false);
    if (is_nobody(thread))
        return;
    void **slot = map_slot(met, &thread->index, sizeof thread->index);
    ThreadIdentity *identity = *slot;
    if (identity) {
        /* A thread has only one ring. */
        identity->is_several |= !stream->is_external || buffer->handle != identity->handle;
    } else {
        *slot = identity = &roster->identities.items[roster->identities.count++];
        *identity = (ThreadIdentity){.thread = (TraceThread *)thread, .handle = buffer->handle};
    }
    if (buffer->last_ticks > identity->last_ticks)
        identity->last_ticks = buffer->last_ticks;
    note_end(roster, buffer);
}

static int compare_identities(const void *left, const void *right)
{
    const ThreadIdentity *a = left;
    const ThreadIdentity *b = right;
    if (a->thread->id != b->thread->id)
        return COMPARE(a->thread->id, b->thread->id);
    return a->handle != b->handle ? COMPARE(a->handle, b->handle)
                                  : COMPARE(a->last_ticks, b->last_ticks);
}

static void mark_superseded(Roster *roster)
{
    ARRAY_SORT(&roster->identities, compare_identities);
    for (size_t i = 1; i < roster->identities.count; i++) {
        ThreadIdentity *pair = &roster->identities.items[i - 1];
        pair[0].is_superseded =
            pair[0].thread->id == pair[1].thread->id && pair[0].handle == pair[1].handle;
    }
}

Roster read_roster(Arena *arena, OmrTrace *omr)
{
    Roster roster = {.omr = omr};
    ARRAY_RESERVE(arena, &roster.identities, omr->trace.threads.count);
    Map met = {.arena = arena};
    for (size_t s = 0; s < omr->streams_in_order.count; s++) {
        const OmrStream *stream = omr->streams_in_order.items[s];
        for (size_t f = 0; f < stream->stretches.count; f++) {
            const Stretch *stretch = &stream->stretches.items[f];
            for (size_t b = 0; b < stretch->buffers.count; b++) {
                uint64_t offset = stretch->header_size +
                                  (uint64_t)stretch->buffers.items[b] * omr->header.buffer_size;
                OmrBuffer buffer;
                if (read_omr_buffer(omr, stretch->file, offset, &buffer))
                    note_buffer(&roster, &met, stream, &buffer);
            }
        }
    }
    mark_superseded(&roster);
    return roster;
}

static const JavacoreThread *with_same_id(const ThreadIdentity *identity, const Javacore *javacore)
{
    const uint64_t *id = &identity->thread->id;
    return *id ? map_find(&javacore->threads, id, sizeof *id) : NULL;
}

static bool handles_agree(const ThreadIdentity *identity, const JavacoreThread *listed)
{
    return !identity->handle || !listed->handle || identity->handle == listed->handle;
}

Overlap overlap_with(const Roster *roster, const Javacore *javacore)
{
    Overlap overlap = {0};
    for (size_t i = 0; i < roster->identities.count; i++) {
        const ThreadIdentity *identity = &roster->identities.items[i];
        const JavacoreThread *listed = with_same_id(identity, javacore);
        overlap.ids += listed != NULL;
        overlap.threads += listed && handles_agree(identity, listed);
    }
    return overlap;
}

/* By another thread of that id, whose buffers would then be mistaken for this one's. */
static bool is_taken(const OmrTrace *omr, const TraceThread *thread, const char *name)
{
    OmrBuffer buffer = {.thread_id = thread->id};
    memcpy(buffer.name, name, strnlen(name, MAX_THREAD_NAME));
    return !is_nobody(
        omr_thread(map_find(&omr->streams, &thread->id, sizeof thread->id), &buffer, false));
}

size_t adopt_names(const Roster *roster, const Javacore *javacore)
{
    size_t named = 0;
    for (size_t i = 0; i < roster->identities.count; i++) {
        const ThreadIdentity *identity = &roster->identities.items[i];
        const JavacoreThread *listed = with_same_id(identity, javacore);
        TraceThread *thread = identity->thread;
        if (!listed || !handles_agree(identity, listed) || identity->is_several ||
            identity->is_superseded || !is_placeholder(thread->name) || !*listed->name ||
            is_taken(roster->omr, thread, listed->name))
            continue;
        rename_omr_thread(roster->omr, thread, listed->name);
        named++;
    }
    return named;
}
