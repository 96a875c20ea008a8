/* `tdfc check --fix`. */
#ifndef CLI_CHECK_FIX_H
#define CLI_CHECK_FIX_H

#include "check/mending.h"
#include "cli/check_inputs.h"

/*
 * Mends the checked .tdf files, all or none, and says what it did. It comes between their loading
 * and their checks, and leaves the modules and findings that loading the mended files would give.
 */
void fix_files(CheckInputs *inputs, Target target, ReferenceList references, Source *baseline);

#endif
