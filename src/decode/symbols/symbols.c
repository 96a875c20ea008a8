#include "decode/symbols/symbols.h"

#include "base/files.h"
#include "base/text.h"
#include "decode/symbols/build.h"

struct Symbols {
    Arena *arena;
    Libdw dw;
    bool was_dw_sought;
    Search search; /* its `dw` is NULL until libdw is loaded */
    Demangler demangler;
    Map builds; /* by build id, or else by name: the processes of a service share them */
    ARRAY_OF(Build *) open_builds;
    Map frames; /* to Places */
    PlaceList found;
    PlaceList stack;
};

Symbols *symbols_open(Arena *arena, const StringList *directories, const Reporter *reporter)
{
    Symbols *symbols = ARENA_NEW(arena, Symbols, 1);
    symbols->arena = symbols->builds.arena = symbols->frames.arena = arena;
    symbols->search = (Search){.arena = arena, .reporter = reporter, .index.arena = arena};
    if (directories)
        symbols->search.directories = *directories;
    symbols->demangler = (Demangler){.names.arena = arena, .reporter = reporter};
    return symbols;
}

void symbols_close(Symbols *symbols)
{
    while (symbols->open_builds.count)
        build_close(symbols->open_builds.items[--symbols->open_builds.count]);
}

/* NULL without libdw. */
static Build *build_of(Symbols *symbols, const TraceObject *object, const Trace *trace)
{
    if (!symbols->was_dw_sought && libdw_load(&symbols->dw, symbols->search.reporter))
        symbols->search.dw = &symbols->dw;
    symbols->was_dw_sought = true;
    if (!symbols->search.dw)
        return NULL;
    const char *name = path_name(object->path);
    void **slot = object->build_id_size
                      ? map_slot(&symbols->builds, object->build_id, object->build_id_size)
                      : map_slot(&symbols->builds, name, strlen(name));
    if (!*slot)
        *slot = *ARRAY_ADD(symbols->arena, &symbols->open_builds) =
            build_open(&symbols->search, object, trace->path);
    return *slot;
}

static void search_frame(Symbols *symbols, Frame frame, const Trace *trace, PlaceList *found)
{
    Build *build = frame.object ? build_of(symbols, frame.object, trace) : NULL;
    /* A return address may already belong to the next line, or to the next function. */
    if (build)
        build_find(build, frame.offset - !frame.is_exact, &symbols->demangler, found);
    else
        *ARRAY_ADD(symbols->arena, found) = (Place){0};
}

static bool take_stored_frame(Symbols *symbols, Frame frame, PlaceList *found)
{
    const ResolvedFrame *stored = frame.object ? find_resolved_frame(frame) : NULL;
    if (!stored)
        return false;
    for (const StoredPlace *place = stored->places; place < stored->places + stored->count; place++)
        *ARRAY_ADD(symbols->arena, found) =
            (Place){place->function, place->file, place->line, place->is_inlined, frame};
    return true;
}

/* A stored frame that has no line is sought again only if the user says where. */
static void find_places(Symbols *symbols, Frame frame, const Trace *trace, PlaceList *found)
{
    found->count = 0;
    bool is_stored = take_stored_frame(symbols, frame, found);
    if (is_stored && (found->items->line || symbols->search.directories.count == 0))
        return;
    found->count = 0;
    search_frame(symbols, frame, trace, found);
    if (is_stored && !found->items->function) {
        found->count = 0;
        take_stored_frame(symbols, frame, found);
    }
}

static Places *resolve(Symbols *symbols, Frame frame, const Trace *trace)
{
    PlaceList *found = &symbols->found;
    find_places(symbols, frame, trace, found);
    Place *items = ARENA_NEW(symbols->arena, Place, found->count);
    for (size_t i = 0; i < found->count; i++) {
        items[i] = found->items[i];
        items[i].frame = frame;
    }
    Places *places = ARENA_NEW(symbols->arena, Places, 1);
    *places = (Places){items, found->count};
    return places;
}

Places symbols_of_frame(Symbols *symbols, Frame frame, const Trace *trace)
{
    const uint64_t key[] = {(uintptr_t)frame.object, frame.offset << 1 | frame.is_exact};
    void **slot = map_slot(&symbols->frames, key, sizeof key);
    if (!*slot)
        *slot = resolve(symbols, frame, trace);
    return *(const Places *)*slot;
}

static bool is_generated(const Place *place)
{
    const char *name = place->file ? path_name(place->file) : "";
    return same_text(name, "tdfrt.h") ||
           (starts_with(name, "ut_") && ends_with_any_case(name, ".h"));
}

Places symbols_of_stack(Symbols *symbols, const Record *record)
{
    PlaceList *stack = &symbols->stack;
    stack->count = 0;
    for (size_t f = 0; f < record->frames; f++) {
        Places places = symbols_of_frame(symbols, record_frame(record, f), record->thread->trace);
        for (size_t i = 0; i < places.count; i++)
            *ARRAY_ADD(symbols->arena, stack) = places.items[i];
    }
    Places places = {stack->items, stack->count};
    while (record->type == RECORD_TRACEPOINT && places.count > 1 && is_generated(places.items)) {
        places.items++;
        places.count--;
    }
    return places;
}

void add_stack_identity(Buffer *out, const Record *record)
{
    const uint32_t head[] = {record->thread->trace->index, record->type, record->stack_is_cut};
    buffer_add(out, head, sizeof head);
    buffer_add(out, record->bytes + record->size, record_extent(record) - record->size);
}
