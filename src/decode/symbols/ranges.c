#include "decode/symbols/ranges.h"

static int compare_ranges(const void *left, const void *right)
{
    const Range *a = left;
    const Range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->rank, b->rank);
}

void ranges_sort(Ranges *ranges)
{
    ARRAY_SORT(ranges, compare_ranges);
    uint64_t reach = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        Range *range = &ranges->items[i];
        range->reach = reach = range->end > reach ? range->end : reach;
    }
}

void *ranges_find(const Ranges *ranges, uint64_t address)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && ranges->items[low].reach > address)
        if (ranges->items[low].end > address)
            return ranges->items[low].owner;
    return NULL;
}
