#include "decode/latency/rows.h"

#include "base/spelling.h"
#include "format/stem.h"

#include <inttypes.h>

enum { NO_FIELD = -1, MOST_EXACT_DIGITS = 15 };

typedef struct PointRows {
    bool is_known;
    bool names_each_call;
    int by_field;
    CallName *name; /* NULL until it is needed, and for a method */
} PointRows;

void rows_init(Rows *rows, Spans *spans, const char *by)
{
    Map empty = {.arena = spans->arena};
    *rows = (Rows){.arena = spans->arena,
                   .spans = spans,
                   .by = by,
                   .by_name = empty,
                   .by_method = empty,
                   .by_value = empty};
}

static int field_named(const TdfTracepoint *tracepoint, const char *name)
{
    const TdfField *field;
    for (uint32_t i = 0; name && (field = tdf_tracepoint_field(tracepoint, i)); i++)
        if (same_text(tdf_field_name(field), name))
            return (int)i;
    return NO_FIELD;
}

static inline PointRows *point_rows(Rows *rows, const Point *point)
{
    if (point->index < rows->points.count && rows->points.items[point->index].is_known)
        return &rows->points.items[point->index];
    PointRows *fresh = ITEM_AT(rows->arena, &rows->points, point->index);
    *fresh = (PointRows){true, names_each_call(rows->spans, point),
                         field_named(point->tracepoint, rows->by), NULL};
    return fresh;
}

/* The name is in the key. Several traces, and several entries of one stem, share it. */
static CallName *intern_name(Rows *rows, const Point *point)
{
    Buffer *key = &rows->key;
    size_t length = key->length;
    buffer_format(key, " %s", point->module->name);
    void **slot = map_slot(&rows->by_name, key->data, key->length);
    if (*slot)
        return *slot;
    CallName *name = *slot = ARENA_NEW(rows->arena, CallName, 1);
    *name = (CallName){.module = point->module->name,
                       .text = arena_copy(rows->arena, key->data, length),
                       .order = rows->names.count};
    return *ARRAY_ADD(rows->arena, &rows->names) = name;
}

static CallName *name_of_method(Rows *rows, const BoundRecord *bound, uint64_t identity)
{
    CallName *name = identity ? map_find(&rows->by_method, &identity, sizeof identity) : NULL;
    if (name)
        return name;
    bool has_room = rows->by_name.count < MOST_METHODS;
    rows->key.length = 0;
    if (has_room)
        add_call_name(&rows->key, rows->spans, bound);
    else
        buffer_add_string(&rows->key, "(other methods)");
    name = intern_name(rows, bound->point);
    if (has_room && identity)
        *map_slot(&rows->by_method, &identity, sizeof identity) = name;
    return name;
}

CallName *name_of_call(Rows *rows, const BoundRecord *bound, uint64_t identity)
{
    const Point *point = bound->point;
    PointRows *own = point_rows(rows, point);
    if (own->names_each_call)
        return name_of_method(rows, bound, identity);
    if (!own->name) {
        rows->key.length = 0;
        buffer_add(&rows->key, point->name,
                   is_timed(point) ? strlen(point->name) : stem_length(point->name));
        own->name = intern_name(rows, point);
    }
    return own->name;
}

static Row *add_row(Rows *rows, const CallName *name)
{
    Row *row = ARENA_NEW(rows->arena, Row, 1);
    row->name = name;
    row->order = rows->all.count;
    return *ARRAY_ADD(rows->arena, &rows->all) = row;
}

/* Adds the value of --by to the key, and returns its class. */
static TdfValueClass add_value(Rows *rows, const Call *call)
{
    const BoundRecord *ends[] = {call->first, call->last};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        int field = point_rows(rows, ends[i]->point)->by_field;
        if (field == NO_FIELD)
            continue;
        TdfValueClass found = field_value(ends[i]->values, (uint32_t)field)->value_class;
        if (found == TDF_VALUE_MISSING)
            continue;
        add_value_text(&rows->key, ends[i]->values, (uint32_t)field);
        return found;
    }
    const TraceThread *thread = call->first->record->thread;
    if (same_text(rows->by, "thread")) {
        buffer_format(&rows->key, "0x%" PRIx64, thread->id);
        return TDF_VALUE_STRING;
    }
    if (!same_text(rows->by, "pid") || !thread->process->pid)
        return TDF_VALUE_MISSING;
    buffer_add_decimal(&rows->key, thread->process->pid, 1);
    return TDF_VALUE_UNSIGNED;
}

