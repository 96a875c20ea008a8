/* Turns the parts of a trace into entries. read/archive_entries.c turns them back. */
#include "decode/archive/descriptions.h"

#include "base/text.h"
#include "decode/archive/coding.h"
#include "decode/archive/frame.h"
#include "decode/read/trace.h"

void descriptions_init(Descriptions *all, bool is_segment)
{
    *all = (Descriptions){.is_segment = is_segment};
    all->by_address.arena = all->marks.arena = &all->arena;
}

void descriptions_free(Descriptions *all)
{
    entries_free(&all->entries);
    arena_free(&all->arena);
}

static void **slot_of(Descriptions *all, const void *address)
{
    return map_slot(&all->by_address, &address, sizeof address);
}

KnownTrace *know_trace(Descriptions *all, const Trace *trace)
{
    void **slot = slot_of(all, trace);
    if (*slot)
        return *slot;
    KnownTrace *known = *slot = ARENA_NEW(&all->arena, KnownTrace, 1);
    known->trace = trace;
    known->key = all->traces.count + (all->is_segment ? trace->start_ticks : 0);
    if (all->is_segment && trace->run)
        known->key = trace->run;
    known->clock_from = all->is_segment ? UINT64_MAX : 0;
    return *ARRAY_ADD(&all->arena, &all->traces) = known;
}

/* It comes from what the module is, so that every writer of a run finds the same. */
static uint64_t module_key(Descriptions *all, const KnownTrace *known, const TraceModule *module)
{
    uint64_t likeness =
        archive_checksum(module->written, strlen(module->written)) ^ module->fingerprint;
    const uint64_t name[] = {ENTRY_MODULE, known->key, likeness};
    uint64_t **earlier = (uint64_t **)map_slot(&all->marks, name, sizeof name);
    if (!*earlier)
        *earlier = ARENA_NEW(&all->arena, uint64_t, 1);
    return likeness + (**earlier)++ * UINT64_C(0x9E3779B97F4A7C15);
}

KnownModule *know_module(Descriptions *all, const TraceModule *module)
{
    void **slot = slot_of(all, module);
    if (*slot)
        return *slot;
    KnownModule *known = *slot = ARENA_NEW(&all->arena, KnownModule, 1);
    KnownTrace *owner = know_trace(all, module->trace);
    known->module = module;
    known->key = module_key(all, owner, module);
    return *ARRAY_ADD(&all->arena, &owner->modules) = known;
}

static void put_line(Buffer *out, const Clock *line)
{
    uint64_t rate;
    memcpy(&rate, &line->ns_per_tick, sizeof rate);
    put_word(out, line->base_ticks);
    put_word(out, (uint64_t)line->base_ns);
    put_word(out, rate);
    put_number(out, line->is_split);
    put_number(out, line->is_counter);
}

static void describe_clock(Descriptions *all, const KnownTrace *known, uint64_t from, uint64_t to)
{
    const Clock *clock = &known->trace->clock;
    if (!clock->piece_count)
        return;
    const Clock *last = clock_piece(clock, to);
    for (const Clock *piece = clock_piece(clock, from); piece <= last; piece++) {
        put_line(&all->entries.draft, piece);
        entries_put(&all->entries, ENTRY_CLOCK_PIECE, known->key, piece->from_ticks);
    }
}

static void describe_process(Descriptions *all, const TraceProcess *process)
{
    const KnownTrace *known = know_trace(all, process->nobody.trace);
    Buffer *out = &all->entries.draft;
    put_number(out, process->pid);
    put_number(out, process->ending);
    put_number(out, process->has_status);
    put_number(out, process->status);
    put_number(out, process->end_ticks);
    put_number(out, process->overwritten);
    put_number(out, process->dropped);
    put_number(out, process->nobody.position);
    put_text(out, process->killed_by);
    entries_put(&all->entries, ENTRY_PROCESS, known->key, process->nobody.serial);
    describe_clock(all, known, process->end_ticks, process->end_ticks);
}

static void describe_only_thread(Descriptions *all, const TraceThread *thread)
{
    Buffer *out = &all->entries.draft;
    put_number(out, thread->process->nobody.serial);
    put_number(out, thread->id);
    put_text(out, thread->name);
    put_number(out, thread->life);
    put_number(out, thread->position);
    entries_put(&all->entries, ENTRY_THREAD, know_trace(all, thread->trace)->key, thread->serial);
}

