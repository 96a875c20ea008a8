/* The rows of a timeline: their ids and names, and the events that stand on them. */
#ifndef DECODE_WRITE_PERFETTO_TRACKS_H
#define DECODE_WRITE_PERFETTO_TRACKS_H

#include "decode/output_format.h"

/* A thread, or a lane, which viewers take for one. */
typedef struct Track {
    uint32_t pid;
    uint32_t tid;
} Track;

typedef struct Tracks {
    Job *job;
    int64_t origin_ns;
    Track *of_thread; /* by index; a tid is 0 until the thread is named */
    Map taken;        /* real ids */
    uint32_t next_substitute;
} Tracks;

/* Names the processes. */
void tracks_init(Tracks *tracks, Job *job, int64_t origin_ns);

void name_thread(Tracks *tracks, const TraceThread *thread);

/* A process's nobody has that of its main thread. */
static inline Track track_of(Tracks *tracks, const TraceThread *thread)
{
    if (!tracks->of_thread[thread->index].tid)
        name_thread(tracks, thread);
    return tracks->of_thread[thread->index];
}

/* One more track in a process. Its name is the two parts, and a number unless that is 1. */
Track add_lane(Tracks *tracks, uint32_t pid, const char *owner, const char *what, size_t number);

JSON_INLINE void add_microseconds(Json *json, const char *key, int64_t ns)
{
    json_unsigned(json, key, (uint64_t)ns / 1000);
    buffer_add_char(json->out, '.');
    buffer_add_decimal(json->out, (uint64_t)ns % 1000, 3);
}

JSON_INLINE void add_letter(Json *json, const char *key, char letter)
{
    buffer_add_char(json_begin_string(json, key), letter);
    json_end_string(json);
}

/* Opens an event's object. */
void begin_event(const Tracks *tracks, char phase, Track track, int64_t time_ns);

/* Ends the event's arguments, and the event. */
static inline void end_event(Json *json)
{
    json_end_object(json);
    json_end_object(json);
}

#endif
