#include "decode/write/stack_text.h"

enum { MOST_KEPT_BYTES = 16 << 20 };

typedef struct StackTexts {
    Map by_identity;
    size_t bytes;
} StackTexts;

void add_stack_text(Job *job, const Record *record, StackWriter *write)
{
    if (!job->stack_texts) {
        job->stack_texts = ARENA_NEW(job->arena, StackTexts, 1);
        job->stack_texts->by_identity.arena = job->arena;
    }
    StackTexts *texts = job->stack_texts;
    Buffer *identity = &job->scratch;
    identity->length = 0;
    add_stack_identity(identity, record);
    const char *kept = map_find(&texts->by_identity, identity->data, identity->length);
    if (kept) {
        buffer_add_string(&job->out, kept);
        return;
    }
    size_t start = job->out.length;
    write(&job->out, symbols_of_stack(job->symbols, record), record->stack_is_cut);
    if (texts->bytes >= MOST_KEPT_BYTES)
        return;
    size_t length = job->out.length - start;
    texts->bytes += identity->length + length;
    *map_slot(&texts->by_identity, identity->data, identity->length) =
        arena_copy(job->arena, job->out.data + start, length);
}
