/* All that this machine has of one object's build: a symbol table and DWARF, from any files. */
#ifndef DECODE_SYMBOLS_BUILD_H
#define DECODE_SYMBOLS_BUILD_H

#include "decode/symbols/debug_info.h"
#include "decode/symbols/demangler.h"
#include "decode/symbols/search.h"

typedef struct Build Build;

/* Reports what the user should supply, if anything. A build of which nothing was found is empty. */
Build *build_open(Search *search, const TraceObject *object, const char *trace_path);
void build_close(Build *build);

/* Adds at least one place, innermost first, without its frame. */
void build_find(Build *build, uint64_t address, Demangler *demangler, PlaceList *places);

#endif
