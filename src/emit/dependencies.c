#include "emit/dependencies.h"

#include "base/escape.h"

typedef struct Rule {
    DepfileFormat format;
    Buffer *out;
    const char *unnamed;
} Rule;

/* What make takes for an assignment or a pattern depends on the place in the rule. */
static void add_for_make(Buffer *out, const char *path, bool is_target)
{
    Buffer escaped = {0};
    escape_for_make(&escaped, path);
    size_t backslashes = 0;
    for (const char *c = buffer_string(&escaped); *c; c++) {
        if (*c == '%' && is_target)
            buffer_repeat(out, '\\', backslashes + 1);
        if (*c == '=')
            buffer_add_string(out, "$(strip =)");
        else
            buffer_add_char(out, *c);
        backslashes = *c == '\\' ? backslashes + 1 : 0;
    }
    buffer_free(&escaped);
}

static void add_for_ninja(Buffer *out, const char *path)
{
    for (size_t backslashes = 0; *path; path++) {
        if (*path == ' ')
            buffer_repeat(out, '\\', backslashes + 1);
        else if (*path == '#')
            buffer_add_char(out, '\\');
        else if (*path == '$')
            buffer_add_char(out, '$');
        backslashes = *path == '\\' ? backslashes + 1 : 0;
        buffer_add_char(out, *path);
    }
}

static void add_path(Rule *rule, const char *path, bool is_target)
{
    if (rule->format == DEPFILE_MAKE)
        add_for_make(rule->out, path, is_target);
    else
        add_for_ninja(rule->out, path);
    if (strpbrk(path, "\r\n;|") || path[strlen(path) - 1] == '\\')
        rule->unnamed = path;
}

const char *emit_depfile_rule(const Module *module, const char *target, DepfileFormat format,
                              Buffer *out)
{
    Rule rule = {format, out, NULL};
    const StringList *includes = &module->includes;
    add_path(&rule, target, true);
    buffer_add_string(out, ": ");
    add_path(&rule, module->name.location.source->path, false);
    for (size_t i = 0; i < includes->count; i++) {
        buffer_add_string(out, " \\\n ");
        add_path(&rule, includes->items[i], false);
    }
    buffer_add_char(out, '\n');
    /* With a rule of its own, an include that is later deleted does not stop make. */
    for (size_t i = 0; format == DEPFILE_MAKE && i < includes->count; i++) {
        add_path(&rule, includes->items[i], true);
        buffer_add_string(out, ":\n");
    }
    return rule.unnamed;
}
