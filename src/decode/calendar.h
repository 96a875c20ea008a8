/* Durations, and wall time in a time zone, as text. */
#ifndef DECODE_CALENDAR_H
#define DECODE_CALENDAR_H

#include "base/buffer.h"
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

#endif
