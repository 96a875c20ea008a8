#include "decode/latency/nesting.h"

#include <string.h>

enum { ALL_STRETCHES = 1 << 18, FEWEST_STRETCHES = 8, MOST_STRETCHES = 1 << 14 };

typedef struct Stretch {
    int64_t start_ns;
    int64_t end_ns;
    int64_t busy_before_ns; /* the running sum at its start */
    int64_t busy_ns;        /* within it; less than its length only if it was joined */
} Stretch;

size_t nesting_limit(size_t threads)
{
    size_t limit = MOST_STRETCHES;
    while (limit > FEWEST_STRETCHES && limit * threads > ALL_STRETCHES)
        limit /= 2;
    return limit;
}

static int64_t clamp(int64_t value, int64_t most)
{
    return value < 0 || most < 0 ? 0 : value < most ? value : most;
}

static void join_older_half(Nesting *nesting)
{
    Stretch *all = nesting->stretches.items;
    size_t joined = nesting->stretches.count / 4;
    for (size_t i = 0; i < joined; i++) {
        Stretch first = all[2 * i];
        Stretch second = all[2 * i + 1];
        first.end_ns = second.end_ns;
        first.busy_ns = second.busy_before_ns + second.busy_ns - first.busy_before_ns;
        all[i] = first;
    }
    nesting->stretches.count -= joined;
    memmove(all + joined, all + 2 * joined, (nesting->stretches.count - joined) * sizeof *all);
}

/* The running sum at a time within or after the stretch. */
static int64_t busy_at(const Stretch *stretch, int64_t time_ns, int64_t known_ns)
{
    int64_t length = stretch->end_ns - stretch->start_ns;
    int64_t part = time_ns - stretch->start_ns;
    if (part >= length)
        part = stretch->busy_ns;
    else if (stretch->busy_ns < length && known_ns != BUSY_UNKNOWN)
        part = clamp(known_ns - stretch->busy_before_ns, stretch->busy_ns);
    else if (stretch->busy_ns < length)
        part = (int64_t)((double)stretch->busy_ns * ((double)part / (double)length));
    return stretch->busy_before_ns + part;
}

int64_t nesting_add(Nesting *nesting, Arena *arena, size_t limit, int64_t start_ns, int64_t end_ns,
                    int64_t busy_at_start_ns)
{
    Stretch *all = nesting->stretches.items;
    size_t count = nesting->stretches.count;
    if (count && all[count - 1].end_ns > end_ns) /* the clock was set back */
        count = 0;
    int64_t nested_ns = 0;
    for (; count && all[count - 1].start_ns >= start_ns; count--)
        nested_ns = nesting->busy_ns - all[count - 1].busy_before_ns;
    int64_t before_ns = count ? busy_at(&all[count - 1], start_ns, busy_at_start_ns) : 0;
    Stretch *last = count ? &all[count - 1] : NULL;
    /* A single call that reaches into this one only overlaps it, and is not nested. */
    if (last && last->end_ns > start_ns && last->busy_ns < last->end_ns - last->start_ns) {
        nested_ns = nesting->busy_ns - before_ns;
        last->end_ns = start_ns;
        last->busy_ns = before_ns - last->busy_before_ns;
    }
    nesting->stretches.count = count;
    if (count >= limit)
        join_older_half(nesting);
    Stretch stretch = {start_ns, end_ns, before_ns, end_ns - start_ns};
    if (nesting->stretches.count < nesting->stretches.capacity)
        all[nesting->stretches.count++] = stretch;
    else
        *ARRAY_ADD(arena, &nesting->stretches) = stretch;
    nesting->busy_ns = before_ns + stretch.busy_ns;
    return clamp(nested_ns, stretch.busy_ns);
}
