/* What --without-expat has in the place of the reader of JFR definitions. */
#include "front/front.h"

#include <string.h>

void read_jfr_xml(Source *source, const char *name, Diagnostics *diagnostics, ModuleList *modules)
{
    (void)name, (void)modules;
    report_problem(diagnostics->reporter,
                   "cannot read %s: it is XML, and this tdfc was built --without-expat",
                   source->path);
    diagnostics->io_failed = true;
}

/* Only a guess, so that definitions in a directory are not passed over in silence. */
bool looks_like_jfr_xml(const Source *source)
{
    static const char *const roots[] = {"<Metadata>", "<Metadata ", "<trace>", "<trace "};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (strstr(source->text, roots[i]))
            return true;
    return false;
}
