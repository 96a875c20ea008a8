#include "decode/spans.h"

#include "decode/bind/subjects.h"
#include "format/stem.h"

typedef struct Family {
    bool has_entry;
    bool has_exit;
} Family;

typedef struct Member {
    bool is_known;
    const Family *family; /* NULL if it pairs with nothing */
} Member;

typedef struct OpenEntries {
    ARRAY_OF(const Family *) stack;
} OpenEntries;

void spans_init(Spans *spans, const TraceSet *traces)
{
    *spans = (Spans){.arena = traces->arena, .families = {.arena = traces->arena}};
    ARRAY_RESERVE(spans->arena, &spans->threads, traces->thread_count);
    spans->threads.count = traces->thread_count;
}

void spans_meet(Spans *spans, const TraceThread *thread)
{
    ITEM_AT(spans->arena, &spans->threads, thread->index)->stack.count = 0;
}

/* The empty name stands for the module's strays. */
static void **family_slot(Spans *spans, const TdfModule *module, const char *name)
{
    Buffer key = {0};
    buffer_add(&key, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t));
    buffer_add(&key, name, stem_length(name));
    void **slot = map_slot(&spans->families, key.data, key.length);
    buffer_free(&key);
    return slot;
}

static Family *family_named(Spans *spans, const TdfModule *module, const char *name)
{
    void **slot = family_slot(spans, module, name);
    if (!*slot)
        *slot = ARENA_NEW(spans->arena, Family, 1);
    return *slot;
}

static bool pairs_at_all(TdfKind kind)
{
    return is_entry_kind(kind) || is_exit_kind(kind);
}

static bool is_complete(const Family *family)
{
    return family->has_entry && family->has_exit;
}

static void join(Family *family, TdfKind kind)
{
    family->has_entry |= is_entry_kind(kind);
    family->has_exit |= is_exit_kind(kind);
}

static void find_families(Spans *spans, const TdfModule *module)
{
    Family *strays = family_named(spans, module, "");
    for (int pass = 0; pass < 2; pass++) {
        const TdfTracepoint *tracepoint;
        for (uint32_t i = 0; (tracepoint = tdf_module_tracepoint(module, i)); i++) {
            TdfKind kind = tdf_tracepoint_kind(tracepoint);
            if (!pairs_at_all(kind))
                continue;
            Family *family = family_named(spans, module, tdf_tracepoint_name(tracepoint));
            if (pass == 0)
                join(family, kind);
            else if (!is_complete(family))
                join(strays, kind);
        }
    }
}

static const Family *find_family(Spans *spans, const Point *point)
{
    const TdfModule *module = point->binding->fit.chosen.module;
    if (!*family_slot(spans, module, ""))
        find_families(spans, module);
    const Family *family = family_named(spans, module, point->name);
    if (!is_complete(family))
        family = family_named(spans, module, "");
    return is_complete(family) ? family : NULL;
}

static bool was_recorded(const Spans *spans, const Point *point)
{
    Subject subject = point_subject(point, spans->arena);
    return tdfrt__apply_selection(spans->recorded, &subject, false).on;
}

/* An entry that is off too was recorded under another selection, of which nothing is known. */
static bool lacks_exits(Spans *spans, const Point *entry, const Family *family)
{
    if (!spans->recorded || !is_entry_kind(entry->kind) || !was_recorded(spans, entry))
        return false;
    const TdfModule *module = entry->binding->fit.chosen.module;
    Point other = *entry;
    for (other.number = 0; (other.tracepoint = tdf_module_tracepoint(module, other.number));
         other.number++) {
        other.name = tdf_tracepoint_name(other.tracepoint);
        other.kind = tdf_tracepoint_kind(other.tracepoint);
        if (is_exit_kind(other.kind) && find_family(spans, &other) == family &&
            was_recorded(spans, &other))
            return false;
    }
    return true;
}

__attribute__((noinline)) static const Family *enrol(Spans *spans, const Point *point)
{
    while (point->index >= spans->members.count)
        *ARRAY_ADD(spans->arena, &spans->members) = (Member){0};
    const Family *family = find_family(spans, point);
    if (lacks_exits(spans, point, family))
        family = NULL;
    spans->members.items[point->index] = (Member){true, family};
    return family;
}

static inline const Family *family_of(Spans *spans, const Point *point)
{
    if (!pairs_at_all(point->kind))
        return NULL;
    if (point->index < spans->members.count && spans->members.items[point->index].is_known)
        return spans->members.items[point->index].family;
    return enrol(spans, point);
}

SpanStep spans_step(Spans *spans, const BoundRecord *bound)
{
    OpenEntries *open = &spans->threads.items[bound->record->thread->index];
    size_t before = open->stack.count;
    if (!bound->point && is_loss(bound->record->type)) {
        open->stack.count = 0;
        return (SpanStep){SPAN_NONE, 0, before};
    }
    const Family *family = bound->point ? family_of(spans, bound->point) : NULL;
    if (family && is_entry_kind(bound->point->kind) && before < SPANS_DEPTH) {
        *ARRAY_ADD(spans->arena, &open->stack) = family;
        return (SpanStep){SPAN_OPENS, before, 0};
    }
    if (family && is_entry_kind(bound->point->kind) && spans->keeps_innermost) {
        for (size_t i = SPANS_OUTER; i + SPANS_FORGOTTEN < before; i++)
            open->stack.items[i] = open->stack.items[i + SPANS_FORGOTTEN];
        open->stack.count -= SPANS_FORGOTTEN;
        *ARRAY_ADD(spans->arena, &open->stack) = family;
        return (SpanStep){SPAN_DISPLACES, before - SPANS_FORGOTTEN, 0};
    }
    for (size_t depth = before; family && is_exit_kind(bound->point->kind) && depth > 0; depth--) {
        if (open->stack.items[depth - 1] == family) {
            open->stack.count = depth - 1;
            return (SpanStep){SPAN_CLOSES, depth - 1, before - depth};
        }
    }
    return (SpanStep){SPAN_NONE, before, 0};
}

size_t spans_depth(const Spans *spans, const TraceThread *thread)
{
    return spans->threads.items[thread->index].stack.count;
}

size_t span_name_length(Spans *spans, const Point *point)
{
    bool opens = is_entry_kind(point->kind) && family_of(spans, point);
    return opens ? stem_length(point->name) : strlen(point->name);
}
