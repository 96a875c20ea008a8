/* Opens the traces of libtdfrt, whatever machine wrote them. */
#include "decode/read/native.h"

#include "decode/stack.h"

#include "catalog/numbering.h"
#include "catalog/tdf.h"

#include <inttypes.h>

enum { MOST_CATALOG_BYTES = 256 << 20 };

Anchor load_anchor(const NativeTrace *native, const void *bytes)
{
    return (Anchor){U64_OF(native, bytes, Anchor, ticks),
                    U64_OF(native, bytes, Anchor, monotonic_ns),
                    U64_OF(native, bytes, Anchor, wall_ns)};
}

static const char *text_in(Arena *arena, const char *bytes, size_t size)
{
    return arena_copy(arena, bytes, strnlen(bytes, size));
}

void native_enrol(NativeTrace *native, const NativeFacts *facts)
{
    TraceSet *set = native->set;
    Trace *trace = &native->trace;
    trace_set_enrol(set, trace, &native_format, native->file->path);
    trace->processes.items[0]->pid = facts->process_id;
    trace->encoding = TDF_ENCODING_NATIVE | (native->big_endian ? TDF_ENCODING_BIG_ENDIAN : 0U);
    if (U32_OF(native, facts->preamble, TracePreamble, pointer_size) == 4)
        trace->encoding |= TDF_ENCODING_POINTER_32;
    trace->encoding |= facts->numbering <= UINT8_MAX ? facts->numbering << SYSTEM_SHIFT
                                                     : TDF_ENCODING_OTHER_SYSTEM;
    trace->buffer_size = BLOCK_SIZE;
    trace->program = text_in(set->arena, facts->program, PROGRAM_NAME_SIZE);
    trace->selection = text_in(set->arena, facts->selection, MAX_SELECTION_LENGTH + 1);
    *ARRAY_ADD(set->arena, &trace->settings) =
        arena_format(set->arena, "TDF_TRACE=%s", trace->selection);
    if (facts->ring_blocks)
        *ARRAY_ADD(set->arena, &trace->settings) =
            arena_format(set->arena, "TDF_TRACE_RING=%" PRIu64 "K",
                         (uint64_t)facts->ring_blocks * BLOCK_SIZE / 1024);
    trace_add_fact(set, trace, "program", "Program", trace->program);
    trace_add_number(set, trace, "pid", "Process", facts->process_id);
    trace_add_fact(set, trace, "clock", "Clock", facts->is_counter ? "counter" : "monotonic");
}

static const char *ending_text(Arena *arena, const TraceProcess *process)
{
    static const char *const endings[] = {
        [ENDING_UNKNOWN] = "how the process ended is unknown",
        [ENDING_NORMAL] = "the process ended normally",
        [ENDING_ABNORMAL] = "the process did not end normally",
        [ENDING_RUNNING] = "the process is still running",
        [ENDING_STOPPED] = "the program stopped the recording",
        [ENDING_SNAPSHOT] = "the program took this snapshot",
    };
    if (process->crash && process->ending == ENDING_ABNORMAL && !process->has_status)
        return arena_format(arena, "the process died of %s", process->crash->signal_name);
    if (process->killed_by)
        return arena_format(arena, "the process was killed by %s", process->killed_by);
    if (process->has_status && process->status)
        return arena_format(arena, "the process exited with status %u", process->status);
    return endings[process->ending];
}

Record native_end_notice(Arena *arena, const TraceProcess *process, const char *how,
                         bool omits_modules)
{
    return make_notice(arena, RECORD_END, &process->nobody, 0,
                       "%s (%" PRIu64 " records overwritten, %" PRIu64 " dropped)%s",
                       how ? how : ending_text(arena, process), process->overwritten,
                       process->dropped,
                       omits_modules ? "; the file had no room for some modules" : "");
}

Record native_drop_notice(Arena *arena, const TraceThread *nobody, uint64_t count)
{
    return make_notice(
        arena, RECORD_DROPPED, nobody, count,
        "%" PRIu64 " records were dropped, since the file had no room for their threads", count);
}

void native_close_process(NativeTrace *native, const TraceProcess *process, const char *how,
                          bool omits_modules)
{
    Arena *arena = native->set->arena;
    Trace *trace = &native->trace;
    if (process->dropped)
        *ARRAY_ADD(arena, &trace->notices) =
            native_drop_notice(arena, &process->nobody, process->dropped);
    *ARRAY_ADD(arena, &trace->notices) = native_end_notice(arena, process, how, omits_modules);
}

void native_add_totals(NativeTrace *native)
{
    Trace *trace = &native->trace;
    uint64_t overwritten = 0;
    uint64_t dropped = 0;
    for (size_t i = 0; i < trace->processes.count; i++) {
        overwritten += trace->processes.items[i]->overwritten;
        dropped += trace->processes.items[i]->dropped;
    }
    trace_add_number(native->set, trace, "overwritten", "Overwritten", overwritten);
    trace_add_number(native->set, trace, "dropped", "Dropped", dropped);
}

const char *native_start(TraceSet *set, TraceFile *file, NativeTrace *start, bool *is_pool)
{
    TracePreamble preamble;
    if (read_at(file, 0, &preamble, sizeof preamble) < sizeof preamble)
        return HEADER_IS_CUT;
    *start = (NativeTrace){
        .set = set,
        .file = file,
        .big_endian = load_u32(&preamble.byte_order, true) == TRACE_BYTE_ORDER_MARK,
        .by_first_id = {.arena = set->arena},
        .catalog_budget = file->size < MOST_CATALOG_BYTES ? file->size : MOST_CATALOG_BYTES};
    uint32_t oldest_reader = U32_OF(start, &preamble, TracePreamble, oldest_reader);
    *is_pool = oldest_reader > 1;
    if (U32_OF(start, &preamble, TracePreamble, byte_order) != TRACE_BYTE_ORDER_MARK)
        return HEADER_IS_DAMAGED;
    if (oldest_reader > TRACE_VERSION)
        return "it needs a later release of tdfc";
    return U32_OF(start, &preamble, TracePreamble, block_size) != BLOCK_SIZE ? HEADER_IS_DAMAGED
                                                                             : NULL;
}

static const char *open_file(TraceSet *set, TraceFile *file)
{
    NativeTrace start;
    bool is_pool = false;
    const char *refusal = native_start(set, file, &start, &is_pool);
    if (refusal)
        return refusal;
    return is_pool ? open_pool(&start) : open_rings(&start);
}

const TraceFormat native_format = {"native", TRACE_MAGIC, open_file, NULL};
