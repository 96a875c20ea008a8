/* Looks through a core's memory, a window at a time. */
#include "decode/read/core.h"

#include <stdlib.h>

enum { WINDOW_SIZE = 128 << 10 };

uint64_t core_extent(const Core *core, uint64_t address, uint64_t size)
{
    uint64_t extent = 0;
    for (const FilePart *part;
         extent < size && (part = excerpt_part(&core->segments, address + extent));)
        extent = part->start + part->size - address;
    return extent < size ? extent : size;
}

static int compare_sizes(const void *left, const void *right)
{
    const FilePart *a = left;
    const FilePart *b = right;
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->start, b->start);
}

/* A window that follows a hole starts a little before its end, as a struct with zeros may. */
static bool scan_segment(Core *core, FilePart segment, uint8_t *bytes, WindowVisitor *visit,
                         void *context)
{
    MemoryWindow window = {.bytes = bytes};
    for (uint64_t at = -segment.start % SCAN_STEP; at < segment.size; at += window.size) {
        uint64_t hole = hole_size(core->file, segment.source + at);
        if (hole >= segment.size - at)
            break;
        at += hole > SCAN_LOOKAHEAD ? (hole - SCAN_LOOKAHEAD) / SCAN_STEP * SCAN_STEP : 0;
        window.address = segment.start + at;
        window.size = segment.size - at < WINDOW_SIZE ? (size_t)(segment.size - at) : WINDOW_SIZE;
        read_at(&core->memory, window.address, bytes, window.size + SCAN_LOOKAHEAD);
        if (!visit(context, &window))
            return false;
    }
    return true;
}

void scan_core(Core *core, WindowVisitor *visit, void *context)
{
    size_t count = core->segments.parts.count;
    if (!count)
        return;
    FilePart *order = must_reallocate(NULL, count * sizeof *order);
    memcpy(order, core->segments.parts.items, count * sizeof *order);
    sort_items(order, count, sizeof *order, compare_sizes);
    uint8_t *bytes = must_reallocate(NULL, WINDOW_SIZE + SCAN_LOOKAHEAD);
    size_t i = 0;
    while (i < count && scan_segment(core, order[i], bytes, visit, context))
        i++;
    free(bytes);
    free(order);
}
