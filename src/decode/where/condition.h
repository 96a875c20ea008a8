/* An expression that is bound to a tracepoint: names have become fields, and constants numbers. */
#ifndef DECODE_WHERE_CONDITION_H
#define DECODE_WHERE_CONDITION_H

#include "base/spelling.h"
#include "decode/where/syntax.h"

/* What a test takes from a record. */
typedef enum Probe {
    PROBE_FIELD_NUMBER,
    PROBE_FIELD_TICKS, /* a span of them, in nanoseconds */
    PROBE_FIELD_FLAGS, /* whether it has all those of the number */
    PROBE_FIELD_BYTES,
    PROBE_FIELD_TEXT, /* as its meaning shows it */
    PROBE_MESSAGE,
    PROBE_THREAD_ID,
    PROBE_THREAD_NAME,
    PROBE_PID,
    PROBE_DURATION,
} Probe;

typedef struct Test {
    Probe probe;
    uint32_t field;
    Operator relation;
    Number number;
    Span text;
} Test;

/* With no parts, ALL always holds and ANY never does. */
struct Condition {
    Junction junction;
    ARRAY_OF(const Condition *) parts;
    Test test; /* without a junction */
};

/* evaluate.c */
bool test_integer(const Test *test, uint64_t bits, bool is_signed);
bool test_text(const Test *test, const char *text, size_t length);

/* tests.c. These two make a test, and return NULL or else what the name has to be compared with. */
const char *make_topic_test(const Comparison *comparison, Test *test);
const char *make_field_test(Arena *arena, const Comparison *comparison, const TdfField *field,
                            unsigned encoding, Test *test);
/* By a path such as heap.used. */
bool find_field(const TdfTracepoint *tracepoint, const char *path, uint32_t *index);

/* constants.c */
/* A constant of an enum, errno, signal or bool, or flags as in read|0x40, as the field holds it. */
bool find_constant(Arena *arena, const TdfField *field, unsigned encoding, const char *text,
                   Number *number);
/* Offers the field's constants in place of the first word of the text that is none. */
Speller spell_constant(Arena *arena, const TdfField *field, unsigned encoding, const char *text);

#endif
