/* The modules of a mapped pool, and their switches. */
#ifndef DECODE_CONTROL_MODULES_H
#define DECODE_CONTROL_MODULES_H

#include "base/memory.h"
#include "format/switches.h"
#include "runtime/pool.h"

typedef enum Switchable {
    SWITCHABLE,
    SWITCHLESS_INTERFACE_1,
    SWITCHLESS_NO_ROOM, /* for its switches, or for the names of its tracepoints */
} Switchable;

typedef struct LivePoint {
    Subject subject;
    unsigned flags;
    Switch state;
} LivePoint;

/* A SwitchesEntry, as far as it was found to lie in the table. */
typedef struct SwitchSet {
    SwitchesEntry *entry;
    uint32_t thresholds;
} SwitchSet;

typedef struct LiveModule {
    const char *name;
    uint32_t count;
    uint32_t generation; /* the latest of its switches, from which the states are */
    Switchable switchable;
    LivePoint *points;        /* NULL unless it is switchable */
    ARRAY_OF(SwitchSet) sets; /* they last as long as the mapping */
} LiveModule;

typedef ARRAY_OF(LiveModule *) LiveModules;

LiveModules read_live_modules(Arena *arena, const Pool *pool);
/* Sets every generation of the switches. */
void switch_module(const LiveModule *module, const char *selection, uint64_t ticks_per_second);

#endif
