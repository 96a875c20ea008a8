/*
 * libdw finds the file itself and checks its id, but opens whatever has the name: it would wait on
 * a FIFO, and unpack any amount. It cannot be handed a file. So it is asked only if each path that
 * it may try leads to nothing, or to a file that would pass as any other.
 */
#include "decode/symbols/split_dwarf.h"

#include "base/files.h"

#include <dwarf.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* libdw loads a file anew for each unit. Only link-time optimisation puts several in one. */
enum { MOST_OPENINGS = 16 };

static const char *own_string(const Libdw *dw, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dw->dwarf_formstring(dw->dwarf_attr(die, name, &attribute));
}

typedef struct SplitFile {
    bool is_sound;
    uint64_t unpacked_size;
    unsigned openings;
} SplitFile;

static SplitFile examine(const Libdw *dw, Arena *scratch, const char *path)
{
    ElfFile file;
    if (!elf_file_open(&file, dw, scratch, path))
        return (SplitFile){0};
    Dwarf *dwarf =
        elf_file_weigh(&file, dw) && !file.has_supplement ? elf_file_begin_dwarf(&file, dw) : NULL;
    SplitFile found = {dwarf != NULL, file.unpacked_size, 0};
    dw->dwarf_end(dwarf);
    elf_file_close(&file, dw);
    return found;
}

/* Adds to the size. libdw loads a package only once, so its openings do not count. */
static bool is_harmless(SplitFiles *files, Arena *scratch, const char *path, bool is_package,
                        uint64_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    void **slot = map_slot(&files->examined, identity, sizeof identity);
    if (!*slot) {
        SplitFile *fresh = *slot = ARENA_NEW(files->examined.arena, SplitFile, 1);
        *fresh = examine(files->dw, scratch, path);
    }
    SplitFile *file = *slot;
    bool is_within_limit = ++file->openings <= MOST_OPENINGS;
    *size += is_within_limit ? file->unpacked_size : 0;
    return file->is_sound && (is_package || is_within_limit);
}

/* Relative names start where the file really lies, not at a link to it. */
static bool may_seek(SplitFiles *files, Arena *scratch, Dwarf_Die *skeleton, uint64_t *size)
{
    const char *name = own_string(files->dw, skeleton, DW_AT_dwo_name);
    if (!files->dw->dwarf_attr(skeleton, DW_AT_dwo_name, &(Dwarf_Attribute){0}))
        name = own_string(files->dw, skeleton, DW_AT_GNU_dwo_name);
    char owner[PATH_MAX];
    if (!name || !realpath(files->path, owner))
        return false;
    const char *directory = path_directory(scratch, owner);
    const char *built_in = own_string(files->dw, skeleton, DW_AT_comp_dir);
    const char *beside = path_join(scratch, directory, name);
    const char *as_built =
        built_in ? path_join(scratch, path_join(scratch, directory, built_in), name) : beside;
    return is_harmless(files, scratch, arena_format(scratch, "%s.dwp", owner), true, size) &&
           is_harmless(files, scratch, beside, false, size) &&
           (same_file(beside, as_built) || is_harmless(files, scratch, as_built, false, size));
}

uint64_t open_split_unit(SplitFiles *files, Dwarf_Die *skeleton, Dwarf_Die *entries)
{
    Arena scratch = {0};
    uint64_t size = 0;
    Dwarf_Die split;
    bool is_found =
        may_seek(files, &scratch, skeleton, &size) &&
        files->dw->dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
        split.addr;
    arena_free(&scratch);
    if (is_found)
        *entries = split;
    return is_found ? size : 0;
}
