#include "decode/calendar.h"

#include "base/digits.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static bool parse_offset(const char *text, int *minutes)
{
    int sign = *text == '-' ? -1 : 1;
    if (*text != '+' && *text != '-')
        return false;
    const char *digits = ++text;
    uint64_t hours;
    uint64_t rest = 0;
    if (!scan_number(&text, 2359, &hours))
        return false;
    if (text - digits > 2) {
        rest = hours % 100;
        hours /= 100;
    } else if (*text == ':') {
        text++;
        if (!scan_number(&text, 59, &rest))
            return false;
    }
    *minutes = sign * (int)(hours * 60 + rest);
    return !*text && hours < 24 && rest < 60;
}

bool parse_time_zone(const char *text, Calendar *calendar)
{
    const char *end = text + strlen(text);
    *calendar = (Calendar){.is_local = spells(text, end, "local")};
    return calendar->is_local || spells(text, end, "UTC") || spells(text, end, "Z") ||
           parse_offset(text, &calendar->offset_minutes);
}

void calendar_turn_to(Calendar *calendar, int64_t second)
{
    calendar->second = second + 1;
    time_t time = (time_t)second;
    struct tm parts = {0};
    if (calendar->is_local && localtime_r(&time, &parts))
        calendar->offset_minutes = (int)(parts.tm_gmtoff / 60);
    time += (time_t)calendar->offset_minutes * 60;
    gmtime_r(&time, &parts);
    strftime(calendar->date_time, sizeof calendar->date_time, "%Y-%m-%dT%H:%M:%S", &parts);
    unsigned offset = (unsigned)abs(calendar->offset_minutes);
    snprintf(calendar->zone, sizeof calendar->zone, offset ? "%c%02u:%02u" : "Z",
             calendar->offset_minutes < 0 ? '-' : '+', offset / 60 % 24, offset % 60);
}

void add_time_of_day(Buffer *out, Calendar *calendar, int64_t ns)
{
    buffer_end_at(out, put_time_of_day(buffer_reserve(out, LONGEST_TIME), calendar, ns));
}

void add_date_time(Buffer *out, Calendar *calendar, int64_t ns)
{
    buffer_end_at(out, put_date_time(buffer_reserve(out, LONGEST_TIME), calendar, ns));
}

/* Without printf, since a trace may hold millions of spans. */
static void add_three_digits(Buffer *out, uint64_t ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s"};
    uint64_t last_place = 1;
    unsigned dropped = 0;
    for (; ns + last_place / 2 >= 1000 * last_place; dropped++)
        last_place *= 10;
    uint64_t digits = (ns + last_place / 2) / last_place;
    unsigned decimals = (3 - dropped % 3) % 3;
    uint64_t one = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
    buffer_add_decimal(out, digits / one, 1);
    if (decimals) {
        buffer_add_char(out, '.');
        buffer_add_decimal(out, digits % one, decimals);
    }
    buffer_add_string(out, units[(dropped + 2) / 3]);
}

void add_duration(Buffer *out, int64_t ns)
{
    int64_t seconds = ns / NS_PER_SECOND;
    if (seconds >= 86400)
        buffer_format(out, "%" PRId64 " d %" PRId64 " h", seconds / 86400, seconds / 3600 % 24);
    else if (seconds >= 3600)
        buffer_format(out, "%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 600)
        buffer_format(out, "%" PRId64 " min", seconds / 60);
    else
        add_three_digits(out, ns > 0 ? (uint64_t)ns : 0);
}