/* As JSON can have it, and its readers keep it exact. */
static bool is_short_decimal(const char *text)
{
    text += *text == '-';
    size_t digits = strspn(text, "0123456789");
    return digits && digits <= MOST_EXACT_DIGITS && !text[digits] && (*text != '0' || digits == 1);
}

/* NULL if the call has no value. */
static Row *row_of_value(Rows *rows, CallName *name, const Call *call)
{
    const size_t start = sizeof name->order;
    Buffer *key = &rows->key;
    key->length = 0;
    buffer_add(key, &name->order, start);
    TdfValueClass value_class = add_value(rows, call);
    if (value_class == TDF_VALUE_MISSING)
        return NULL;
    if (key->length > start + MOST_VALUE_LENGTH) {
        key->length = start + MOST_VALUE_LENGTH;
        buffer_add_string(key, "[...]");
    }
    Row *row = map_find(&rows->by_value, key->data, key->length);
    if (row)
        return row;
    if (name->values == MOST_VALUES_OF_NAME || rows->by_value.count == MOST_VALUES) {
        name->rest = name->rest ? name->rest : add_row(rows, name);
        name->rest->is_rest = true;
        return name->rest;
    }
    name->values++;
    row = add_row(rows, name);
    row->value_length = key->length - start;
    row->value = arena_copy(rows->arena, key->data + start, row->value_length);
    row->is_number = (value_class == TDF_VALUE_SIGNED || value_class == TDF_VALUE_UNSIGNED) &&
                     is_short_decimal(row->value);
    return *map_slot(&rows->by_value, key->data, key->length) = row;
}

static void add_time(uint64_t *sum, int64_t ns)
{
    *sum = *sum + (uint64_t)ns < INT64_MAX ? *sum + (uint64_t)ns : INT64_MAX;
}

void rows_add(Rows *rows, const Call *call)
{
    CallName *name = name_of_call(rows, call->first, call->identity);
    Row *row = rows->by ? row_of_value(rows, name, call) : NULL;
    if (!row)
        row = name->unsplit = name->unsplit ? name->unsplit : add_row(rows, name);
    histogram_add(&row->durations, rows->arena, (uint64_t)call->duration_ns);
    add_time(&row->total_ns, call->duration_ns);
    add_time(&row->self_ns, call->self_ns);
    add_time(&name->total_ns, call->duration_ns);
}

static int compare_rows(const void *left, const void *right)
{
    const Row *a = *(const Row *const *)left;
    const Row *b = *(const Row *const *)right;
    if (a->name->total_ns != b->name->total_ns)
        return COMPARE(b->name->total_ns, a->name->total_ns);
    if (a->name != b->name)
        return COMPARE(a->name->order, b->name->order);
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : COMPARE(a->order, b->order);
}

void rows_finish(Rows *rows)
{
    ARRAY_SORT(&rows->all, compare_rows);
    buffer_free(&rows->key);
}

/* Returns whether one is the typed word. */
static bool consider_arguments(Speller *speller, const TdfModule *module)
{
    const TdfTracepoint *tracepoint;
    for (uint32_t number = 0; (tracepoint = tdf_module_tracepoint(module, number)); number++) {
        TdfKind kind = tdf_tracepoint_kind(tracepoint);
        if (!is_entry_kind(kind) && !is_exit_kind(kind) &&
            !(tdf_tracepoint_flags(tracepoint) & TDF_TRACEPOINT_TIMED))
            continue;
        if (field_named(tracepoint, speller->typed) != NO_FIELD)
            return true;
        const TdfField *field;
        for (uint32_t i = 0; (field = tdf_tracepoint_field(tracepoint, i)); i++)
            speller_consider(speller, tdf_field_name(field));
    }
    return false;
}

const char *hint_for_unknown_argument(const char *by, const Points *points)
{
    if (same_text(by, "thread") || same_text(by, "pid"))
        return NULL;
    Speller speller = speller_for(by);
    Map seen = {.arena = points->arena};
    for (size_t i = 0; i < points->all.count; i++) {
        const TdfModule *module = points->all.items[i]->binding->fit.chosen.module;
        if (module && map_mark(&seen, &(uintptr_t){(uintptr_t)module}, sizeof(uintptr_t)) &&
            consider_arguments(&speller, module))
            return NULL;
    }
    speller_consider(&speller, "thread");
    speller_consider(&speller, "pid");
    return seen.count ? speller_hint(&speller, points->arena) : NULL;
}
