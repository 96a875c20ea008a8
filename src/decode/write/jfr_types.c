#include "decode/write/jfr_types.h"

#include "base/bytes.h"

#include <math.h>

static bool is_jfr_event(const Point *point)
{
    return point->tracepoint &&
           (tdf_module_flags(point->binding->fit.chosen.module) & TDF_MODULE_EVENTS);
}

bool has_event_thread(const Point *point)
{
    return !is_jfr_event(point) || (point->flags & TDF_TRACEPOINT_THREAD);
}

bool has_message_field(const Point *point)
{
    return !is_jfr_event(point);
}

bool has_stack_field(const Point *point)
{
    bool is_native = point->module->trace->encoding & TDF_ENCODING_NATIVE;
    bool asks = (point->flags & TDF_TRACEPOINT_STACK) || point->kind == TDF_KIND_ASSERT;
    return (point->flags & TDF_TRACEPOINT_STACK_TRACE) || (is_native && asks);
}

/* JFR has no unsigned types, and JDK 17 ignores the annotation, so small ones are widened. */
static JfrType jfr_type_of(const TdfField *field, TdfMeaning meaning)
{
    TdfType type = tdf_field_type(field);
    const TypeInfo *info = tdf__type(type);
    if (meaning == TDF_MEANING_BOOL)
        return JFR_BOOLEAN;
    if (meaning != TDF_MEANING_PLAIN || info->value_class == TDF_VALUE_STRING)
        return JFR_STRING;
    if (info->value_class == TDF_VALUE_REAL)
        return type == TDF_TYPE_FLOAT ? JFR_FLOAT : JFR_DOUBLE;
    if (type == TDF_TYPE_CHAR)
        return JFR_CHAR;
    bool fits_int = info->value_class == TDF_VALUE_SIGNED && info->size && info->size <= 4;
    return fits_int && tdf_field_unit(field) == TDF_UNIT_NONE ? JFR_INT : JFR_LONG;
}

/* Only a string can say that it was removed. Numbers can at least be unknown. */
static JfrType stored_type_of(const TdfField *field, TdfMeaning meaning, bool with_removals)
{
    JfrType type = jfr_type_of(field, meaning);
    bool needs_words =
        (tdf_field_flags(field) & TDF_FIELD_SECRET) || type == JFR_BOOLEAN || type == JFR_CHAR;
    return with_removals && needs_words ? JFR_STRING : type;
}

static void annotate(JfrField *declared, const TdfField *field)
{
    static const JfrAnnotation units[UNIT_COUNT][2] = {
        [TDF_UNIT_BYTES] = {{JFR_DATA_AMOUNT, "BYTES"}},
        [TDF_UNIT_ADDRESS] = {{JFR_MEMORY_ADDRESS, NULL}, {JFR_UNSIGNED, NULL}},
        [TDF_UNIT_PERCENTAGE] = {{JFR_PERCENTAGE, NULL}},
        [TDF_UNIT_MILLIS] = {{JFR_TIMESPAN, "MILLISECONDS"}},
        [TDF_UNIT_MICROS] = {{JFR_TIMESPAN, "MICROSECONDS"}},
        [TDF_UNIT_NANOS] = {{JFR_TIMESPAN, "NANOSECONDS"}},
        [TDF_UNIT_TICKSPAN] = {{JFR_TIMESPAN, "TICKS"}},
        [TDF_UNIT_TICKSTAMP] = {{JFR_TIMESTAMP, "TICKS"}},
        [TDF_UNIT_EPOCH_MILLIS] = {{JFR_TIMESTAMP, "MILLISECONDS_SINCE_EPOCH"}},
        [TDF_UNIT_HERTZ] = {{JFR_FREQUENCY, NULL}},
        [TDF_UNIT_BYTES_PER_SECOND] = {{JFR_DATA_AMOUNT, "BYTES"}, {JFR_FREQUENCY, NULL}},
        [TDF_UNIT_BITS_PER_SECOND] = {{JFR_DATA_AMOUNT, "BITS"}, {JFR_FREQUENCY, NULL}},
    };
    TdfType type = tdf_field_type(field);
    TdfUnit unit = type == TDF_TYPE_POINTER ? TDF_UNIT_ADDRESS : tdf_field_unit(field);
    unit = (unsigned)unit < UNIT_COUNT ? unit : TDF_UNIT_NONE;
    JfrType first = units[unit][0].type;
    bool needs_long =
        first == JFR_TIMESPAN || first == JFR_TIMESTAMP || first == JFR_MEMORY_ADDRESS;
    bool is_real = declared->type == JFR_FLOAT || declared->type == JFR_DOUBLE;
    if (declared->type == JFR_LONG || (is_real && !needs_long))
        memcpy(declared->content, units[unit], sizeof declared->content);
    else if (is_real && !declared->description) /* readers would drop the fraction, or refuse it */
        declared->description = tdf_unit_name(unit);
    if (declared->type == JFR_LONG && !first && tdf__type(type)->value_class == TDF_VALUE_UNSIGNED)
        declared->content[0].type = JFR_UNSIGNED;
}

