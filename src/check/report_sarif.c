/* Findings as a SARIF log, with all that GitHub's code scanning asks for. */
#include "base/hash.h"
#include "base/json.h"
#include "base/map.h"
#include "base/system.h"
#include "base/text.h"
#include "check/report.h"

#include <inttypes.h>

enum { MOST_RESULTS = 25000 }; /* GitHub refuses a longer run */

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
    buffer_add_string(uri, *path == '/' ? "file://" : path_root_length(path) ? "file:///" : "");
    escape_for_uri(uri, path);
    json_end_string(json);
    json_end_object(json);
}

/* A finding about a whole file is shown at its start. */
static void add_sarif_region(Json *json, const char *key, Location location)
{
    Position begin = {1, 1, 0};
    Position end = begin;
    if (is_located(location)) {
        begin = source_position(location.source, location.begin);
        end = source_position(location.source, location.end);
    }
    json_begin_object(json, key);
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
    add_sarif_region(json, "region", location);
    json_end_object(json);
    if (message)
        add_sarif_message(json, message);
    json_end_object(json);
    json_end_array(json);
}

/* Returns the first edit that is of another file. */
static const Edit *add_sarif_change(Json *json, const Edit *first, const Edit *end)
{
    const Edit *edit = first;
    json_begin_object(json, NULL);
    add_sarif_artifact(json, first->location.source->path);
    json_begin_array(json, "replacements");
    for (; edit < end && edit->location.source == first->location.source; edit++) {
        json_begin_object(json, NULL);
        add_sarif_region(json, "deletedRegion", edit->location);
        add_wrapped_string(json, "insertedContent", "text", edit->text);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return edit;
}

static void add_sarif_fixes(Json *json, const Diagnostic *diagnostic)
{
    const Edit *end = diagnostic->edits.items + diagnostic->edits.count;
    json_begin_array(json, "fixes");
    json_begin_object(json, NULL);
    add_wrapped_string(json, "description", "text", "What tdfc check --fix would do.");
    json_begin_array(json, "artifactChanges");
    for (const Edit *edit = diagnostic->edits.items; edit < end;)
        edit = add_sarif_change(json, edit, end);
    json_end_array(json);
    json_end_object(json);
    json_end_array(json);
}

/* Like a line of a baseline, it outlasts edits around it. `counts` tells equal findings apart. */
static void add_sarif_fingerprint(Json *json, const Diagnostic *diagnostic, Map *counts)
{
    Arena *arena = counts->arena;
    const char *path = diagnostic->location.source->path;
    const char *key = arena_format(arena, "%s %s %s", check_table[diagnostic->check].name,
                                   diagnostic->subject ? diagnostic->subject
                                                       : location_text(diagnostic->location, arena),
                                   path + (starts_with(path, "./") ? strlen("./") : 0));
    size_t **count = (size_t **)map_slot(counts, key, strlen(key));
    *count = *count ? *count : ARENA_NEW(arena, size_t, 1);
    add_wrapped_string(
        json, "partialFingerprints", "primaryLocationLineHash",
        arena_format(arena, "%016" PRIx64 ":%zu", (uint64_t)XXH64(key, strlen(key), 0), ++**count));
}

static void add_sarif_result(Json *json, const Diagnostic *diagnostic, Map *counts)
{
    json_begin_object(json, NULL);
    json_string(json, "ruleId", check_table[diagnostic->check].name);
    json_unsigned(json, "ruleIndex", diagnostic->check);
    json_string(json, "level", severity_name(diagnostic->severity));
    add_sarif_message(json, diagnostic->message);
    add_sarif_locations(json, "locations", diagnostic->location, NULL);
    if (diagnostic->note)
        add_sarif_locations(json, "relatedLocations", diagnostic->note_location, diagnostic->note);
    if (diagnostic->edits.count)
        add_sarif_fixes(json, diagnostic);
    add_sarif_fingerprint(json, diagnostic, counts);
    json_end_object(json);
}

static void add_sarif_rule(Json *json, Check check, Arena *arena)
{
    const CheckInfo *info = &check_table[check];
    const char *weight =
        info->class == CLASS_ESSENTIAL ? "No correct code can be generated until it is mended."
        : info->class == CLASS_ERROR   ? "It is an error unless it is lowered or accepted."
                                       : "It is a warning, unless it is raised.";
    json_begin_object(json, NULL);
    json_string(json, "id", check_table[check].name);
    add_wrapped_string(json, "shortDescription", "text", info->summary);
    add_wrapped_string(json, "fullDescription", "text",
                       arena_format(arena, "%s %s", info->summary, weight));
    add_wrapped_string(
        json, "help", "text",
        arena_format(
            arena,
            "%s The message says what to change. If it is meant, accept it with tdfc check "
            "--write-baseline=FILE, or switch the check off with -Wno-%s. See tdfc-checks(7).",
            info->summary, info->name));
    add_wrapped_string(json, "defaultConfiguration", "level", severity_name(usual_severity(check)));
    json_end_object(json);
}

static void add_sarif_tool(Json *json, Arena *arena)
{
    json_begin_object(json, "tool");
    json_begin_object(json, "driver");
    json_string(json, "name", "tdfc");
    json_string(json, "version", PACKAGE_VERSION);
    json_begin_array(json, "rules");
    for (Check check = 0; check < CHECK_COUNT; check++) {
        json_break_line(json);
        add_sarif_rule(json, check, arena);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_object(json);
}

/* Errors have the first claim on the room. */
static void add_sarif_results(Json *json, const Diagnostics *diagnostics)
{
    size_t room[SEVERITY_ERROR + 1] = {0};
    for (size_t i = 0; i < diagnostics->found.count && room[SEVERITY_ERROR] < MOST_RESULTS; i++)
        room[SEVERITY_ERROR] += diagnostics->found.items[i].severity == SEVERITY_ERROR;
    room[SEVERITY_WARNING] = MOST_RESULTS - room[SEVERITY_ERROR];
    Map counts = {.arena = diagnostics->arena};
    for (size_t i = 0; i < diagnostics->found.count; i++) {
        const Diagnostic *diagnostic = &diagnostics->found.items[i];
        if (room[diagnostic->severity] == 0)
            continue;
        room[diagnostic->severity]--;
        json_break_line(json);
        add_sarif_result(json, diagnostic, &counts);
    }
}

static void add_sarif_run(Json *json, const Diagnostics *diagnostics)
{
    json_begin_object(json, NULL);
    add_sarif_tool(json, diagnostics->arena);
    json_break_line(json);
    json_begin_array(json, "invocations");
    json_begin_object(json, NULL);
    json_bool(json, "executionSuccessful", !diagnostics->io_failed);
    if (diagnostics->found.count > MOST_RESULTS) {
        json_begin_array(json, "toolExecutionNotifications");
        json_begin_object(json, NULL);
        add_sarif_message(json,
                          arena_format(diagnostics->arena,
                                       "%zu more findings are left out, warnings before errors",
                                       diagnostics->found.count - MOST_RESULTS));
        json_end_object(json);
        json_end_array(json);
    }
    json_end_object(json);
    json_end_array(json);
    json_string(json, "columnKind", "unicodeCodePoints");
    json_begin_array(json, "results");
    add_sarif_results(json, diagnostics);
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
