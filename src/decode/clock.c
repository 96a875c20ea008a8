#include "decode/clock.h"

#include "base/digits.h"
#include "base/text.h"
#include "format/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NS_PER_DAY (86400 * NS_PER_SECOND)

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

static void turn_to(Calendar *calendar, int64_t second)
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
        turn_to(calendar, second);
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

/* Reads HH:MM[:SS[.fraction]] into `parts` and the nanoseconds. NULL if it is not there. */
static const char *scan_time_of_day(const char *text, struct tm *parts, int64_t *fraction)
{
    const char *rest = strptime(text, "%H:%M", parts);
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", parts);
    *fraction = 0;
    if (rest && *rest == '.')
        for (int64_t step = NS_PER_SECOND / 10; is_digit(*++rest); step /= 10)
            *fraction += step * (*rest - '0');
    return rest;
}

static bool parse_date_time(const char *time_text, struct tm parts, Calendar calendar, int64_t *ns)
{
    int64_t fraction = 0;
    const char *zone = *time_text ? scan_time_of_day(time_text + 1, &parts, &fraction) : "";
    if (!zone || (*zone && !parse_time_zone(zone, &calendar)))
        return false;
    parts.tm_isdst = -1;
    int64_t seconds =
        calendar.is_local ? mktime(&parts) : timegm(&parts) - (time_t)calendar.offset_minutes * 60;
    int64_t most = LATEST_NS / NS_PER_SECOND;
    *ns = seconds < 0 ? 0 : (seconds < most ? seconds : most) * NS_PER_SECOND + fraction;
    return true;
}

bool parse_moment(const char *text, const Calendar *calendar, Moment *moment)
{
    if (*text == '+' || *text == '-') {
        moment->kind = *text++ == '+' ? MOMENT_AFTER_START : MOMENT_BEFORE_END;
        uint64_t span;
        if (!tdfrt__scan_duration(&text, &span) || *text || span > INT64_MAX / 2)
            return false;
        moment->ns = (int64_t)span;
        return true;
    }
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    moment->kind = rest ? MOMENT_ABSOLUTE : MOMENT_TIME_OF_DAY;
    if (rest)
        return strchr("Tt ", *rest) && parse_date_time(rest, parts, *calendar, &moment->ns);
    rest = scan_time_of_day(text, &parts, &moment->ns);
    moment->ns += (parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec) * NS_PER_SECOND;
    return rest && !*rest;
}

int64_t resolve_moment(Moment moment, Calendar *calendar, int64_t start, int64_t first,
                       int64_t last)
{
    if (moment.kind == MOMENT_AFTER_START)
        return start + moment.ns;
    if (moment.kind == MOMENT_BEFORE_END)
        return last - moment.ns;
    if (moment.kind != MOMENT_TIME_OF_DAY)
        return moment.ns;
    turn_to(calendar, last / NS_PER_SECOND);
    int64_t local = last + (int64_t)calendar->offset_minutes * 60 * NS_PER_SECOND;
    int64_t before = last - ((local - moment.ns) % NS_PER_DAY + NS_PER_DAY) % NS_PER_DAY;
    return first - before > before + NS_PER_DAY - last ? before + NS_PER_DAY : before;
}
