/* Where `tdfc decode` looks for catalogs. Whatever their form, it hands them on as binary ones. */
#ifndef CLI_CATALOG_SEARCH_H
#define CLI_CATALOG_SEARCH_H

#include "base/status.h"
#include "decode/bind/catalogs.h"

typedef struct CatalogSearch {
    Catalogs catalogs;
    const char *xml_module;
    StringList places;
    size_t searched;
    size_t first_trace_directory; /* among the places */
} CatalogSearch;

/*
 * Loads the `given` catalogs and reports their faults. TDF_CATALOG_PATH and the directories of the
 * traces wait until a module is in neither those nor its trace.
 */
Status catalog_search_start(CatalogSearch *search, Arena *arena, const StringList *given,
                            const StringList *traces, const char *xml_module);

#endif
