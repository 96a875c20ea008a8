/* The output of `tdfc list`. A kind, type or unit of a later release is shown as its number. */
#include "base/json.h"
#include "base/map.h"
#include "emit/emit.h"

#include <inttypes.h>

/* Followed by blanks up to `width`, and one more. */
static void add_name_or_number(Buffer *out, const char *name, unsigned number, int width)
{
    if (name)
        buffer_format(out, "%-*s ", width, name);
    else
        buffer_format(out, "%-*u ", width, number);
}

static void add_field_summary(const Field *fields, size_t count, Buffer *out)
{
    for (size_t i = 0; i < count; i += 1 + fields[i].member_count) {
        buffer_add_string(out, i ? ", " : "");
        add_name_or_number(out, tdf_type_name(fields[i].type), fields[i].type, 0);
        escape_string_for_terminal(out, fields[i].name.text);
    }
}

static bool is_typed(const Field *field)
{
    return field_meaning(field) != TDF_MEANING_PLAIN || field->unit != TDF_UNIT_NONE ||
           (field->flags & (TDF_FIELD_KEY | TDF_FIELD_SECRET));
}

/* The declared type's name, or else the meaning's; NULL for a plain field. */
static const char *type_word(const Field *field)
{
    const char *declared = field->annotations->type_name;
    return declared ? declared : tdf_meaning_name(field_meaning(field));
}

static void add_argument(const Field *field, Buffer *out)
{
    const char *words[] = {type_word(field), tdf_unit_name(field->unit),
                           field->flags & TDF_FIELD_KEY ? "key" : NULL,
                           field->flags & TDF_FIELD_SECRET ? "secret" : NULL};
    escape_string_for_terminal(out, field->name.text);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (words[i]) {
            buffer_add_char(out, ':');
            escape_string_for_terminal(out, words[i]);
        }
    }
    if (!is_known_unit(field->unit))
        buffer_format(out, ":%u", field->unit);
}

/* As Args= has them, if any says more than the template does. */
static void add_typed_arguments(const Field *fields, size_t count, Buffer *out)
{
    bool any_is_typed = false;
    for (size_t i = 0; i < count; i++)
        any_is_typed |= is_typed(&fields[i]);
    for (size_t i = 0; any_is_typed && i < count; i++) {
        buffer_add_string(out, i ? ", " : " (");
        add_argument(&fields[i], out);
    }
    buffer_add_string(out, any_is_typed ? ")" : "");
}

static bool has_unsigned_constants(const Field *field)
{
    return field_meaning(field) == TDF_MEANING_FLAGS ||
           (is_known_type(field->type) &&
            tdf__type(field->type)->value_class == TDF_VALUE_UNSIGNED);
}

static void add_declared_type(const Module *module, const Field *field, Buffer *out)
{
    const ConstantList *constants = &field->annotations->constants;
    TdfMeaning meaning = field_meaning(field);
    buffer_format(out, "%s      ", module->name.text);
    add_name_or_number(out, tdf_meaning_name(meaning), meaning, 15);
    escape_string_for_terminal(out, field->annotations->type_name);
    for (size_t i = 0; i < constants->count; i++) {
        int64_t value = constants->items[i].value;
        buffer_add_string(out, i ? ", " : " (");
        escape_string_for_terminal(out, constants->items[i].name.text);
        if (meaning == TDF_MEANING_FLAGS)
            buffer_format(out, ":0x%" PRIx64, (uint64_t)value);
        else if (has_unsigned_constants(field))
            buffer_format(out, ":%" PRIu64, (uint64_t)value);
        else
            buffer_format(out, ":%" PRId64, value);
    }
    buffer_add_string(out, ")\n");
}

/* A line for each Enum and Flags. They are taken from the fields, as a catalog has no others. */
static void add_declared_types(const Module *module, Buffer *out)
{
    Arena scratch = {0};
    Map listed = {.arena = &scratch};
    for (size_t t = 0; t < module->tracepoints.count; t++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[t];
        for (size_t i = 0; i < tracepoint->fields.count; i++) {
            const Field *field = &tracepoint->fields.items[i];
            const char *name = field->annotations->type_name;
            if (name && field->annotations->constants.count &&
                map_mark(&listed, name, strlen(name)))
                add_declared_type(module, field, out);
        }
    }
    arena_free(&scratch);
}

