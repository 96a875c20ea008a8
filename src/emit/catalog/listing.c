/* The output of `tdfc list`. A kind, type or unit of a later release is shown as its number. */
#include "base/json.h"
#include "emit/emit.h"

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

void emit_listing_text(const Module *module, Buffer *out)
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        buffer_format(out, "%s.%-4zu ", module->name.text, i);
        add_name_or_number(out, tdf_kind_name(tracepoint->kind), tracepoint->kind, 15);
        buffer_format(out, "level %-2u %s", tracepoint->level, tracepoint->name.text);
        for (size_t g = 0; g < tracepoint->groups.count; g++) {
            buffer_add_string(out, g ? "," : " {");
            escape_string_for_terminal(out, tracepoint->groups.items[g].text);
        }
        buffer_add_string(out, tracepoint->groups.count ? "}" : "");
        buffer_add_string(out, is_live(tracepoint) ? "" : " obsolete");
        buffer_add_string(out, asks_for_stack(tracepoint) ? " stack" : "");
        const char *text =
            tracepoint->condition.text ? tracepoint->condition.text : tracepoint->template.text;
        if (text) {
            buffer_add_string(out, " \"");
            escape_string_for_terminal(out, text);
            buffer_add_char(out, '"');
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

static void add_constants(Json *json, const ConstantList *constants)
{
    json_begin_object(json, "constants");
    for (size_t i = 0; i < constants->count; i++) {
        json_key(json, constants->items[i].name.text);
        json_signed(json, NULL, constants->items[i].value);
    }
    json_end_object(json);
}

static void add_fields(Json *json, const Field *fields, size_t count)
{
    json_begin_array(json, "fields");
    for (size_t i = 0; i < count; i += 1 + fields[i].member_count) {
        const Field *field = &fields[i];
        json_begin_object(json, NULL);
        json_string(json, "name", field->name.text);
        add_code(json, "type", tdf_type_name(field->type), field->type);
        add_optional(json, "type_name", field->annotations->type_name);
        if (field->unit != TDF_UNIT_NONE)
            add_code(json, "unit", tdf_unit_name(field->unit), field->unit);
        add_optional(json, "label", field->annotations->label);
        add_optional(json, "description", field->annotations->description);
        add_optional(json, "relation", field->annotations->relation);
        if (field->annotations->constants.count)
            add_constants(json, &field->annotations->constants);
        if (field->member_count)
            add_fields(json, field + 1, field->member_count);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_tracepoint(Json *json, const Module *module, const Tracepoint *tracepoint)
{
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
    if (module->flags & TDF_MODULE_EVENTS) {
        json_bool(json, "instant", !(tracepoint->flags & TDF_TRACEPOINT_TIMED));
        json_bool(json, "thread", tracepoint->flags & TDF_TRACEPOINT_THREAD);
    }
    if ((module->flags & TDF_MODULE_EVENTS) || asks_for_stack(tracepoint))
        json_bool(json, "stack_trace", asks_for_stack(tracepoint));
    add_fields(json, tracepoint->fields.items, tracepoint->fields.count);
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