void describe_thread(Descriptions *all, const TraceThread *thread)
{
    describe_process(all, thread->process);
    if (!is_nobody(thread))
        describe_only_thread(all, thread);
}

void put_thread_reference(Buffer *out, const TraceThread *thread)
{
    put_number(out, is_nobody(thread));
    put_number(out, thread->serial);
}

static void put_notice(Buffer *out, const Record *notice)
{
    put_thread_reference(out, notice->thread);
    put_number(out, notice->ticks);
    put_text(out, (const char *)notice->bytes);
    put_number(out, notice->frames);
    put_number(out, notice->stack_is_cut);
    for (size_t at = notice->size; at < record_extent(notice); at += sizeof(uint64_t))
        put_word(out, load_u64(notice->bytes + at, HOST_IS_BIG_ENDIAN));
}

static uint64_t describe_crash(Descriptions *all, const TraceCrash *crash)
{
    const Record *notice = &crash->record;
    const KnownTrace *known = know_trace(all, notice->thread->trace);
    uint64_t key = notice->ticks + notice->thread->serial * UINT64_C(0x9E3779B97F4A7C15);
    describe_thread(all, notice->thread);
    describe_clock(all, known, notice->ticks, notice->ticks);
    Buffer *out = &all->entries.draft;
    put_number(out, crash->signal);
    put_text(out, crash->signal_name);
    put_number(out, crash->has_code);
    put_number(out, (uint32_t)crash->code);
    put_text(out, crash->code_name);
    put_text(out, crash->words);
    put_number(out, crash->has_address);
    put_number(out, crash->address);
    put_number(out, crash->stack_pointer);
    put_number(out, crash->is_overflow);
    put_notice(out, notice);
    entries_put(&all->entries, ENTRY_CRASH, known->key, key);
    return key;
}

uint64_t describe_count(Descriptions *all, const Record *notice)
{
    return notice->type == RECORD_CRASH ? describe_crash(all, notice->crash) : notice->count;
}

void describe_closing_notice(Descriptions *all, const Record *notice)
{
    describe_thread(all, notice->thread);
    uint64_t count = describe_count(all, notice);
    put_number(&all->entries.draft, notice->type);
    put_number(&all->entries.draft, count);
    put_notice(&all->entries.draft, notice);
    entries_put(&all->entries, ENTRY_NOTICE, know_trace(all, notice->thread->trace)->key,
                all->notice_count++);
}

void describe_places(Descriptions *all, const Trace *trace, Frame frame, const StoredPlace *places,
                     size_t count)
{
    if (!frame.object || !count)
        return;
    uint64_t key = know_trace(all, trace)->key;
    const uint64_t name[] = {key, frame.object->number, frame.offset, frame.is_exact};
    if (!map_mark(&all->marks, name, sizeof name))
        return;
    Buffer *out = &all->entries.draft;
    put_number(out, frame.object->number);
    put_number(out, frame.offset);
    put_number(out, frame.is_exact);
    put_number(out, count);
    for (size_t i = 0; i < count; i++) {
        put_text(out, places[i].function);
        put_text(out, places[i].file);
        put_number(out, places[i].line);
        put_number(out, places[i].is_inlined);
    }
    entries_put(&all->entries, ENTRY_PLACES, key, all->marks.count);
}

static bool is_replaced(const KnownTrace *known, const Fact *fact)
{
    for (size_t i = 0; i < known->facts.count; i++)
        if (same_text(known->facts.items[i].key, fact->key))
            return true;
    return false;
}

static void put_fact(Buffer *out, const Fact *fact)
{
    put_text(out, fact->key);
    put_text(out, fact->label);
    put_text(out, fact->value);
    put_number(out, fact->is_number);
}

