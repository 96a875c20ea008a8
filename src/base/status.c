#include "base/status.h"

#include "base/buffer.h"
#include "base/escape.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void complain(const char *format, ...)
{
    Buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);

    Buffer line = {0};
    buffer_add_string(&line, "tdfc: ");
    escape_for_terminal(&line, message.data, message.length);
    buffer_add_char(&line, '\n');
    fwrite(line.data, 1, line.length, stderr);
    buffer_free(&line);
    buffer_free(&message);
}

bool complain_errno(const char *action, const char *path)
{
    complain("cannot %s %s: %s", action, path, strerror(errno));
    return false;
}

bool wants_colour(int descriptor)
{
    const char *declined = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if ((declined && *declined) || (terminal && strcmp(terminal, "dumb") == 0))
        return false;
    return isatty(descriptor);
}
