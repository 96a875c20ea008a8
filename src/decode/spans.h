/*
 * The one pairing of entries with exits. An exit can end only an entry of its family; see
 * decode/families.h. From its entry to its end a pair is *open*, and holds a *slot*: a small number
 * under which the caller can keep its own data in an array.
 *
 * Most pairs are *stacked*. Each thread has a stack of open entries. An exit closes the innermost
 * one of its family, and of its method if it is Java's. It *abandons* those inside that, whose
 * exits never came. So a missing record does not shift all the others.
 *
 * Where entries and exits have a key, pairs are *keyed* instead. They are on no stack, overlap
 * freely, and may end on any thread of their process. A forked child does not inherit them, since
 * equal descriptors or addresses soon mean different things there. An exit that has no key closes
 * the latest keyed entry of its family on its own thread.
 *
 * No pair spans a loss of records on the thread of its entry or of its exit, and no keyed pair
 * spans a loss that belongs to no thread.
 */
#ifndef DECODE_SPANS_H
#define DECODE_SPANS_H

#include "decode/by_thread.h"
#include "decode/families.h"

/* What is open is limited, so that missing exits cannot use up time and memory. */
enum { SPANS_DEPTH = 256, SPANS_OUTER = 64, SPANS_FORGOTTEN = 128, SPANS_KEYS = 100000 };

typedef struct OpenPair {
    const Point *point;        /* these three are its entry's */
    const TraceThread *thread; /* under a tail, valid only while the thread is there */
    int64_t time_ns;
    uint64_t identity; /* equal for equal keys or methods; 0 if it has neither */
    bool is_keyed;

    /* The rest is the pairing's own. */
    const Family *family;
    uint64_t process;
    uint64_t losses; /* that came before it */
    uint32_t home;   /* the index of the thread that lists it */
    uint32_t next;   /* in its bucket, or among the free slots */
    struct Neighbours {
        uint32_t older;
        uint32_t newer;
    } neighbours[2];
} OpenPair;

typedef enum Abandonment {
    ABANDONED_NO_EXIT,    /* an outer pair closed, or its key was entered again */
    ABANDONED_LOSS,       /* its exit may be among the lost records */
    ABANDONED_NO_ROOM,    /* it was the oldest of too many */
    ABANDONED_UNFINISHED, /* it was open at spans_finish, or when its thread's index was reused */
} Abandonment;

/* Of a stack, the innermost comes first. The slot is free when it returns. */
typedef void AbandonmentListener(void *context, uint32_t slot, Abandonment why);

/* Keyed pairs in the order of their entries. */
typedef struct PairList {
    uint32_t oldest;
    uint32_t newest;
    uint32_t count;
} PairList;

typedef struct Spans {
    Arena *arena;
    Families families;
    bool keeps_innermost; /* of too many open entries; otherwise the new ones pair with nothing */
    AbandonmentListener *listener;
    void *context;

    ARRAY_OF(struct ThreadPairs) threads; /* by index */
    ARRAY_OF(OpenPair) pairs;             /* by slot; 0 is never used */
    uint32_t free_slot;
    PairList keyed;
    uint32_t *buckets;
    size_t bucket_count;
    uint64_t losses;
    TdfMessage *values;
} Spans;

typedef enum SpanRole {
    SPAN_NONE,
    SPAN_OPENS,
    SPAN_CLOSES,
    /* With keeps_innermost: it opens, once the SPANS_FORGOTTEN after the SPANS_OUTER are gone. */
    SPAN_DISPLACES,
} SpanRole;

/* What a record does. */
typedef struct SpanStep {
    SpanRole role;
    uint32_t slot;      /* of the pair that it opens or closes; otherwise 0 */
    bool is_keyed;      /* that pair */
    uint32_t stacked;   /* entries that stay on its thread's stack around the record */
    uint32_t depth;     /* for indentation: those, and a few of the thread's keyed ones */
    uint32_t abandoned; /* entries that leave the stack before it, without an exit */
} SpanStep;

/* All its memory is in the traces' arena. */
void spans_init(Spans *spans, const TraceSet *traces);
/* Asks to hear of each pair that ends without an exit, before the step that causes it returns. */
void spans_listen(Spans *spans, AbandonmentListener *listener, void *context);
/* For a thread that is new since spans_init. It has no open entries. */
void spans_meet(Spans *spans, const TraceThread *thread);
/* Takes each record in turn, notices too. It needs no values: it reads those that it wants. */
SpanStep spans_step(Spans *spans, const BoundRecord *bound);
/* Abandons all that is open. */
void spans_finish(Spans *spans);

/* Valid until the next step, even if the last one closed it. */
static inline const OpenPair *spans_pair(const Spans *spans, uint32_t slot)
{
    return &spans->pairs.items[slot];
}

/* How many entries a thread's stack holds. */
size_t spans_depth(const Spans *spans, const TraceThread *thread);

/* The length of what an entry's name has in common with its exits, or else of its whole name. */
size_t span_name_length(Spans *spans, const Point *point);
/* Whether the point's calls differ in name, as Java's do. */
bool names_each_call(Spans *spans, const Point *point);
/*
 * Adds the name of the call that an entry opens: a Java method, as in Shop.sell(I)I, or else the
 * stem. For another point that has a name, it adds that. It needs no values. Not escaped.
 */
void add_call_name(Buffer *out, Spans *spans, const BoundRecord *bound);

#endif