static void describe_head(Descriptions *all, const KnownTrace *known)
{
    const Trace *trace = known->trace;
    Buffer *out = &all->entries.draft;
    put_text(out, trace->format->name);
    put_text(out, trace->program);
    put_number(out, trace->run);
    put_number(out, trace->encoding);
    put_number(out, trace->buffer_size);
    put_line(out, &trace->clock);
    put_number(out, trace->start_ticks);
    put_number(out, trace->ending);
    put_text(out, trace->selection);
    for (size_t i = 0; i < trace->settings.count; i++)
        put_text(out, trace->settings.items[i]);
    put_text(out, NULL);
    for (size_t i = 0; i < trace->facts.count; i++)
        if (!is_replaced(known, &trace->facts.items[i]))
            put_fact(out, &trace->facts.items[i]);
    for (size_t i = 0; i < known->facts.count; i++)
        put_fact(out, &known->facts.items[i]);
    put_text(out, NULL);
    entries_put(&all->entries, ENTRY_TRACE, known->key, 0);
}

/* Processes and threads go by their indexes, so that a reader gives them the same. */
void describe_trace(Descriptions *all, const Trace *trace)
{
    size_t t = 0;
    for (size_t p = 0; p < trace->processes.count; p++) {
        const TraceProcess *process = trace->processes.items[p];
        while (p && t < trace->threads.count &&
               trace->threads.items[t]->index < process->nobody.index)
            describe_only_thread(all, trace->threads.items[t++]);
        describe_process(all, process);
    }
    while (t < trace->threads.count)
        describe_only_thread(all, trace->threads.items[t++]);
    for (size_t i = 0; i < trace->modules.count; i++) {
        KnownModule *module = know_module(all, trace->modules.items[i]);
        module->is_written &= module->place == i + 1;
        module->place = i + 1;
    }
    for (size_t i = 0; i < trace->crashes.count; i++)
        describe_crash(all, trace->crashes.items[i]);
}

static const void *catalog_of(const KnownModule *known)
{
    return known->other_catalog ? known->other_catalog : known->module->catalog;
}

static void describe_module(Descriptions *all, const KnownTrace *owner, const KnownModule *known)
{
    const TraceModule *module = known->module;
    Buffer *out = &all->entries.draft;
    put_text(out, module->name);
    put_text(out, module->written);
    put_number(out, known->place);
    put_word(out, module->fingerprint);
    put_number(out, module->count);
    put_number(out, module->name_hashes != NULL);
    for (size_t i = 0; module->name_hashes && i < module->count; i++)
        buffer_add(out, &(uint32_t){load_u32(&module->name_hashes[i], false)}, sizeof(uint32_t));
    put_bytes(out, catalog_of(known),
              known->other_catalog ? known->other_catalog_size : module->catalog_size);
    entries_put(&all->entries, ENTRY_MODULE, owner->key, known->key);
}

static void describe_object(Descriptions *all, const KnownTrace *owner, const TraceObject *object)
{
    Buffer *out = &all->entries.draft;
    put_text(out, object->path);
    put_bytes(out, object->build_id, object->build_id_size);
    put_number(out, object->bias);
    entries_put(&all->entries, ENTRY_OBJECT, owner->key, object->number);
}

void descriptions_complete(Descriptions *all)
{
    for (size_t t = 0; t < all->traces.count; t++) {
        const KnownTrace *known = all->traces.items[t];
        const Trace *trace = known->trace;
        describe_head(all, known);
        describe_clock(all, known, trace->start_ticks, trace->start_ticks);
        describe_clock(all, known, known->clock_from, UINT64_MAX);
        for (size_t i = 0; i < known->modules.count; i++) {
            const KnownModule *module = known->modules.items[i];
            if (!module->is_written || module->written_catalog != catalog_of(module))
                describe_module(all, known, module);
        }
        for (size_t i = 0; i < trace->objects.count; i++)
            describe_object(all, known, trace->objects.items[i]);
    }
}

void descriptions_flushed(Descriptions *all)
{
    entries_flushed(&all->entries);
    for (size_t t = 0; t < all->traces.count; t++) {
        KnownTrace *known = all->traces.items[t];
        /* A tail's last piece is a guess, which later anchors correct. */
        known->clock_from = clock_piece(&known->trace->clock, UINT64_MAX)->from_ticks;
        for (size_t i = 0; i < known->modules.count; i++) {
            KnownModule *module = known->modules.items[i];
            module->is_written = true;
            module->written_catalog = catalog_of(module);
        }
    }
}

void descriptions_restart(Descriptions *all)
{
    entries_restart(&all->entries);
    for (size_t t = 0; t < all->traces.count; t++)
        for (size_t i = 0; i < all->traces.items[t]->modules.count; i++)
            all->traces.items[t]->modules.items[i]->is_written = false;
}
