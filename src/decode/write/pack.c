/*
 * One pass over the merged records. Those that pass the filters are scrubbed and added. A module's
 * catalog goes in with its first record, and a frame's places with its first stack, so the pack
 * holds nothing that its records do not need. What the traces say of themselves follows, whatever
 * the filters.
 */
#include "decode/write/pack.h"

#include "decode/archive/writer.h"
#include "decode/bind/subjects.h"
#include "decode/flow.h"
#include "decode/where/where.h"
#include "decode/write/pack_copies.h"
#include "decode/write/pack_scrub.h"
#include "decode/write/pack_secrets.h"

#include <inttypes.h>

enum { MOST_LISTED = 40 };

typedef struct PackedModule {
    TraceModule copy;
    Secrets secrets;
} PackedModule;

typedef struct PackedPoint {
    const TraceModule *module;  /* the copy; NULL before the first record */
    const FieldSet *secrets;    /* or NULL */
    const Condition *redaction; /* NULL for all its records */
} PackedPoint;

typedef struct Packer {
    Arena *arena;
    const TraceSet *traces;
    const PackRequest *request;
    ArchiveWriter *archive;
    Points points;
    Flow flow;
    Symbols *symbols;
    Scrubber scrubber;
    TraceCopies copies;
    Map modules; /* -> PackedModule */
    Map frames;  /* that have their places */
    Map unmarked_names;
    Buffer unmarked; /* the modules whose secrets are not known */
    ARRAY_OF(PackedPoint) packed_points;
    ARRAY_OF(StoredPlace) places;
    Buffer scratch;
    uint64_t records;
    uint64_t redacted;
    uint64_t damaged_bytes;
} Packer;

static const PackedModule *add_module(Packer *packer, const TraceModule *module,
                                      const Candidate *chosen)
{
    void **slot = map_slot(&packer->modules, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t));
    if (*slot)
        return *slot;
    PackedModule *packed = *slot = ARENA_NEW(packer->arena, PackedModule, 1);
    packed->copy = *module;
    packed->copy.trace = &packer->copies.traces[module->trace->index];
    if (!chosen->module)
        return packed;
    packed->secrets = find_secrets(packer->points.catalogs, module, chosen->module);
    if (!packed->secrets.are_known &&
        map_mark(&packer->unmarked_names, module->name, strlen(module->name)))
        buffer_format(&packer->unmarked, "%s%s", packer->unmarked.length ? ", " : "", module->name);

    Buffer catalog = {0};
    packer->request->extract_module(packer->request->context, chosen, &catalog);
    mark_secrets(&packed->secrets, module->name, &catalog);
    archive_set_catalog(packer->archive, &packed->copy, catalog.data, catalog.length);
    buffer_free(&catalog);
    return packed;
}

static const PackedPoint *add_point(Packer *packer, const Point *point)
{
    while (point->index >= packer->packed_points.count)
        *ARRAY_ADD(packer->arena, &packer->packed_points) = (PackedPoint){0};
    PackedPoint *packed = &packer->packed_points.items[point->index];
    if (!packed->module) {
        const PackedModule *module = add_module(packer, point->module, &point->binding->fit.chosen);
        const Where *redaction = packer->request->redaction;
        *packed =
            (PackedPoint){&module->copy, secrets_of(&module->secrets, point->number),
                          redaction ? where_bind(redaction, point, &packer->points) : &where_never};
    }
    return packed;
}

static void add_places(Packer *packer, const Record *record)
{
    const Trace *trace = &packer->copies.traces[record->thread->trace->index];
    for (size_t f = 0; f < record->frames; f++) {
        Frame frame = record_frame(record, f);
        const uint64_t key[] = {(uintptr_t)frame.object, frame.offset << 1 | frame.is_exact};
        if (!frame.object || !map_mark(&packer->frames, key, sizeof key))
            continue;
        Places found = symbols_of_frame(packer->symbols, frame, trace);
        packer->places.count = 0;
        for (const Place *place = found.items; place < found.items + found.count; place++)
            *ARRAY_ADD(packer->arena, &packer->places) =
                (StoredPlace){place->function, place->file, place->line, place->is_inlined};
        archive_add_places(packer->archive, trace, frame, packer->places.items, found.count);
    }
}

static void add_record(Packer *packer, const BoundRecord *bound)
{
    add_places(packer, bound->record);
    Record record = *bound->record;
    if (bound->point) {
        if (bound->problem)
            points_report(&packer->points, bound->point, bound->problem);
        const PackedPoint *packed = add_point(packer, bound->point);
        bool redacts =
            !packed->redaction || where_matches(packed->redaction, bound, &packer->scratch);
        packer->redacted += redacts;
        record = scrub(&packer->scrubber, bound, packed->secrets, redacts);
        record.module = packed->module;
        packer->records++;
    }
    record = record_in_copies(&packer->copies, record);
    archive_add(packer->archive, &record);
}

static void note_damage(Packer *packer, const Record *record)
{
    packer->damaged_bytes += record->type == RECORD_DAMAGE ? record->count : 0;
}

/* A record that is filtered out still shows how long its process lived. */
static void note_life(Packer *packer, const Record *record)
{
    TraceProcess *process = &packer->copies.processes[record->thread->process->index];
    if (process->end_ticks < record->ticks)
        process->end_ticks = record->ticks;
}

/* An earlier selection still says what was off, so no filter drops one. */
static void take_rejected(void *packer, BoundRecord *bound)
{
    if (bound->record->type == RECORD_SELECTION)
        add_record(packer, bound);
    else
        note_life(packer, bound->record);
}

static bool take_notice(void *packer, const Record *notice)
{
    note_damage(packer, notice);
    return true;
}

