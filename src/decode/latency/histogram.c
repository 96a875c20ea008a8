#include "decode/latency/histogram.h"

enum { PAGE_BITS = 6, BUCKETS = 1 << PAGE_BITS };

/* Page 0 has the durations below BUCKETS, and page 1 the next as many, each in its own bucket. */
static unsigned page_of(uint64_t ns)
{
    return ns < BUCKETS ? 0 : (unsigned)(64 - PAGE_BITS - __builtin_clzll(ns));
}

static unsigned width_bits(unsigned page)
{
    return page ? page - 1 : 0;
}

static uint64_t bucket_start(unsigned page, unsigned bucket)
{
    return (uint64_t)(page ? BUCKETS + bucket : bucket) << width_bits(page);
}

static void add_to_bucket(Histogram *histogram, Arena *arena, uint64_t ns)
{
    unsigned page = page_of(ns);
    if (!histogram->pages[page])
        histogram->pages[page] = ARENA_NEW(arena, uint64_t, BUCKETS);
    histogram->pages[page][(ns >> width_bits(page)) % BUCKETS]++;
}

void histogram_add(Histogram *histogram, Arena *arena, uint64_t ns)
{
    uint64_t earlier = histogram->count++;
    if (!earlier || ns < histogram->least)
        histogram->least = ns;
    if (ns > histogram->most)
        histogram->most = ns;
    if (earlier < EXACT_DURATIONS) {
        for (; earlier && histogram->first[earlier - 1] > ns; earlier--)
            histogram->first[earlier] = histogram->first[earlier - 1];
        histogram->first[earlier] = ns;
        return;
    }
    if (!histogram->pages) {
        histogram->pages = ARENA_NEW(arena, uint64_t *, DOUBLINGS);
        for (size_t i = 0; i < EXACT_DURATIONS; i++)
            add_to_bucket(histogram, arena, histogram->first[i]);
    }
    add_to_bucket(histogram, arena, ns);
}

uint64_t histogram_percentile(const Histogram *histogram, unsigned percent)
{
    uint64_t rank = (histogram->count * percent + 99) / 100;
    if (!histogram->pages)
        return histogram->first[rank - 1];
    uint64_t seen = 0;
    for (unsigned page = 0; page < DOUBLINGS && rank < histogram->count; page++) {
        for (unsigned bucket = 0; histogram->pages[page] && bucket < BUCKETS; bucket++) {
            seen += histogram->pages[page][bucket];
            if (seen < rank)
                continue;
            uint64_t middle = bucket_start(page, bucket) + (UINT64_C(1) << width_bits(page)) / 2;
            if (middle < histogram->least)
                return histogram->least;
            return middle < histogram->most ? middle : histogram->most;
        }
    }
    return histogram->most;
}

uint64_t histogram_count_below(const Histogram *histogram, uint64_t ns)
{
    uint64_t count = 0;
    while (!histogram->pages && count < histogram->count && histogram->first[count] < ns)
        count++;
    for (unsigned page = 0; histogram->pages && page < DOUBLINGS; page++)
        for (unsigned bucket = 0; histogram->pages[page] && bucket < BUCKETS; bucket++)
            count += bucket_start(page, bucket) < ns ? histogram->pages[page][bucket] : 0;
    return count;
}
