/* The limits that all front ends enforce. */
#include "front/front.h"

#include "base/bounds.h"
#include "base/ebcdic.h"

bool refuse_ebcdic(Source *source, Check check, Diagnostics *diagnostics)
{
    if (!looks_like_ebcdic(source->text, source->size))
        return false;
    diagnose(diagnostics, check, whole_file(source), "the file is in EBCDIC; %s",
             ebcdic_advice(diagnostics->arena, source->path));
    return true;
}

/* Leaps by the limit and steps back to the start of a line, so most bytes are never read. */
static const char *first_long_line(const Source *source)
{
    const char *end = source->text + source->size;
    for (const char *line = source_begin(source); end - line > MAX_LINE_LENGTH;) {
        const char *next = line + MAX_LINE_LENGTH + 1;
        while (next > line && next[-1] != '\n' && next[-1] != '\r')
            next--;
        if (next == line)
            return line;
        line = next;
    }
    return NULL;
}

bool require_text(Source *source, Diagnostics *diagnostics)
{
    if (source_is_utf16(source)) {
        diagnose(diagnostics, CHECK_ENCODING, whole_file(source),
                 "the file is in UTF-16; save it as UTF-8");
        return false;
    }
    if (refuse_ebcdic(source, CHECK_ENCODING, diagnostics))
        return false;
    size_t length = strlen(source->text);
    if (length < source->size) {
        const char *nul = source->text + length;
        diagnose(diagnostics, CHECK_ENCODING, location_of(source, nul, nul + 1),
                 "the file holds a NUL byte, so it is not text");
        return false;
    }
    const char *line = first_long_line(source);
    if (line)
        diagnose(diagnostics, CHECK_LIMIT, location_of(source, line, line + 1),
                 "the line is longer than the limit of %d bytes", MAX_LINE_LENGTH);
    return !line;
}

bool require_room(Module *module, Location location, Diagnostics *diagnostics)
{
    if (module->tracepoints.count < MAX_TRACEPOINTS)
        return true;
    if (!module->numbering_in_doubt)
        diagnose(diagnostics, CHECK_LIMIT, location,
                 "the module is past the limit of %d tracepoints; split it", MAX_TRACEPOINTS);
    module->numbering_in_doubt = true;
    return false;
}
