#include "check/baseline.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

typedef struct Keys {
    Arena *arena;
    const char *directory; /* the baseline's, resolved, with a final slash */
    Map files;             /* each path as given -> as the baseline spells it */
} Keys;

static const char *resolved_directory(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    const char *directory = path_directory(arena, path);
    return path_join(arena, realpath(directory, resolved) ? resolved : directory, "");
}

static Keys keys_for(const char *baseline, Arena *arena)
{
    return (Keys){arena, resolved_directory(arena, baseline), {.arena = arena}};
}

static const char *relative_path(Keys *keys, const char *path)
{
    void **known = map_slot(&keys->files, path, strlen(path));
    if (*known)
        return *known;
    const char *directory = resolved_directory(keys->arena, path);
    size_t shared = 0;
    for (size_t i = 0; directory[i] && directory[i] == keys->directory[i]; i++)
        if (directory[i] == '/')
            shared = i + 1;
    Buffer relative = {0};
    for (const char *c = keys->directory + shared; *c; c++)
        if (*c == '/')
            buffer_add_string(&relative, "../");
    escape_for_uri(&relative, directory + shared);
    escape_for_uri(&relative, path_name(path));
    return *known = buffer_finish(&relative, keys->arena);
}

static const char *key_of(Keys *keys, const Diagnostic *found)
{
    const char *subject =
        found->subject ? found->subject : location_text(found->location, keys->arena);
    Buffer key = {0};
    buffer_format(&key, "%s %s", check_table[found->check].name, *subject ? "" : "-");
    for (; *subject; subject++)
        buffer_add_char(&key, (char)(*subject > ' ' && *subject <= '~' ? *subject : '_'));
    buffer_format(&key, " %s", relative_path(keys, found->location.source->path));
    return buffer_finish(&key, keys->arena);
}

/* The line's words with single blanks between them, or NULL if it is not a finding. */
static const char *normalise(Line line, Arena *arena)
{
    Buffer key = {0};
    size_t words = 1;
    for (const char *c = line.begin; c < line.end; c++) {
        if (is_blank(*c) && is_blank(c[1]))
            continue;
        words += is_blank(*c);
        buffer_add_char(&key, (char)(is_blank(*c) ? ' ' : words == 1 ? to_lower(*c) : *c));
    }
    const char *text = buffer_finish(&key, arena);
    return words == 3 && check_named(arena_copy(arena, text, strcspn(text, " "))) != CHECK_COUNT
               ? text
               : NULL;
}

/* Maps each key to the number of findings that it accepts. */
static Map read_baseline(Source *baseline, Diagnostics *diagnostics)
{
    Map accepted = {.arena = diagnostics->arena};
    if (source_is_utf16(baseline)) {
        diagnose(diagnostics, CHECK_ENCODING, whole_file(baseline),
                 "the file is in UTF-16; save it as UTF-8");
        return accepted;
    }
    for (Line whole = {0}; source_next_line(baseline, &whole);) {
        Line line = trim_line(whole);
        if (line.begin == line.end || *line.begin == '#')
            continue;
        const char *key = normalise(line, accepted.arena);
        if (!key) {
            diagnose(diagnostics, CHECK_BAD_BASELINE, location_of(baseline, line.begin, line.end),
                     "expected the name of a check, a subject and a file; mend the line, or run "
                     "with --write-baseline");
            continue;
        }
        void **count = map_slot(&accepted, key, strlen(key));
        if (!*count)
            *count = ARENA_NEW(accepted.arena, size_t, 1);
        ++*(size_t *)*count;
    }
    return accepted;
}

void apply_baseline(Source *baseline, Diagnostics *diagnostics)
{
    Keys keys = keys_for(baseline->path, diagnostics->arena);
    Map accepted = read_baseline(baseline, diagnostics);
    size_t kept = 0;
    for (size_t i = 0; i < diagnostics->found.count; i++) {
        size_t *left = map_get(&accepted, key_of(&keys, &diagnostics->found.items[i]));
        if (left && *left)
            --*left;
        else
            diagnostics->found.items[kept++] = diagnostics->found.items[i];
    }
    diagnostics->found.count = kept;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void write_baseline(const char *path, const Diagnostics *diagnostics, Buffer *out)
{
    Keys keys = keys_for(path, diagnostics->arena);
    StringList lines = {0};
    for (size_t i = 0; i < diagnostics->found.count; i++)
        *ARRAY_ADD(keys.arena, &lines) = key_of(&keys, &diagnostics->found.items[i]);
    ARRAY_SORT(&lines, compare_keys);
    buffer_add_string(out, "# Findings that tdfc check accepts: CHECK SUBJECT FILE\n");
    for (size_t i = 0; i < lines.count; i++)
        buffer_format(out, "%s\n", lines.items[i]);
}
