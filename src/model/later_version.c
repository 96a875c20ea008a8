#include "model/later_version.h"

#include "base/map.h"
#include "catalog/layout.h"

bool has_known_types(const Tracepoint *tracepoint)
{
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        if (!is_known_type(tracepoint->fields.items[i].type))
            return false;
    return true;
}

static uint32_t size_of(const uint8_t *entry)
{
    return entry ? entry_word(entry, ENTRY_SIZE) : 0;
}

static uint8_t byte_at(const uint8_t *entry, uint32_t offset)
{
    return offset < size_of(entry) ? entry[offset] : 0;
}

/* Walks two trees of entries in step, with NULL where one has no counterpart in the other. */
static bool same_trailing_bytes(Section section, const uint8_t *a, const uint8_t *b)
{
    SectionLayout layout = section_layout(section);
    for (uint32_t at = layout.entry_size; at < size_of(a) || at < size_of(b); at++)
        if (byte_at(a, at) != byte_at(b, at))
            return false;
    for (size_t n = 0; n < MOST_LISTS && layout.lists[n].word; n++) {
        ListLayout list = layout.lists[n];
        for (uint32_t i = 0;; i++) {
            const uint8_t *x = a ? entry_item(a, list.word, i) : NULL;
            const uint8_t *y = b ? entry_item(b, list.word, i) : NULL;
            if (!x && !y)
                break;
            if (!same_trailing_bytes(list.section, x, y))
                return false;
        }
    }
    return true;
}

bool same_trailing_members(const TdfModule *a, const TdfModule *b)
{
    return same_trailing_bytes(SECTION_MODULES, (const uint8_t *)a, (const uint8_t *)b);
}

bool template_gives_fields(const Module *module, const Tracepoint *tracepoint)
{
    if (!module->stored || !tracepoint->broken)
        return true;
    if (!has_known_types(tracepoint))
        return false;
    /* Where the fields came from a template, one with a bad specifier is as good as it was. */
    return (module->flags & (TDF_MODULE_FROM_TEXT | TDF_MODULE_EVENTS)) ||
           tracepoint->template_is_bound;
}

const StoredCatalog *sole_catalog(const ModuleList *modules)
{
    const StoredCatalog *sole = NULL;
    for (size_t i = 0; i < modules->count; i++) {
        const Module *module = modules->items[i];
        if (!module->stored || module->catalogs.count != 1 ||
            (sole && sole != module->catalogs.items[0]))
            return NULL;
        sole = module->catalogs.items[0];
    }
    /* A pinned catalog cannot be split either, so a part of it is given as the whole. */
    return sole && (sole->is_pinned || sole->module_count == modules->count) ? sole : NULL;
}

void require_matching_templates(const Module *module, Diagnostics *diagnostics)
{
    if (!module->stored || (module->flags & TDF_MODULE_FROM_TEXT))
        return;
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (tracepoint->broken && is_known_kind(tracepoint->kind) && has_known_types(tracepoint))
            diagnose(diagnostics, CHECK_BAD_CATALOG, tracepoint->name.location,
                     "'%s' has a template that does not match its kind or fields; use the tdfc "
                     "that wrote the catalog, or a later one",
                     tracepoint->name.text)
                ->subject = tracepoint->name.text;
    }
}

void require_text_form(const Module *module, Diagnostics *diagnostics)
{
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        if (!template_gives_fields(module, tracepoint))
            diagnose(diagnostics, CHECK_BAD_CATALOG, tracepoint->name.location,
                     "'%s' has fields that a text catalog cannot describe; use --format=binary",
                     tracepoint->name.text);
    }
}

void require_joinable(const ModuleList *modules, Diagnostics *diagnostics)
{
    if (sole_catalog(modules))
        return;
    Map reported = {.arena = diagnostics->arena};
    for (size_t m = 0; m < modules->count; m++) {
        for (size_t i = 0; i < modules->items[m]->catalogs.count; i++) {
            const StoredCatalog *catalog = modules->items[m]->catalogs.items[i];
            const char *path = catalog->source->path;
            if (catalog->is_pinned && map_mark(&reported, path, strlen(path)))
                diagnose(diagnostics, CHECK_BAD_CATALOG, whole_file(catalog->source),
                         "the catalog has a section that only a later release of tdfc can move, "
                         "so it cannot be joined with others; leave it out");
        }
    }
}
