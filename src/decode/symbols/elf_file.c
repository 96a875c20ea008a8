#include "decode/symbols/elf_file.h"

#include "decode/symbols/symbols.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Merely opening a device can act on it, so the type is checked before as well as after. */
static int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < (off_t)sizeof(Elf32_Ehdr))
        return -1;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)))
        return descriptor;
    close(descriptor);
    return -1;
}

bool elf_file_open(ElfFile *file, const Libdw *dw, Arena *arena, const char *path)
{
    *file = (ElfFile){.path = path, .descriptor = open_regular_file(path)};
    if (file->descriptor < 0)
        return false;
    file->elf = dw->elf_begin(file->descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (!file->elf || !dw->gelf_getehdr(file->elf, &header) || header.e_type == ET_CORE) {
        elf_file_close(file, dw);
        return false;
    }
    const void *id = NULL;
    ssize_t size = dw->dwelf_elf_gnu_build_id(file->elf, &id);
    file->build_id = build_id_text(arena, id, size > 0 ? (size_t)size : 0);
    return true;
}

void elf_file_close(ElfFile *file, const Libdw *dw)
{
    dw->elf_end(file->elf);
    close(file->descriptor);
}

/* Of the names of one function, the one that a programmer knows: free, not cfree or __libc_free. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
    uint64_t is_exported = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
    uint64_t is_plain = *name != '_';
    return is_exported << 33 | is_plain << 32 | (UINT32_MAX - (uint32_t)strlen(name));
}

void elf_file_add_functions(const ElfFile *file, const Libdw *dw, Arena *arena, unsigned table,
                            Ranges *functions)
{
    GElf_Ehdr elf_header;
    bool has_thumb = dw->gelf_getehdr(file->elf, &elf_header) && elf_header.e_machine == EM_ARM;
    for (Elf_Scn *section = NULL; (section = dw->elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!dw->gelf_getshdr(section, &header) || header.sh_type != table)
            continue;
        Elf_Data *data = dw->elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && i < INT_MAX && dw->gelf_getsym(data, i, &symbol); i++) {
            unsigned type = GELF_ST_TYPE(symbol.st_info);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
                continue;
            char *name = dw->elf_strptr(file->elf, header.sh_link, symbol.st_name);
            uint64_t start = symbol.st_value & ~(uint64_t)has_thumb;
            if (name && *name)
                *ARRAY_ADD(arena, functions) = (Range){.start = start,
                                                       .end = start + symbol.st_size,
                                                       .owner = name,
                                                       .rank = rank_of(&symbol, name)};
        }
    }
}
