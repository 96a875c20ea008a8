/* Writes the text catalogs that OpenJ9's tools read, byte for byte as OMR's tools do. */
#include "emit/emit.h"
#include "format/prefix.h"
#include "model/later_version.h"

/* An event has no template, so one is made that names its values. */
static void add_event_template(const Tracepoint *event, Buffer *out)
{
    buffer_add_string(out, event->name.text);
    for (PrefixIndex i = 0; i < PREFIX_COUNT; i++) {
        const PrefixValue *value = prefix_value(i);
        if (event->flags & value->flag)
            buffer_format(out, " %s=%s", value->name, tdf__type(value->type)->specifier);
    }
    for (size_t i = 0; i < event->fields.count; i++) {
        const Field *field = &event->fields.items[i];
        if (field->type != TDF_TYPE_STRUCT)
            buffer_format(out, " %s=%s", field->name.text, tdf__type(field->type)->specifier);
    }
}

/* Only a binary catalog from another writer can hold a line end in a template. */
static void add_template(const char *template, Buffer *out)
{
    for (;;) {
        size_t length = strcspn(template, "\r\n");
        buffer_add(out, template, length);
        if (!template[length])
            return;
        buffer_add_string(out, "\\n");
        template += length + 1;
    }
}

static void add_lines(const Module *module, bool numbered, const char *line_end, Buffer *out)
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        buffer_add_string(out, module->name.text);
        if (numbered) {
            buffer_add_char(out, '.');
            buffer_add_decimal(out, i, 1);
        }
        const unsigned numbers[] = {tracepoint->kind, tracepoint->overhead, tracepoint->level};
        for (size_t n = 0; n < COUNT_OF(numbers); n++) {
            buffer_add_char(out, ' ');
            buffer_add_decimal(out, numbers[n], 1);
        }
        buffer_add_string(out, " N ");
        buffer_add_string(out, tracepoint->name.text);
        buffer_add_string(out, " \"");
        buffer_add_string(out, tdf__kind(tracepoint->kind)->marks);
        bool has_fields = template_gives_fields(module, tracepoint);
        if (has_fields && (module->flags & TDF_MODULE_EVENTS))
            add_event_template(tracepoint, out);
        else if (!has_fields || !tracepoint->template.text)
            buffer_add_string(out, "null");
        else if (module->origin == ORIGIN_DEFINITIONS)
            buffer_add_string(out, tracepoint->template.text);
        else
            add_template(tracepoint->template.text, out);
        buffer_add_char(out, '"');
        buffer_add_string(out, line_end);
    }
}

void emit_text_catalog(const ModuleList *modules, unsigned major, unsigned minor, Buffer *out)
{
    buffer_format(out, "%u.%u\n", major, minor);
    for (size_t i = 0; i < modules->count; i++)
        add_lines(modules->items[i], major != 5 || minor != 0, "\r\n", out);
}

void emit_partial_catalog(const Module *module, Buffer *out)
{
    buffer_format(out, "datfilename=%s\nexecutable=%s\n", module->catalog_name.text,
                  module->name.text);
    add_lines(module, true, "\n", out);
}
