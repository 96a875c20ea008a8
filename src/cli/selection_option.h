/* --select, for definitions and for traces. */
#ifndef CLI_SELECTION_OPTION_H
#define CLI_SELECTION_OPTION_H

#include "cli/options.h"

/* Its target is a `const char *`. A second selection is added to the first. */
OptionCallback take_selection;

#endif
