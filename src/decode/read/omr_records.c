/*
 * Finds the records in a buffer of an OMR trace.
 *
 * Each *item* (a record, a timer wrap or a notice of lost buffers) ends with its length, so the
 * walk goes backwards from the newest, and fills the chunk from its end. A timer wrap gives the
 * high word of the ticks for what is older. The walk ends at the zero byte that starts a fresh
 * buffer, or at the start of the window. Bytes that are no item are searched backwards for the
 * nearest sound record, and what lies between is reported as damage.
 */
#include "base/bytes.h"
#include "base/escape.h"
#include "base/text.h"
#include "decode/read/omr.h"

enum {
    RECORD_TICKS = 3,
    RECORD_NAME_LENGTH = 7,
    RECORD_NAME = 11,
    RECORD_OVERHEAD = RECORD_NAME + 1,
    SPECIAL_SIZE = 8,
    TRAILER_SIZE = 4,
    MAX_MODULE_NAME = 512,
    NUMBER_MASK = 0x3FFF,
    FIRST_ID = 257,
};

#define ENGINE_MODULE "INTERNALTRACECOMPONENT"

/* The start of a name, padded with zeros. Few are longer. */
typedef struct NameKey {
    uint64_t words[WINDOW_PADDING / sizeof(uint64_t)];
} NameKey;

typedef struct OmrModule {
    TraceModule module;
    const char *stored; /* its name as records have it */
    size_t length;
    NameKey key;
    uint32_t first_id;
} OmrModule;

typedef enum ItemKind { ITEM_NONE, ITEM_RECORD, ITEM_TIMER_WRAP, ITEM_LOST } ItemKind;

typedef struct Item {
    ItemKind kind;
    size_t begin;
    size_t end; /* without any trailer */
    const OmrModule *module;
    bool starts_too_early; /* before the window, as an overwritten record does */
} Item;

/* That of application trace is whatever a Java program chose. */
static bool is_module_name(const uint8_t *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (name[i] < ' ' || name[i] == 0x7F)
            return false;
    return is_utf8((const char *)name, length);
}

static inline NameKey key_of(const uint8_t *name, size_t length)
{
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *mask =
        (const char *)ones_then_zeros + (length < sizeof(NameKey) ? sizeof(NameKey) - length : 0);
    NameKey key;
    for (size_t i = 0; i < COUNT_OF(key.words); i++)
        key.words[i] = load_u64(name + i * sizeof(uint64_t), false) &
                       load_u64(mask + i * sizeof(uint64_t), false);
    return key;
}

static const OmrModule *add_module(OmrTrace *omr, const uint8_t *name, size_t length)
{
    Arena *arena = &omr->set->locked_arena;
    OmrModule *added = ARENA_NEW(arena, OmrModule, 1);
    TraceModule *module = &added->module;
    added->length = length;
    added->key = key_of(name, length);
    module->trace = &omr->trace;
    module->written = added->stored = arena_copy(arena, (const char *)name, length);
    module->name = arena_copy(arena, module->written, strcspn(module->written, "("));
    if (!is_identifier(module->name) || name[length - 1] != ')')
        module->name = module->written;
    bool is_engine = same_text(module->written, ENGINE_MODULE);
    if (is_engine)
        module->name = module->written = "dg";
    added->first_id = is_engine ? 0 : FIRST_ID;
    return *map_slot(&omr->modules.by_name, name, length) = added;
}

__attribute__((noinline)) static const OmrModule *meet_module(OmrTrace *omr, const uint8_t *name,
                                                              size_t length)
{
    if (!is_module_name(name, length))
        return NULL;
    pthread_mutex_lock(&omr->set->lock);
    const OmrModule *module = map_find(&omr->modules.by_name, name, length);
    if (!module)
        module = add_module(omr, name, length);
    pthread_mutex_unlock(&omr->set->lock);
    return module;
}

