#include "decode/symbols/libdw.h"

#include "base/library.h"

#include <dlfcn.h>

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
