/* What the fuzz targets share. Each is a function of this form, chosen by name. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "base/diagnostics.h"
#include "model/model.h"

typedef void FuzzTarget(Arena *arena, const uint8_t *data, size_t size);

FuzzTarget fuzz_tdf;
FuzzTarget fuzz_xml;
FuzzTarget fuzz_text_catalog;
FuzzTarget fuzz_binary_catalog;
FuzzTarget fuzz_program;
FuzzTarget fuzz_calls;
FuzzTarget fuzz_paths;
FuzzTarget fuzz_baseline;
FuzzTarget fuzz_compiler;
FuzzTarget fuzz_render;
FuzzTarget fuzz_selection;
FuzzTarget fuzz_where;
FuzzTarget fuzz_control;
FuzzTarget fuzz_omr_trace;
FuzzTarget fuzz_native_trace;
FuzzTarget fuzz_tail; /* a part of the one before */
FuzzTarget fuzz_archive;
FuzzTarget fuzz_core;
FuzzTarget fuzz_gzip;
FuzzTarget fuzz_javacore;
FuzzTarget fuzz_symbols;
FuzzTarget fuzz_unwinding;

/* Ends the run as a finding unless the condition holds. */
void require(bool holds, const char *what);

/* The path of a file in memory with these contents. It lasts until the next call. */
const char *as_file(const uint8_t *data, size_t size);
/* A module from sound definitions. */
Module *module_from(Arena *arena, const char *definitions);

#endif