static void add_records(Packer *packer)
{
    flow_start(&packer->flow);
    BoundRecord bound = {.values = record_values_new(packer->arena)};
    while (flow_next(&packer->flow, &bound)) {
        if (bound.point)
            read_values(&bound);
        add_record(packer, &bound);
    }
    flow_end(&packer->flow);
}

static void close_trace(Packer *packer, const Trace *trace)
{
    archive_describe(packer->archive, trace);
    for (size_t i = 0; i < trace->crashes.count; i++)
        add_places(packer, &trace->crashes.items[i]->record);
    for (size_t i = 0; i < trace->notices.count; i++) {
        note_damage(packer, &trace->notices.items[i]);
        archive_add_closing(packer->archive, &trace->notices.items[i]);
    }
}

static void account_for_secrets(Packer *packer, const Trace *trace)
{
    StringList phrases = scrubbed_phrases(&packer->scrubber, trace);
    if (phrases.count > MOST_LISTED) {
        phrases.items[MOST_LISTED - 1] = arena_format(
            packer->arena, "and so for %zu more arguments", phrases.count - (MOST_LISTED - 1));
        phrases.count = MOST_LISTED;
    }
    Buffer all = {0};
    for (size_t i = 0; i < phrases.count; i++) {
        report_problem(packer->traces->reporter, "%s: %s", trace->path, phrases.items[i]);
        buffer_format(&all, "%s%s", i ? "; " : "", phrases.items[i]);
    }
    if (phrases.count == 0)
        buffer_add_string(&all, "no argument is marked");
    if (packer->unmarked.length)
        buffer_format(&all, "; text catalogs mark none, and describe %s",
                      buffer_string(&packer->unmarked));
    archive_add_fact(packer->archive, &packer->copies.traces[trace->index],
                     (Fact){"secrets", "Secrets", buffer_string(&all), false});
    buffer_free(&all);
}

static Status conclude(Packer *packer)
{
    const Reporter *reporter = packer->traces->reporter;
    if (packer->request->common->filters.selection)
        review_selection(&packer->points);
    if (packer->unmarked.length && !packer->request->keeps_secrets)
        report_problem(reporter,
                       "warning: a text catalog marks no secrets, so all arguments are kept of %s; "
                       "give the .tdf or a binary catalog with --catalog",
                       buffer_string(&packer->unmarked));
    if (packer->request->redaction)
        report_problem(reporter, "%s--redact matches %" PRIu64 " record%s",
                       packer->redacted ? "" : "warning: ", packer->redacted,
                       packer->redacted == 1 ? "" : "s");
    if (packer->damaged_bytes)
        report_problem(reporter, "%" PRIu64 " bytes are lost to damage; the pack says where",
                       packer->damaged_bytes);
    report_problem(reporter,
                   "packed %" PRIu64 " record%s, with %s arguments, the "
                   "names of threads, paths and settings",
                   packer->records, packer->records == 1 ? "" : "s",
                   packer->redacted                 ? "the remaining"
                   : packer->request->keeps_secrets ? "all"
                                                    : "the unmarked");
    return packer->damaged_bytes || packer->points.incomplete ? STATUS_BAD_INPUT : STATUS_OK;
}

static Status write_pack(Packer *packer, const Output *output)
{
    const TraceSet *set = packer->traces;
    archive_begin(packer->archive, output->descriptor, 0);
    for (size_t i = 0; i < set->traces.count; i++)
        archive_describe(packer->archive, &packer->copies.traces[i]);
    add_records(packer);
    if (!trace_set_is_readable(set))
        return STATUS_FAILURE;
    for (size_t i = 0; i < set->traces.count; i++) {
        close_trace(packer, &packer->copies.traces[i]);
        account_for_secrets(packer, set->traces.items[i]);
    }
    if (archive_finish(packer->archive))
        return conclude(packer);
    report_errno(output->reporter, "write", output->path);
    return STATUS_FAILURE;
}

Status pack_traces(const TraceSet *traces, Catalogs *catalogs, const PackRequest *request,
                   const Output *output)
{
    Arena *arena = traces->arena;
    const Request *common = request->common;
    Packer *packer = ARENA_NEW(arena, Packer, 1);
    packer->archive = archive_writer_new(ARCHIVE_PACK, traces->reporter);
    if (!packer->archive)
        return STATUS_FAILURE;
    packer->arena = packer->modules.arena = packer->frames.arena = arena;
    packer->unmarked_names.arena = arena;
    packer->traces = traces;
    packer->request = request;
    bool removes = !request->keeps_secrets || request->redaction;
    packer->scrubber = (Scrubber){
        .arena = arena, .keeps_secrets = request->keeps_secrets, .lists_removals = removes};
    packer->symbols = symbols_open(arena, &common->symbol_directories, traces->reporter);
    packer->copies = copy_traces(traces, removes ? ENCODING_LISTS_REMOVALS : 0);
    points_init(&packer->points, traces, catalogs, common->filters.selection);
    if (!request->keeps_secrets)
        packer->points.fate_of_unknown = "lose their arguments";
    Calendar calendar = common->presentation.calendar;
    flow_open(&packer->flow, &common->filters, &packer->points, &calendar,
              (FlowHooks){packer, take_notice, take_rejected, common->on_progress});

    Status status = write_pack(packer, output);
    flow_close(&packer->flow);
    archive_writer_free(packer->archive);
    symbols_close(packer->symbols);
    points_free(&packer->points);
    buffer_free(&packer->scrubber.room);
    buffer_free(&packer->scratch);
    buffer_free(&packer->unmarked);
    return status;
}
