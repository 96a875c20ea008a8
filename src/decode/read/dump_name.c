#include "decode/read/dump_name.h"

#include "base/text.h"

#include <time.h>

/* Reads a number and the dot after it. */
static bool scan_part(const char **cursor, uint64_t most, uint64_t *value)
{
    return scan_number(cursor, most, value) && *(*cursor)++ == '.';
}

static DumpName parse_at(const char *cursor)
{
    uint64_t date;
    uint64_t time;
    uint64_t pid;
    uint64_t sequence;
    if (!scan_part(&cursor, 99991231, &date) || date < 19700101 ||
        !scan_part(&cursor, 235960, &time) || !scan_part(&cursor, UINT32_MAX, &pid) ||
        !scan_number(&cursor, UINT32_MAX, &sequence))
        return (DumpName){0};
    struct tm parts = {.tm_year = (int)(date / 10000) - 1900,
                       .tm_mon = (int)(date / 100 % 100) - 1,
                       .tm_mday = (int)(date % 100),
                       .tm_hour = (int)(time / 10000),
                       .tm_min = (int)(time / 100 % 100),
                       .tm_sec = (int)(time % 100)};
    return (DumpName){(uint32_t)pid, (uint32_t)sequence, (int64_t)timegm(&parts) * 1000};
}

DumpName parse_dump_name(const char *path)
{
    DumpName name = {0};
    for (const char *c = path; *c; c++) {
        if (*c == '/' || *c == '\\') /* a javacore from Windows tells its path too */
            name = (DumpName){0};
        else if (!name.pid && (c == path || !is_digit(c[-1])))
            name = parse_at(c);
    }
    return name;
}
