/* A program or a debug file, in which the first and last address of each function are looked up. */
#include "decode/symbols/build.h"
#include "fuzz.h"

#include <limits.h>

enum { MOST_FUNCTIONS = 32 };

static void look_up(Build *build, Demangler *demangler, uint64_t address)
{
    PlaceList places = {0};
    build_find(build, address, demangler, &places);
    require(places.count && !places.items[places.count - 1].is_inlined,
            "an address has an outermost place");
    Buffer text = {0};
    for (size_t i = 0; i < places.count; i++)
        add_place(&text, &places.items[i]);
    require(!strchr(buffer_string(&text), '\033'), "names are escaped");
    buffer_free(&text);
}

static void look_up_functions(Search *search, const ElfFile *file)
{
    const void *id = NULL;
    ssize_t id_size = search->dw->dwelf_elf_gnu_build_id(file->elf, &id);
    TraceObject object = {
        .path = file->path, .build_id = id, .build_id_size = id_size > 0 ? (uint32_t)id_size : 0};
    Ranges functions = {0};
    elf_file_add_functions(file, search->dw, search->arena, SHT_SYMTAB, &functions);

    /* It has run out of patience, since a fork under the sanitizers takes longer than all else. */
    Demangler demangler = {.names.arena = search->arena, .overruns = UINT_MAX};
    Build *build = build_open(search, &object, "trace");
    for (size_t i = 0; i < functions.count && i < MOST_FUNCTIONS; i++) {
        look_up(build, &demangler, functions.items[i].start);
        look_up(build, &demangler, functions.items[i].end - 1);
    }
    build_close(build);
}

void fuzz_symbols(Arena *arena, const uint8_t *data, size_t size)
{
    static Libdw dw;
    require(dw.elf_begin || libdw_load(&dw, NULL), "libdw can be loaded");
    ElfFile file;
    if (!elf_file_open(&file, &dw, arena, as_file(data, size)))
        return;
    if (elf_file_weigh(&file, &dw))
        look_up_functions(&(Search){.arena = arena, .dw = &dw, .index.arena = arena}, &file);
    elf_file_close(&file, &dw);
}
