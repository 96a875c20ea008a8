/* The rows of a timeline: their ids and names, and the events that stand on them. */
#ifndef DECODE_WRITE_PERFETTO_TRACKS_H
#define DECODE_WRITE_PERFETTO_TRACKS_H

#include "decode/output_format.h"

/* A thread, or a lane, which viewers take for one. */
typedef struct Track {
    uint32_t pid;
    uint32_t tid;
    uint32_t length;
    char members[sizeof "\",\"pid\":4294967295,\"tid\":4294967295,\"ts\":"]; /* between phase and
                                                                                time */
} Track;

typedef struct Tracks {
    Job *job;
    int64_t origin_ns;
    const Track **of_thread; /* by index; NULL until the thread is named */
    Map taken;               /* real ids */
    uint32_t next_substitute;
    uint32_t next_keyed;
} Tracks;

/* Names the processes. */
void tracks_init(Tracks *tracks, Job *job, int64_t origin_ns);

void name_thread(Tracks *tracks, const TraceThread *thread);

/* A process's nobody has that of its main thread. */
static inline const Track *track_of(Tracks *tracks, const TraceThread *thread)
{
    if (!tracks->of_thread[thread->index])
        name_thread(tracks, thread);
    return tracks->of_thread[thread->index];
}

/* One more track for a thread's spans, or for keyed pairs of that name. Numbers start at 1. */
const Track *add_span_lane(Tracks *tracks, const TraceThread *thread, size_t number);
const Track *add_keyed_lane(Tracks *tracks, uint32_t pid, const char *name, size_t number);

/* With three decimals. */
void add_microseconds(Buffer *out, int64_t ns);

JSON_INLINE void add_letter(Json *json, const char *key, char letter)
{
    buffer_add_char(json_begin_string(json, key), letter);
    json_end_string(json);
}

/* Opens an event's object. */
void begin_event(const Tracks *tracks, char phase, const Track *track, int64_t time_ns);

/* Ends the event's arguments, and the event. */
static inline void end_event(Json *json)
{
    json_end_object(json);
    json_end_object(json);
}

#endif
