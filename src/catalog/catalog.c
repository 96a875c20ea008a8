/* Opens and closes catalogs, and finds their modules. */
#include "catalog/layout.h"
#include "catalog/validate.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct TdfCatalog {
    Table modules;
    void *owned; /* the file's bytes, or NULL if they are the caller's */
};

const char *tdf_status_text(TdfStatus status)
{
    switch (status) {
    case TDF_OK:
        return "success";
    case TDF_ERROR_SYSTEM:
        return "a system call or allocation failed";
    case TDF_ERROR_NOT_CATALOG:
        return "not a binary catalog";
    case TDF_ERROR_TOO_NEW:
        return "the catalog needs a later release of tdfc";
    case TDF_ERROR_DAMAGED:
        return "the catalog is damaged or cut short";
    case TDF_ERROR_NOT_FOUND:
        return "no such module or tracepoint";
    case TDF_ERROR_TEMPLATE:
        return "the template has a specifier that cannot be rendered";
    case TDF_ERROR_TOO_FEW_BYTES:
        return "the record is shorter than its template needs";
    case TDF_ERROR_TOO_MANY_BYTES:
        return "the record is longer than its template needs";
    }
    return "unknown status";
}

TdfStatus tdf_catalog_open_memory(const void *bytes, size_t size, TdfCatalog **catalog)
{
    *catalog = NULL;
    Table modules;
    TdfStatus status = tdf__validate(bytes, size, &modules);
    if (status != TDF_OK)
        return status;
    *catalog = malloc(sizeof **catalog);
    if (!*catalog)
        return TDF_ERROR_SYSTEM;
    **catalog = (TdfCatalog){modules, NULL};
    return TDF_OK;
}

/* Reads rather than maps: a mapped file that shrinks would raise SIGBUS in the caller. */
static TdfStatus open_stream(FILE *file, TdfCatalog **catalog)
{
    uint8_t header[HEADER_WORDS * WORD_SIZE] = {0};
    size_t got = fread(header, 1, sizeof header, file);
    struct stat about;
    if (ferror(file) || fstat(fileno(file), &about) != 0)
        return TDF_ERROR_SYSTEM;
    if (memcmp(header, CATALOG_MAGIC, CATALOG_MAGIC_SIZE) != 0)
        return TDF_ERROR_NOT_CATALOG;
    size_t size = entry_word(header, HEADER_FILE_SIZE);
    if (got < sizeof header || size < got ||
        (S_ISREG(about.st_mode) && (uint64_t)about.st_size != size))
        return TDF_ERROR_DAMAGED;

    uint8_t *bytes = malloc(size);
    if (!bytes)
        return TDF_ERROR_SYSTEM;
    memcpy(bytes, header, got);
    got += fread(bytes + got, 1, size - got, file);
    TdfStatus status =
        ferror(file) ? TDF_ERROR_SYSTEM : tdf_catalog_open_memory(bytes, got, catalog);
    if (status == TDF_OK)
        (*catalog)->owned = bytes;
    else
        free(bytes);
    return status;
}

TdfStatus tdf_catalog_open(const char *path, TdfCatalog **catalog)
{
    *catalog = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return TDF_ERROR_SYSTEM;
    TdfStatus status = open_stream(file, catalog);
    int error = errno;
    fclose(file);
    errno = error;
    return status;
}

void tdf_catalog_close(TdfCatalog *catalog)
{
    if (catalog)
        free(catalog->owned);
    free(catalog);
}

uint32_t tdf_catalog_module_count(const TdfCatalog *catalog)
{
    return catalog->modules.count;
}

const TdfModule *tdf_catalog_module(const TdfCatalog *catalog, uint32_t index)
{
    const Table *modules = &catalog->modules;
    if (index >= modules->count)
        return NULL;
    return (const void *)(modules->first + (size_t)index * modules->entry_size);
}

static int compare_name(const void *name, const void *module)
{
    return strcmp(name, tdf_module_name(module));
}

const TdfModule *tdf_catalog_find_module(const TdfCatalog *catalog, const char *name)
{
    const Table *modules = &catalog->modules;
    return bsearch(name, modules->first, modules->count, modules->entry_size, compare_name);
}
