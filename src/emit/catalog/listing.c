/* The output of `tdfc list`. */
#include "base/escape.h"
#include "emit/emit.h"

static void add_field_summary(const Field *fields, size_t count, Buffer *out)
{
    for (size_t i = 0; i < count; i += 1 + fields[i].member_count) {
        buffer_add_string(out, i ? ", " : "");
        buffer_format(out, "%s ", tdf_type_name(fields[i].type));
        escape_string_for_terminal(out, fields[i].name.text);
    }
}

void emit_listing_text(const Module *module, Buffer *out)
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        buffer_format(out, "%s.%-4zu %-15s level %-2u %s", module->name.text, i,
                      tdf_kind_name(tracepoint->kind), tracepoint->level, tracepoint->name.text);
        for (size_t g = 0; g < tracepoint->groups.count; g++) {
            buffer_add_string(out, g ? "," : " {");
            escape_string_for_terminal(out, tracepoint->groups.items[g].text);
        }
        buffer_add_string(out, tracepoint->groups.count ? "}" : "");
        buffer_add_string(out, is_live(tracepoint) ? "" : " obsolete");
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

static void add_member(Buffer *out, const char *key, const char *text)
{
    buffer_format(out, ",\"%s\":", key);
    escape_string_for_json(out, text);
}

static void add_optional(Buffer *out, const char *key, const char *text)
{
    if (text)
        add_member(out, key, text);
}

static void add_flag(Buffer *out, const char *key, bool value)
{
    buffer_format(out, ",\"%s\":%s", key, value ? "true" : "false");
}

static void add_constants(const ConstantList *constants, Buffer *out)
{
    for (size_t i = 0; i < constants->count; i++) {
        buffer_add_string(out, i ? "," : ",\"constants\":{");
        escape_string_for_json(out, constants->items[i].name.text);
        buffer_add_char(out, ':');
        buffer_add_signed(out, constants->items[i].value);
    }
    buffer_add_string(out, constants->count ? "}" : "");
}

static void add_fields(const Field *fields, size_t count, Buffer *out)
{
    buffer_add_string(out, ",\"fields\":[");
    for (size_t i = 0; i < count; i += 1 + fields[i].member_count) {
        const Field *field = &fields[i];
        buffer_add_string(out, i ? ",{\"name\":" : "{\"name\":");
        escape_string_for_json(out, field->name.text);
        add_member(out, "type", tdf_type_name(field->type));
        add_optional(out, "type_name", field->annotations->type_name);
        add_optional(out, "unit", tdf_unit_name(field->unit));
        add_optional(out, "label", field->annotations->label);
        add_optional(out, "description", field->annotations->description);
        add_optional(out, "relation", field->annotations->relation);
        add_constants(&field->annotations->constants, out);
        if (field->member_count)
            add_fields(field + 1, field->member_count, out);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

void emit_listing_json(const Module *module, Buffer *out)
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        buffer_format(out, "{\"module\":\"%s\",\"number\":%zu", module->name.text, i);
        add_member(out, "name", tracepoint->name.text);
        add_member(out, "kind", tdf_kind_name(tracepoint->kind));
        buffer_format(out, ",\"level\":%u,\"overhead\":%u,\"groups\":[", tracepoint->level,
                      tracepoint->overhead);
        for (size_t g = 0; g < tracepoint->groups.count; g++) {
            buffer_add_string(out, g ? "," : "");
            escape_string_for_json(out, tracepoint->groups.items[g].text);
        }
        buffer_add_char(out, ']');
        add_flag(out, "obsolete", !is_live(tracepoint));
        add_member(out, "template", tracepoint->template.text);
        add_optional(out, "condition", tracepoint->condition.text);
        add_optional(out, "label", tracepoint->label);
        add_optional(out, "description", tracepoint->description);
        if (module->flags & TDF_MODULE_EVENTS) {
            add_flag(out, "instant", !(tracepoint->flags & TDF_TRACEPOINT_TIMED));
            add_flag(out, "thread", tracepoint->flags & TDF_TRACEPOINT_THREAD);
            add_flag(out, "stack_trace", tracepoint->flags & TDF_TRACEPOINT_STACK_TRACE);
        }
        add_fields(tracepoint->fields.items, tracepoint->fields.count, out);
        buffer_add_string(out, "}\n");
    }
}
