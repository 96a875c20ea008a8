/* Durations, and wall time in a time zone, as text. */
#ifndef DECODE_CALENDAR_H
#define DECODE_CALENDAR_H

#include "base/buffer.h"
#include "base/digits.h"
#include "decode/clock.h"

/* A time zone, and the text of the second last formatted in it. Zero-initialised, it is UTC. */
typedef struct Calendar {
    bool is_local;
    int offset_minutes;
    int64_t second; /* plus one */
    char date_time[sizeof "2000-01-01T00:00:00"];
    char zone[sizeof "+00:00"];
} Calendar;

/* Takes UTC, local, or an offset such as +05:30. */
bool parse_time_zone(const char *text, Calendar *calendar);

/* Sets the offset, which in a local zone depends on the date, to that of a second since 1970. */
void calendar_turn_to(Calendar *calendar, int64_t second);

/* 12:34:56.123456789 */
void add_time_of_day(Buffer *out, Calendar *calendar, int64_t ns);
/* RFC 3339, with nanoseconds. */
void add_date_time(Buffer *out, Calendar *calendar, int64_t ns);
/* "1.25 ms", "3 h 20 min", for `ns` that are not negative. */
void add_duration(Buffer *out, int64_t ns);

/* The next ones write the same in place, and return the end. They need so much room. */
enum { LONGEST_TIME = sizeof "2000-01-01T00:00:00.000000000+00:00" };

static inline char *put_time_from(char *text, Calendar *calendar, int64_t ns, size_t skipped)
{
    int64_t second = (int64_t)((uint64_t)ns / NS_PER_SECOND);
    if (second + 1 != calendar->second)
        calendar_turn_to(calendar, second);
    text = put_piece(text, calendar->date_time + skipped, sizeof calendar->date_time - 1 - skipped);
    uint32_t fraction = (uint32_t)(ns - second * NS_PER_SECOND);
    text[0] = '.';
    text[1] = (char)('0' + fraction / 100000000);
    store_characters(text + 2, eight_decimal_digits(fraction % 100000000) | EACH_BYTE('0'));
    return text + 10;
}

static inline char *put_time_of_day(char *text, Calendar *calendar, int64_t ns)
{
    return put_time_from(text, calendar, ns, strlen("2000-01-01T"));
}

static inline char *put_date_time(char *text, Calendar *calendar, int64_t ns)
{
    text = put_time_from(text, calendar, ns, 0);
    memcpy(text, calendar->zone, sizeof calendar->zone);
    return text + (calendar->offset_minutes ? sizeof calendar->zone - 1 : strlen("Z"));
}

#endif
