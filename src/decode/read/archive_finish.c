/* Puts a trace's parts in order once all its archives are known, and says what is missing. */
#include "decode/read/archive.h"

#include "base/files.h"

#include <inttypes.h>

#define POINTED(Type, item) (*(const Type *const *)(item))

static int compare_pieces(const void *a, const void *b)
{
    return COMPARE(POINTED(ArchivePiece, a)->line.from_ticks,
                   POINTED(ArchivePiece, b)->line.from_ticks);
}

static void finish_clock(ArchiveTrace *owner, Arena *arena)
{
    size_t count = owner->piece_list.count;
    Clock *pieces = ARENA_NEW(arena, Clock, count);
    ARRAY_SORT(&owner->piece_list, compare_pieces);
    for (size_t i = 0; i < count; i++)
        pieces[i] = owner->piece_list.items[i]->line;
    join_clock_pieces(pieces, count);
    owner->trace.clock.pieces = count ? pieces : NULL;
    owner->trace.clock.piece_count = count;
}

static int compare_modules(const void *a, const void *b)
{
    return COMPARE(POINTED(ArchiveModule, a)->place, POINTED(ArchiveModule, b)->place);
}

static int compare_objects(const void *a, const void *b)
{
    return COMPARE(POINTED(ArchiveObject, a)->object.number,
                   POINTED(ArchiveObject, b)->object.number);
}

static int compare_crashes(const void *a, const void *b)
{
    return COMPARE(POINTED(TraceCrash, a)->record.ticks, POINTED(TraceCrash, b)->record.ticks);
}

static ArchiveProcess *process_of(const ArchiveTrace *owner, const Record *notice)
{
    return find_part(&owner->processes, notice->thread->process->nobody.serial);
}

static void finish_lists(ArchiveTrace *owner, Arena *arena)
{
    Trace *trace = &owner->trace;
    ARRAY_SORT(&owner->module_list, compare_modules);
    for (size_t i = 0; i < owner->module_list.count; i++)
        if (owner->module_list.items[i]->place)
            *ARRAY_ADD(arena, &trace->modules) = &owner->module_list.items[i]->module;
    ARRAY_SORT(&owner->object_list, compare_objects);
    for (size_t i = 0; i < owner->object_list.count; i++) {
        ArchiveObject *met = owner->object_list.items[i];
        ARRAY_SORT(&met->resolved, compare_resolved_frames);
        met->object.resolved = met->resolved.items;
        met->object.resolved_count = met->resolved.count;
        *ARRAY_ADD(arena, &trace->objects) = &met->object;
    }
    ARRAY_SORT(&trace->crashes, compare_crashes);
    for (size_t i = trace->crashes.count; i-- > 0;)
        process_of(owner, &trace->crashes.items[i]->record)->process->crash =
            trace->crashes.items[i];
}

static int compare_notices(const void *a, const void *b)
{
    const ArchiveNotice *x = a;
    const ArchiveNotice *y = b;
    return x->segment != y->segment ? COMPARE(x->segment, y->segment) : COMPARE(x->place, y->place);
}

static bool has_ended(const TraceProcess *process)
{
    return process->ending != ENDING_RUNNING && process->ending != ENDING_UNKNOWN;
}

/* A recording that was resumed repeats crashes, and outdates the ends at which it had stopped. */
static void finish_notices(ArchiveTrace *owner, Arena *arena)
{
    Map crashes = {.arena = arena};
    ARRAY_SORT(&owner->notices, compare_notices);
    for (size_t i = 0; i < owner->notices.count; i++) {
        const ArchiveNotice *notice = &owner->notices.items[i];
        ArchiveProcess *met = process_of(owner, &notice->record);
        if (notice->record.type == RECORD_END &&
            (notice->segment >= met->segment || has_ended(met->process)))
            met->end = notice;
    }
    for (size_t i = 0; i < owner->notices.count; i++) {
        const ArchiveNotice *notice = &owner->notices.items[i];
        const Record *record = &notice->record;
        if (record->type == RECORD_END ? process_of(owner, record)->end == notice
                                       : record->type != RECORD_CRASH ||
                                             map_mark(&crashes, &record->crash, sizeof(void *)))
            *ARRAY_ADD(arena, &owner->trace.notices) = *record;
    }
}

static void end_open_processes(ArchiveTrace *owner, Arena *arena, bool is_growing)
{
    Trace *trace = &owner->trace;
    Ending ending = is_growing ? ENDING_RUNNING : ENDING_UNKNOWN;
    for (size_t i = 0; i < owner->process_list.count; i++) {
        TraceProcess *process = owner->process_list.items[i]->process;
        if (owner->process_list.items[i]->end)
            continue;
        if (!has_ended(process))
            trace->ending = process->ending = ending;
        *ARRAY_ADD(arena, &trace->notices) = make_notice(
            arena, RECORD_END, &process->nobody, 0,
            "%s (%" PRIu64 " records overwritten, %" PRIu64 " dropped)",
            is_growing ? "the process is still being recorded" : "the recording breaks off here",
            process->overwritten, process->dropped);
    }
}

static int compare_files(const void *a, const void *b)
{
    const ArchiveFile *x = POINTED(ArchiveFile, a);
    const ArchiveFile *y = POINTED(ArchiveFile, b);
    return x->segment != y->segment ? COMPARE(x->segment, y->segment) : COMPARE(x->place, y->place);
}

static int compare_frames(const void *a, const void *b)
{
    const ArchiveFrame *x = POINTED(ArchiveFrame, a);
    const ArchiveFrame *y = POINTED(ArchiveFrame, b);
    return x->archive != y->archive ? compare_files(&x->archive, &y->archive)
                                    : COMPARE(x->offset, y->offset);
}

/* Runs that share a directory may take turns with its numbers. */
static void report_gaps(ArchiveTrace *owner, Arena *arena)
{
    for (size_t i = 1; i < owner->files.count; i++) {
        const ArchiveFile *before = owner->files.items[i - 1];
        const ArchiveFile *after = owner->files.items[i];
        uint64_t gap = after->segment - before->segment;
        if (gap > 1 && !find_part(&owner->archives->segments, before->segment + 1))
            *ARRAY_ADD(arena, &owner->trace.notices) =
                make_notice(arena, RECORD_DAMAGE, owner->trace.nobody, 0,
                            "%" PRIu64 " segment%s missing between %s and %s", gap - 1,
                            gap == 2 ? " is" : "s are", before->file->path, after->file->path);
    }
}

static void join_segments(ArchiveTrace *owner, TraceSet *set)
{
    const ArchiveFile *last = owner->files.items[owner->files.count - 1];
    end_open_processes(owner, set->arena, last->is_growing);
    if (owner->files.count > 1)
        owner->trace.path = path_directory(set->arena, last->file->path);
    trace_add_number(set, &owner->trace, "segments", "Segments", owner->files.count);
}

void finish_archive_trace(TraceSet *set, Trace *trace)
{
    ArchiveTrace *owner = (ArchiveTrace *)trace;
    ARRAY_SORT(&owner->files, compare_files);
    bool has_segments = owner->files.items[0]->is_segment;
    finish_clock(owner, set->arena);
    finish_lists(owner, set->arena);
    ARRAY_SORT(&owner->frames, compare_frames);
    add_archive_streams(set, owner->frames.items, owner->frames.count);
    if (has_segments)
        report_gaps(owner, set->arena);
    finish_notices(owner, set->arena);
    if (has_segments)
        join_segments(owner, set);
}