/* Keys of the same name are related, also across modules. */
static uint32_t relation_of(JfrMetadata *metadata, const TdfField *field)
{
    const char *name = tdf_field_relation(field);
    if (!name && (tdf_field_flags(field) & TDF_FIELD_KEY))
        name = tdf_field_name(field);
    return name ? jfr_relation(metadata, name) : 0;
}

typedef struct Declaration {
    JfrMetadata *metadata;
    Map *structs;
    const Point *point;
    bool with_removals;
    Map taken; /* field names */
    ARRAY_OF(JfrField) fields;
} Declaration;

static void add_field(Declaration *declaration, JfrField field)
{
    *ARRAY_ADD(declaration->metadata->arena, &declaration->fields) = field;
}

static void add_own_fields(Declaration *declaration, uint32_t first, uint32_t end);

static uint32_t struct_type(const Declaration *outer, const TdfField *field, uint32_t index)
{
    Arena *arena = outer->metadata->arena;
    const char *name = tdf_field_type_name(field);
    const char *key =
        arena_format(arena, "%p %d %s", (const void *)outer->point->binding->fit.chosen.module,
                     outer->with_removals, name);
    uint32_t *type = map_get(outer->structs, key);
    if (type)
        return *type;
    Declaration inner = {outer->metadata,      outer->structs,   outer->point,
                         outer->with_removals, {.arena = arena}, {0}};
    add_own_fields(&inner, index + 1, index + 1 + tdf_field_member_count(field));
    JfrClass class = {.name = jfr_class_name(outer->metadata, outer->point->module->name, name),
                      .fields = inner.fields.items,
                      .field_count = inner.fields.count};
    type = ARENA_NEW(arena, uint32_t, 1);
    *type = jfr_declare(outer->metadata, &class);
    map_add(outer->structs, key, type);
    return *type;
}

static void add_own_fields(Declaration *declaration, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        const TdfField *field = tdf_tracepoint_field(declaration->point->tracepoint, i);
        uint32_t members = tdf_field_member_count(field);
        JfrField declared = {
            .name = tdf_field_name(field),
            .type = members ? struct_type(declaration, field, i)
                            : stored_type_of(field, tdf_field_meaning(field),
                                             declaration->with_removals),
            .label = tdf_field_label(field) ? tdf_field_label(field) : tdf_field_name(field),
            .description = tdf_field_description(field),
            .relation = relation_of(declaration->metadata, field),
        };
        while (!map_mark(&declaration->taken, declared.name, strlen(declared.name)))
            declared.name = arena_format(declaration->metadata->arena, "%s_", declared.name);
        annotate(&declared, field);
        add_field(declaration, declared);
        i += members;
    }
}

static StringList category_of(Arena *arena, const Point *point)
{
    StringList category = {0};
    const char *group;
    for (uint32_t i = 0;
         is_jfr_event(point) && (group = tdf_tracepoint_group(point->tracepoint, i)); i++)
        *ARRAY_ADD(arena, &category) = group;
    if (category.count == 0)
        *ARRAY_ADD(arena, &category) = point->module->name;
    if (point->tracepoint && !is_jfr_event(point))
        *ARRAY_ADD(arena, &category) = tdf__kind(point->kind)->label;
    return category;
}

