/*
 * libdw and libelf, loaded on first need so that no other command pays for them.
 * libdw's dwfl layer is left out on purpose: it asks the servers in DEBUGINFOD_URLS.
 */
#ifndef DECODE_SYMBOLS_LIBDW_H
#define DECODE_SYMBOLS_LIBDW_H

#include "base/memory.h"
#include "base/reporter.h"

#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

/* clang-format off */
#define LIBDW_FUNCTIONS(X) \
    X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_begin_elf) X(dwarf_child) X(dwarf_cu_info) \
    X(dwarf_end) X(dwarf_filesrc) X(dwarf_formstring) X(dwarf_formudata) X(dwarf_get_units) \
    X(dwarf_getsrc_die) X(dwarf_getsrcfiles) X(dwarf_haspc) X(dwarf_lineno) X(dwarf_linesrc) \
    X(dwarf_ranges) X(dwarf_setalt) X(dwarf_siblingof) X(dwarf_tag) \
    X(dwelf_dwarf_gnu_debugaltlink) X(dwelf_elf_gnu_build_id) X(dwelf_elf_gnu_debuglink) \
    X(elf_begin) X(elf_end) X(elf_getdata) X(elf_nextscn) X(elf_strptr) X(elf_version) \
    X(elf_getphdrnum) X(elf_getshdrstrndx) X(gelf_getehdr) X(gelf_getphdr) X(gelf_getshdr) \
    X(gelf_getsym)
/* clang-format on */

#define LIBDW_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct Libdw {
    LIBDW_FUNCTIONS(LIBDW_MEMBER)
} Libdw;

/* Returns false after a report. The libraries stay loaded. */
bool libdw_load(Libdw *dw, const Reporter *reporter);

#endif
