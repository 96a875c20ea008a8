#include "decode/bind/application.h"

#include "base/text.h"

/* Bytes with a NUL at their end, and no control character before it that prose would not have. */
static bool is_text(const Record *record)
{
    size_t length = 0;
    for (; length < record->size && record->bytes[length]; length++)
        if (record->bytes[length] < ' ' && !strchr("\t\n\r\033", record->bytes[length]))
            return false;
    return length + 1 == values_size(record);
}

typedef struct Contents {
    bool has_words;
    bool has_other; /* a record that is not a text */
} Contents;

static Contents *contents_of(Points *points, const TraceModule *module)
{
    void **slot = map_slot(&points->module_contents, module->name, strlen(module->name));
    if (!*slot)
        *slot = ARENA_NEW(points->arena, Contents, 1);
    return *slot;
}

static void survey_chunk(Points *points, const Chunk *chunk)
{
    const TraceModule *module = NULL;
    Contents *contents = NULL;
    for (size_t i = 0; i < chunk->count; i++) {
        const Record *record = &chunk->records[i];
        if (record->type != RECORD_TRACEPOINT || values_size(record) == 0)
            continue;
        if (!contents || record->module != module)
            contents = contents_of(points, module = record->module);
        contents->has_words |= values_size(record) > 1;
        contents->has_other = contents->has_other || !is_text(record);
    }
}

static void survey(Points *points)
{
    Chunk chunk = {0};
    for (size_t s = 0; s < points->traces->streams.count; s++) {
        const Stream *stream = points->traces->streams.items[s];
        for (size_t i = 0; i < stream->chunk_count; i++) {
            chunk_clear(&chunk);
            stream->read_chunk(stream, i, &chunk);
            survey_chunk(points, &chunk);
        }
    }
    chunk_free(&chunk);
}

bool is_application_trace(Points *points, const Record *first)
{
    if (!is_text(first))
        return false;
    if (points->module_contents.count == 0)
        survey(points);
    const char *name = first->module->name;
    const Contents *contents = contents_of(points, first->module);
    if (contents->has_other || !contents->has_words)
        return false;
    if (is_identifier(name))
        report_problem(points->catalogs->reporter,
                       "warning: no catalog has module '%s', and its records are all text; taking "
                       "them for application trace",
                       name);
    return true;
}
