/* The one way to load definitions: any kind of file, a pipe, or a directory of them. */
#ifndef FRONT_LOAD_H
#define FRONT_LOAD_H

#include "base/diagnostics.h"
#include "model/model.h"

typedef struct Loader {
    Diagnostics *diagnostics;
    const char *xml_module; /* names the module of a JFR file; NULL takes the file's name */
    const char *excluded;   /* a file that a directory does not contribute, or NULL */
    bool shallow;           /* leave subdirectories out, and what cannot be examined */
    /* Whether a file that a directory has, or that is named, is to be read. NULL takes all. */
    bool (*wants)(void *context, const char *path);
    void *context;
    ModuleList modules;
} Loader;

/* Adds to the loader's modules. In a directory, other programs' .dat and .xml are passed over. */
void load_path(Loader *loader, const char *path);
void load_source(Loader *loader, Source *source);

/* NULL after a report. */
Source *read_source(Diagnostics *diagnostics, const char *path);

#endif