uint32_t declare_event_type(JfrMetadata *metadata, Map *structs, const Point *point,
                            bool with_removals)
{
    static const JfrField message = {"message", JFR_STRING, .label = "Message"};
    Arena *arena = metadata->arena;
    Declaration declaration = {metadata, structs, point, with_removals, {.arena = arena}, {0}};
    const JfrField *const standard[] = {&jfr_start_time, &jfr_duration, &jfr_event_thread,
                                        &jfr_stack_trace, &message};
    const bool present[] = {true, is_timed(point), has_event_thread(point), has_stack_field(point),
                            has_message_field(point)};
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        if (present[i])
            add_field(&declaration, *standard[i]);
        /* Readers give the first four names their meaning, whatever a field's type. */
        if (present[i] || standard[i] != &message)
            map_mark(&declaration.taken, standard[i]->name, strlen(standard[i]->name));
    }
    const TdfTracepoint *tracepoint = point->tracepoint;
    const char *name =
        point->name ? point->name : arena_format(arena, "Tracepoint%u", point->number);
    JfrClass class = {.name = jfr_class_name(metadata, point->module->name, name),
                      .super_type = JFR_EVENT,
                      .label = name,
                      .category = category_of(arena, point)};
    if (tracepoint) {
        add_own_fields(&declaration, 0, tdf_tracepoint_field_count(tracepoint));
        class.label = tdf_tracepoint_label(tracepoint) ? tdf_tracepoint_label(tracepoint) : name;
        class.description = is_jfr_event(point) ? tdf_tracepoint_description(tracepoint)
                                                : tdf_tracepoint_template(tracepoint);
    }
    class.fields = declaration.fields.items;
    class.field_count = declaration.fields.count;
    return jfr_declare(metadata, &class);
}

static uint64_t bits_of_real(double value, bool is_float)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, &(float){(float)value}, sizeof narrow);
    memcpy(&wide, &value, sizeof wide);
    return is_float ? narrow : wide;
}

static void put_real(Buffer *out, double value, bool is_float)
{
    size_t size = is_float ? sizeof(float) : sizeof(double);
    store_integer(buffer_reserve(out, size), size, bits_of_real(value, is_float), true);
    out->length += size;
}

static void put_text_value(Job *job, Buffer *out, const TdfMessage *message, uint32_t index,
                           TdfMeaning meaning)
{
    TdfValueClass class = tdf_message_class(message, index);
    size_t length;
    const char *text = tdf_message_string(message, index, &length);
    bool is_null = (class == TDF_VALUE_MISSING && !is_removed(message, index)) ||
                   class == TDF_VALUE_NULL_STRING;
    if (!is_null && (class != TDF_VALUE_STRING || meaning != TDF_MEANING_PLAIN)) {
        job->scratch.length = 0;
        add_value_text(&job->scratch, message, index);
        text = job->scratch.data;
        length = job->scratch.length;
    }
    jfr_put_string(out, text, length);
}

/* The recording's ticks are nanoseconds since 1970. */
static uint64_t in_recording_ticks(const BoundRecord *bound, TdfUnit unit, uint64_t value)
{
    const Clock *clock = &trace_of(bound)->clock;
    if (unit == TDF_UNIT_TICKSPAN)
        return (uint64_t)clock_span_ns(clock, (int64_t)value);
    return unit == TDF_UNIT_TICKSTAMP ? (uint64_t)clock_time_ns(clock, value) : value;
}

static void put_value(Job *job, Buffer *out, const BoundRecord *bound, const TdfField *field,
                      uint32_t index)
{
    const TdfMessage *message = bound->values;
    bool missing = tdf_message_class(message, index) == TDF_VALUE_MISSING;
    uint64_t integer =
        tdf_message_unsigned(message, index) | (uint64_t)tdf_message_signed(message, index);
    TdfMeaning meaning = field_plan(message->plan, index)->meaning;
    JfrType type = stored_type_of(field, meaning, has_removals(bound->record));
    if (type == JFR_STRING)
        put_text_value(job, out, message, index, meaning);
    else if (type == JFR_FLOAT || type == JFR_DOUBLE)
        put_real(out, missing ? (double)NAN : tdf_message_real(message, index), type == JFR_FLOAT);
    else if (type == JFR_LONG)
        jfr_put_varint(out, missing ? JFR_UNKNOWN
                                    : in_recording_ticks(bound, tdf_field_unit(field), integer));
    else if (type == JFR_INT)
        jfr_put_varint(out, missing ? (uint32_t)INT32_MIN : (uint32_t)integer);
    else
        jfr_put_varint(out, type == JFR_BOOLEAN ? integer != 0 : integer);
}

void put_field_values(Job *job, Buffer *out, const BoundRecord *bound)
{
    const TdfTracepoint *tracepoint = bound->point->tracepoint;
    const TdfField *field;
    for (uint32_t i = 0; tracepoint && (field = tdf_tracepoint_field(tracepoint, i)); i++)
        if (tdf_field_type(field) != TDF_TYPE_STRUCT)
            put_value(job, out, bound, field, i);
}
