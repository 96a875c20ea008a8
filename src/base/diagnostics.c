#include "base/diagnostics.h"

#include "base/bounds.h"

#include <errno.h>
#include <string.h>

Diagnostics diagnostics_new(Arena *arena, const Reporter *reporter)
{
    Diagnostics diagnostics = {.arena = arena, .reporter = reporter};
    for (Check check = 0; check < CHECK_COUNT; check++)
        diagnostics.severities[check] = default_severity(check);
    return diagnostics;
}

void diagnostics_silence_advice(Diagnostics *diagnostics)
{
    for (Check check = 0; check < CHECK_COUNT; check++)
        if (check_table[check].class == CLASS_ADVICE)
            diagnostics->severities[check] = SEVERITY_OFF;
}

Diagnostic *vdiagnose(Diagnostics *diagnostics, Check check, Location location, const char *format,
                      va_list arguments)
{
    Severity severity = diagnostics->severities[check];
    size_t sequence = diagnostics->found.count;
    if (severity == SEVERITY_OFF || sequence == MAX_DIAGNOSTICS) {
        diagnostics->omitted[severity]++;
        return &diagnostics->discarded;
    }
    Diagnostic *diagnostic = ARRAY_ADD(diagnostics->arena, &diagnostics->found);
    *diagnostic = (Diagnostic){
        .check = check,
        .severity = severity,
        .location = location,
        .message = arena_vformat(diagnostics->arena, format, arguments),
        .sequence = sequence,
    };
    return diagnostic;
}

Diagnostic *diagnose(Diagnostics *diagnostics, Check check, Location location, const char *format,
                     ...)
{
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = vdiagnose(diagnostics, check, location, format, arguments);
    va_end(arguments);
    return diagnostic;
}

Diagnostic *add_note(Diagnostic *diagnostic, Location location, const char *note)
{
    diagnostic->note_location = location;
    diagnostic->note = note;
    return diagnostic;
}

Diagnostic *add_edit(Diagnostics *diagnostics, Diagnostic *diagnostic, Location location,
                     const char *text)
{
    *ARRAY_ADD(diagnostics->arena, &diagnostic->edits) =
        (Edit){location, text, diagnostics->edit_count++};
    return diagnostic;
}

int compare_edits(const void *left, const void *right)
{
    const Edit *a = left;
    const Edit *b = right;
    if (a->location.begin != b->location.begin)
        return COMPARE(a->location.begin, b->location.begin);
    if (a->location.end != b->location.end)
        return COMPARE(a->location.end, b->location.end);
    return COMPARE(a->sequence, b->sequence);
}

void diagnose_unreadable(Diagnostics *diagnostics, const char *path)
{
    if (errno == EFBIG) {
        diagnose(diagnostics, CHECK_LIMIT, whole_file(source_new(diagnostics->arena, path, "", 0)),
                 "the file is larger than the limit of %d MiB", MAX_FILE_SIZE >> 20);
    } else {
        report_errno(diagnostics->reporter, "read", path);
        diagnostics->io_failed = true;
    }
}

void diagnostics_adopt(Diagnostics *diagnostics, const Diagnostics *other)
{
    for (size_t i = 0; i < other->found.count; i++) {
        const Diagnostic *found = &other->found.items[i];
        Diagnostic *copy =
            diagnose(diagnostics, found->check, found->location, "%s", found->message);
        add_note(copy, found->note_location, found->note)->subject = found->subject;
    }
    diagnostics->io_failed |= other->io_failed;
}

static int compare_places(Location a, Location b)
{
    int order = strcmp(a.source->path, b.source->path);
    return order ? order : COMPARE(a.begin, b.begin);
}

static int compare_findings(const void *left, const void *right)
{
    const Diagnostic *a = left;
    const Diagnostic *b = right;
    int order = compare_places(a->location, b->location);
    return order ? order : COMPARE(a->sequence, b->sequence);
}

void diagnostics_sort(Diagnostics *diagnostics)
{
    for (size_t i = 0; i < diagnostics->found.count; i++)
        ARRAY_SORT(&diagnostics->found.items[i].edits, compare_edits);
    ARRAY_SORT(&diagnostics->found, compare_findings);
}

void diagnostics_drop_repeats(Diagnostics *diagnostics)
{
    Diagnostic *found = diagnostics->found.items;
    size_t kept = 0;
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (!kept || compare_places(found[i].location, found[kept - 1].location) != 0 ||
            strcmp(found[i].message, found[kept - 1].message) != 0)
            found[kept++] = found[i];
    diagnostics->found.count = kept;
}

Status diagnostics_status(const Diagnostics *diagnostics)
{
    if (diagnostics->io_failed)
        return STATUS_FAILURE;
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (diagnostics->found.items[i].severity == SEVERITY_ERROR)
            return STATUS_BAD_INPUT;
    return diagnostics->omitted[SEVERITY_ERROR] ? STATUS_BAD_INPUT : STATUS_OK;
}
