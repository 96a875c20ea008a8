#include "decode/symbols/build.h"

#include "base/files.h"
#include "base/text.h"

/* An open file, and its DWARF or NULL. */
typedef struct Part {
    ElfFile file;
    Dwarf *dwarf;
} Part;

struct Build {
    Search *search;
    Wanted wanted;
    ARRAY_OF(Part) parts;
    bool was_found;
    bool was_refused; /* a file of it, with a report */
    Ranges functions; /* of the full symbol table */
    Ranges exports;   /* of the dynamic one */
    DebugInfo info;
};

static bool is_in_proportion(Build *build, ElfFile *file)
{
    const Search *search = build->search;
    if (elf_file_weigh(file, search->dw))
        return true;
    if (!build->was_refused)
        report_problem(search->reporter,
                       "%s is not used: its sections would unpack to more than %d times its size",
                       file->path, MOST_EXPANSION);
    build->was_refused = true;
    return false;
}

/* libdw would open a supplement's own supplement by its name, and dwz makes none. */
static bool take_supplement(void *context, ElfFile *file)
{
    Build *build = context;
    bool is_usable = is_in_proportion(build, file) && !file->has_supplement;
    Dwarf *dwarf = is_usable ? elf_file_begin_dwarf(file, build->search->dw) : NULL;
    *ARRAY_ADD(build->search->arena, &build->parts) = (Part){*file, dwarf};
    return dwarf != NULL;
}

/*
 * dwz moves what several debug files share into one more. Left to itself, libdw would open whatever
 * has its name, of any build. Returns whether the DWARF is complete.
 */
static bool attach_supplement(Build *build, const ElfFile *file, Dwarf *dwarf)
{
    Search *search = build->search;
    Arena *arena = search->arena;
    const char *name;
    const void *id;
    ssize_t size = search->dw->dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);
    if (size <= 0)
        return size == 0;
    Wanted wanted = {.build_id = build_id_text(arena, id, (size_t)size),
                     .take = take_supplement,
                     .context = build};
    *ARRAY_ADD(arena, &wanted.hints) = path_join(arena, path_directory(arena, file->path), name);
    if (!search_by_build_id(search, &wanted)) {
        report_problem(search->reporter,
                       "%s gives no lines without %s, build id %s; supply it with --symbols=DIR",
                       file->path, name, wanted.build_id);
        return false;
    }
    search->dw->dwarf_setalt(dwarf, build->parts.items[build->parts.count - 1].dwarf);
    return true;
}

static bool read_dwarf(Build *build, const ElfFile *file)
{
    const Libdw *dw = build->search->dw;
    Dwarf *dwarf = elf_file_begin_dwarf(file, dw);
    build->parts.items[build->parts.count - 1].dwarf = dwarf;
    debug_info_init(&build->info, dw, build->search->arena, file);
    return dwarf && attach_supplement(build, file, dwarf) && debug_info_index(&build->info, dwarf);
}

/* Returns whether the table came from this file. */
static bool read_table(Build *build, const ElfFile *file, unsigned type, Ranges *table)
{
    if (table->count)
        return false;
    elf_file_add_functions(file, build->search->dw, build->search->arena, type, table);
    ranges_sort(table);
    return table->count != 0;
}

static bool take_file(void *context, ElfFile *file)
{
    Build *build = context;
    if (!is_in_proportion(build, file)) {
        elf_file_close(file, build->search->dw);
        return false;
    }
    size_t before = build->parts.count;
    *ARRAY_ADD(build->search->arena, &build->parts) = (Part){*file, NULL};
    if (!build->was_found)
        follow_debug_link(build->search, file, &build->wanted);
    build->was_found = true;
    bool is_used = read_table(build, file, SHT_SYMTAB, &build->functions);
    is_used |= read_table(build, file, SHT_DYNSYM, &build->exports);
    if (read_dwarf(build, file))
        return true;
    if (!is_used && !build->parts.items[before].dwarf)
        elf_file_close(&build->parts.items[--build->parts.count].file, build->search->dw);
    return false;
}

