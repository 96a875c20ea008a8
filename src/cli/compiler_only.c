/* What --enable-compiler-only has in the place of the parts that read traces. */
#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/progress.h"

#include <fcntl.h>
#include <unistd.h>

const char *const absent_commands[] = {"report", "decode", "latency",     "control",
                                       "record", "pack",   "traceformat", NULL};

void progress_clear(void)
{
}

bool load_trace(Loader *loader, const char *path)
{
    /* Native traces, archives, those of OMR, and gzip. */
    static const char *const magics[] = {"\x89TDT", "\x89TDFARC", "UTTH", "\x1f\x8b"};
    char start[8] = "";
    size_t got;
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    read_some(descriptor, start, sizeof start - 1, &got);
    lseek(descriptor, -(off_t)got, SEEK_CUR); /* the position of /dev/stdin may be shared */
    close(descriptor);
    for (size_t i = 0; i < COUNT_OF(magics); i++) {
        if (starts_with(start, magics[i])) {
            complain("cannot read %s: it looks like a trace, and " BUILT_COMPILER_ONLY, path);
            loader->diagnostics->io_failed = true;
            return true;
        }
    }
    return false;
}
