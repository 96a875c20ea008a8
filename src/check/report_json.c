/* Findings as JSON lines. */
#include "base/json.h"
#include "check/report.h"

static void add_json_place(Json *json, Location location, const char *message)
{
    json_string(json, "file", location.source->path);
    if (is_located(location)) {
        Position position = source_position(location.source, location.begin);
        json_unsigned(json, "line", position.line);
        json_unsigned(json, "column", position.column);
    } else {
        json_null(json, "line");
        json_null(json, "column");
    }
    json_string(json, "message", message);
}

static void add_edits(Json *json, const Diagnostic *diagnostic)
{
    json_begin_array(json, "edits");
    for (size_t i = 0; i < diagnostic->edits.count; i++) {
        const Edit *edit = &diagnostic->edits.items[i];
        json_begin_object(json, NULL);
        json_string(json, "file", edit->location.source->path);
        json_unsigned(json, "offset", edit->location.begin);
        json_unsigned(json, "length", edit->location.end - edit->location.begin);
        json_string(json, "text", edit->text);
        json_end_object(json);
    }
    json_end_array(json);
}

void report_as_json(const Diagnostic *diagnostic, Buffer *out)
{
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "check", check_table[diagnostic->check].name);
    json_string(&json, "severity", severity_name(diagnostic->severity));
    add_json_place(&json, diagnostic->location, diagnostic->message);
    json_begin_array(&json, "notes");
    if (diagnostic->note) {
        json_begin_object(&json, NULL);
        add_json_place(&json, diagnostic->note_location, diagnostic->note);
        json_end_object(&json);
    }
    json_end_array(&json);
    if (diagnostic->edits.count)
        add_edits(&json, diagnostic);
    json_end_object(&json);
    json_end_line(&json);
}
