#include "cli/progress.h"

#include "base/now.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_DELAY_MS = 250, INTERVAL_MS = 100 };

static struct {
    bool enabled;
    bool visible;
    int64_t due_ms;
} progress;

static int64_t now_ms(void)
{
    return monotonic_ns() / 1000000;
}

void progress_start(int output)
{
    struct stat about;
    bool piped = fstat(output, &about) != 0 || S_ISFIFO(about.st_mode);
    progress.enabled = isatty(STDERR_FILENO) && !isatty(output) && !piped;
    progress.due_ms = now_ms() + FIRST_DELAY_MS;
}

void progress_show(uint64_t done, uint64_t total)
{
    if (!progress.enabled || now_ms() < progress.due_ms)
        return;
    progress.due_ms = now_ms() + INTERVAL_MS;
    progress.visible = true;
    fprintf(stderr, "\rtdfc: decoding, %3d%%", (int)(100 * done / total));
}

void progress_clear(void)
{
    if (progress.visible)
        fputs("\r\033[K", stderr);
    progress.visible = false;
}
