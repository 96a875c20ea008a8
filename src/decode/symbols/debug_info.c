/*
 * An address leads to a unit, then to a function, then down through the inlined calls that cover
 * it. The line table gives the innermost place, and each inlined call says where its caller was.
 *
 * Units are indexed by their own ranges, since clang writes no .debug_aranges. The functions of a
 * unit are indexed on its first address, since dwarf_getscopes would walk it for every one.
 *
 * libdw checks bounds, but not effort. Entries may share one long list of ranges, so those are
 * rationed by the size of the file. An entry may name its own child as its sibling, which would
 * double a walk at each level, so a walk never goes back.
 */
#include "decode/symbols/debug_info.h"

#include "base/text.h"
#include "decode/symbols/demangler.h"

#include <dwarf.h>

/* A real range has two addresses, and an entry and lines that go with it. */
enum { MOST_NESTING = 256, LEAST_BYTES_PER_RANGE = 16 };

typedef struct Unit {
    Dwarf_Die die;     /* which has the line table */
    Dwarf_Die entries; /* the same, or its other half from a .dwo file */
    bool is_skeleton;
    bool is_indexed;
    Ranges functions;
} Unit;

/* Returns whether it has any. The linker leaves the ranges of discarded code at 0 or 1. */
static bool add_ranges(DebugInfo *info, Dwarf_Die *die, void *owner, Ranges *ranges)
{
    size_t before = ranges->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0;
         info->ranges_left && (at = info->dw->dwarf_ranges(die, at, &base, &start, &end)) > 0;
         info->ranges_left--)
        if (start > 1 && start < end)
            *ARRAY_ADD(info->arena, ranges) =
                (Range){.start = start, .end = end, .owner = owner, .rank = UINT64_MAX - before};
    return ranges->count != before;
}

void debug_info_init(DebugInfo *info, const Libdw *dw, Arena *arena, const ElfFile *file)
{
    *info = (DebugInfo){.dw = dw,
                        .arena = arena,
                        .split_files = {.dw = dw, .path = file->path, .examined.arena = arena},
                        .ranges_left = file->unpacked_size / LEAST_BYTES_PER_RANGE};
}

bool debug_info_index(DebugInfo *info, Dwarf *dwarf)
{
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *cu = NULL;
         info->dw->dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        Unit *unit = ARENA_NEW(info->arena, Unit, 1);
        *unit = (Unit){.die = die, .entries = die, .is_skeleton = type == DW_UT_skeleton};
        add_ranges(info, &die, unit, &info->units);
    }
    ranges_sort(&info->units);
    return info->units.count != 0;
}

