/* Knows the statements that a path does not get past: assertions, and calls that do not return. */
#ifndef CHECK_PATHS_DEAD_ENDS_H
#define CHECK_PATHS_DEAD_ENDS_H

#include "check/paths/conditions.h"
#include "check/symbols.h"

/* What must hold for the next statement to be reached, or NULL if it always is. */
const Condition *condition_to_go_on(Arena *arena, const Symbols *symbols, Tokens statement);

#endif
