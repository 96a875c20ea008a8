/* The table of a native trace: its modules with their catalogs, its objects, and the recorder's
 * notices. */
#include "base/bounds.h"
#include "catalog/numbering.h"
#include "catalog/tdf.h"
#include "decode/read/native.h"
#include "decode/stack.h"
#include "format/pool.h"

/* Far more than a recorder writes. Each costs a search of the processes. */
enum { MOST_NOTICES = 1000 };

/* Returns false if the entry is not sound. */
static bool add_module(NativeTrace *native, const uint8_t *entry, size_t size)
{
    Arena *arena = native->set->arena;
    uint32_t count = size >= sizeof(ModuleEntry) ? U32_OF(native, entry, ModuleEntry, count) : 0;
    if (count == 0 || count >= (size - sizeof(ModuleEntry)) / sizeof(uint32_t))
        return false;
    uint32_t *hashes = ARENA_NEW(arena, uint32_t, count);
    const uint8_t *cursor = entry + sizeof(ModuleEntry);
    for (uint32_t i = 0; i < count; i++, cursor += sizeof *hashes)
        hashes[i] = load_u32(cursor, native->big_endian);
    size_t length = strnlen((const char *)cursor, (size_t)(entry + size - cursor));
    const char *name = arena_copy(arena, (const char *)cursor, length);
    uint32_t first_id = U32_OF(native, entry, ModuleEntry, first_id);
    if (length > MAX_NAME_LENGTH || map_find(&native->by_first_id, &first_id, sizeof first_id))
        return false;
    TraceModule *module = ARENA_NEW(arena, TraceModule, 1);
    *module = (TraceModule){.name = name,
                            .written = name,
                            .trace = &native->trace,
                            .count = count,
                            .fingerprint = U64_OF(native, entry, ModuleEntry, fingerprint),
                            .name_hashes = hashes};
    *map_slot(&native->by_first_id, &first_id, sizeof first_id) = module;
    *ARRAY_ADD(arena, &native->first_ids) = first_id;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* The C library has words only for this machine's numbers. */
static const char *error_text(const NativeTrace *native, int error)
{
    unsigned encoding = native->trace.encoding;
    if ((encoding & TDF_ENCODING_SYSTEM_MASK) >> SYSTEM_SHIFT == HOST_NUMBERING)
        return strerror(error);
    const char *name = tdf__errno_name(encoding, error);
    return name ? name : arena_format(native->set->arena, "error %d", error);
}

static void add_notice(NativeTrace *native, const uint8_t *entry, size_t size)
{
    Arena *arena = native->set->arena;
    Trace *trace = &native->trace;
    if (size <= sizeof(NoticeEntry) || trace->notices.count >= MOST_NOTICES)
        return;
    const TraceThread *about = trace->nobody;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i]->pid == U32_OF(native, entry, NoticeEntry, process_id))
            about = &trace->processes.items[i]->nobody;
    int error = (int)U32_OF(native, entry, NoticeEntry, error);
    *ARRAY_ADD(arena, &trace->notices) =
        make_notice(arena, RECORD_NOTICE, about, 0, "%.*s%s%s", (int)(size - sizeof(NoticeEntry)),
                    (const char *)entry + sizeof(NoticeEntry), error ? ": " : "",
                    error ? error_text(native, error) : "");
}

static void add_catalog(NativeTrace *native, const uint8_t *entry, size_t size)
{
    if (size < sizeof(CatalogEntry) ||
        U32_OF(native, entry, CatalogEntry, size) > native->catalog_budget)
        return;
    uint32_t first_id = U32_OF(native, entry, CatalogEntry, first_id);
    TraceModule *module = map_find(&native->by_first_id, &first_id, sizeof first_id);
    if (!module || module->catalog || !U32_OF(native, entry, CatalogEntry, size))
        return;
    native->catalog_budget -= U32_OF(native, entry, CatalogEntry, size);
    module->catalog = native_read_catalog(native, entry, size, &module->catalog_size);
    if (!module->catalog)
        *ARRAY_ADD(native->set->arena, &native->trace.notices) =
            make_notice(native->set->arena, RECORD_NOTICE, native->trace.nobody, 0,
                        "the trace's own catalog of module %s is damaged", module->name);
}

static void add_object(NativeTrace *native, const uint8_t *entry, size_t size, size_t offset)
{
    Arena *arena = native->set->arena;
    uint32_t id_size =
        size > sizeof(ObjectEntry) ? U32_OF(native, entry, ObjectEntry, build_id_size) : UINT32_MAX;
    if (id_size > MAX_BUILD_ID_SIZE || id_size >= size - sizeof(ObjectEntry) ||
        !object_number(offset))
        return;
    const char *tail =
        arena_copy(arena, (const char *)entry + sizeof(ObjectEntry), size - sizeof(ObjectEntry));
    TraceObject *object = ARENA_NEW(arena, TraceObject, 1);
    *object = (TraceObject){tail + id_size,
                            (const uint8_t *)tail,
                            id_size,
                            object_number(offset),
                            U64_OF(native, entry, ObjectEntry, bias),
                            NULL,
                            0};
    *ARRAY_ADD(arena, &native->trace.objects) = object;
}

bool native_add_entry(NativeTrace *native, const uint8_t *entry, size_t size, size_t offset)
{
    uint32_t kind = U32_OF(native, entry, TableEntry, kind);
    if (kind == TABLE_NOTICE)
        add_notice(native, entry, size);
    else if (kind == TABLE_OBJECT)
        add_object(native, entry, size, offset);
    else if (kind == TABLE_CATALOG)
        add_catalog(native, entry, size);
    return kind != TABLE_MODULE || add_module(native, entry, size);
}

void native_list_modules(NativeTrace *native)
{
    ARRAY_SORT(&native->first_ids, compare_ids);
    native->trace.modules.count = 0;
    for (size_t i = 0; i < native->first_ids.count; i++)
        *ARRAY_ADD(native->set->arena, &native->trace.modules) =
            map_find(&native->by_first_id, &native->first_ids.items[i], sizeof(uint32_t));
}

void native_read_table(NativeTrace *native, uint64_t offset, size_t size, bool ends_at_zero)
{
    Buffer table = {0};
    uint64_t most = native->file->size < MAX_FILE_SIZE ? native->file->size : MAX_FILE_SIZE;
    size_t wanted = size < most ? size : (size_t)most;
    const uint8_t *bytes = (const uint8_t *)buffer_reserve(&table, wanted);
    size_t got = read_at(native->file, offset, table.data, wanted);
    size_t at = 0;
    for (size_t length; got - at >= sizeof(TableEntry); at += length) {
        uint32_t kind = U32_OF(native, bytes + at, TableEntry, kind);
        length = U32_OF(native, bytes + at, TableEntry, size);
        if (ends_at_zero && kind == 0 && length == 0)
            size = at;
        bool is_known = ends_at_zero || kind == TABLE_MODULE; /* version 1 has only modules */
        if (length == 0 || length > got - at ||
            (is_known && !native_add_entry(native, bytes + at, length, at)))
            break;
    }
    if (at < size)
        trace_add_damage(native->set, &native->trace, native->file, offset + at, size - at,
                         "the table of modules is damaged");
    buffer_free(&table);
    native_list_modules(native);
}
