/* The other half of a skeleton unit, which the compiler has left in a .dwo file. */
#ifndef DECODE_SYMBOLS_SPLIT_DWARF_H
#define DECODE_SYMBOLS_SPLIT_DWARF_H

#include "base/map.h"
#include "decode/symbols/elf_file.h"

/* Those of one file with DWARF. */
typedef struct SplitFiles {
    const Libdw *dw;
    const char *path; /* of that file */
    Map examined;     /* by device and inode */
} SplitFiles;

/* Returns about how many bytes it has loaded, or 0 if it has left `entries` alone. */
uint64_t open_split_unit(SplitFiles *files, Dwarf_Die *skeleton, Dwarf_Die *entries);

#endif
