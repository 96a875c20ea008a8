/*
 * The events with one key are a *chain*: a flow that starts at the first and has a step at each
 * other. It is started only when a second comes, so a key that occurs once costs no output.
 *
 * A viewer sorts the steps by time, and refuses one before the start. A span is recorded after what
 * happened within it, so if it began before the chain did, it gets an arrow of its own to the
 * start.
 *
 * Chains are kept in a cache of fixed size. A key that has dropped out of it starts a new one.
 */
#include "decode/write/perfetto_flows.h"

#include "base/hash.h"
#include "decode/families.h"

enum { CHAIN_SETS = 1 << 14, CHAINS_IN_SET = 4 };

typedef struct FlowKey {
    Member field;
    uint64_t name_hash;
} FlowKey;

typedef struct Chain {
    uint64_t key; /* a hash of process, name and value */
    uint64_t id;  /* 0 until its flow is started */
    Anchor start; /* its track is NULL if there is no chain here */
} Chain;

FlowKeys flow_keys_of(Arena *arena, const Point *point)
{
    FlowKeys keys = {0};
    const TdfField *field;
    for (uint32_t i = 0; point->plan && point->tracepoint && i <= UINT8_MAX &&
                         (field = tdf_tracepoint_field(point->tracepoint, i));
         i++) {
        const char *name = tdf_field_name(field);
        if (tdf_field_flags(field) & TDF_FIELD_KEY)
            *ARRAY_ADD(arena, &keys) = (FlowKey){{.field_count = 1, .fields = {(uint8_t)i}},
                                                 XXH3_64bits(name, strlen(name))};
    }
    return keys;
}

/* Moves the key's chain to the front of its set. A new one displaces the least recently used. */
static Chain *find_chain(Flows *flows, uint64_t key)
{
    Chain *set = flows->chains + key % CHAIN_SETS * CHAINS_IN_SET;
    size_t place = 0;
    while (place < CHAINS_IN_SET - 1 && set[place].key != key)
        place++;
    Chain chain = set[place].key == key ? set[place] : (Chain){.key = key};
    for (; place > 0; place--)
        set[place] = set[place - 1];
    *set = chain;
    return set;
}

static void write_flow(const Tracks *tracks, char phase, uint64_t id, Anchor anchor)
{
    Json *json = &tracks->job->json;
    begin_event(tracks, phase, anchor.track, anchor.time_ns);
    json_unsigned(json, "id", id);
    if (phase == 'f')
        add_letter(json, "bp", 'e'); /* to the slice that is there, not to the next */
    buffer_add_string(json->out, ",\"name\":\"key\",\"cat\":\"tdfc\",\"args\":{}}");
}

static void extend_chain(Flows *flows, const Tracks *tracks, Chain *chain, Anchor anchor)
{
    if (!chain->start.track) {
        chain->start = anchor;
    } else if (anchor.time_ns < chain->start.time_ns) {
        write_flow(tracks, 's', ++flows->last_id, anchor);
        write_flow(tracks, 'f', flows->last_id, chain->start);
    } else {
        if (!chain->id) {
            chain->id = ++flows->last_id;
            write_flow(tracks, 's', chain->id, chain->start);
        }
        write_flow(tracks, 't', chain->id, anchor);
    }
}

void link_keys(Flows *flows, const Tracks *tracks, const FlowKeys *keys, const TdfMessage *values,
               Anchor anchor)
{
    if (!flows->chains)
        flows->chains = ARENA_NEW(tracks->job->arena, Chain, (size_t)CHAIN_SETS * CHAINS_IN_SET);
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t words[] = {0, keys->items[i].name_hash, anchor.track->pid};
        if (identify(&keys->items[i].field, values, &words[0]))
            extend_chain(flows, tracks, find_chain(flows, XXH3_64bits(words, sizeof words)),
                         anchor);
    }
}
