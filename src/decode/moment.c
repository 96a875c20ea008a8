#include "decode/moment.h"

#include "base/text.h"
#include "format/selection.h"

#include <time.h>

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
    calendar_turn_to(calendar, last / NS_PER_SECOND);
    int64_t local = last + (int64_t)calendar->offset_minutes * 60 * NS_PER_SECOND;
    int64_t before = last - ((local - moment.ns) % NS_PER_DAY + NS_PER_DAY) % NS_PER_DAY;
    return first - before > before + NS_PER_DAY - last ? before + NS_PER_DAY : before;
}
