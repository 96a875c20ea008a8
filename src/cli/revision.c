/*
 * A file of a revision is called REV:PATH, with the path as the user has it, so messages name it
 * much as `git show` takes it. git runs in the file's own directory, since the modules of one check
 * may lie in several repositories.
 */
#include "cli/revision.h"

#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "cli/cli.h"

#include <errno.h>
#include <unistd.h>

typedef struct Revision {
    SourceStore store;
    const char *name;
    Diagnostics *diagnostics;
} Revision;

static bool start_git(Arena *arena, const char *directory, const char *const *words, Program *git)
{
    StringList command = {0};
    const char *const start[] = {"git", "--literal-pathspecs", "-C", directory};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        *ARRAY_ADD(arena, &command) = start[i];
    for (; *words; words++)
        *ARRAY_ADD(arena, &command) = *words;
    *ARRAY_ADD(arena, &command) = NULL;
    return program_start(git, command.items) || report_errno(&terminal, "run", "git");
}

/* What git prints, and its size if that is asked for. NULL after this or an earlier complaint. */
static const char *ask_git(const Revision *revision, const char *directory,
                           const char *const *words, size_t *size)
{
    Diagnostics *diagnostics = revision->diagnostics;
    Program git;
    if (diagnostics->io_failed || !start_git(diagnostics->arena, directory, words, &git)) {
        diagnostics->io_failed = true;
        return NULL;
    }
    Buffer text = {0};
    bool was_read = read_descriptor(git.output, &text);
    diagnostics->io_failed = !program_finish(&git) || !was_read;
    if (diagnostics->io_failed)
        complain("cannot read revision '%s' in %s%s", revision->name, directory,
                 was_read ? "; a shallow clone may have to fetch it first" : "");
    if (size)
        *size = text.length;
    const char *answer = buffer_finish(&text, diagnostics->arena);
    return diagnostics->io_failed ? NULL : answer;
}

/* `entry` is one from ls-tree: MODE TYPE ID, a tab, and a path. */
static Source *read_entry(const Revision *revision, const char *directory, const char *entry,
                          const char *path)
{
    Arena *arena = revision->diagnostics->arena;
    const char *id = strstr(entry, " blob ");
    errno = ENOENT;
    if (!id || id > strchr(entry, '\t'))
        return NULL;
    id = arena_copy(arena, id + strlen(" blob "), strcspn(id, "\t") - strlen(" blob "));
    size_t size;
    const char *text =
        ask_git(revision, directory, (const char *[]){"cat-file", "blob", id, NULL}, &size);
    if (!text)
        return NULL;
    Source *source = source_new(
        arena, arena_format(arena, "%s:%s%s", revision->name, strchr(path, '/') ? "" : "./", path),
        text, size);
    source->store = &revision->store;
    return source;
}

/* NULL if the revision has no such file. git has a link's target, not the link. */
static Source *read_path(const Revision *revision, const char *path)
{
    const char *resolved = resolve_path(revision->diagnostics->arena, path);
    const char *real = resolved ? resolved : path;
    const char *directory = path_directory(revision->diagnostics->arena, real);
    const char *const words[] = {"ls-tree",       "-z", "--end-of-options", revision->name,
                                 path_name(real), NULL};
    const char *entry = is_directory(directory) ? ask_git(revision, directory, words, NULL) : "";
    return read_entry(revision, directory, entry ? entry : "", path);
}

static Source *read_included(const SourceStore *store, const char *path)
{
    const Revision *revision = (const Revision *)store;
    bool is_relative = starts_with(path, revision->name) && path[strlen(revision->name)] == ':';
    return read_path(revision, is_relative ? path + strlen(revision->name) + 1 : path);
}

/* The .tdf files below `directory` that are gone; with `wanted`, only those of such modules. */
static void load_departed(Loader *loader, const Revision *revision, const char *directory,
                          const Map *wanted)
{
    Arena *arena = loader->diagnostics->arena;
    size_t size = 0;
    const char *const words[] = {"ls-tree", "-r", "-z", "--end-of-options", revision->name, NULL};
    const char *list = ask_git(revision, directory, words, &size);
    for (const char *entry = list; list && entry < list + size; entry += strlen(entry) + 1) {
        if (!ends_with_any_case(entry, ".tdf") || !strchr(entry, '\t'))
            continue;
        const char *path = path_join(arena, directory, strchr(entry, '\t') + 1);
        if (access(path, F_OK) == 0 || (loader->wants && !loader->wants(loader->context, path)))
            continue;
        Source *source = read_entry(revision, directory, entry, path);
        size_t before = loader->modules.count;
        if (source)
            load_source(loader, source);
        if (wanted && loader->modules.count > before &&
            !map_get(wanted, loader->modules.items[before]->name.text))
            loader->modules.count = before;
    }
}

static void look_for_moved(Loader *loader, const Revision *revision, const char *path,
                           Map *searched, const Map *missing)
{
    Arena *arena = searched->arena;
    const char *top = ask_git(revision, path_directory(arena, path),
                              (const char *[]){"rev-parse", "--show-toplevel", NULL}, NULL);
    if (top && *top && map_mark(searched, top, strlen(top)))
        load_departed(loader, revision, arena_copy(arena, top, strlen(top) - 1), missing);
}

void load_revision(Loader *loader, const char *name, const ModuleList *checked,
                   const StringList *roots)
{
    Arena *arena = loader->diagnostics->arena;
    Revision *revision = ARENA_NEW(arena, Revision, 1);
    *revision = (Revision){{read_included}, name, loader->diagnostics};
    /* A hook is told where its repository is, which would mislead git in any other directory. */
    unset_variable("GIT_DIR");
    unset_variable("GIT_WORK_TREE");
    Map seen = {.arena = arena};
    Map missing = {.arena = arena};
    StringList new_files = {0};
    for (size_t i = 0; i < checked->count; i++) {
        const Module *module = checked->items[i];
        const char *path = module->name.location.source->path;
        if (!map_mark(&seen, path, strlen(path)))
            continue;
        Source *source = read_path(revision, path);
        if (source) {
            load_source(loader, source);
            continue;
        }
        map_add(&missing, module->name.text, module);
        *ARRAY_ADD(arena, &new_files) = path;
    }
    Map searched = {.arena = arena};
    for (size_t i = 0; i < new_files.count; i++)
        look_for_moved(loader, revision, new_files.items[i], &searched, &missing);
    for (size_t i = 0; i < roots->count; i++)
        if (is_directory(roots->items[i]))
            load_departed(loader, revision, roots->items[i], NULL);
}
