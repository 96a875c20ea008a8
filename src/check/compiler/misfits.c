#include "check/compiler/misfits.h"

#include "base/files.h"
#include "base/text.h"
#include "check/compiler/call_site.h"
#include "check/compiler/verdict.h"

typedef struct Misfit {
    const Tracepoint *tracepoint;
    size_t index;
    Argument argument;
    Passing passing;
    const char *file;
    CallSite site;
} Misfit;

Misfits misfits_new(Diagnostics *diagnostics, Target target)
{
    Map empty = {.arena = diagnostics->arena};
    return (Misfits){diagnostics, target, empty, empty, empty};
}

/* Relative if it is below the current directory. */
static const char *shown_path(Arena *arena, const char *path)
{
    const char *here = resolve_path(arena, ".");
    size_t length = here ? strlen(here) : 0;
    bool is_below = here && starts_with(path, here) && path[length] == '/';
    return is_below ? path + length + 1 : path;
}

Source *surveyed_source(Misfits *misfits, const char *path)
{
    Arena *arena = misfits->diagnostics->arena;
    const char *real = resolve_path(arena, path);
    path = real ? real : path;
    void **slot = map_slot(&misfits->sources, path, strlen(path));
    if (!*slot) {
        Buffer text = {0};
        if (!is_regular_file(path) || !read_file(path, &text))
            text.length = 0;
        *slot = source_new(arena, shown_path(arena, path), buffer_string(&text), text.length);
        buffer_free(&text);
    }
    return *slot;
}

/* Undoes, in place, the escapes of a C string. gcc gives a byte above 127 as a negative int. */
static void unescape(char *text)
{
    static const char sign[] = "37777777";
    char *to = text;
    while (*text) {
        bool is_escape = *text == '\\' && text[1];
        text += is_escape;
        if (!is_escape || !is_digit(*text)) {
            *to++ = *text++;
            continue;
        }
        text += starts_with(text, sign) ? strlen(sign) : 0;
        unsigned byte = 0;
        for (int digits = 0; digits < 3 && is_digit(*text); digits++)
            byte = byte * 8 + (unsigned)(*text++ - '0');
        *to++ = (char)byte;
    }
    *to = '\0';
}

/* Ends the word and moves past it. After the last, `*text` is NULL. */
static const char *take_word(char **text)
{
    const char *word = *text;
    *text = strchr(*text, ' ');
    if (*text)
        *(*text)++ = '\0';
    return word;
}

static bool take_number(char **text, uint64_t *value)
{
    const char *word = take_word(text);
    return *text && parse_number(word, UINT32_MAX, value);
}

/* `text` follows the first mark, and is taken apart. */
static bool parse_misfit(const Misfits *misfits, char *text, Misfit *misfit)
{
    char *second_mark = strstr(text, MISFIT_MARK);
    if (!second_mark)
        return false;
    *second_mark = '\0';
    uint64_t sort;
    uint64_t pointer_size;
    uint64_t is_i386;
    uint64_t line;
    uint64_t number;
    uint64_t index;
    if (!take_number(&text, &sort) || !take_number(&text, &pointer_size) ||
        !take_number(&text, &is_i386) || !take_number(&text, &line))
        return false;
    const Module *module = map_get(&misfits->modules, take_word(&text));
    if (!module || !text || !take_number(&text, &number) || !take_number(&text, &index) ||
        number >= module->tracepoints.count || sort > SORT_VIEW)
        return false;
    const Tracepoint *tracepoint = &module->tracepoints.items[number];
    Arguments arguments;
    template_arguments(tracepoint, &arguments);
    if (index >= arguments.count)
        return false;
    unescape(text);
    size_t from_end = arguments.count - (size_t)index;
    *misfit = (Misfit){
        .tracepoint = tracepoint,
        .index = (size_t)index,
        .argument = arguments.items[index],
        .passing = {expectation_of(arguments.items[index]).wanted, (Sort)sort, from_end == 1,
                    pointer_size == sizeof(uint64_t), is_i386 != 0},
        .file = text,
        .site = {tracepoint->name.text, (uint32_t)line, from_end,
                 second_mark + strlen(MISFIT_MARK)},
    };
    return true;
}

