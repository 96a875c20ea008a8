/* Writes a tracepoint as a line of a .tdf that means the same at another place. */
#ifndef CHECK_RELEASES_TDF_LINES_H
#define CHECK_RELEASES_TDF_LINES_H

#include "base/map.h"
#include "model/model.h"

/* A place in a .tdf, and the lines that are to go there. */
typedef struct Destination {
    const Module *module;
    const Map *types; /* the module's declared types, by name */
    uint32_t offset;
    const char *line_end;
    Buffer text; /* each line with its end */
} Destination;

/* Whether a .tdf can define it. A catalog of a later version may hold what none can. */
bool can_write_line(const Module *module, const Tracepoint *tracepoint);

/* For a tracepoint of the destination's module. `above` is where its comment lines begin. */
void write_moved_line(Destination *destination, const Tracepoint *tracepoint, const char *above);
/* For a tracepoint of another version of the module, which may be from a catalog. */
void write_obsolete_line(Destination *destination, const Module *from,
                         const Tracepoint *tracepoint);

#endif
