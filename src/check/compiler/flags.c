#include "check/compiler/flags.h"

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"

#include <fnmatch.h>

/* Each list holds patterns, and ends with NULL. */
/* clang-format off */
static const char *const launchers[] = {"ccache", "sccache", "distcc", "icecc", "buildcache", NULL};
static const char *const cxx_files[] = {"*.cc", "*.cpp", "*.cxx", "*.c++", "*.cp", "*.C", "*.CPP", NULL};
static const char *const old_cxx[] = {"-std=*++98", "-std=*++03", "-ansi", NULL};
static const char *const dropped_with_value[] = {
    "-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "-include-pch", "-aux-info", "-dumpdir",
    "-dumpbase", "-dumpbase-ext", "--serialize-diagnostics", "-serialize-diagnostics",
    "-dependency-file", NULL,
};
static const char *const dropped[] = {
    /* These choose or write an output. */
    "-c", "-S", "-E", "-o?*", "--output=*", "-M*", "-Wp,-M*", "--write-*dependencies", "-Wa,*",
    "-save-temps*", "--save-temps*", "-save-stats*", "-fdump-*", "-fopt-info*", "-fstack-usage",
    "-fcallgraph-info*", "-ftime-*", "-f*-optimization-record*", "-foptimization-record-*",
    "--coverage", "-ftest-coverage", "-fprofile-*", "-gsplit-dwarf*", "-gen-cdb-fragment-path=*",
    "-fdeps-*", "-emit-pch", "-fpch-*", "--analyze", "-fanalyzer",
    /* These add, hide or reshape messages. */
    "-Werror*", "-Wfatal-errors", "-pedantic-errors", "--pedantic-errors", "-fmax-errors=*",
    "-ferror-limit=*", "-fdiagnostics-*", "-f*color-diagnostics", "-fmessage-length=*", "-v", "-H",
    /* These change __FILE__. */
    "-ffile-prefix-map=*", "-fmacro-prefix-map=*", NULL,
};
/* clang-format on */

static bool matches(const char *word, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

/* A file that cannot be read is left for the compiler to complain of. */
static void expand(Arena *arena, const char *directory, const StringList *words,
                   unsigned *files_left, StringList *expanded)
{
    Buffer text = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        StringList inner = {0};
        if (*word == '@' && *files_left &&
            read_file(path_join(arena, directory, word + 1), &text)) {
            --*files_left;
            split_words(arena, buffer_string(&text), &inner);
            expand(arena, directory, &inner, files_left, expanded);
        } else {
            *ARRAY_ADD(arena, expanded) = word;
        }
    }
    buffer_free(&text);
}

/* As -x names it. */
static const char *language_of(const char *file, const StringList *words)
{
    for (size_t i = words->count; i-- > 1;) {
        const char *word = words->items[i];
        const char *named = same_text(words->items[i - 1], "-x")                   ? word
                            : starts_with(word, "-xc") || starts_with(word, "-xa") ? word + 2
                                                                                   : NULL;
        if (named && (starts_with(named, "c++") || starts_with(named, "c-") ||
                      starts_with(named, "assembler") || same_text(named, "c")))
            return named;
    }
    if (matches(file, cxx_files))
        return "c++";
    return ends_with_any_case(file, ".c") ? "c" : "";
}

/* Returns how many words that took. */
static size_t take_program(Arena *arena, const char *file, const StringList *words,
                           StringList *program)
{
    size_t count = 0;
    if (fnmatch("[A-Z_]*=*", words->items[0], 0) == 0)
        *ARRAY_ADD(arena, program) = "env";
    for (; count < words->count; count++) {
        const char *name = path_name(words->items[count]);
        if (*words->items[count] == '-' || same_text(name, path_name(file)))
            break;
        if (!matches(name, launchers))
            *ARRAY_ADD(arena, program) = words->items[count];
    }
    if (!program->count)
        *ARRAY_ADD(arena, program) = "cc"; /* as distcc assumes */
    return count;
}

bool tame_command(Arena *arena, const Compilation *compilation, CompilerCommand *command)
{
    StringList words = {0};
    unsigned files_left = MAX_RESPONSE_FILES;
    expand(arena, compilation->directory, &compilation->words, &files_left, &words);
    const char *language = language_of(compilation->file, &words);
    bool is_cxx = same_text(language, "c++");
    if (!words.count || (!is_cxx && !same_text(language, "c")))
        return false;

    *command = (CompilerCommand){0};
    size_t next = take_program(arena, compilation->file, &words, &command->program);
    while (next < words.count) {
        /* -Xclang and its kin pass the next word on, and stay or go with it. */
        const char *word = words.items[next];
        bool is_passed = starts_with(word, "-X") && next + 1 < words.count;
        size_t length = 1 + (size_t)is_passed;
        const char *flag = words.items[next + length - 1];
        if (matches(flag, dropped_with_value) ||
            (is_passed && (same_text(flag, "-MD") || same_text(flag, "-MMD")))) {
            length *= 2;
        } else if (is_cxx && matches(flag, old_cxx)) {
            *ARRAY_ADD(arena, &command->flags) = "-std=gnu++11";
            *ARRAY_ADD(arena, &command->flags) = "-Wno-narrowing";
            *ARRAY_ADD(arena, &command->flags) = "-Wno-reserved-user-defined-literal";
        } else if (!matches(flag, dropped) && !same_text(flag, "--")) {
            for (size_t i = 0; i < length; i++)
                *ARRAY_ADD(arena, &command->flags) = words.items[next + i];
        }
        next += length;
    }
    return true;
}
