/* The machine-readable reports: JSON lines and SARIF. */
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
    json_end_object(&json);
    json_end_line(&json);
}

/* An object with a single member. */
static void add_wrapped_string(Json *json, const char *key, const char *member, const char *text)
{
    json_begin_object(json, key);
    json_string(json, member, text);
    json_end_object(json);
}

/* In SARIF, braces mark placeholders and brackets mark links, so users' own are escaped. */
static void add_sarif_message(Json *json, const char *message)
{
    Buffer text = {0};
    for (; *message; message++) {
        if (*message == '{' || *message == '}')
            buffer_add_char(&text, *message);
        else if (*message == '[' || *message == ']')
            buffer_add_char(&text, '\\');
        buffer_add_char(&text, *message);
    }
    add_wrapped_string(json, "message", "text", buffer_string(&text));
    buffer_free(&text);
}

static void add_sarif_artifact(Json *json, const char *path)
{
    json_begin_object(json, "artifactLocation");
    Buffer *uri = json_begin_string(json, "uri");
    buffer_add_string(uri, *path == '/' ? "file://" : "");
    escape_for_uri(uri, path);
    json_end_string(json);
    json_end_object(json);
}

static void add_sarif_region(Json *json, Location location)
{
    Position begin = source_position(location.source, location.begin);
    Position end = source_position(location.source, location.end);
    json_begin_object(json, "region");
    json_unsigned(json, "startLine", begin.line);
    json_unsigned(json, "startColumn", begin.column);
    json_unsigned(json, "endLine", end.line);
    json_unsigned(json, "endColumn", end.column);
    json_end_object(json);
}

/* An array of the one location. The message may be NULL. */
static void add_sarif_locations(Json *json, const char *key, Location location, const char *message)
{
    json_begin_array(json, key);
    json_begin_object(json, NULL);
    json_begin_object(json, "physicalLocation");
    add_sarif_artifact(json, location.source->path);
    if (is_located(location))
        add_sarif_region(json, location);
    json_end_object(json);
    if (message)
        add_sarif_message(json, message);
    json_end_object(json);
    json_end_array(json);
}

static void add_sarif_result(Json *json, const Diagnostic *diagnostic)
{
    json_begin_object(json, NULL);
    json_string(json, "ruleId", check_table[diagnostic->check].name);
    json_unsigned(json, "ruleIndex", diagnostic->check);
    json_string(json, "level", severity_name(diagnostic->severity));
    add_sarif_message(json, diagnostic->message);
    add_sarif_locations(json, "locations", diagnostic->location, NULL);
    if (diagnostic->note)
        add_sarif_locations(json, "relatedLocations", diagnostic->note_location, diagnostic->note);
    json_end_object(json);
}

static void add_sarif_rule(Json *json, Check check)
{
    json_begin_object(json, NULL);
    json_string(json, "id", check_table[check].name);
    add_wrapped_string(json, "shortDescription", "text", check_table[check].summary);
    add_wrapped_string(json, "defaultConfiguration", "level",
                       severity_name(default_severity(check)));
    json_end_object(json);
}

static void add_sarif_tool(Json *json)
{
    json_begin_object(json, "tool");
    json_begin_object(json, "driver");
    json_string(json, "name", "tdfc");
    json_string(json, "version", PACKAGE_VERSION);
    json_begin_array(json, "rules");
    for (Check check = 0; check < CHECK_COUNT; check++) {
        json_break_line(json);
        add_sarif_rule(json, check);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_object(json);
}

static void add_sarif_run(Json *json, const Diagnostics *diagnostics)
{
    json_begin_object(json, NULL);
    add_sarif_tool(json);
    json_break_line(json);
    json_begin_array(json, "invocations");
    json_begin_object(json, NULL);
    json_bool(json, "executionSuccessful", !diagnostics->io_failed);
    json_end_object(json);
    json_end_array(json);
    json_string(json, "columnKind", "unicodeCodePoints");
    json_begin_array(json, "results");
    for (size_t i = 0; i < diagnostics->found.count; i++) {
        json_break_line(json);
        add_sarif_result(json, &diagnostics->found.items[i]);
    }
    json_end_array(json);
    json_end_object(json);
}

void report_as_sarif(const Diagnostics *diagnostics, Buffer *out)
{
    Json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "$schema",
                "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                "sarif-schema-2.1.0.json");
    json_string(&json, "version", "2.1.0");
    json_begin_array(&json, "runs");
    add_sarif_run(&json, diagnostics);
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}
