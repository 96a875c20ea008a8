/* Finds an archive's threads by their serials. A long recording has had very many. */
#include "decode/read/archive.h"

#include "base/hash.h"

/* The thread's slot, or the free one where it belongs. */
static ArchiveThread **slot_of(const ArchiveTrace *owner, uint64_t serial)
{
    for (size_t i = (size_t)XXH3_64bits(&serial, sizeof serial);; i++) {
        ArchiveThread **slot = &owner->threads[i & (owner->thread_slots - 1)];
        if (!*slot || (*slot)->thread.serial == serial)
            return slot;
    }
}

ArchiveThread *find_archive_thread(const ArchiveTrace *owner, uint64_t serial)
{
    return owner->thread_slots ? *slot_of(owner, serial) : NULL;
}

ArchiveThread *add_archive_thread(ArchiveTrace *owner, uint64_t serial)
{
    TraceSet *set = owner->archives->set;
    Trace *trace = &owner->trace;
    if (5 * trace->threads.count >= 4 * owner->thread_slots) {
        owner->thread_slots = owner->thread_slots ? 2 * owner->thread_slots : 16;
        owner->threads = ARENA_NEW(set->arena, ArchiveThread *, owner->thread_slots);
        for (size_t i = 0; i < trace->threads.count; i++)
            *slot_of(owner, trace->threads.items[i]->serial) =
                (ArchiveThread *)trace->threads.items[i];
    }
    ArchiveThread *added = ARENA_NEW(set->arena, ArchiveThread, 1);
    trace_enrol_thread(set, trace, &added->thread);
    added->thread.serial = serial;
    return *slot_of(owner, serial) = added;
}
