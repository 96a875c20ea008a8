/* What one run of `tdfc check` reads: the modules that it judges, their context, and releases. */
#ifndef CLI_CHECK_INPUTS_H
#define CLI_CHECK_INPUTS_H

#include "check/scope.h"
#include "front/load.h"

typedef struct CheckInputs {
    Diagnostics *diagnostics;
    Scope *scope;
    const StringList *paths; /* the operands */
    const char *xml_module;

    ModuleList checked;
    ModuleList context; /* one of each name that no checked module has */
    bool has_left_out;  /* some file of the operands */
} CheckInputs;

/* Fills in `checked`, and returns whether there is anything to go on with. */
bool load_checked(CheckInputs *inputs);
/* Fills in `context`, once the checked modules are united. */
void load_context(CheckInputs *inputs);
/* The checked ones, and then those of the context. */
ModuleList known_modules(const CheckInputs *inputs);

bool is_revision(const char *release);
/* A path or git:REV. Its own faults are reported only if they leave its numbers unknown. */
ModuleList load_release(const CheckInputs *inputs, const char *release);

#endif
