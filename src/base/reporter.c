#include "base/reporter.h"

#include "base/buffer.h"

#include <errno.h>

void vreport_problem(const Reporter *reporter, const char *format, va_list arguments)
{
    if (!reporter)
        return;
    Buffer message = {0};
    buffer_vformat(&message, format, arguments);
    reporter->receive(reporter, buffer_string(&message));
    buffer_free(&message);
}

void report_problem(const Reporter *reporter, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vreport_problem(reporter, format, arguments);
    va_end(arguments);
}

bool report_errno(const Reporter *reporter, const char *action, const char *path)
{
    report_problem(reporter, "cannot %s %s: %s", action, path, strerror(errno));
    return false;
}