/* NULL if the bytes cannot be a module's name. */
__attribute__((always_inline)) static inline const OmrModule *
module_named(OmrTrace *omr, const uint8_t *name, size_t length)
{
    NameKey key = key_of(name, length);
    uint64_t hash = (key.words[0] + key.words[1]) * UINT64_C(0x9E3779B97F4A7C15);
    _Atomic(const OmrModule *) *cached = &omr->modules.cache[hash >> (64 - MODULE_CACHE_BITS)];
    const OmrModule *module = atomic_load_explicit(cached, memory_order_acquire);
    if (module && module->length == length && module->key.words[0] == key.words[0] &&
        module->key.words[1] == key.words[1] &&
        (length <= sizeof key || memcmp(name, module->stored, length) == 0))
        return module;
    module = meet_module(omr, name, length);
    if (module)
        atomic_store_explicit(cached, module, memory_order_release);
    return module;
}

/* Of a record whose length is above the overhead. NULL if the bytes are none. */
__attribute__((always_inline)) static inline const OmrModule *
module_of(OmrTrace *omr, const uint8_t *start, size_t length, bool big_endian)
{
    size_t name_length = load_u32(start + RECORD_NAME_LENGTH, big_endian);
    return name_length - 1 < length - RECORD_OVERHEAD && name_length <= MAX_MODULE_NAME
               ? module_named(omr, start + RECORD_NAME, name_length)
               : NULL;
}

bool is_timer_wrap(const uint8_t *bytes)
{
    return !bytes[0] && !bytes[1] && !bytes[2] && bytes[SPECIAL_SIZE - 1] == SPECIAL_SIZE;
}

/* The item that ends just before `end`, if a sound one does. */
static Item item_before(OmrTrace *omr, const uint8_t *bytes, size_t end)
{
    Item item = {.kind = ITEM_NONE, .end = end};
    size_t length = bytes[end - 1];
    if (length == TRAILER_SIZE) {
        if (end <= TRAILER_SIZE || bytes[end - 4] || bytes[end - 3] || !bytes[end - 2])
            return item;
        item.end -= TRAILER_SIZE;
        length = (size_t)bytes[end - 2] << 8 | bytes[item.end - 1];
    }
    item.starts_too_early = length > item.end;
    if (item.starts_too_early || length < SPECIAL_SIZE)
        return item;
    item.begin = item.end - length;
    const uint8_t *start = bytes + item.begin;
    if (length == SPECIAL_SIZE) {
        if (!start[0] && start[1] <= 1 && !start[2])
            item.kind = start[1] ? ITEM_LOST : ITEM_TIMER_WRAP;
    } else if (length > RECORD_OVERHEAD) {
        item.module = module_of(omr, start, length, omr->header.big_endian);
        item.kind = item.module ? ITEM_RECORD : ITEM_NONE;
    }
    return item;
}

typedef struct Walk {
    OmrTrace *omr;
    const OmrWindow *window;
    Chunk *chunk;
    size_t room; /* in the chunk, before the records that have been found */
    uint32_t high_ticks;
    uint64_t newer_ticks; /* of the record that follows, which notices take as their own */
    size_t position;
    WalkResult result;
} Walk;

static Record *add_older(Walk *walk)
{
    Chunk *chunk = walk->chunk;
    if (walk->room == 0) {
        size_t found = chunk->capacity;
        chunk_grow(chunk);
        walk->room = chunk->capacity - found;
        memmove(chunk->records + walk->room, chunk->records, found * sizeof *chunk->records);
    }
    return &chunk->records[--walk->room];
}

