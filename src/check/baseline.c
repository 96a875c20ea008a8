#include "check/baseline.h"

#include "base/escape.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Keys {
    Arena *arena;
    const char *directory; /* the baseline's, resolved, with a final slash */
    Map files;             /* each path as given -> as the baseline spells it */
} Keys;

static const char *resolved_directory(Arena *arena, const char *path)
{
    const char *directory = path_directory(arena, path);
    const char *resolved = resolve_path(arena, directory);
    return path_join(arena, resolved ? resolved : directory, "");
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
    if (words != 3 || memchr(line.begin, '\0', (size_t)(line.end - line.begin)))
        return NULL;
    return check_named(arena_copy(arena, text, strcspn(text, " "))) != CHECK_COUNT ? text : NULL;
}

/* The lines that have one key. */
typedef struct Allowance {
    size_t lines;
    size_t taken; /* by the findings of the latest pass that asked */
    size_t pass;
} Allowance;

typedef struct AcceptedLine {
    const char *key;
    Location location;
} AcceptedLine;

struct Baseline {
    Keys keys;
    ARRAY_OF(AcceptedLine) lines;
    Map allowances; /* by key */
    size_t pass;    /* counts the calls of drop_accepted */
};

static void add_line(Baseline *baseline, const char *key, Location location)
{
    Arena *arena = baseline->keys.arena;
    *ARRAY_ADD(arena, &baseline->lines) = (AcceptedLine){key, location};
    void **slot = map_slot(&baseline->allowances, key, strlen(key));
    if (!*slot)
        *slot = ARENA_NEW(arena, Allowance, 1);
    ((Allowance *)*slot)->lines++;
}

Baseline *read_baseline(Source *source, Diagnostics *diagnostics)
{
    Arena *arena = diagnostics->arena;
    Baseline *baseline = ARENA_NEW(arena, Baseline, 1);
    *baseline = (Baseline){.keys = keys_for(source->path, arena), .allowances = {.arena = arena}};
    if (source_is_utf16(source)) {
        diagnose(diagnostics, CHECK_ENCODING, whole_file(source),
                 "the file is in UTF-16; save it as UTF-8");
        return baseline;
    }
    for (Line whole = {0}; source_next_line(source, &whole);) {
        Line line = trim_line(whole);
        if (line.begin == line.end || *line.begin == '#')
            continue;
        const char *key = normalise(line, arena);
        Location location = location_of(source, line.begin, line.end);
        if (key)
            add_line(baseline, key, location);
        else
            diagnose(diagnostics, CHECK_BAD_BASELINE, location,
                     "expected the name of a check, a subject and a file; mend the line, or run "
                     "with --write-baseline");
    }
    return baseline;
}

/* Returns whether a line with the key was left in this pass. */
static bool take_line(Baseline *baseline, const char *key)
{
    Allowance *allowance = map_get(&baseline->allowances, key);
    if (allowance && allowance->pass != baseline->pass)
        *allowance = (Allowance){allowance->lines, 0, baseline->pass};
    return allowance && allowance->taken++ < allowance->lines;
}

size_t drop_accepted(Baseline *baseline, Diagnostics *diagnostics)
{
    baseline->pass++;
    size_t all = diagnostics->found.count;
    size_t kept = 0;
    for (size_t i = 0; i < all; i++)
        if (!take_line(baseline, key_of(&baseline->keys, &diagnostics->found.items[i])))
            diagnostics->found.items[kept++] = diagnostics->found.items[i];
    diagnostics->found.count = kept;
    return all - kept;
}

static bool is_gone(const Keys *keys, const char *file)
{
    Buffer path = {0};
    buffer_add_string(&path, keys->directory);
    for (; *file; file++) {
        bool is_escape = *file == '%' && file[1] && file[2];
        buffer_add_char(
            &path, (char)(is_escape ? strtol((char[]){file[1], file[2], 0}, NULL, 16) : *file));
        file += is_escape ? 2 : 0;
    }
    bool gone = access(buffer_string(&path), F_OK) != 0 && errno == ENOENT;
    buffer_free(&path);
    return gone;
}

/* Of equal lines, it is the last that are left over. */
static void report_stale_lines(Baseline *baseline, const StringList *examined,
                               Diagnostics *diagnostics)
{
    Keys *keys = &baseline->keys;
    Map files = {.arena = keys->arena};
    for (size_t i = 0; baseline->lines.count && i < examined->count; i++) {
        const char *file = relative_path(keys, examined->items[i]);
        map_mark(&files, file, strlen(file));
    }
    for (size_t i = baseline->lines.count; i-- > 0;) {
        const char *key = baseline->lines.items[i].key;
        if (!take_line(baseline, key))
            continue;
        Check check = check_named(arena_copy(keys->arena, key, strcspn(key, " ")));
        const char *file = strrchr(key, ' ') + 1;
        if (diagnostics->severities[check] != SEVERITY_OFF &&
            (map_get(&files, file) || is_gone(keys, file)))
            diagnose(
                diagnostics, CHECK_STALE_BASELINE, baseline->lines.items[i].location,
                "no finding matches this line any more; remove it, or it will hide the next one");
    }
}

void apply_baseline(Source *source, const StringList *examined, Diagnostics *diagnostics)
{
    Baseline *baseline = read_baseline(source, diagnostics);
    drop_accepted(baseline, diagnostics);
    bool has_all = !diagnostics->io_failed && !diagnostics->omitted[SEVERITY_WARNING] &&
                   !diagnostics->omitted[SEVERITY_ERROR];
    if (has_all)
        report_stale_lines(baseline, examined, diagnostics);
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
