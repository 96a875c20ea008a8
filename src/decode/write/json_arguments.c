#include "decode/write/json_arguments.h"

/* Only a JFR event's values are converted. An argument of a template stays what the call passed. */
static bool converts_units(const TdfTracepoint *tracepoint)
{
    return !tdf_tracepoint_template(tracepoint);
}

static void add_integer(Job *job, const BoundRecord *bound, const TdfField *field, uint64_t bits,
                        bool is_signed)
{
    Json *json = &job->json;
    const Clock *clock = &trace_of(bound)->clock;
    TdfUnit unit = tdf_field_unit(field);
    if (unit != TDF_UNIT_NONE && !converts_units(bound->point->tracepoint))
        unit = TDF_UNIT_NONE;
    if (tdf_field_type(field) == TDF_TYPE_POINTER || unit == TDF_UNIT_ADDRESS)
        json_hex(json, NULL, bits);
    else if (unit == TDF_UNIT_TICKSPAN)
        json_signed(json, NULL, clock_span_ns(clock, (int64_t)bits));
    else if (unit == TDF_UNIT_TICKSTAMP)
        add_json_time(job, NULL, clock_time_ns(clock, bits));
    else if (is_signed)
        json_signed(json, NULL, (int64_t)bits);
    else
        json_unsigned(json, NULL, bits);
}

/* The bytes of a string or a character, or NULL. A character is kept in `*character`. */
static const char *text_of(const TdfMessage *values, const TdfField *field, uint32_t index,
                           char *character, size_t *length)
{
    const char *text = tdf_message_string(values, index, length);
    if (text || tdf_field_type(field) != TDF_TYPE_CHAR ||
        tdf_message_class(values, index) == TDF_VALUE_MISSING)
        return text;
    *character = (char)tdf_message_unsigned(values, index);
    *length = 1;
    return character;
}

/* Returns false, and adds nothing, for a value that has no name and for one that is not there. */
static bool add_meant_value(Job *job, const TdfMessage *values, uint32_t index, TdfMeaning meaning)
{
    TdfValueClass class = tdf_message_class(values, index);
    if (class == TDF_VALUE_MISSING || class == TDF_VALUE_NULL_STRING)
        return false;
    if (meaning == TDF_MEANING_BOOL) {
        json_bool(&job->json, NULL, field_value(values, index)->integer);
    } else if (meaning == TDF_MEANING_FLAGS || is_bytes_meaning(meaning)) {
        job->scratch.length = 0;
        add_value_text(&job->scratch, values, index);
        json_text(&job->json, NULL, job->scratch.data, job->scratch.length);
    } else {
        const char *name = tdf_message_value_name(values, index);
        if (name)
            json_string(&job->json, NULL, name);
        return name != NULL;
    }
    return true;
}

static bool add_value(Job *job, const BoundRecord *bound, const TdfField *field, uint32_t index)
{
    const TdfMessage *values = bound->values;
    TdfMeaning meaning = field_plan(values->plan, index)->meaning;
    if (meaning != TDF_MEANING_PLAIN && add_meant_value(job, values, index, meaning))
        return true;
    TdfValueClass class = tdf_message_class(values, index);
    char character;
    size_t length;
    const char *text = text_of(values, field, index, &character, &length);
    if (class == TDF_VALUE_CUT_STRING) {
        Buffer marked = {0};
        buffer_add(&marked, text, length);
        buffer_add_string(&marked, TDF_CUT_MARK);
        bool lossless = json_text(&job->json, NULL, marked.data, marked.length);
        buffer_free(&marked);
        return lossless;
    }
    if (text)
        return json_text(&job->json, NULL, text, length);
    if (class == TDF_VALUE_SIGNED)
        add_integer(job, bound, field, (uint64_t)tdf_message_signed(values, index), true);
    else if (class == TDF_VALUE_UNSIGNED)
        add_integer(job, bound, field, tdf_message_unsigned(values, index), false);
    else if (class == TDF_VALUE_REAL)
        json_real(&job->json, NULL, tdf_message_real(values, index),
                  tdf_field_type(field) == TDF_TYPE_FLOAT);
    else
        json_null(&job->json, NULL);
    return true;
}

