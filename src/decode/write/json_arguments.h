/* A record's arguments as JSON, for the JSON lines and for Perfetto. */
#ifndef DECODE_WRITE_JSON_ARGUMENTS_H
#define DECODE_WRITE_JSON_ARGUMENTS_H

#include "decode/output_format.h"

/*
 * Adds a member for each argument, and may overwrite the job's scratch buffer. Returns false if a
 * string or a character has bytes that are not UTF-8.
 */
bool add_json_arguments(Job *job, const BoundRecord *bound);
/* The same, faster, with keys that were made once for the point. */
typedef struct ArgumentKeys ArgumentKeys;
const ArgumentKeys *prepare_argument_keys(Arena *arena, const Point *point);
bool add_keyed_arguments(Job *job, const BoundRecord *bound, const ArgumentKeys *keys);
/* Adds an object that gives in hex each argument with such bytes. */
void add_raw_arguments(Job *job, const char *key, const BoundRecord *bound);
/*
 * Adds an array that names the arguments that a pack has removed, unless it left the record whole.
 */
void add_removed_arguments(Json *json, const char *key, const BoundRecord *bound);
/* The members `args`, `raw_args` and `removed`, as JSON lines have them. */
void add_json_values(Job *job, const BoundRecord *bound);
/* The members that are the same for each record of a point. */
void add_json_point(Json *json, const Point *point);

/* Adds an object with the unit of each field that has one, unless there is none. */
void add_units(Json *json, const char *key, const TdfTracepoint *tracepoint);

JSON_INLINE void add_json_time(Job *job, const char *key, int64_t ns)
{
    add_date_time(json_begin_string(&job->json, key), &job->presentation.calendar, ns);
    json_end_string(&job->json);
}

/* The members that say which signal it was, and why it came. */
void add_json_crash(Json *json, const TraceCrash *crash);

#endif
