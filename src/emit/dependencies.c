#include "base/escape.h"
#include "emit/emit.h"

/* make has no way to quote these. */
static bool add_path(const char *path, const char *after, Buffer *out)
{
    escape_for_make(out, path);
    buffer_add_string(out, after);
    return !strpbrk(path, "\r\n;=%|") && path[strlen(path) - 1] != '\\';
}

bool emit_dependencies(const Module *module, const char *target, Buffer *out)
{
    const StringList *includes = &module->includes;
    bool named = add_path(target, ": ", out);
    named &= add_path(module->name.location.source->path, "", out);
    for (size_t i = 0; i < includes->count; i++) {
        buffer_add_string(out, " \\\n ");
        named &= add_path(includes->items[i], "", out);
    }
    buffer_add_char(out, '\n');
    /* With a rule of its own, an include that is later deleted does not stop make. */
    for (size_t i = 0; i < includes->count; i++)
        add_path(includes->items[i], ":\n", out);
    return named;
}
