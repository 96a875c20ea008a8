/* A C or C++ file while its calls and paths are checked. */
#ifndef CHECK_SCANNED_FILE_H
#define CHECK_SCANNED_FILE_H

#include "base/source.h"
#include "check/c_lexer.h"

typedef struct ScannedFile {
    const char *path;
    const char *text; /* followed by a NUL, and gone when the next file is read */
    size_t size;
    bool is_context; /* nothing in it is reported */
    Arena *arena;
    Source *source; /* a lasting copy, which only a file with findings needs */
} ScannedFile;

/* The result outlasts the file's text. */
static inline Location locate_token(ScannedFile *file, CToken token)
{
    if (!file->source)
        file->source = source_new(file->arena, file->path, file->text, file->size);
    return (Location){file->source, (uint32_t)(token.begin - file->text),
                      (uint32_t)(token.end - file->text)};
}

#endif
