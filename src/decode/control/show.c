/* What recordings record, as text and as JSON lines. */
#include "base/json.h"
#include "decode/control/control.h"

#include <inttypes.h>

enum { NAME_WIDTH = 16, MOST_NAMED = 4 };

static const char *const obstacles[] = {
    [SWITCHLESS_INTERFACE_1] = "it was built for interface 1",
    [SWITCHLESS_NO_ROOM] = "the file has no room for that",
};

static uint32_t count_on(const LiveModule *module)
{
    uint32_t on = 0;
    for (uint32_t i = 0; i < module->count; i++)
        on += module->points[i].state.on;
    return on;
}

/* As the selection has it, without the rounding of ticks. 0 if none is in force. */
static uint64_t threshold_ns(const Recording *recording, const LivePoint *point)
{
    if (!point->state.on || !point->state.threshold)
        return 0;
    return tdfrt__apply_selection(recording->latest.text, &point->subject, false).threshold_ns;
}

/* In the form that a selection takes. */
static void add_threshold(Buffer *out, uint64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && ns % 1000 == 0; unit++)
        ns /= 1000;
    buffer_format(out, "%" PRIu64 "%s", ns, units[unit]);
}

static void add_module(Buffer *out, const Recording *recording, const LiveModule *module)
{
    size_t start = out->length;
    buffer_add_string(out, "  ");
    escape_string_for_terminal(out, module->name);
    size_t width = out->length - start;
    buffer_repeat(out, ' ', width < NAME_WIDTH ? NAME_WIDTH - width : 1);
    if (module->switchable != SWITCHABLE) {
        buffer_format(out, "cannot be switched: %s\n", obstacles[module->switchable]);
        return;
    }
    buffer_format(out, "%u of %u on", count_on(module), module->count);
    uint32_t thresholds = 0;
    for (const LivePoint *point = module->points; point < module->points + module->count; point++) {
        uint64_t ns = threshold_ns(recording, point);
        if (!ns || thresholds++ >= MOST_NAMED)
            continue;
        buffer_add_string(out, thresholds == 1 ? "; " : ", ");
        escape_string_for_terminal(out, point->subject.name);
        buffer_add_char(out, '@');
        add_threshold(out, ns);
    }
    if (thresholds > MOST_NAMED)
        buffer_format(out, ", and %u more thresholds", thresholds - MOST_NAMED);
    buffer_add_char(out, '\n');
}

static void add_line(Buffer *out, const char *label, const char *value)
{
    buffer_format(out, "%-*s", NAME_WIDTH, label);
    escape_string_for_terminal(out, value);
    buffer_add_char(out, '\n');
}

static const char *changer(Arena *arena, const Change *change)
{
    if (change->source == CHANGE_BY_CONTROL)
        return arena_format(arena, "tdfc control, as user %u", change->user_id);
    return arena_format(arena, "tdfrt_select, in process %u", change->process_id);
}

void show_as_text(const Control *control, Buffer *out)
{
    for (size_t i = 0; i < control->recordings.count; i++) {
        const Recording *recording = control->recordings.items[i];
        buffer_add_string(out, i ? "\n" : "");
        add_line(out, "Program", recording->program);
        Buffer pids = {0};
        for (size_t j = 0; j < recording->pids.count; j++)
            buffer_format(&pids, j ? " %u" : "%u", recording->pids.items[j]);
        add_line(out, "Processes", pids.length ? buffer_string(&pids) : "none that can be seen");
        buffer_free(&pids);
        add_line(out, "Trace", recording->path);
        add_line(out, "Selection", recording->is_known ? recording->latest.text : "unknown");
        if (recording->changes && recording->is_known)
            add_line(out, "Changed by", changer(control->arena, &recording->latest));
        buffer_add_string(out, "Modules\n");
        for (size_t j = 0; j < recording->modules.count; j++)
            add_module(out, recording, recording->modules.items[j]);
    }
}

static void add_json_module(Json *json, const Recording *recording, const LiveModule *module)
{
    json_begin_object(json, NULL);
    json_string(json, "name", module->name);
    json_unsigned(json, "tracepoints", module->count);
    json_bool(json, "switchable", module->switchable == SWITCHABLE);
    if (module->switchable == SWITCHABLE) {
        json_unsigned(json, "on", count_on(module));
        json_begin_object(json, "thresholds_ns");
        for (uint32_t i = 0; i < module->count; i++) {
            uint64_t ns = threshold_ns(recording, &module->points[i]);
            if (ns) {
                json_key(json, module->points[i].subject.name);
                json_unsigned(json, NULL, ns);
            }
        }
        json_end_object(json);
    } else {
        json_string(json, "reason", obstacles[module->switchable]);
    }
    json_end_object(json);
}

void show_as_json(const Control *control, Buffer *out)
{
    Json json = {.out = out};
    for (size_t i = 0; i < control->recordings.count; i++) {
        const Recording *recording = control->recordings.items[i];
        json_begin_object(&json, NULL);
        json_string(&json, "type", "recording");
        json_string(&json, "program", recording->program);
        json_begin_array(&json, "pids");
        for (size_t j = 0; j < recording->pids.count; j++)
            json_unsigned(&json, NULL, recording->pids.items[j]);
        json_end_array(&json);
        json_string(&json, "trace", recording->path);
        json_string(&json, "selection", recording->is_known ? recording->latest.text : NULL);
        json_unsigned(&json, "changes", recording->changes);
        json_begin_array(&json, "modules");
        for (size_t j = 0; j < recording->modules.count; j++)
            add_json_module(&json, recording, recording->modules.items[j]);
        json_end_array(&json);
        json_end_object(&json);
        json_end_line(&json);
    }
}
