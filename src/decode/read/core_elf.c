/*
 * The headers and notes of an ELF core, of either class and byte order. libelf would refuse one
 * that is cut short, as a limit on size or a full disk often leaves it.
 */
#include "decode/read/core.h"

#include <elf.h>
#include <stdlib.h>

enum { MOST_NOTE_BYTES = 64 << 20, NOTE_ALIGNMENT = 4 };

#define MEMBER_OF(core, bytes, Type, member)                                                       \
    load_integer((bytes) + offsetof(Type, member), sizeof((Type *)NULL)->member, (core)->big_endian)
/* A member of an Elf32_ or an Elf64_ struct. */
#define ELF_MEMBER(core, bytes, Type, member)                                                      \
    ((core)->pointer_size == 8 ? MEMBER_OF(core, bytes, Elf64_##Type, member)                      \
                               : MEMBER_OF(core, bytes, Elf32_##Type, member))

bool starts_as_core(const uint8_t *start)
{
    return memcmp(start, ELFMAG, SELFMAG) == 0 &&
           load_u16(start + offsetof(Elf64_Ehdr, e_type), start[EI_DATA] == ELFDATA2MSB) == ET_CORE;
}

/* Where these lie is the same on all of Linux's ports, from the start and from the end. */
enum { STATUS_SIGNAL = 12, INFO_PID_FROM_END = 112 };

static void take_note(Core *core, uint32_t type, const uint8_t *body, size_t size)
{
    static const char trace_library[] = "/libj9trc";
    DumpedProcess *process = &core->process;
    if (type == NT_PRSTATUS && size >= STATUS_SIGNAL + sizeof(uint16_t) && !process->signal)
        process->signal = load_u16(body + STATUS_SIGNAL, core->big_endian);
    else if (type == NT_PRPSINFO && size >= INFO_PID_FROM_END)
        process->pid = load_u32(body + size - INFO_PID_FROM_END, core->big_endian);
    else if (type == NT_FILE)
        core->maps_openj9 = memmem(body, size, trace_library, strlen(trace_library)) != NULL;
}

static uint64_t padded(uint64_t size)
{
    return (size + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT * NOTE_ALIGNMENT;
}

/* gdb signs its cores. Their signal is the one that stopped the process, which lived on. */
static void read_notes(Core *core, FilePart notes)
{
    size_t size = notes.size < MOST_NOTE_BYTES ? (size_t)notes.size : MOST_NOTE_BYTES;
    uint8_t *bytes = must_reallocate(NULL, size + 1);
    size = read_at(core->file, notes.source, bytes, size);
    bool is_from_gdb = false;
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        uint64_t name_size = MEMBER_OF(core, bytes + at, Elf64_Nhdr, n_namesz);
        uint64_t body_size = MEMBER_OF(core, bytes + at, Elf64_Nhdr, n_descsz);
        uint64_t type = MEMBER_OF(core, bytes + at, Elf64_Nhdr, n_type);
        const uint8_t *name = bytes + at + sizeof(Elf64_Nhdr);
        uint64_t body = at + sizeof(Elf64_Nhdr) + padded(name_size);
        if (body + body_size > size)
            break;
        if (name_size == sizeof "CORE" && memcmp(name, "CORE", sizeof "CORE") == 0)
            take_note(core, (uint32_t)type, bytes + body, (size_t)body_size);
        is_from_gdb |= name_size == sizeof "GDB" && memcmp(name, "GDB", sizeof "GDB") == 0;
        at = body + padded(body_size);
    }
    if (is_from_gdb)
        core->process.signal = 0;
    free(bytes);
}

/* What the file has of a segment. */
static FilePart present_part(Core *core, const uint8_t *header)
{
    FilePart part = {.start = ELF_MEMBER(core, header, Phdr, p_vaddr),
                     .size = ELF_MEMBER(core, header, Phdr, p_filesz),
                     .source = ELF_MEMBER(core, header, Phdr, p_offset)};
    uint64_t file_size = core->file->size;
    uint64_t left = part.source < file_size ? file_size - part.source : 0;
    if (part.size > left) {
        uint64_t missing = part.source + part.size - file_size;
        core->missing = missing > core->missing ? missing : core->missing;
        part.size = left;
    }
    return part;
}

static int compare_sources(const void *a, const void *b)
{
    return COMPARE(((const FilePart *)a)->source, ((const FilePart *)b)->source);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const FilePart *)a)->start, ((const FilePart *)b)->start);
}

