/*
 * Obeys lines on its standard input, and answers each with a number once it is done.
 *
 * "in COMMAND" hands the command on to the child that was forked last.
 */
#include "tdfrt.h"
#include "ut_booth.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *input;
static FILE *child;

static void require(bool holds)
{
    if (!holds)
        _exit(99);
}

/* The child answers, with its id. */
static bool fork_child(void)
{
    int ends[2];
    require(pipe(ends) == 0);
    bool is_child = fork() == 0;
    close(ends[is_child]);
    if (is_child)
        input = fdopen(ends[0], "r");
    else
        child = fdopen(ends[1], "w");
    return is_child;
}

static void say(const char *text)
{
    Trc_Booth_coarse(text);
    Trc_Booth_fine(text);
    TdfrtSpan span = Trc_Booth_span_begin();
    Trc_Booth_span(span, text);
}

/* A span of at least so many seconds. */
static void last(double seconds)
{
    uint64_t ticks = tdfrt_now();
    uint64_t ns = tdfrt_monotonic_ns();
    while ((double)(tdfrt_monotonic_ns() - ns) < seconds * 1e9)
        continue;
    Trc_Booth_span((TdfrtSpan){ticks}, "long");
}

static void run_plugin(const char *path)
{
    void (*run)(int);
    void *symbol = dlsym(dlopen(path, RTLD_NOW), "plugin_run");
    require(symbol);
    memcpy(&run, &symbol, sizeof run);
    run(0);
}

static int obey(const char *command, const char *value)
{
    if (strcmp(command, "select") == 0)
        return tdfrt_select(value);
    if (strcmp(command, "stop") == 0)
        return tdfrt_stop();
    if (strcmp(command, "snapshot") == 0)
        return tdfrt_snapshot(value);
    if (strcmp(command, "chroot") == 0)
        return chroot(value);
    if (strcmp(command, "say") == 0)
        say(value);
    else if (strcmp(command, "last") == 0)
        last(strtod(value, NULL));
    else if (strcmp(command, "load") == 0)
        run_plugin(value);
    else if (strcmp(command, "enter") == 0)
        Trc_Booth_serve_Entry(value);
    else if (strcmp(command, "leave") == 0)
        Trc_Booth_serve_Exit();
    else if (strcmp(command, "assert") == 0)
        Assert_Booth_true(!value);
    return (int)getpid();
}

int main(void)
{
    input = stdin;
    for (char line[2000]; fgets(line, sizeof line, input);) {
        line[strcspn(line, "\n")] = '\0';
        char *value = line + strcspn(line, " ");
        if (*value)
            *value++ = '\0';
        if (strcmp(line, "in") == 0)
            fprintf(child, "%s\n", value);
        else if (strcmp(line, "fork") != 0 || fork_child())
            printf("%d\n", obey(line, value));
        fflush(NULL);
    }
    return 0;
}
