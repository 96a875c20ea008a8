/* A program, shared object or debug file: its build id and its symbol table. */
#ifndef DECODE_SYMBOLS_ELF_FILE_H
#define DECODE_SYMBOLS_ELF_FILE_H

#include "decode/symbols/libdw.h"
#include "decode/symbols/ranges.h"

/* The debug files of a distribution unpack to at most about 14 times their size. */
enum { MOST_EXPANSION = 32 };

typedef struct ElfFile {
    const char *path;
    int descriptor;
    Elf *elf;
    const char *build_id; /* in hex; empty if it has none */
    uint64_t size;
    uint64_t unpacked_size; /* of its sections; 0 until elf_file_weigh */
    bool has_supplement;    /* it names a file with more DWARF; likewise */
} ElfFile;

/*
 * Fails, without blocking or touching a device, for anything but a regular ELF file whose sections
 * and notes fit into it.
 */
bool elf_file_open(ElfFile *file, const Libdw *dw, Arena *arena, const char *path);
void elf_file_close(ElfFile *file, const Libdw *dw);

/*
 * libelf unpacks a compressed section whole, to the size that it claims. Returns whether the claims
 * are in proportion to the file. No section may be read otherwise.
 */
bool elf_file_weigh(ElfFile *file, const Libdw *dw);
/* Of a file that has passed that. NULL if it has none that is sound. */
Dwarf *elf_file_begin_dwarf(const ElfFile *file, const Libdw *dw);

/*
 * Adds the functions of SHT_SYMTAB or SHT_DYNSYM, each owned by its name, which lasts while the
 * file is open.
 */
void elf_file_add_functions(const ElfFile *file, const Libdw *dw, Arena *arena, unsigned table,
                            Ranges *functions);

#endif