/* Member by member: a compiler builds a whole Record on the stack, and then stalls on the copy. */
static inline void load_record(Record *record, const uint8_t *start, size_t length,
                               const OmrModule *module, const TraceThread *thread, uint64_t ticks)
{
    uint32_t number = ((uint32_t)start[1] << 8 | start[2]) - module->first_id;
    size_t header = RECORD_NAME + module->length;
    record->ticks = ticks;
    record->thread = thread;
    record->bytes = start + header;
    record->module = &module->module;
    record->size = (uint32_t)(length - header - 1) & MAX_RECORD_SIZE;
    record->frames = record->stack_is_cut = 0;
    record->number = number & NUMBER_MASK;
    record->type = RECORD_TRACEPOINT;
}

static void add_record(Walk *walk, const Item *item)
{
    const OmrWindow *window = walk->window;
    const uint8_t *start = window->bytes + item->begin;
    uint32_t low = load_u32(start + RECORD_TICKS, walk->omr->header.big_endian);
    uint64_t ticks = (uint64_t)walk->high_ticks << 32 | low;
    if (item->begin < window->payload && window->carried_ticks &&
        low == (uint32_t)*window->carried_ticks)
        ticks = *window->carried_ticks;
    walk->newer_ticks = ticks;
    load_record(add_older(walk), start, item->end - item->begin, item->module, window->thread,
                ticks);
}

/* Does what `step` would for short records that lie within the payload, as nearly all do. */
__attribute__((always_inline)) static inline void add_usual_records(Walk *walk, bool big_endian)
{
    OmrTrace *omr = walk->omr;
    const TraceThread *thread = walk->window->thread;
    const uint8_t *payload = walk->window->bytes + walk->window->payload;
    const uint8_t *end = walk->window->bytes + walk->position;
    uint64_t high = (uint64_t)walk->high_ticks << 32;
    Record *records = walk->chunk->records;
    size_t room = walk->room;
    while (end > payload && room) {
        size_t length = end[-1];
        if (length <= RECORD_OVERHEAD || length > (size_t)(end - payload))
            break;
        const OmrModule *module = module_of(omr, end - length, length, big_endian);
        if (!module)
            break;
        end -= length;
        load_record(&records[--room], end, length, module, thread,
                    high | load_u32(end + RECORD_TICKS, big_endian));
    }
    if (room < walk->room)
        walk->newer_ticks = records[room].ticks;
    walk->room = room;
    walk->position = (size_t)(end - walk->window->bytes);
}

static void add_notice(Walk *walk, Record notice)
{
    notice.ticks = walk->newer_ticks;
    *add_older(walk) = notice;
}

static void add_special(Walk *walk, const Item *item)
{
    uint32_t value =
        load_u32(walk->window->bytes + item->begin + RECORD_TICKS, walk->omr->header.big_endian);
    if (item->kind == ITEM_LOST) {
        add_notice(walk, make_notice(&walk->chunk->texts, RECORD_LOST, walk->window->thread, value,
                                     "%u buffer%s of this thread %s lost here", value,
                                     value == 1 ? "" : "s", value == 1 ? "was" : "were"));
        return;
    }
    walk->high_ticks = value;
    walk->result.starts_with_wrap = item->begin == 0;
    walk->result.wrap = value;
}

static void add_damage(Walk *walk, size_t begin, size_t end, const char *why)
{
    const OmrWindow *window = walk->window;
    const OmrBuffer *buffer = window->buffer;
    uint64_t offset = buffer->offset;
    if (begin >= window->payload)
        offset += buffer->first + (begin - window->payload);
    else
        offset += window->is_ring ? buffer->end + begin : buffer->first;
    add_notice(walk, damage_notice(&walk->chunk->texts, window->thread, buffer->file, offset,
                                   end - begin, why));
}

static bool starts_afresh(const OmrWindow *window)
{
    return window->size > window->payload && window->bytes[window->payload] == 0;
}

/* A record may reach into the carried bytes only if it is the one that they began. */
static inline bool is_in_place(const OmrWindow *window, const Item *item)
{
    return item->kind != ITEM_NONE &&
           (window->is_ring || item->begin >= window->payload || item->begin == 0);
}