void emit_listing_text(const Module *module, Buffer *out)
{
    if (!(module->flags & TDF_MODULE_EVENTS))
        add_declared_types(module, out);
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        buffer_format(out, "%s.%-4zu ", module->name.text, (size_t)tracepoint->number);
        add_name_or_number(out, tdf_kind_name(tracepoint->kind), tracepoint->kind, 15);
        buffer_format(out, "level %-2u %s", tracepoint->level, tracepoint->name.text);
        for (size_t g = 0; g < tracepoint->groups.count; g++) {
            buffer_add_string(out, g ? "," : " {");
            escape_string_for_terminal(out, tracepoint->groups.items[g].text);
        }
        buffer_add_string(out, tracepoint->groups.count ? "}" : "");
        buffer_add_string(out, is_live(tracepoint) ? "" : " obsolete");
        buffer_add_string(out, asks_for_stack(tracepoint) ? " stack" : "");
        buffer_add_string(out, tracepoint->kind == TDF_KIND_SPAN ? " timed" : "");
        const char *text =
            tracepoint->condition.text ? tracepoint->condition.text : tracepoint->template.text;
        if (text) {
            buffer_add_string(out, " \"");
            escape_string_for_terminal(out, text);
            buffer_add_char(out, '"');
            add_typed_arguments(tracepoint->fields.items, tracepoint->fields.count, out);
        } else if (module->flags & TDF_MODULE_EVENTS) {
            buffer_add_string(out, " (");
            add_field_summary(tracepoint->fields.items, tracepoint->fields.count, out);
            buffer_add_char(out, ')');
        }
        buffer_add_char(out, '\n');
    }
}

static void add_optional(Json *json, const char *key, const char *text)
{
    if (text)
        json_string(json, key, text);
}

static void add_code(Json *json, const char *key, const char *name, unsigned number)
{
    if (name)
        json_string(json, key, name);
    else
        json_unsigned(json, key, number);
}

static void add_constants(Json *json, const Field *field)
{
    const ConstantList *constants = &field->annotations->constants;
    json_begin_object(json, "constants");
    for (size_t i = 0; i < constants->count; i++) {
        json_key(json, constants->items[i].name.text);
        if (has_unsigned_constants(field))
            json_unsigned(json, NULL, (uint64_t)constants->items[i].value);
        else
            json_signed(json, NULL, constants->items[i].value);
    }
    json_end_object(json);
}

/* An event's field needs no meaning, since its type or its constants say all. */
static void add_fields(Json *json, const Field *fields, size_t count, bool of_event)
{
    json_begin_array(json, "fields");
    for (size_t i = 0; i < count; i += 1 + fields[i].member_count) {
        const Field *field = &fields[i];
        json_begin_object(json, NULL);
        json_string(json, "name", field->name.text);
        add_code(json, "type", tdf_type_name(field->type), field->type);
        if (!of_event)
            add_optional(json, "meaning", tdf_meaning_name(field_meaning(field)));
        add_optional(json, "type_name", field->annotations->type_name);
        if (field->unit != TDF_UNIT_NONE)
            add_code(json, "unit", tdf_unit_name(field->unit), field->unit);
        if (field->flags & TDF_FIELD_KEY)
            json_bool(json, "key", true);
        if (field->flags & TDF_FIELD_SECRET)
            json_bool(json, "secret", true);
        add_optional(json, "label", field->annotations->label);
        add_optional(json, "description", field->annotations->description);
        add_optional(json, "relation", field->annotations->relation);
        if (field->annotations->constants.count)
            add_constants(json, field);
        if (field->member_count)
            add_fields(json, field + 1, field->member_count, of_event);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_tracepoint(Json *json, const Module *module, const Tracepoint *tracepoint)
{
    bool is_event = module->flags & TDF_MODULE_EVENTS;
    json_begin_object(json, NULL);
    json_string(json, "module", module->name.text);
    json_unsigned(json, "number", tracepoint->number);
    json_string(json, "name", tracepoint->name.text);
    add_code(json, "kind", tdf_kind_name(tracepoint->kind), tracepoint->kind);
    json_unsigned(json, "level", tracepoint->level);
    json_unsigned(json, "overhead", tracepoint->overhead);
    json_begin_array(json, "groups");
    for (size_t g = 0; g < tracepoint->groups.count; g++)
        json_string(json, NULL, tracepoint->groups.items[g].text);
    json_end_array(json);
    json_bool(json, "obsolete", !is_live(tracepoint));
    json_string(json, "template", tracepoint->template.text);
    add_optional(json, "condition", tracepoint->condition.text);
    add_optional(json, "label", tracepoint->label);
    add_optional(json, "description", tracepoint->description);
    if (is_event || tracepoint->kind == TDF_KIND_SPAN)
        json_bool(json, "instant", !(tracepoint->flags & TDF_TRACEPOINT_TIMED));
    if (is_event)
        json_bool(json, "thread", tracepoint->flags & TDF_TRACEPOINT_THREAD);
    if (is_event || asks_for_stack(tracepoint))
        json_bool(json, "stack_trace", asks_for_stack(tracepoint));
    add_fields(json, tracepoint->fields.items, tracepoint->fields.count, is_event);
    json_end_object(json);
}

void emit_listing_json(const Module *module, Buffer *out)
{
    Json json = {.out = out};
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        add_tracepoint(&json, module, &module->tracepoints.items[i]);
        json_end_line(&json);
    }
}
