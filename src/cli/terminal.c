/* What the commands say on standard error. */
#include "base/escape.h"
#include "base/system.h"
#include "cli/cli.h"
#include "cli/progress.h"

#include <stdio.h>
#include <stdlib.h>

static void print_problem(const Reporter *reporter, const char *message)
{
    (void)reporter;
    progress_clear();
    Buffer line = {0};
    buffer_add_string(&line, "tdfc: ");
    escape_string_for_terminal(&line, message);
    buffer_add_char(&line, '\n');
    fwrite(line.data, 1, line.length, stderr);
    buffer_free(&line);
}

const Reporter terminal = {print_problem};

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vreport_problem(&terminal, format, arguments);
    va_end(arguments);
}

Status usage_error(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vreport_problem(&terminal, format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'tdfc %s%s--help'.\n", command ? command : "", command ? " " : "");
    return STATUS_FAILURE;
}

void complain_of_no_memory(void)
{
    progress_clear();
    fputs("tdfc: out of memory\n", stderr);
}

bool wants_colour(int descriptor)
{
    const char *declined = getenv("NO_COLOR");
    const char *kind = getenv("TERM");
    if ((declined && *declined) || (kind && strcmp(kind, "dumb") == 0))
        return false;
    return is_terminal(descriptor);
}
