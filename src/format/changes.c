#include "format/changes.h"

static void copy_from_ring(History history, uint64_t offset, uint8_t *to, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = history.ring[(offset + i) % history.size];
}

bool tdfrt__load_change(History history, uint64_t link, Change *change)
{
    const size_t head = offsetof(Change, text);
    const size_t skipped = sizeof change->checksum;
    const bool big_endian = history.big_endian;
    uint8_t *bytes = (uint8_t *)change;
    if (!link_sequence(link) || history.size < LEAST_HISTORY)
        return false;
    copy_from_ring(history, (uint32_t)link, bytes, head);
    uint32_t length = load_u32(&change->length, big_endian);
    if (length > MAX_SELECTION_LENGTH)
        return false;
    copy_from_ring(history, (uint64_t)(uint32_t)link + head, bytes + head, length);
    if (catalog_checksum(bytes + skipped, head + length - skipped) !=
        load_u64(&change->checksum, big_endian))
        return false;
    change->ticks = load_u64(&change->ticks, big_endian);
    change->previous = load_u64(&change->previous, big_endian);
    change->process_id = load_u32(&change->process_id, big_endian);
    change->user_id = load_u32(&change->user_id, big_endian);
    change->source = load_u32(&change->source, big_endian);
    change->length = length;
    change->text[length] = '\0';
    return link_sequence(change->previous) == link_sequence(link) - 1;
}
