/* What holds for the constants of a type, in either language. */
#ifndef FRONT_CONSTANTS_H
#define FRONT_CONSTANTS_H

#include "base/diagnostics.h"
#include "model/model.h"

/* Sorts them by value. One that repeats a name or a value is reported as `check`, and dropped. */
void settle_constants(ConstantList *constants, Check check, Diagnostics *diagnostics);

#endif
