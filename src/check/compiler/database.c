#include "check/compiler/database.h"

#include "base/files.h"
#include "base/library.h"

#include <dlfcn.h>
#include <jansson.h>

#ifdef __APPLE__
#define JANSSON "libjansson.4.dylib"
#else
#define JANSSON "libjansson.so.4"
#endif

#define FOR_EACH_FUNCTION(X)                                                                       \
    X(loadb) X(delete) X(array_size) X(array_get) X(object_get) X(string_value)

typedef struct Jansson {
#define X(name) __typeof__(json_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    FOR_EACH_FUNCTION(X)
#undef X
} Jansson;

static bool load_jansson(Jansson *json)
{
    static const LibraryFunction rows[] = {
#define X(name) {"json_" #name, offsetof(Jansson, name)},
        FOR_EACH_FUNCTION(X)
#undef X
    };
    return load_functions(JANSSON, rows, COUNT_OF(rows), json);
}

static bool is_escape(const char *text, char quote)
{
    return *text == '\\' && text[1] && quote != '\'' && (!quote || strchr("\"\\$`\n", text[1]));
}

bool split_words(Arena *arena, const char *text, StringList *words)
{
    static const char blanks[] = " \t\r\n";
    Buffer word = {0};
    char quote = '\0';
    while (*(text += strspn(text, blanks))) {
        bool is_quoted = false;
        for (word.length = 0; *text && (quote || !strchr(blanks, *text)); text++) {
            if (is_escape(text, quote)) {
                if (*++text != '\n')
                    buffer_add_char(&word, *text);
            } else if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? '\0' : *text);
                is_quoted = true;
            } else {
                buffer_add_char(&word, *text);
            }
        }
        if (word.length || is_quoted)
            *ARRAY_ADD(arena, words) = arena_copy(arena, word.data ? word.data : "", word.length);
    }
    buffer_free(&word);
    return !quote;
}

/* NULL unless it is a string. */
static const char *copy_string(const Jansson *json, Arena *arena, const json_t *value)
{
    const char *text = json->string_value(value);
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

/* Returns what is wrong with it, or NULL. */
static const char *read_entry(const Jansson *json, const Source *database, const json_t *entry,
                              Compilation *compilation)
{
    Arena *arena = database->arena;
    const char *directory = copy_string(json, arena, json->object_get(entry, "directory"));
    const char *file = copy_string(json, arena, json->object_get(entry, "file"));
    if (!directory || !file)
        return "needs a \"directory\" and a \"file\"";
    directory = path_join(arena, path_directory(arena, database->path), directory);
    *compilation = (Compilation){.directory = directory, .file = path_join(arena, directory, file)};

    const json_t *arguments = json->object_get(entry, "arguments");
    for (size_t i = 0; i < json->array_size(arguments); i++) {
        const char *word = copy_string(json, arena, json->array_get(arguments, i));
        if (!word)
            return "has an argument that is not a string";
        *ARRAY_ADD(arena, &compilation->words) = word;
    }
    const char *command = json->string_value(json->object_get(entry, "command"));
    if (!compilation->words.count && command && !split_words(arena, command, &compilation->words))
        return "has a command with an unclosed quote";
    return compilation->words.count ? NULL : "needs \"arguments\" or a \"command\"";
}

bool read_compilations(const Source *database, const Reporter *reporter, Compilations *found)
{
    Jansson json;
    if (!load_jansson(&json)) {
        report_problem(reporter, "cannot read %s without jansson: %s", database->path, dlerror());
        return false;
    }
    const char *text = source_begin(database);
    json_error_t error;
    json_t *root = json.loadb(text, database->size - (size_t)(text - database->text), 0, &error);
    if (!root) {
        report_problem(reporter, "%s:%d: this is not JSON: %s", database->path, error.line,
                       error.text);
        return false;
    }
    bool sound = json_is_array(root);
    if (!sound)
        report_problem(reporter, "%s is not a list of compile commands", database->path);
    for (size_t i = 0; sound && i < json.array_size(root); i++) {
        Compilation compilation;
        const char *fault = read_entry(&json, database, json.array_get(root, i), &compilation);
        sound = !fault;
        if (sound)
            *ARRAY_ADD(database->arena, found) = compilation;
        else
            report_problem(reporter, "%s: entry %zu %s", database->path, i + 1, fault);
    }
    json.delete(root);
    return sound;
}
