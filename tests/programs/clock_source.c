/* With src/runtime/clock.c: prints the clock for the current and the available clock sources. */
#include "format/liveness.h"
#include "runtime/pool.h"
#include "runtime/tdfrt.h"

#include <stdio.h>

static char **sources;

void tdfrt__read_text(const char *path, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s", sources[strstr(path, "available") != NULL]);
}

int main(int argc, char **argv)
{
    sources = argv + 1;
    tdfrt__choose_clock(true);
    puts(tdfrt_counter_is_invariant ? "counter" : "monotonic");
    return argc != 3;
}
