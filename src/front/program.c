/*
 * Reads the catalogs that are embedded in a program, a library or an object file.
 *
 * Each is found by the mark before it, so the word size, the byte order, and what the linker and
 * strip have done to sections and symbols do not matter. The file passes through a window, since it
 * may be far larger than the limit on what is read whole.
 */
#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"
#include "catalog/layout.h"
#include "front/front.h"

#include <errno.h>

enum { READ_SIZE = 256 << 10, HEAD_SIZE = EMBEDDING_MARK_SIZE + HEADER_WORDS * WORD_SIZE };

typedef struct Window {
    Buffer bytes;
    size_t at;      /* what lies before has been searched */
    int descriptor; /* of the rest of the file, or -1 */
    int error;
} Window;

/* Returns whether so many bytes follow the position. They may have moved. */
static bool holds(Window *window, size_t size)
{
    Buffer *bytes = &window->bytes;
    if (bytes->length - window->at < size && window->descriptor >= 0) {
        bytes->length -= window->at;
        memmove(bytes->data, bytes->data + window->at, bytes->length);
        window->at = 0;
    }
    while (bytes->length - window->at < size && window->descriptor >= 0) {
        size_t got;
        if (!read_some(window->descriptor, buffer_reserve(bytes, READ_SIZE), READ_SIZE, &got))
            window->error = errno;
        bytes->length += got;
        if (got == 0)
            window->descriptor = -1;
    }
    return bytes->length - window->at >= size;
}

/* Moves to the next catalog, whose header is then in the window. */
static bool find_catalog(Window *window)
{
    while (holds(window, HEAD_SIZE)) {
        const char *start = window->bytes.data + window->at;
        size_t left = window->bytes.length - window->at;
        const char *mark = find_bytes(start, left, EMBEDDING_MARK, EMBEDDING_MARK_SIZE);
        if (mark != start) {
            /* The window may end inside a mark. */
            window->at += mark ? (size_t)(mark - start) : left - (EMBEDDING_MARK_SIZE - 1);
            continue;
        }
        window->at += EMBEDDING_MARK_SIZE;
        if (memcmp(mark + EMBEDDING_MARK_SIZE, CATALOG_MAGIC, CATALOG_MAGIC_SIZE) == 0)
            return true;
    }
    return false;
}

bool looks_like_program(const char *start)
{
    return starts_with(start, "\177ELF") || starts_with(start, "!<arch>\n");
}

void read_program(Source *source, int rest, Diagnostics *diagnostics, ModuleList *modules)
{
    Window window = {.descriptor = rest};
    buffer_add(&window.bytes, source->text, source->size);
    bool found = false;
    while (find_catalog(&window)) {
        found = true;
        size_t size = entry_word(window.bytes.data + window.at, HEADER_FILE_SIZE);
        if (size < CATALOG_MAGIC_SIZE || size > MAX_FILE_SIZE || !holds(&window, size))
            size = CATALOG_MAGIC_SIZE; /* which is then reported as cut short */
        read_binary_catalog(
            source_new(diagnostics->arena, source->path, window.bytes.data + window.at, size),
            diagnostics, modules);
        window.at += size;
    }
    buffer_free(&window.bytes);
    errno = window.error;
    if (window.error)
        diagnose_unreadable(diagnostics, source->path);
    else if (!found)
        diagnose(diagnostics, CHECK_BAD_CATALOG, whole_file(source),
                 "the program or library holds no catalog: it links no ut_M.c, or was built with "
                 "--no-embed, for OMR, or without tracing; give its ut_M.dat or its definitions");
}