/* No byte of the file then has two addresses, so a scan takes no longer than the file is. */
static void drop_overlaps(FileExcerpt *segments, bool in_file)
{
    ARRAY_SORT(&segments->parts, in_file ? compare_sources : compare_starts);
    size_t kept = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < segments->parts.count; i++) {
        FilePart part = segments->parts.items[i];
        uint64_t begin = in_file ? part.source : part.start;
        if (begin < end || part.size > UINT64_MAX - SCAN_LOOKAHEAD - begin ||
            begin > UINT64_MAX - SCAN_LOOKAHEAD)
            continue;
        segments->parts.items[kept++] = part;
        end = begin + part.size;
    }
    segments->parts.count = kept;
}

/* Mappings are whole pages. In a row of crumbs, each look ahead would take hundreds of reads. */
static void drop_crumbs(FileExcerpt *segments)
{
    size_t kept = 0;
    for (size_t i = 0; i < segments->parts.count; i++) {
        FilePart part = segments->parts.items[i];
        FilePart last = kept ? segments->parts.items[kept - 1] : (FilePart){.size = SCAN_LOOKAHEAD};
        if (last.size + part.size >= SCAN_LOOKAHEAD || last.start + last.size != part.start)
            segments->parts.items[kept++] = part;
    }
    segments->parts.count = kept;
}

/* A count past 65,534 stands at the file's end, which may be gone. The table ends at the data, or
 * at zeros. */
static void read_segments(Core *core, uint64_t offset, uint64_t count, size_t entry_size)
{
    uint64_t end = count == PN_XNUM ? core->file->size : offset + count * entry_size;
    FilePart notes = {0};
    uint8_t header[sizeof(Elf64_Phdr)];
    for (; offset < end && read_at(core->file, offset, header, entry_size) == entry_size;
         offset += entry_size) {
        if (count == PN_XNUM && is_zeros(header, entry_size))
            end = offset;
        uint64_t type = ELF_MEMBER(core, header, Phdr, p_type);
        if (type != PT_LOAD && type != PT_NOTE)
            continue;
        FilePart part = present_part(core, header);
        end = part.source > offset && part.source < end ? part.source : end;
        if (type == PT_LOAD && part.size)
            *ARRAY_ADD(core->set->arena, &core->segments.parts) = part;
        else if (type == PT_NOTE && !notes.size)
            notes = part;
    }
    if (offset < end && !core->missing)
        core->missing = offset + entry_size - core->file->size;
    drop_overlaps(&core->segments, true);
    drop_overlaps(&core->segments, false);
    drop_crumbs(&core->segments);
    read_notes(core, notes);
}

const char *read_core_headers(Core *core)
{
    uint8_t header[sizeof(Elf64_Ehdr)];
    if (read_at(core->file, 0, header, sizeof header) < sizeof header)
        return "it is a core that ends inside its header";
    core->big_endian = header[EI_DATA] == ELFDATA2MSB;
    core->pointer_size = header[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    size_t entry_size = core->pointer_size == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    uint64_t table = ELF_MEMBER(core, header, Ehdr, e_phoff);
    if (ELF_MEMBER(core, header, Ehdr, e_phentsize) != entry_size || table > core->file->size)
        return "it is a core whose header is damaged";
    read_segments(core, table, ELF_MEMBER(core, header, Ehdr, e_phnum), entry_size);
    core->segments.whole = core->file;
    core->memory = excerpt_file(&core->segments, UINT64_MAX);
    return NULL;
}
