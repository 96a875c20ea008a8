/* The checks that go beyond reading a file. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "base/diagnostics.h"
#include "check/scope.h"
#include "model/model.h"
#include "model/target.h"

/* The checks of one module that hold for any use of it: names, and nothing defined twice. */
void check_names(const Module *module, Diagnostics *diagnostics);
/* That the macros of spans and the constants of types take no name in C that another has. */
void check_generated_names(const Module *module, Diagnostics *diagnostics);
/* That entries and their exits have the same keys. */
void check_keys(const Module *module, Diagnostics *diagnostics);
/* That exits are in the groups of their entries. */
void check_pair_groups(const Module *module, Diagnostics *diagnostics);
/* Those four, and all the other checks of one module. */
void check_module(const Module *module, Target target, Diagnostics *diagnostics);

/*
 * Leaves one module of each name, and reports the names that different modules share. A catalog
 * that agrees with definitions or with a fuller catalog gives way to it. If `definitions_win`,
 * so does one that disagrees with definitions, since it is only their stale output.
 */
void unite_modules(ModuleList *modules, bool definitions_win, Diagnostics *diagnostics);
/* Whether the modules agree in all that both of them hold. */
bool modules_agree(const Module *a, const Module *b);
/* Whether the lists spell the same, in the same order. */
bool same_names(const NameList *a, const NameList *b);

/* Reports the macro names that several modules define. */
void check_shared_names(const ModuleList *modules, Diagnostics *diagnostics);

/* Holds the C and C++ files against the modules. */
void check_calls(const ModuleList *modules, const SourceFiles *files, Diagnostics *diagnostics);

/* Reports the changes that would make traces of the old module decode wrongly. */
void check_release(const Module *old, const Module *new, Target target, Diagnostics *diagnostics);
/* Reports where a release branch's numbers are not those of the same module in a newer branch. */
void check_prefix(const Module *branch, const Module *newer, Diagnostics *diagnostics);

#endif
