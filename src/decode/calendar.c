#include "decode/calendar.h"

#include "base/digits.h"
#include "base/text.h"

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

static inline void add_time(Buffer *out, Calendar *calendar, int64_t ns, size_t skipped)
{
    int64_t second = (int64_t)((uint64_t)ns / NS_PER_SECOND);
    if (second + 1 != calendar->second)
        calendar_turn_to(calendar, second);
    size_t length = sizeof calendar->date_time - 1 - skipped;
    char *text = buffer_reserve(out, length + 10);
    memcpy(text, calendar->date_time + skipped, length);
    text[length] = '.';
    uint32_t fraction = (uint32_t)(ns - second * NS_PER_SECOND);
    text[length + 1] = (char)('0' + fraction / 100000000);
    store_characters(text + length + 2,
                     eight_decimal_digits(fraction % 100000000) | EACH_BYTE('0'));
    out->length += length + 10;
}

void add_time_of_day(Buffer *out, Calendar *calendar, int64_t ns)
{
    add_time(out, calendar, ns, strlen("2000-01-01T"));
}

void add_date_time(Buffer *out, Calendar *calendar, int64_t ns)
{
    add_time(out, calendar, ns, 0);
    buffer_add_string(out, calendar->zone);
}
