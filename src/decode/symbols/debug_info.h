/* What the DWARF of one file says of an address. */
#ifndef DECODE_SYMBOLS_DEBUG_INFO_H
#define DECODE_SYMBOLS_DEBUG_INFO_H

#include "decode/symbols/split_dwarf.h"
#include "decode/symbols/symbols.h"

typedef struct DebugInfo {
    const Libdw *dw;
    Arena *arena;
    SplitFiles split_files;
    uint64_t ranges_left; /* that its size can account for */
    Ranges units;
} DebugInfo;

typedef ARRAY_OF(Place) PlaceList;

/* The file has been weighed. */
void debug_info_init(DebugInfo *info, const Libdw *dw, Arena *arena, const ElfFile *file);
/* Returns whether the DWARF describes any code. It stays the caller's, and must stay open. */
bool debug_info_index(DebugInfo *info, Dwarf *dwarf);

/*
 * Adds at least one place, innermost first, without its frame. Functions are not demangled, and
 * all names last while the DWARF is open.
 */
void debug_info_find(DebugInfo *info, uint64_t address, PlaceList *places);

#endif