/* Also from the declaration or the abstract instance that the entry refers to. */
static const char *string_of(const DebugInfo *info, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return info->dw->dwarf_formstring(info->dw->dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(const DebugInfo *info, Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return info->dw->dwarf_formudata(info->dw->dwarf_attr(die, name, &attribute), value) == 0;
}

/* Returns false for an entry that the walk has passed. `*latest` starts as NULL. */
static bool advance_to(const Dwarf_Die *die, const char **latest)
{
    if ((uintptr_t)die->addr <= (uintptr_t)*latest)
        return false;
    *latest = die->addr;
    return true;
}

/* A function may lie in a namespace, or in a class that is local to another function. */
static void index_functions(DebugInfo *info, Unit *unit, Dwarf_Die *parent, unsigned depth,
                            const char **latest)
{
    const Libdw *dw = info->dw;
    Dwarf_Die die;
    if (depth == MOST_NESTING || dw->dwarf_child(parent, &die) != 0)
        return;
    Dwarf_Die *spare = NULL;
    do {
        if (!advance_to(&die, latest))
            return;
        if (dw->dwarf_tag(&die) == DW_TAG_subprogram) {
            spare = spare ? spare : ARENA_NEW(info->arena, Dwarf_Die, 1);
            *spare = die;
            if (add_ranges(info, &die, spare, &unit->functions))
                spare = NULL;
        }
        index_functions(info, unit, &die, depth + 1, latest);
    } while (dw->dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die *function_at(DebugInfo *info, Unit *unit, uint64_t address)
{
    if (!unit->is_indexed) {
        unit->is_indexed = true;
        if (unit->is_skeleton)
            info->ranges_left += open_split_unit(&info->split_files, &unit->die, &unit->entries) /
                                 LEAST_BYTES_PER_RANGE;
        index_functions(info, unit, &unit->entries, 0, &(const char *){NULL});
        ranges_sort(&unit->functions);
    }
    return ranges_find(&unit->functions, address);
}

/* Finds the outermost inlined call below `scope` that covers the address. */
static bool find_call(const DebugInfo *info, Dwarf_Die *scope, uint64_t address, unsigned depth,
                      const char **latest, Dwarf_Die *call)
{
    const Libdw *dw = info->dw;
    Dwarf_Die die;
    if (depth == MOST_NESTING || dw->dwarf_child(scope, &die) != 0)
        return false;
    do {
        if (!advance_to(&die, latest))
            return false;
        int tag = dw->dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine && dw->dwarf_haspc(&die, address) > 0) {
            *call = die;
            return true;
        }
        /* A block need not have ranges of its own. */
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) &&
            find_call(info, &die, address, depth + 1, latest, call))
            return true;
    } while (dw->dwarf_siblingof(&die, &die) == 0);
    return false;
}

/* The linkage name of a C function is an alias such as __GI_abort. */
static const char *name_of(const DebugInfo *info, Dwarf_Die *function)
{
    const char *name = string_of(info, function, DW_AT_linkage_name);
    name = name ? name : string_of(info, function, DW_AT_MIPS_linkage_name);
    return is_mangled(name) ? name : string_of(info, function, DW_AT_name);
}

/* Relative to the directory in which the compiler ran, if it lies below that. */
static const char *file_name(const DebugInfo *info, Unit *unit, const char *path)
{
    if (!path)
        return NULL;
    const char *directory = string_of(info, &unit->die, DW_AT_comp_dir);
    if (directory && starts_with(path, directory) && path[strlen(directory)] == '/')
        path += strlen(directory) + 1;
    while (starts_with(path, "./"))
        path += 2;
    return path;
}

static void set_call_site(const DebugInfo *info, Unit *unit, Dwarf_Die *call, Place *caller)
{
    const Libdw *dw = info->dw;
    Dwarf_Files *files;
    Dwarf_Word number;
    if (number_of(info, call, DW_AT_call_file, &number) &&
        dw->dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
        caller->file = file_name(info, unit, dw->dwarf_filesrc(files, (size_t)number, NULL, NULL));
    if (caller->file && number_of(info, call, DW_AT_call_line, &number))
        caller->line = (unsigned)number;
}

static void set_line(const DebugInfo *info, Unit *unit, uint64_t address, Place *place)
{
    Dwarf_Line *line = info->dw->dwarf_getsrc_die(&unit->die, address);
    int number;
    if (!line || info->dw->dwarf_lineno(line, &number) != 0)
        return;
    place->file = file_name(info, unit, info->dw->dwarf_linesrc(line, NULL, NULL));
    place->line = place->file ? (unsigned)number : 0;
}

void debug_info_find(DebugInfo *info, uint64_t address, PlaceList *places)
{
    Place chain[MOST_NESTING]; /* outermost first */
    size_t last = 0;
    chain[0] = (Place){0};
    Unit *unit = ranges_find(&info->units, address);
    const Dwarf_Die *function = unit ? function_at(info, unit, address) : NULL;
    if (function) {
        Dwarf_Die scope = *function;
        const char *latest = NULL;
        chain[0].function = name_of(info, &scope);
        while (last + 1 < MOST_NESTING && find_call(info, &scope, address, 0, &latest, &scope)) {
            set_call_site(info, unit, &scope, &chain[last]);
            chain[++last] = (Place){.function = name_of(info, &scope), .is_inlined = true};
        }
    }
    if (unit)
        set_line(info, unit, address, &chain[last]);
    for (size_t i = last + 1; i-- > 0;)
        *ARRAY_ADD(info->arena, places) = chain[i];
}
