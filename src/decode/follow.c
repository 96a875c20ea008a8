/*
 * Polls a tail, and hands each poll to the decoder as if it were a whole trace. Before that, it
 * holds the threads against those of the poll before, and has the decoder meet any that differ.
 */
#include "decode/follow.h"

#include "base/text.h"

#include <poll.h>

enum {
    POLL_INTERVAL_NS = 40 * NS_PER_MS,
    /* A busy pool is polled sooner: each time that so small a part of it has been written. */
    POLLS_PER_LAP = 8,
};

/* The thread that had an index at the poll before. */
typedef struct Holder {
    uint64_t serial;
    Buffer name;
} Holder;

typedef struct Follower {
    Tail *tail;
    const TraceSet *traces;
    Decoder *decoder;
    ARRAY_OF(Holder) holders;
    int64_t polled_ns;   /* on the monotonic clock */
    int64_t interval_ns; /* from then to the next poll */
} Follower;

static void check_holder(void *context, const TraceThread *thread)
{
    Follower *follower = context;
    Holder *holder = ITEM_AT(follower->traces->arena, &follower->holders, thread->index);
    bool is_known = holder->serial == thread->serial;
    if (is_known && same_text(buffer_string(&holder->name), thread->name))
        return;
    decoder_meet(follower->decoder, thread, is_known ? MEETING_RENAMED : MEETING_FIRST);
    holder->serial = thread->serial;
    holder->name.length = 0;
    buffer_add_string(&holder->name, thread->name);
}

static bool write_poll(Follower *follower)
{
    visit_threads(follower->traces, check_holder, follower);
    return decoder_write(follower->decoder);
}

/*
 * A signal cuts the wait short. Returns false if the output is a pipe or a terminal that is gone.
 */
static bool wait_for_next_poll(const Follower *follower, const Output *output)
{
    int64_t left_ns = follower->polled_ns + follower->interval_ns - monotonic_ns();
    int left_ms = left_ns > 0 ? (int)(left_ns / NS_PER_MS) + 1 : 0;
    return poll(&(struct pollfd){.fd = output->descriptor}, 1, left_ms) <= 0;
}

/* Returns whether it was the last. */
static bool take_poll(Follower *follower)
{
    int64_t now = monotonic_ns();
    TailPoll poll = tail_poll(follower->tail);
    double elapsed_ns = (double)(now - follower->polled_ns);
    double parts = poll.pressure * (double)POLLS_PER_LAP;
    follower->interval_ns = elapsed_ns < parts * (double)POLL_INTERVAL_NS
                                ? (int64_t)(elapsed_ns / parts)
                                : POLL_INTERVAL_NS;
    follower->polled_ns = now;
    return poll.is_last;
}

static void keep_following(Follower *follower, bool is_over, const Output *output)
{
    /* The wait lets a record that was stamped just in time be finished. */
    int64_t until_ns = decoder_until_ns(follower->decoder);
    while (write_poll(follower) && !is_over && wait_for_next_poll(follower, output)) {
        is_over = wall_ns() - POLL_INTERVAL_NS > until_ns;
        if (is_over)
            tail_last_poll(follower->tail);
        else
            is_over = take_poll(follower);
    }
}

Status follow_trace(Tail *tail, const TraceSet *traces, Catalogs *catalogs, const Request *request,
                    const Output *output)
{
    Request live = *request;
    live.filters.now_ns = wall_ns();
    Follower follower = {.tail = tail, .traces = traces, .polled_ns = monotonic_ns()};
    bool is_over = tail_poll(tail).is_last;
    follower.decoder = decoder_open(traces, catalogs, &live, output);
    if (!follower.decoder)
        return STATUS_FAILURE;
    keep_following(&follower, is_over, output);
    for (size_t i = 0; i < follower.holders.count; i++)
        buffer_free(&follower.holders.items[i].name);
    return decoder_close(follower.decoder);
}
