/* The table of a native trace: its modules, and the recorder's notices. */
#include "base/bounds.h"
#include "decode/read/native.h"
#include "format/pool.h"

/* Returns false if the entry is not sound. */
static bool add_module(NativeTrace *native, const uint8_t *entry, size_t size, Map *by_first_id)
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
    if (length > MAX_NAME_LENGTH || map_find(by_first_id, &first_id, sizeof first_id))
        return false;
    TraceModule *module = ARENA_NEW(arena, TraceModule, 1);
    *module = (TraceModule){
        name, name, &native->trace, count, U64_OF(native, entry, ModuleEntry, fingerprint), hashes};
    *map_slot(by_first_id, &first_id, sizeof first_id) = module;
    *ARRAY_ADD(arena, &native->first_ids) = first_id;
    return true;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void add_notice(NativeTrace *native, const uint8_t *entry, size_t size)
{
    Arena *arena = native->set->arena;
    Trace *trace = &native->trace;
    if (size <= sizeof(NoticeEntry) || trace->notices.count >= MAX_DIAGNOSTICS)
        return;
    const TraceThread *about = trace->nobody;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i]->pid == U32_OF(native, entry, NoticeEntry, process_id))
            about = &trace->processes.items[i]->nobody;
    int error = (int)U32_OF(native, entry, NoticeEntry, error);
    *ARRAY_ADD(arena, &trace->notices) = make_notice(
        arena, RECORD_NOTICE, about, 0, "%.*s%s%s", (int)(size - sizeof(NoticeEntry)),
        (const char *)entry + sizeof(NoticeEntry), error ? ": " : "", error ? strerror(error) : "");
}

void native_read_table(NativeTrace *native, uint64_t offset, size_t size, bool ends_at_zero)
{
    Buffer table = {0};
    size_t wanted = size < MAX_FILE_SIZE ? size : MAX_FILE_SIZE;
    const uint8_t *bytes = (const uint8_t *)buffer_reserve(&table, wanted);
    size_t got = read_at(native->file, offset, table.data, wanted);

    Map by_first_id = {.arena = native->set->arena};
    size_t at = 0;
    for (size_t length; got - at >= sizeof(TableEntry); at += length) {
        uint32_t kind = U32_OF(native, bytes + at, TableEntry, kind);
        length = U32_OF(native, bytes + at, TableEntry, size);
        if (ends_at_zero && kind == 0 && length == 0)
            size = at;
        if (length == 0 || length > got - at ||
            (kind == TABLE_MODULE && !add_module(native, bytes + at, length, &by_first_id)))
            break;
        if (kind == TABLE_NOTICE && ends_at_zero)
            add_notice(native, bytes + at, length);
    }
    if (at < size)
        trace_add_damage(native->set, &native->trace, native->file, offset + at, size - at,
                         "the table of modules is damaged");
    buffer_free(&table);
    ARRAY_SORT(&native->first_ids, compare_ids);
    for (size_t i = 0; i < native->first_ids.count; i++)
        *ARRAY_ADD(native->set->arena, &native->trace.modules) =
            map_find(&by_first_id, &native->first_ids.items[i], sizeof(uint32_t));
}