/* A garbage length that happens to lead to a record's start would swallow those that follow it. */
static bool swallows_records(const Walk *walk, const Item *item)
{
    const uint8_t *bytes = walk->window->bytes;
    size_t limit = item->end < item->begin + UINT8_MAX ? item->end : item->begin + UINT8_MAX;
    for (size_t end = item->begin + RECORD_OVERHEAD; end + RECORD_OVERHEAD < limit; end++) {
        size_t length = load_u32(bytes + end + RECORD_NAME_LENGTH, walk->omr->header.big_endian);
        if (bytes[end - 1] == end - item->begin && length - 1 < item->end - end - RECORD_NAME &&
            is_module_name(bytes + end + RECORD_NAME, length))
            return true;
    }
    return false;
}

/* The end of the nearest sound record before unreadable bytes, or 0. */
static size_t resynchronise(const Walk *walk)
{
    const OmrWindow *window = walk->window;
    /* Past the mark of a ring that has not wrapped lies stale memory. */
    bool may_enter_tail =
        window->is_ring && (walk->position <= window->payload || !starts_afresh(window));
    for (size_t end = walk->position - 1; end > (may_enter_tail ? 0 : window->payload); end--) {
        Item item = item_before(walk->omr, window->bytes, end);
        if (item.kind == ITEM_RECORD && is_in_place(window, &item) &&
            !swallows_records(walk, &item))
            return end;
    }
    return 0;
}

/* Explains the bytes that are left when no sound record comes before them. */
static void report_remainder(Walk *walk, const Item *last)
{
    const OmrWindow *window = walk->window;
    size_t left = walk->position > window->payload ? walk->position - window->payload : 0;
    if (window->is_ring) {
        /* A ring that has wrapped ends in what is left of an overwritten record. */
        if (left > TRAILER_SIZE && !last->starts_too_early)
            add_damage(walk, window->payload, walk->position, "they are not records");
    } else if (!window->may_lack_start || window->payload) {
        add_damage(walk, window->payload, window->payload + left,
                   "a buffer is missing or damaged, or a record was over 64 KiB");
    }
}

/* Returns false when the walk is over. */
__attribute__((noinline)) static bool step(Walk *walk)
{
    const OmrWindow *window = walk->window;
    size_t position = walk->position;
    if (position == window->payload + 1 && window->bytes[window->payload] == 0) {
        walk->result.end = WALK_FRESH;
        return false;
    }
    if (position == 0) {
        walk->result.end = WALK_JOINED;
        return false;
    }
    Item item = {.kind = ITEM_NONE};
    if (position > window->payload || window->is_ring)
        item = item_before(walk->omr, window->bytes, position);
    if (is_in_place(window, &item)) {
        if (item.kind == ITEM_RECORD)
            add_record(walk, &item);
        else
            add_special(walk, &item);
        walk->position = item.begin;
        return true;
    }
    size_t resumed = resynchronise(walk);
    if (!resumed)
        report_remainder(walk, &item);
    else if (!window->is_cut || position < window->size)
        add_damage(walk, resumed, position, "they are not records");
    walk->position = resumed;
    return resumed != 0;
}

WalkResult walk_omr_window(OmrTrace *omr, const OmrWindow *window, Chunk *chunk)
{
    Walk walk = {.omr = omr,
                 .window = window,
                 .chunk = chunk,
                 .room = chunk->capacity,
                 .high_ticks = window->high_ticks,
                 .newer_ticks = window->buffer->last_ticks,
                 .position = window->size,
                 .result = {.end = WALK_BROKEN}};
    do {
        if (omr->header.big_endian)
            add_usual_records(&walk, true);
        else
            add_usual_records(&walk, false);
    } while (step(&walk));
    chunk->count = chunk->capacity - walk.room;
    if (chunk->count)
        memmove(chunk->records, chunk->records + walk.room, chunk->count * sizeof *chunk->records);
    return walk.result;
}
