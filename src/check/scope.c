#include "check/scope.h"

#include "base/files.h"
#include "base/pattern.h"
#include "base/text.h"

static const char *const source_suffixes[] = {
    ".c",   ".h",   ".cpp", ".hpp", ".cc",  ".hh", ".cxx", ".hxx", ".c++", ".h++", ".inc",
    ".inl", ".ipp", ".tpp", ".tcc", ".def", ".cu", ".cuh", ".m",   ".mm",  NULL,
};

static const char *real_directory(Scope *scope, const char *directory)
{
    scope->real_paths.arena = scope->arena;
    void **known = map_slot(&scope->real_paths, directory, strlen(directory));
    if (!*known) {
        const char *resolved = resolve_path(scope->arena, directory);
        *known = arena_format(scope->arena, "%s", resolved ? resolved : directory);
    }
    return *known;
}

const char *real_path(Scope *scope, const char *path)
{
    const char *directory = real_directory(scope, path_directory(scope->arena, path));
    return path_join(scope->arena, directory, path_name(path));
}

/* What follows `root` in the path, or NULL if that does not lie at or below it. */
static const char *path_below(const char *path, const char *root)
{
    size_t length = strlen(root);
    if (!starts_with(path, root) || length == 0)
        return NULL;
    if (root[length - 1] == '/' || path[length] == '\0')
        return path + length;
    return path[length] == '/' ? path + length + 1 : NULL;
}

/* People write patterns as for git: ./build, build/, and a start of two stars and a slash. */
static const char *plain_pattern(Arena *arena, const char *pattern)
{
    while (starts_with(pattern, "./") || starts_with(pattern, "**/"))
        pattern = strchr(pattern, '/') + 1;
    size_t length = strlen(pattern);
    while (length > 1 && pattern[length - 1] == '/')
        length--;
    return pattern[length] ? arena_copy(arena, pattern, length) : pattern;
}

/* Whether it matches the path, or one of the directories that lead there. */
static bool matches_start(const char *pattern, const char *path)
{
    for (size_t length = 0;; length++) {
        length += strcspn(path + length, "/");
        bool matches = matches_pattern(pattern, strlen(pattern), path, length);
        if (matches || !path[length])
            return matches;
    }
}

static bool matches_from_any_name(const char *pattern, const char *path)
{
    for (const char *name = path; name; name = strchr(name, '/'), name = name ? name + 1 : NULL)
        if (matches_start(pattern, name))
            return true;
    return false;
}

static bool is_excluded(Scope *scope, const char *path, const char *real)
{
    const char *below = path_below(real, real_directory(scope, "."));
    for (size_t i = 0; i < scope->excluded.count; i++) {
        const char *pattern = plain_pattern(scope->arena, scope->excluded.items[i]);
        if (path_root_length(pattern)
                ? matches_start(pattern, real) || matches_start(pattern, path)
                : matches_from_any_name(pattern, below && path_root_length(path) ? below : path))
            return true;
    }
    return false;
}

/* The files and directories of one list. Both maps lead to the real path. */
typedef struct Roots {
    Map as_given;
    Map by_real_path;
} Roots;

static const Roots *index_roots(Scope *scope, const StringList *list)
{
    Arena *arena = scope->root_lists.arena = scope->arena;
    const uintptr_t key[] = {(uintptr_t)list->items, list->count};
    void **known = map_slot(&scope->root_lists, key, sizeof key);
    if (*known)
        return *known;
    Roots *roots = *known = ARENA_NEW(arena, Roots, 1);
    *roots = (Roots){{.arena = arena}, {.arena = arena}};
    for (size_t i = 0; i < list->count; i++) {
        const char *real = real_directory(scope, list->items[i]);
        map_add(&roots->as_given, list->items[i], real);
        map_add(&roots->by_real_path, real, real);
    }
    return roots;
}

