/* Collects findings, so that they can be sorted, filtered and printed in any format. */
#ifndef BASE_DIAGNOSTICS_H
#define BASE_DIAGNOSTICS_H

#include "base/checks.h"
#include "base/reporter.h"
#include "base/source.h"
#include "base/status.h"

/* Replaces the bytes at a place, which may be none, with a text, which may be empty. */
typedef struct Edit {
    Location location;
    const char *text;
    size_t sequence; /* orders the insertions that several findings make at one place */
} Edit;

/* Orders the edits of one file by their places. */
int compare_edits(const void *left, const void *right);

typedef struct Diagnostic {
    Check check;
    Severity severity;
    Location location;
    const char *message;
    const char *subject; /* identifies it in a baseline; NULL for the text at the location */
    Location note_location;
    const char *note;     /* about the other place involved, or NULL */
    ARRAY_OF(Edit) edits; /* that together mend it */
    size_t sequence;
} Diagnostic;

typedef struct Diagnostics {
    Arena *arena;
    const Reporter *reporter; /* of I/O failures */
    Severity severities[CHECK_COUNT];
    ARRAY_OF(Diagnostic) found;
    size_t omitted[SEVERITY_ERROR + 1]; /* past MAX_DIAGNOSTICS, by severity */
    size_t edit_count;
    bool io_failed;
    Diagnostic discarded;
} Diagnostics;

/* Gives every check its default severity. */
Diagnostics diagnostics_new(Arena *arena, const Reporter *reporter);
void diagnostics_silence_advice(Diagnostics *diagnostics);

/* Records a finding unless its check is off. The result is valid until the next call. */
Diagnostic *diagnose(Diagnostics *diagnostics, Check check, Location location, const char *format,
                     ...) PRINTF_LIKE(4, 5);
Diagnostic *vdiagnose(Diagnostics *diagnostics, Check check, Location location, const char *format,
                      va_list arguments) PRINTF_LIKE(4, 0);

/* Returns the diagnostic. The note is not copied. */
Diagnostic *add_note(Diagnostic *diagnostic, Location location, const char *note);

/* Returns the diagnostic. The text is not copied. */
Diagnostic *add_edit(Diagnostics *diagnostics, Diagnostic *diagnostic, Location location,
                     const char *text);

/* Reports why read_file failed: a finding if the file is too large, or else an I/O failure. */
void diagnose_unreadable(Diagnostics *diagnostics, const char *path);

/* Adds the findings of `other` whose checks are on here. */
void diagnostics_adopt(Diagnostics *diagnostics, const Diagnostics *other);
/* Sorts the findings, and the edits of each, by file and position. */
void diagnostics_sort(Diagnostics *diagnostics);
/* Of sorted findings that say the same at one place, keeps the first. */
void diagnostics_drop_repeats(Diagnostics *diagnostics);
Status diagnostics_status(const Diagnostics *diagnostics);

#endif
