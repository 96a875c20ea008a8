/* A program, shared object or debug file: its build id and its symbol table. */
#ifndef DECODE_SYMBOLS_ELF_FILE_H
#define DECODE_SYMBOLS_ELF_FILE_H

#include "decode/symbols/libraries.h"
#include "decode/symbols/ranges.h"

typedef struct ElfFile {
    const char *path;
    int descriptor;
    Elf *elf;
    const char *build_id; /* in hex; empty if it has none */
} ElfFile;

/* Fails, without blocking or touching a device, for anything but a regular ELF file. */
bool elf_file_open(ElfFile *file, const Libdw *dw, Arena *arena, const char *path);
void elf_file_close(ElfFile *file, const Libdw *dw);

/*
 * Adds the functions of SHT_SYMTAB or SHT_DYNSYM, each owned by its name, which lasts while the
 * file is open.
 */
void elf_file_add_functions(const ElfFile *file, const Libdw *dw, Arena *arena, unsigned table,
                            Ranges *functions);

#endif