/* The length of the longest real path of a root that holds the file; SIZE_MAX if it is a root. */
static size_t closeness(const Map *roots, const char *path)
{
    if (map_get(roots, path))
        return SIZE_MAX;
    size_t longest = 0;
    for (size_t end = 1; path[end - 1]; end++) {
        bool ends_name = path[end] == '/' || path[end - 1] == '/';
        const char *root = ends_name ? map_find(roots, path, end) : NULL;
        longest = root && strlen(root) > longest ? strlen(root) : longest;
    }
    return longest;
}

static size_t nearest_root(Scope *scope, const StringList *list, const char *path, const char *real)
{
    const Roots *roots = index_roots(scope, list);
    size_t as_given = closeness(&roots->as_given, path);
    size_t resolved = closeness(&roots->by_real_path, real);
    return as_given > resolved ? as_given : resolved;
}

FileRole role_of(Scope *scope, const StringList *checked, const char *path)
{
    if (scope->context.count == 0 && scope->excluded.count == 0)
        return FILE_CHECKED;
    const char *real = real_path(scope, path);
    if (is_excluded(scope, path, real))
        return FILE_EXCLUDED;
    return nearest_root(scope, &scope->context, path, real) >
                   nearest_root(scope, checked, path, real)
               ? FILE_OF_CONTEXT
               : FILE_CHECKED;
}

bool is_source_file(const char *path)
{
    const char *const *suffix = source_suffixes;
    while (*suffix && !ends_with_any_case(path, *suffix))
        suffix++;
    return *suffix != NULL;
}

typedef struct Listing {
    Scope *scope;
    const StringList *checked;
    Map seen;
    SourceFiles files;
} Listing;

static void list_file(Listing *listing, const char *path, bool may_vanish)
{
    FileRole role = role_of(listing->scope, listing->checked, path);
    const char *real = real_path(listing->scope, path);
    if (role != FILE_EXCLUDED && map_mark(&listing->seen, real, strlen(real)))
        *ARRAY_ADD(listing->scope->arena, &listing->files) =
            (SourceFile){path, role == FILE_OF_CONTEXT, may_vanish};
}

static void list_directory(Listing *listing, const char *directory, Diagnostics *diagnostics)
{
    StringList found = {0};
    diagnostics->io_failed |=
        !find_files(diagnostics->arena, directory, (FileSearch){.suffixes = source_suffixes},
                    diagnostics->reporter, &found);
    for (size_t i = 0; i < found.count; i++)
        list_file(listing, found.items[i], true);
}

SourceFiles list_sources(Scope *scope, const StringList *checked, Diagnostics *diagnostics)
{
    Listing listing = {scope, checked, {.arena = scope->arena}, {0}};
    for (size_t i = 0; i < checked->count + scope->context.count; i++) {
        bool is_checked = i < checked->count;
        const char *path =
            is_checked ? checked->items[i] : scope->context.items[i - checked->count];
        if (is_directory(path))
            list_directory(&listing, path, diagnostics);
        else if (is_checked || is_source_file(path))
            list_file(&listing, path, false);
    }
    return listing.files;
}

static void note_listed(Scope *scope, const SourceFiles *listed)
{
    scope->listed.arena = scope->full_directories.arena = scope->arena;
    for (size_t i = 0; i < listed->count; i++)
        map_add(&scope->listed, real_path(scope, listed->items[i].path), scope);
}

bool has_unlisted_neighbour(Scope *scope, const SourceFiles *listed, const char *path)
{
    if (!scope->listed.count)
        note_listed(scope, listed);
    const char *directory = path_directory(scope->arena, path);
    if (map_get(&scope->full_directories, directory))
        return false;
    StringList found = {0};
    FileSearch search = {.suffixes = source_suffixes, .shallow = true, .tolerant = true};
    find_files(scope->arena, directory, search, NULL, &found);
    for (size_t i = 0; i < found.count; i++) {
        const char *file = found.items[i];
        if (!map_get(&scope->listed, real_path(scope, file)) &&
            !starts_with(path_name(file), "ut_") &&
            role_of(scope, &(StringList){0}, file) != FILE_EXCLUDED)
            return true;
    }
    map_add(&scope->full_directories, directory, scope);
    return false;
}
