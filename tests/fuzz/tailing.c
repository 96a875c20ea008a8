/* Fuzzes the reader of running pools, with a file that stands still. */
#include "decode/read/tail.h"
#include "fuzz.h"

static void read_streams(const TraceSet *traces, Chunk *chunk)
{
    for (size_t s = 0; s < traces->streams.count; s++) {
        const Stream *stream = traces->streams.items[s];
        for (size_t i = 0; i < stream->chunk_count; i++) {
            chunk_clear(chunk);
            stream->read_chunk(stream, i, chunk);
            for (size_t r = 0; r < chunk->count; r++)
                require(chunk->records[r].thread->index < traces->thread_count,
                        "a record has a thread of the set");
        }
    }
}

void fuzz_tail(Arena *arena, const uint8_t *data, size_t size)
{
    TraceSet traces = {.arena = arena};
    Status status;
    TailOrder order = size % 2 ? TAIL_IN_ORDER : TAIL_AT_ONCE;
    Tail *tail = tail_open(&traces, as_file(data, size), order, &status);
    if (tail) {
        Chunk chunk = {0};
        bool is_last = tail_poll(tail).is_last;
        read_streams(&traces, &chunk);
        if (!is_last) {
            tail_last_poll(tail);
            read_streams(&traces, &chunk);
        }
        chunk_free(&chunk);
        tail_close(tail);
    }
    trace_set_close(&traces);
}
