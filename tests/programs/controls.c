/* Calls the functions by which a program controls the recorder. test_controls.py judges. */
#include "scene.h"

#include <errno.h>
#include <stddef.h>
#include <tdfrt.h>

static void print_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; fgets(line, sizeof line, maps);)
        fputs(line, stdout);
    fclose(maps);
}

/* Says so, and waits for a line. */
static void pause_here(void)
{
    puts("paused");
    fflush(stdout);
    getchar();
}

static void stop(void)
{
    Trc_Probe_note("before");
    expect(tdfrt_stop() == TDFRT_OK, "it stops");
    Trc_Probe_note("after");
    print_mappings();
    pause_here();
}

static void snapshot(void)
{
    Trc_Probe_note("before");
    expect(chdir("/") == 0 && tdfrt_snapshot(NULL) == TDFRT_OK, "a snapshot needs no name");
    Trc_Probe_note("after");
}

static void record_and_stop(TdfrtStatus started)
{
    expect(started == TDFRT_OK, "it starts");
    Trc_Probe_note("abcdef");
    tdfrt_stop();
}

static void options(void)
{
    struct {
        TdfrtOptions known;
        size_t later;
    } longer = {{.size = sizeof longer, .path = "longer.trace", .string_limit = 2}, 1};
    expect(tdfrt_start_with(&longer.known) == TDFRT_ERROR_OPTIONS, "a later option is refused");
    longer.later = 0;
    record_and_stop(tdfrt_start_with(&longer.known));

    TdfrtOptions shorter = {
        .size = offsetof(TdfrtOptions, string_limit), .path = "shorter.trace", .string_limit = 2};
    record_and_stop(tdfrt_start_with(&shorter));

    TdfrtOptions wrong = {0};
    expect(tdfrt_start_with(&wrong) == TDFRT_ERROR_OPTIONS, "the size is needed");
    wrong = (TdfrtOptions){.size = sizeof wrong, .path = "a", .directory = "b"};
    expect(tdfrt_start_with(&wrong) == TDFRT_ERROR_OPTIONS, "there is one place");
    wrong = (TdfrtOptions){.size = sizeof wrong, .flags = 1 << 20};
    expect(tdfrt_start_with(&wrong) == TDFRT_ERROR_OPTIONS, "a later flag is refused");
    wrong = (TdfrtOptions){.size = sizeof wrong, .string_limit = 3999};
    expect(tdfrt_start_with(&wrong) == TDFRT_ERROR_SIZE, "a string must fit a record");
}

/* The two calls mark off the first record. */
static void prepared(void)
{
    errno = EDOM;
    tdfrt_prepare_thread();
    tdfrt_prepare_thread();
    expect(errno == EDOM, "errno is preserved");
    getppid();
    Trc_Probe_note("first");
    getppid();
}

static void long_strings(void)
{
    static char text[5000];
    memset(text, 'x', sizeof text - 1);
    Trc_Probe_note(text);
    Trc_Probe_note(text + sizeof text - 1 - count);
    Trc_Probe_step(1, 2, text);
}

static void switched(void)
{
    for (unsigned round = 0; round < 2; round++) {
        step(0, round);
        Trc_Probe_signal(round);
        pause_here();
    }
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"stop", stop},         {"snapshot", snapshot},         {"options", options},
        {"prepared", prepared}, {"long-strings", long_strings}, {"switched", switched},
    };
    return play(scenes, sizeof scenes / sizeof *scenes, argc, argv);
}
