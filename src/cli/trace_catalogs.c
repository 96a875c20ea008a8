/* Takes a trace for the catalogs in it. */
#include "base/map.h"
#include "cli/cli.h"
#include "decode/read/trace.h"
#include "front/front.h"

/* Each process of a trace may list a module, so most catalogs come more than once. */
bool load_trace(Loader *loader, const char *path)
{
    if (!is_trace_file(path))
        return false;
    Diagnostics *diagnostics = loader->diagnostics;
    Arena scratch = {0};
    TraceSet traces = {.arena = &scratch, .reporter = diagnostics->reporter};
    diagnostics->io_failed |= trace_set_add(&traces, path) == STATUS_FAILURE;
    Map seen = {.arena = &scratch};
    for (size_t t = 0; t < traces.traces.count; t++) {
        const Trace *trace = traces.traces.items[t];
        for (size_t m = 0; m < trace->modules.count; m++) {
            const TraceModule *module = trace->modules.items[m];
            if (module->catalog && map_mark(&seen, module->catalog, module->catalog_size))
                read_binary_catalog(source_new(diagnostics->arena, path,
                                               (const char *)module->catalog, module->catalog_size),
                                    diagnostics, &loader->modules);
        }
    }
    if (seen.count == 0)
        diagnose(diagnostics, CHECK_BAD_CATALOG,
                 whole_file(source_new(diagnostics->arena, path, "", 0)),
                 "the trace holds no catalog; give the ut_M.dat or the definitions of its program");
    trace_set_close(&traces);
    arena_free(&scratch);
    return true;
}
