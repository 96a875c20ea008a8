/* The machine-readable reports: JSON lines and SARIF. */
#include "base/escape.h"
#include "check/report.h"

static void add_json_place(Buffer *out, Location location, const char *message)
{
    buffer_add_string(out, "\"file\":");
    escape_string_for_json(out, location.source->path);
    if (is_located(location)) {
        Position position = source_position(location.source, location.begin);
        buffer_format(out, ",\"line\":%u,\"column\":%u", position.line, position.column);
    } else {
        buffer_add_string(out, ",\"line\":null,\"column\":null");
    }
    buffer_add_string(out, ",\"message\":");
    escape_string_for_json(out, message);
}

void report_as_json(const Diagnostic *diagnostic, Buffer *out)
{
    buffer_format(out, "{\"check\":\"%s\",\"severity\":\"%s\",",
                  check_table[diagnostic->check].name, severity_name(diagnostic->severity));
    add_json_place(out, diagnostic->location, diagnostic->message);
    buffer_add_string(out, ",\"notes\":[");
    if (diagnostic->note) {
        buffer_add_char(out, '{');
        add_json_place(out, diagnostic->note_location, diagnostic->note);
        buffer_add_char(out, '}');
    }
    buffer_add_string(out, "]}\n");
}

/* In SARIF, braces mark placeholders and brackets mark links, so users' own are escaped. */
static void add_sarif_message(Buffer *out, const char *message)
{
    Buffer text = {0};
    for (; *message; message++) {
        if (*message == '{' || *message == '}')
            buffer_add_char(&text, *message);
        else if (*message == '[' || *message == ']')
            buffer_add_char(&text, '\\');
        buffer_add_char(&text, *message);
    }
    buffer_add_string(out, "\"message\":{\"text\":");
    escape_string_for_json(out, buffer_string(&text));
    buffer_add_char(out, '}');
    buffer_free(&text);
}

static void add_sarif_location(Buffer *out, Location location)
{
    const char *path = location.source->path;
    buffer_format(out, "\"physicalLocation\":{\"artifactLocation\":{\"uri\":\"%s",
                  *path == '/' ? "file://" : "");
    escape_for_uri(out, path);
    buffer_add_string(out, "\"}");
    if (is_located(location)) {
        Position begin = source_position(location.source, location.begin);
        Position end = source_position(location.source, location.end);
        buffer_format(
            out,
            ",\"region\":{\"startLine\":%u,\"startColumn\":%u,\"endLine\":%u,\"endColumn\":%u}",
            begin.line, begin.column, end.line, end.column);
    }
    buffer_add_char(out, '}');
}

static void add_sarif_result(Buffer *out, const Diagnostic *diagnostic)
{
    buffer_format(out, "{\"ruleId\":\"%s\",\"ruleIndex\":%d,\"level\":\"%s\",",
                  check_table[diagnostic->check].name, (int)diagnostic->check,
                  severity_name(diagnostic->severity));
    add_sarif_message(out, diagnostic->message);
    buffer_add_string(out, ",\"locations\":[{");
    add_sarif_location(out, diagnostic->location);
    if (diagnostic->note) {
        buffer_add_string(out, "}],\"relatedLocations\":[{");
        add_sarif_location(out, diagnostic->note_location);
        buffer_add_char(out, ',');
        add_sarif_message(out, diagnostic->note);
    }
    buffer_add_string(out, "}]}");
}

void report_as_sarif(const Diagnostics *diagnostics, Buffer *out)
{
    buffer_add_string(out, "{\"$schema\":\"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/"
                           "os/schemas/sarif-schema-2.1.0.json\",\"version\":\"2.1.0\",\"runs\":[{"
                           "\"tool\":{\"driver\":{\"name\":\"tdfc\",\"version\":\"" PACKAGE_VERSION
                           "\",\"rules\":[");
    for (Check check = 0; check < CHECK_COUNT; check++) {
        buffer_format(out, "%s\n{\"id\":\"%s\",\"shortDescription\":{\"text\":", check ? "," : "",
                      check_table[check].name);
        escape_string_for_json(out, check_table[check].summary);
        buffer_format(out, "},\"defaultConfiguration\":{\"level\":\"%s\"}}",
                      severity_name(default_severity(check)));
    }
    buffer_format(out,
                  "]}},\n\"invocations\":[{\"executionSuccessful\":%s}],"
                  "\"columnKind\":\"unicodeCodePoints\",\"results\":[",
                  diagnostics->io_failed ? "false" : "true");
    for (size_t i = 0; i < diagnostics->found.count; i++) {
        buffer_add_string(out, i ? ",\n" : "\n");
        add_sarif_result(out, &diagnostics->found.items[i]);
    }
    buffer_add_string(out, "]}]}\n");
}