static const char *describe_sort(Sort sort)
{
    switch (sort) {
    case SORT_INT32:
        return "an integer of up to 32 bits";
    case SORT_INT64:
        return "a 64-bit integer";
    case SORT_DOUBLE:
        return "a floating-point number";
    case SORT_LONG_DOUBLE:
        return "a long double";
    case SORT_POINTER:
        return "a pointer to something other than characters";
    case SORT_BYTES:
        return "a string or a pointer";
    default:
        return "an object";
    }
}

static const char *describe_harm(const Misfit *misfit, Verdict verdict)
{
    if (verdict == VERDICT_CUT)
        return "keeps only a part of it; cast it, or widen the specifier";
    if (verdict == VERDICT_TOO_WIDE)
        return "reads 32 bits, which on a 32-bit machine garbles it or all that follow; cast it";
    if (verdict == VERDICT_TOO_NARROW)
        return misfit->passing.has_wide_pointers
                   ? "reads 64 bits, so the upper half may be garbage; cast it"
                   : "reads 64 bits, which on a 32-bit machine garbles it and all that follow; "
                     "cast it";
    if (misfit->passing.wanted == WANTS_LENGTH)
        return "takes the length, which comes before the string";
    if (misfit->passing.wanted == WANTS_STRING || misfit->passing.wanted == WANTS_BLOB)
        return "reads the bytes that it points at; pass a string, or change the specifier";
    return "takes another kind of value; make the call and the definition agree";
}

static void report_misfit(Misfits *misfits, const char *directory, const Misfit *misfit,
                          Arena *scratch)
{
    Verdict verdict = judge_passing(misfit->passing, misfits->target);
    if (verdict == VERDICT_HARMLESS)
        return;
    Check check = verdict == VERDICT_CUT ? CHECK_ARGUMENT_CUT : CHECK_ARGUMENT_TYPE;
    Source *source = surveyed_source(misfits, path_join(scratch, directory, misfit->file));
    Location location = locate_argument(source, misfit->site);
    const Tracepoint *tracepoint = misfit->tracepoint;
    const uintptr_t key[] = {(uintptr_t)source, location.begin, (uintptr_t)tracepoint,
                             misfit->index, check};
    if (!map_mark(&misfits->reported, key, sizeof key))
        return;

    Arena *arena = misfits->diagnostics->arena;
    const Field *field = misfit->argument.field;
    const char *specifier =
        arena_format(scratch, "%s'%s'", misfit->argument.role == ROLE_VALUE ? "" : "the * of ",
                     specifier_text(scratch, tracepoint, field));
    Diagnostic *found =
        diagnose(misfits->diagnostics, check, location, "argument %zu of '%s' is %s, but %s %s",
                 misfit->index + 1, tracepoint->name.text, describe_sort(misfit->passing.given),
                 specifier, describe_harm(misfit, verdict));
    found->subject = arena_format(arena, "%s/%zu", tracepoint->name.text, misfit->index + 1);
    add_note(found, specifier_location(tracepoint, field),
             arena_format(arena, "%s takes %s", specifier,
                          expectation_of(misfit->argument).description));
}

const char *read_misfits(Misfits *misfits, const char *directory, const char *output, bool *any)
{
    const char *other_error = NULL;
    for (size_t length; *output; output += length + (output[length] != '\0')) {
        length = strcspn(output, "\n");
        if (is_blank(*output) || !find_bytes(output, length, "error: ", strlen("error: ")))
            continue;
        Arena scratch = {0};
        char *mark = strstr(arena_copy(&scratch, output, length), MISFIT_MARK);
        Misfit misfit;
        if (mark && parse_misfit(misfits, mark + strlen(MISFIT_MARK), &misfit)) {
            report_misfit(misfits, directory, &misfit, &scratch);
            *any = true;
        } else if (!other_error) {
            other_error = arena_copy(misfits->diagnostics->arena, output, length);
        }
        arena_free(&scratch);
    }
    return other_error;
}

void report_uncompiled(Misfits *misfits, const char *file, const char *error)
{
    Source *source = surveyed_source(misfits, file);
    const uintptr_t key = (uintptr_t)source;
    if (map_mark(&misfits->reported, &key, sizeof key))
        diagnose(misfits->diagnostics, CHECK_NOT_COMPILED, whole_file(source),
                 "the file does not compile, so its arguments may go unchecked: %s", error)
            ->subject = path_name(source->path);
}
