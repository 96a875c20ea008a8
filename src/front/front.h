/* The front ends. Each adds the modules of one source to a list and reports what is wrong. */
#ifndef FRONT_FRONT_H
#define FRONT_FRONT_H

#include "base/diagnostics.h"
#include "model/model.h"

void read_tdf(Source *source, Diagnostics *diagnostics, ModuleList *modules);
void read_text_catalog(Source *source, Diagnostics *diagnostics, ModuleList *modules);
/* The same without fields, which is enough to write the lines again. */
void read_text_catalog_lines(Source *source, Diagnostics *diagnostics, ModuleList *modules);
void read_binary_catalog(Source *source, Diagnostics *diagnostics, ModuleList *modules);
/* The source holds the start of the file. `rest` is a descriptor that reads on, or -1. */
void read_program(Source *source, int rest, Diagnostics *diagnostics, ModuleList *modules);
/* `name` names the module; NULL takes the file's name. */
void read_jfr_xml(Source *source, const char *name, Diagnostics *diagnostics, ModuleList *modules);

/* Whether the source begins as a merged text catalog or a .pdat does. */
bool looks_like_text_catalog(const Source *source);
/* Whether it is a merged text catalog in EBCDIC. */
bool looks_like_ebcdic_catalog(const Source *source);
enum { PROGRAM_MAGIC_SIZE = 8 };
/* Whether a file's first bytes, with a NUL after them, are those of ELF or of a static library. */
bool looks_like_program(const char *start);
/* Whether the source's root element is that of a whole set of JFR definitions. */
bool looks_like_jfr_xml(const Source *source);

/* Returns whether the source is in EBCDIC, and then says how to convert it. */
bool refuse_ebcdic(Source *source, Check check, Diagnostics *diagnostics);
/* Refuses what is not UTF-8 text with lines of a sane length. Returns whether it is such text. */
bool require_text(Source *source, Diagnostics *diagnostics);
/* Returns whether the module can take another tracepoint, and reports the first that it cannot. */
bool require_room(Module *module, Location location, Diagnostics *diagnostics);

#endif
