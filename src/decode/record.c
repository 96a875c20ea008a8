#include "decode/record.h"

#include <stdlib.h>

void chunk_grow(Chunk *chunk)
{
    chunk->capacity = chunk->capacity ? 2 * chunk->capacity : 256;
    chunk->records = must_reallocate(chunk->records, chunk->capacity * sizeof *chunk->records);
}

Record make_notice(Arena *arena, RecordType type, const TraceThread *thread, uint64_t count,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return (Record){.type = (uint8_t)type,
                    .thread = thread,
                    .count = count,
                    .bytes = (const uint8_t *)text,
                    .size = (strlen(text) + 1) & MAX_RECORD_SIZE};
}

void chunk_clear(Chunk *chunk)
{
    chunk->count = chunk->bytes.length = 0;
    arena_free(&chunk->texts);
}

void chunk_free(Chunk *chunk)
{
    chunk_clear(chunk);
    free(chunk->records);
    buffer_free(&chunk->bytes);
}

const char *ending_name(Ending ending)
{
    static const char *const names[] = {"unknown", "normal",  "abnormal",
                                        "running", "stopped", "snapshot"};
    return names[ending];
}

const char *record_type_name(RecordType type)
{
    static const char *const names[] = {"tracepoint", "lost",   "overwritten", "dropped",  "damage",
                                        "end",        "notice", "crash",       "selection"};
    return names[type];
}
