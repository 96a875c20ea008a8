#include "cli/catalog_search.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "emit/emit.h"

#include <stdlib.h>
#include <unistd.h>

/* A binary catalog goes as it is, since the model lacks what a later version has added. */
static void add_module(Catalogs *catalogs, Module *module)
{
    const Source *source = module->name.location.source;
    Buffer bytes = {0};
    if (module->stored)
        buffer_add(&bytes, source->text, source->size);
    else
        emit_binary_catalog(&(ModuleList){&module, 1, 1}, &bytes);
    catalogs_add(catalogs, &bytes, source->path);
    buffer_free(&bytes);
}

/* A built catalog says what the program holds, where definitions may since have been edited. */
static void add_modules(Catalogs *catalogs, const ModuleList *modules)
{
    const Source *added = NULL; /* the modules of one file are adjacent */
    for (int definitions = 0; definitions <= 1; definitions++) {
        for (size_t i = 0; i < modules->count; i++) {
            Module *module = modules->items[i];
            if ((module->origin == ORIGIN_DEFINITIONS) != definitions ||
                (definitions && module->numbering_in_doubt) ||
                (module->stored && module->name.location.source == added))
                continue;
            add_module(catalogs, module);
            added = module->name.location.source;
        }
    }
}

/* Of a place that the user has not named, only a damaged catalog is worth a word. */
static Status load_place(CatalogSearch *search, const char *path, bool named, bool shallow)
{
    catalogs_begin_place(&search->catalogs);
    Arena scratch = {0};
    Diagnostics diagnostics = diagnostics_new(&scratch, &terminal);
    diagnostics_silence_advice(&diagnostics);
    for (Check check = 0; check < CHECK_COUNT && !named; check++)
        diagnostics.severities[check] =
            check == CHECK_BAD_CATALOG ? SEVERITY_WARNING : SEVERITY_OFF;
    Loader loader = {
        .diagnostics = &diagnostics, .xml_module = search->xml_module, .shallow = shallow};
    load_input(&loader, path);
    add_modules(&search->catalogs, &loader.modules);
    Status status = print_diagnostics(&diagnostics);
    arena_free(&scratch);
    return status;
}

static bool search_further(Catalogs *catalogs)
{
    CatalogSearch *search = (CatalogSearch *)catalogs;
    if (search->searched == search->places.count)
        return false;
    const char *place = search->places.items[search->searched];
    bool shallow = search->searched++ >= search->first_trace_directory;
    if (access(place, R_OK) == 0)
        load_place(search, place, false, shallow);
    return true;
}

static void add_place(CatalogSearch *search, const char *place)
{
    for (size_t i = 0; i < search->places.count; i++)
        if (same_text(place, search->places.items[i]))
            return;
    *ARRAY_ADD(search->catalogs.arena, &search->places) = place;
}

static const char *directory_of_trace(Arena *arena, const char *path)
{
    if (is_directory(path))
        return path;
    bool is_pipe = starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/");
    return is_pipe ? "." : path_directory(arena, path);
}

Status catalog_search_start(CatalogSearch *search, Arena *arena, const StringList *given,
                            const StringList *traces, const char *xml_module)
{
    *search = (CatalogSearch){
        .catalogs = {.arena = arena,
                     .reporter = &terminal,
                     .by_name = {.arena = arena},
                     .search_further = search_further},
        .xml_module = xml_module,
    };
    const char *list = getenv("TDF_CATALOG_PATH");
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (length)
            add_place(search, arena_copy(arena, list, length));
    }
    search->first_trace_directory = search->places.count;
    for (size_t i = 0; i < traces->count; i++)
        add_place(search, directory_of_trace(arena, traces->items[i]));

    Status status = STATUS_OK;
    for (size_t i = 0; i < given->count; i++)
        status = worse_status(status, load_place(search, given->items[i], true, false));
    search->catalogs.last_named_place = search->catalogs.place;
    return status;
}
