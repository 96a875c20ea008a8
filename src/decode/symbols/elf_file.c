#include "decode/symbols/elf_file.h"

#include "base/bytes.h"
#include "base/text.h"
#include "decode/symbols/symbols.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FREE_BYTES = 16 << 20 }; /* that any file may unpack to */

/* Merely opening a device can act on it, so the type is checked before as well as after. */
static int open_regular_file(const char *path, uint64_t *size)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < (off_t)sizeof(Elf32_Ehdr))
        return -1;
    *size = (uint64_t)status.st_size;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)))
        return descriptor;
    close(descriptor);
    return -1;
}

static bool take_bytes(uint64_t *left, uint64_t size)
{
    if (size > *left)
        return false;
    *left -= size;
    return true;
}

/* libelf reads a copy for each header, so many headers for the same bytes would multiply them. */
static bool has_room_for_parts(const ElfFile *file, const Libdw *dw)
{
    uint64_t left = file->size;
    Elf_Scn *section = NULL;
    for (GElf_Shdr header; (section = dw->elf_nextscn(file->elf, section));)
        if (!dw->gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_NOBITS && !take_bytes(&left, header.sh_size)))
            return false;

    left = file->size;
    size_t count = 0;
    dw->elf_getphdrnum(file->elf, &count);
    GElf_Phdr segment;
    for (int i = 0; (size_t)i < count && i < INT_MAX && dw->gelf_getphdr(file->elf, i, &segment);
         i++)
        if (segment.p_type == PT_NOTE && !take_bytes(&left, segment.p_filesz))
            return false;
    return true;
}

bool elf_file_open(ElfFile *file, const Libdw *dw, Arena *arena, const char *path)
{
    *file = (ElfFile){.path = path};
    file->descriptor = open_regular_file(path, &file->size);
    if (file->descriptor < 0)
        return false;
    file->elf = dw->elf_begin(file->descriptor, ELF_C_READ, NULL);
    GElf_Ehdr header;
    if (!file->elf || !dw->gelf_getehdr(file->elf, &header) || header.e_type == ET_CORE ||
        !has_room_for_parts(file, dw)) {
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

static uint64_t read_integer(const ElfFile *file, uint64_t offset, size_t size, bool is_big_endian)
{
    uint8_t bytes[sizeof(uint64_t)];
    bool is_there =
        offset < file->size && pread(file->descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
    return is_there ? load_integer(bytes, size, is_big_endian) : 0;
}

static uint64_t unpacked_size_of(const ElfFile *file, const GElf_Ehdr *elf,
                                 const GElf_Shdr *section)
{
    bool is_big_endian = elf->e_ident[EI_DATA] == ELFDATA2MSB;
    if (section->sh_type == SHT_NOBITS)
        return 0;
    if (!(section->sh_flags & SHF_COMPRESSED))
        return section->sh_size;
    return elf->e_ident[EI_CLASS] == ELFCLASS32
               ? read_integer(file, section->sh_offset + offsetof(Elf32_Chdr, ch_size),
                              sizeof(Elf32_Word), is_big_endian)
               : read_integer(file, section->sh_offset + offsetof(Elf64_Chdr, ch_size),
                              sizeof(Elf64_Xword), is_big_endian);
}

/* The names come second, since their own section may be compressed. */
bool elf_file_weigh(ElfFile *file, const Libdw *dw)
{
    const uint64_t most = FREE_BYTES + MOST_EXPANSION * file->size;
    uint64_t left = most;
    GElf_Ehdr elf;
    GElf_Shdr header;
    size_t names;
    if (!dw->gelf_getehdr(file->elf, &elf) || dw->elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = dw->elf_nextscn(file->elf, section));)
        if (!dw->gelf_getshdr(section, &header) ||
            !take_bytes(&left, unpacked_size_of(file, &elf, &header)))
            return false;

    for (Elf_Scn *section = NULL; (section = dw->elf_nextscn(file->elf, section));) {
        const char *name = dw->gelf_getshdr(section, &header)
                               ? dw->elf_strptr(file->elf, names, header.sh_name)
                               : NULL;
        if (!name)
            continue;
        file->has_supplement |= strstr(name, "debugaltlink") || strstr(name, "debug_sup");
        /* The older form of compression goes by the name. libdw would unpack both, one after the
         * other. */
        if (starts_with(name, ".z") && strstr(name, "debug") &&
            ((header.sh_flags & SHF_COMPRESSED) ||
             !take_bytes(&left, read_integer(file, header.sh_offset + strlen("ZLIB"),
                                             sizeof(uint64_t), true))))
            return false;
    }
    file->unpacked_size = most - left;
    return true;
}

static bool has_unended_strings(const ElfFile *file, const Libdw *dw, Elf_Scn *section)
{
    GElf_Shdr header;
    size_t names;
    if (!dw->gelf_getshdr(section, &header) || dw->elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    const char *name = dw->elf_strptr(file->elf, names, header.sh_name);
    if (!name || !strstr(name, "debug_") || !strstr(name, "_str") || strstr(name, "_str_offsets"))
        return false;
    const Elf_Data *data = dw->elf_getdata(section, NULL);
    return data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1];
}

/* libdw 0.188 reads past the end of such a section. By now it has unpacked them. */
Dwarf *elf_file_begin_dwarf(const ElfFile *file, const Libdw *dw)
{
    Dwarf *dwarf = dw->dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    for (Elf_Scn *section = NULL; dwarf && (section = dw->elf_nextscn(file->elf, section));) {
        if (has_unended_strings(file, dw, section)) {
            dw->dwarf_end(dwarf);
            return NULL;
        }
    }
    return dwarf;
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
