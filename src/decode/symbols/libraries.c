#include "decode/symbols/libraries.h"

#include "base/library.h"
#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The demangler recurses, and keeps its tables on the stack. */
enum { LONGEST_MANGLED_NAME = 16 << 10 };

bool libdw_load(Libdw *dw, const Reporter *reporter)
{
#define LIBDW_ROW(name) {#name, offsetof(Libdw, name)},
    static const LibraryFunction functions[] = {LIBDW_FUNCTIONS(LIBDW_ROW)};

    if (!load_functions("libdw.so.1", functions, COUNT_OF(functions), dw)) {
        report_problem(reporter, "frames have no names without libdw (Debian: libdw1): %s",
                       dlerror());
        return false;
    }
    dw->elf_version(EV_CURRENT);
    return true;
}

bool is_mangled(const char *name)
{
    return name && starts_with(name, "_Z");
}

static bool load_demangler(Demangler *demangler)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    static const LibraryFunction function = {"__cxa_demangle", offsetof(Demangler, demangle)};
    if (demangler->was_sought)
        return demangler->demangle != NULL;
    demangler->was_sought = true;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (load_functions(libraries[i], &function, 1, demangler))
            return true;
    report_problem(demangler->reporter, "C++ names stay mangled without %s (Debian: libstdc++6)",
                   libraries[0]);
    return false;
}

const char *demangle(Demangler *demangler, const char *name)
{
    char *plain = NULL;
    int status;
    if (is_mangled(name) && strlen(name) <= LONGEST_MANGLED_NAME && load_demangler(demangler))
        plain = demangler->demangle(name, NULL, NULL, &status);
    const char *copy = arena_format(demangler->arena, "%s", plain ? plain : name);
    free(plain);
    return copy;
}
