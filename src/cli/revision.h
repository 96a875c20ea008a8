/* Reads definitions as a revision of their git repository has them, by running git. */
#ifndef CLI_REVISION_H
#define CLI_REVISION_H

#include "front/load.h"

#define REVISION_PREFIX "git:"

/*
 * Loads the file of each of the `checked` modules. Of the files that have since gone from their
 * place, it loads those of a module that is now elsewhere, and those below `roots`. If git fails,
 * it says why and marks the diagnostics.
 */
void load_revision(Loader *loader, const char *name, const ModuleList *checked,
                   const StringList *roots);

#endif
