#include "decode/symbols/search.h"

#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* So that --symbols=/ ends. */
enum { MOST_ENTRIES = 200000 };

typedef struct Walk {
    Search *search;
    StringList directories; /* a queue, so that the limit cuts off the deepest */
    Map seen;               /* by device and inode, as links may form cycles */
    size_t entries;
} Walk;

static void index_file(Search *search, Arena *scratch, const char *path)
{
    ElfFile file;
    if (!elf_file_open(&file, search->dw, scratch, path))
        return;
    const char *key =
        *file.build_id ? file.build_id : arena_format(scratch, "/%s", path_name(path));
    void **slot = map_slot(&search->index, key, strlen(key));
    if (!*slot)
        *slot = ARENA_NEW(search->arena, StringList, 1);
    StringList *paths = *slot;
    *ARRAY_ADD(search->arena, paths) = arena_copy(search->arena, path, strlen(path));
    elf_file_close(&file, search->dw);
}

static void visit(Walk *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    if (!S_ISDIR(status.st_mode)) {
        /* A file counts once under each of its names. */
        const char *key = arena_format(walk->seen.arena, "%ju %ju %s", (uintmax_t)status.st_dev,
                                       (uintmax_t)status.st_ino, path_name(path));
        if (map_mark(&walk->seen, key, strlen(key)))
            index_file(walk->search, walk->seen.arena, path);
    } else if (map_mark(&walk->seen, identity, sizeof identity)) {
        *ARRAY_ADD(walk->seen.arena, &walk->directories) = path;
    }
}

/* Hidden entries count: libtool builds into .libs, and debug files lie in .debug and .build-id. */
static void visit_entries(Walk *walk, const char *directory)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, alphasort);
    if (count < 0)
        report_errno(walk->search->reporter, "search", directory);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!same_text(name, ".") && !same_text(name, "..") && !same_text(name, ".git") &&
            ++walk->entries <= MOST_ENTRIES)
            visit(walk, path_join(walk->seen.arena, directory, name));
        free(entries[i]);
    }
    free(entries);
}

static void index_directory(Search *search, const char *root)
{
    Arena scratch = {0};
    Walk walk = {.search = search, .seen.arena = &scratch};
    visit(&walk, root);
    for (size_t i = 0; i < walk.directories.count && walk.entries <= MOST_ENTRIES; i++)
        visit_entries(&walk, walk.directories.items[i]);
    if (walk.entries > MOST_ENTRIES)
        report_problem(search->reporter, "only the first %d files in %s were searched for symbols",
                       MOST_ENTRIES, root);
    arena_free(&scratch);
}

static const StringList *indexed_paths(Search *search, const char *key)
{
    static const StringList none;
    for (size_t i = 0; !search->is_indexed && i < search->directories.count; i++)
        index_directory(search, search->directories.items[i]);
    search->is_indexed = true;
    const StringList *paths = map_get(&search->index, key);
    return paths ? paths : &none;
}

static bool offer(const Search *search, Wanted *wanted, const char *path)
{
    ElfFile file;
    if (!elf_file_open(&file, search->dw, search->arena, path))
        return false;
    if (same_text(file.build_id, wanted->build_id))
        return wanted->take(wanted->context, &file);
    if (!wanted->other_build)
        wanted->other_build = path;
    elf_file_close(&file, search->dw);
    return false;
}

static bool offer_from_store(const Search *search, Wanted *wanted, const char *store)
{
    const char *id = wanted->build_id;
    return offer(search, wanted,
                 arena_format(search->arena, "%s/.build-id/%.2s/%s.debug", store, id, id + 2));
}

bool search_by_build_id(Search *search, Wanted *wanted)
{
    for (size_t i = 0; i < wanted->hints.count; i++)
        if (offer(search, wanted, wanted->hints.items[i]))
            return true;
    for (size_t i = 0; i < search->directories.count; i++)
        if (offer_from_store(search, wanted, search->directories.items[i]))
            return true;
    if (offer_from_store(search, wanted, SYSTEM_DEBUG_DIRECTORY))
        return true;
    const StringList *paths = indexed_paths(search, wanted->build_id);
    for (size_t i = 0; i < paths->count; i++)
        if (offer(search, wanted, paths->items[i]))
            return true;
    return false;
}

void follow_debug_link(const Search *search, const ElfFile *file, Wanted *wanted)
{
    Arena *arena = search->arena;
    GElf_Word checksum;
    const char *link = search->dw->dwelf_elf_gnu_debuglink(file->elf, &checksum);
    if (!link)
        return;
    const char *directory = path_directory(arena, file->path);
    const char *paths[] = {arena_format(arena, "%s/%s", directory, link),
                           arena_format(arena, "%s/.debug/%s", directory, link),
                           arena_format(arena, SYSTEM_DEBUG_DIRECTORY "/%s/%s", directory, link)};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        *ARRAY_ADD(arena, &wanted->hints) = paths[i];
}

bool search_by_name(Search *search, const char *name, ElfFile *file)
{
    const StringList *paths = indexed_paths(search, arena_format(search->arena, "/%s", name));
    for (size_t i = 1; i < paths->count; i++)
        if (!same_file(paths->items[0], paths->items[i]))
            return false;
    return paths->count && elf_file_open(file, search->dw, search->arena, paths->items[0]);
}