static bool add_members(Job *job, const BoundRecord *bound, uint32_t first, uint32_t end)
{
    bool lossless = true;
    for (uint32_t i = first; i < end; i++) {
        const TdfField *field = tdf_tracepoint_field(bound->point->tracepoint, i);
        uint32_t members = tdf_field_member_count(field);
        json_key(&job->json, tdf_field_name(field));
        if (members) {
            json_begin_object(&job->json, NULL);
            lossless &= add_members(job, bound, i + 1, i + 1 + members);
            json_end_object(&job->json);
            i += members;
        } else {
            lossless &= add_value(job, bound, field, i);
        }
    }
    return lossless;
}

bool add_json_arguments(Job *job, const BoundRecord *bound)
{
    const Record *record = bound->record;
    if (bound->point->built_in == BUILT_IN_APPLICATION)
        return json_text(&job->json, APPLICATION_ARGUMENT, (const char *)record->bytes,
                         application_text_length(record));
    return !bound->point->plan || add_members(job, bound, 0, bound->point->plan->field_count);
}

/* How a value is written, if it is there and whole. */
typedef enum Shortcut { SHORTCUT_NONE, SHORTCUT_PLAIN, SHORTCUT_POINTER } Shortcut;

typedef struct ArgumentKey {
    const char *text; /* with its quotes and colon, and the comma before it */
    size_t length;
    Shortcut shortcut;
} ArgumentKey;

struct ArgumentKeys {
    uint32_t count;
    ArgumentKey items[];
};

static Shortcut shortcut_for(const TdfTracepoint *tracepoint, const TdfField *field)
{
    bool is_converted = tdf_field_unit(field) != TDF_UNIT_NONE && converts_units(tracepoint);
    if (is_converted || tdf_field_meaning(field) != TDF_MEANING_PLAIN ||
        tdf_field_type(field) == TDF_TYPE_CHAR)
        return SHORTCUT_NONE;
    return tdf_field_type(field) == TDF_TYPE_POINTER ? SHORTCUT_POINTER : SHORTCUT_PLAIN;
}

/* NULL for a point that has structs, or no plan. */
const ArgumentKeys *prepare_argument_keys(Arena *arena, const Point *point)
{
    if (!point->plan)
        return NULL;
    uint32_t count = point->plan->field_count;
    ArgumentKeys *keys = arena_allocate(arena, sizeof *keys + count * sizeof(ArgumentKey));
    for (; keys->count < count; keys->count++) {
        const TdfField *field = tdf_tracepoint_field(point->tracepoint, keys->count);
        if (tdf_field_member_count(field))
            return NULL;
        Buffer text = {0};
        json_key(&(Json){.out = &text, .needs_comma = keys->count > 0}, tdf_field_name(field));
        ArgumentKey *key = &keys->items[keys->count];
        key->length = text.length;
        key->text = buffer_finish(&text, arena);
        key->shortcut = shortcut_for(point->tracepoint, field);
    }
    return keys;
}

/* Returns the end, or NULL if the shortcut is not for this value. */
static inline char *put_integer(char *text, Shortcut shortcut, const Value *value)
{
    bool is_signed = value->value_class == TDF_VALUE_SIGNED;
    if (shortcut == SHORTCUT_NONE || (!is_signed && value->value_class != TDF_VALUE_UNSIGNED))
        return NULL;
    if (shortcut == SHORTCUT_POINTER)
        return PUT_LITERAL(put_hex(PUT_LITERAL(text, "\"0x"), value->integer), "\"");
    if (is_signed && (int64_t)value->integer < 0)
        return put_decimal(PUT_LITERAL(text, "-"), magnitude_of((int64_t)value->integer));
    return put_decimal(text, value->integer);
}

bool add_keyed_arguments(Job *job, const BoundRecord *bound, const ArgumentKeys *keys)
{
    if (!keys)
        return add_json_arguments(job, bound);
    Json *json = &job->json;
    bool lossless = true;
    for (uint32_t i = 0; i < keys->count; i++) {
        const ArgumentKey *key = &keys->items[i];
        const Value *value = field_value(bound->values, i);
        char *text =
            put_piece(buffer_reserve(json->out, key->length + sizeof "\"0x\"" + MAX_DIGITS),
                      key->text, key->length);
        const char *end = put_integer(text, key->shortcut, value);
        buffer_end_at(json->out, end ? end : text);
        json->needs_comma = end != NULL;
        if (end)
            continue;
        if (key->shortcut == SHORTCUT_PLAIN && value->value_class == TDF_VALUE_STRING)
            lossless &= json_text(json, NULL, value->string, value->length);
        else
            lossless &= add_value(job, bound, tdf_tracepoint_field(bound->point->tracepoint, i), i);
    }
    return lossless;
}