/* Nothing shows which build such an object is, so only the user's word makes a file its own. */
static void open_without_build_id(Build *build, const char *path)
{
    const Reporter *reporter = build->search->reporter;
    ElfFile file;
    if (!search_by_name(build->search, path_name(path), &file)) {
        report_problem(reporter,
                       "no symbols for %s: it has no build id; link it with -Wl,--build-id, or "
                       "vouch for one file of that name with --symbols=DIR",
                       path);
        return;
    }
    report_problem(reporter, "%s has no build id, so nothing confirms that %s is the same build",
                   path, file.path);
    take_file(build, &file);
}

static void report_missing(const Build *build, const char *path)
{
    const char *why = "it was not found";
    if (build->was_found)
        why = "it is stripped";
    else if (build->wanted.other_build)
        why = arena_format(build->search->arena, "%s is another build", build->wanted.other_build);
    report_problem(build->search->reporter,
                   "no symbols for %s: %s; supply the %s with build id %s in --symbols=DIR", path,
                   why, build->was_found ? "debug file" : "object or debug file",
                   build->wanted.build_id);
}

/* A system's libraries are stripped as a rule, and the kernel's is no file at all. */
static bool is_worth_a_note(const Build *build, const char *path)
{
    if (build->was_refused)
        return false;
    if (!build->was_found)
        return !starts_with(path, "linux-vdso") && !starts_with(path, "linux-gate");
    return !build->functions.count && !starts_with(path, "/lib") && !starts_with(path, "/usr/lib");
}

Build *build_open(Search *search, const TraceObject *object, const char *trace_path)
{
    Arena *arena = search->arena;
    Build *build = ARENA_NEW(arena, Build, 1);
    build->search = search;
    build->info.arena = arena;
    if (!object->build_id_size) {
        open_without_build_id(build, object->path);
        return build;
    }
    Wanted *wanted = &build->wanted;
    *wanted = (Wanted){.build_id = build_id_text(arena, object->build_id, object->build_id_size),
                       .take = take_file,
                       .context = build};
    *ARRAY_ADD(arena, &wanted->hints) = object->path;
    *ARRAY_ADD(arena, &wanted->hints) =
        path_join(arena, path_directory(arena, trace_path), path_name(object->path));
    if (!search_by_build_id(search, wanted) && is_worth_a_note(build, object->path))
        report_missing(build, object->path);
    return build;
}

void build_close(Build *build)
{
    for (size_t i = 0; i < build->parts.count; i++) {
        build->search->dw->dwarf_end(build->parts.items[i].dwarf);
        elf_file_close(&build->parts.items[i].file, build->search->dw);
    }
}

/* Without its version, or the compiler's suffix for a part or a clone: f.cold, f.constprop.0. */
static const char *symbol_at(const Build *build, uint64_t address, Buffer *room)
{
    const char *name = ranges_find(&build->functions, address);
    name = name ? name : ranges_find(&build->exports, address);
    if (!name)
        return NULL;
    static const char *const suffixes[] = {"@",      ".cold",  ".constprop.", ".isra.",
                                           ".part.", ".llvm.", ".lto_priv."};
    buffer_add(room, name, strlen(name) + 1);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(room->data + 1, suffixes[i]);
        if (suffix)
            *suffix = '\0';
    }
    return room->data;
}

void build_find(Build *build, uint64_t address, Demangler *demangler, PlaceList *places)
{
    size_t first = places->count;

    debug_info_find(&build->info, address, places);
    /* gcc gives a C++ function of internal linkage only its bare name in DWARF. */
    Place *outermost = &places->items[places->count - 1];
    Buffer room = {0};
    const char *symbol = symbol_at(build, address, &room);
    if (!outermost->function || (!is_mangled(outermost->function) && is_mangled(symbol)))
        outermost->function = symbol;
    for (size_t i = first; i < places->count; i++)
        if (places->items[i].function)
            places->items[i].function = demangle(demangler, places->items[i].function);
    buffer_free(&room);
}