/* A member of a struct is named by its path, as in heap.used. */
static Buffer path_of(const TdfTracepoint *tracepoint, uint32_t index)
{
    Buffer path = {0};
    for (uint32_t i = 0; i <= index; i++) {
        const TdfField *field = tdf_tracepoint_field(tracepoint, i);
        if (i + tdf_field_member_count(field) >= index)
            buffer_format(&path, "%s%s", path.length ? "." : "", tdf_field_name(field));
    }
    return path;
}

static void add_path_key(Json *json, const TdfTracepoint *tracepoint, uint32_t index)
{
    Buffer path = path_of(tracepoint, index);
    json_key(json, buffer_string(&path));
    buffer_free(&path);
}

static void add_hex_string(Json *json, const char *key, const void *bytes, size_t size)
{
    add_hex_bytes(json_begin_string(json, key), bytes, size, "");
    json_end_string(json);
}

void add_raw_arguments(Job *job, const char *key, const BoundRecord *bound)
{
    const Point *point = bound->point;
    json_begin_object(&job->json, key);
    if (point->built_in == BUILT_IN_APPLICATION)
        add_hex_string(&job->json, APPLICATION_ARGUMENT, bound->record->bytes,
                       application_text_length(bound->record));
    for (uint32_t i = 0; point->plan && i < point->plan->field_count; i++) {
        char character;
        size_t length;
        const TdfField *field = tdf_tracepoint_field(point->tracepoint, i);
        const char *text = text_of(bound->values, field, i, &character, &length);
        if (text && tdf_field_meaning(field) == TDF_MEANING_PLAIN && !is_utf8(text, length)) {
            add_path_key(&job->json, point->tracepoint, i);
            add_hex_string(&job->json, NULL, text, length);
        }
    }
    json_end_object(&job->json);
}

void add_removed_arguments(Json *json, const char *key, const BoundRecord *bound)
{
    const Point *point = bound->point;
    if (!has_removals(bound->record))
        return;
    json_begin_array(json, key);
    if (is_emptied(bound->record))
        json_string(json, NULL, "*");
    for (uint32_t i = 0; point->plan && i < point->plan->field_count; i++) {
        if (!is_removed(bound->values, i))
            continue;
        Buffer path = path_of(point->tracepoint, i);
        json_string(json, NULL, buffer_string(&path));
        buffer_free(&path);
    }
    json_end_array(json);
}

/* As the values are written: an event's spans of ticks in nanoseconds, and moments as dates. */
static const char *json_unit(const TdfTracepoint *tracepoint, const TdfField *field)
{
    TdfUnit unit = tdf_field_unit(field);
    if (!converts_units(tracepoint))
        return tdf_unit_name(unit);
    if (unit == TDF_UNIT_TICKSTAMP)
        return "time";
    return tdf_unit_name(unit == TDF_UNIT_TICKSPAN ? TDF_UNIT_NANOS : unit);
}

void add_units(Json *json, const char *key, const TdfTracepoint *tracepoint)
{
    size_t added = 0;
    const TdfField *field;
    for (uint32_t i = 0; (field = tdf_tracepoint_field(tracepoint, i)); i++) {
        const char *unit = json_unit(tracepoint, field);
        if (!unit)
            continue;
        if (added++ == 0)
            json_begin_object(json, key);
        add_path_key(json, tracepoint, i);
        json_string(json, NULL, unit);
    }
    if (added)
        json_end_object(json);
}

void add_json_values(Job *job, const BoundRecord *bound)
{
    json_begin_object(&job->json, "args");
    bool lossless = add_json_arguments(job, bound);
    json_end_object(&job->json);
    if (!lossless)
        add_raw_arguments(job, "raw_args", bound);
    add_removed_arguments(&job->json, "removed", bound);
}

void add_json_point(Json *json, const Point *point)
{
    json_string(json, "module", point->module->name);
    json_unsigned(json, "number", point->number);
    json_string(json, "name", point->name);
    json_string(json, "kind", has_known_kind(point) ? tdf_kind_name(point->kind) : NULL);
    if (point->tracepoint)
        add_units(json, "units", point->tracepoint);
}

void add_json_crash(Json *json, const TraceCrash *crash)
{
    json_string(json, "signal", crash->signal_name);
    json_unsigned(json, "signal_number", crash->signal);
    json_string(json, "code", crash->code_name);
    if (crash->has_code)
        json_signed(json, "code_number", crash->code);
    if (crash->has_address)
        json_hex(json, "address", crash->address);
    else
        json_null(json, "address");
}
