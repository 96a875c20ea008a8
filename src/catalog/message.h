/* The inside of a TdfMessage, for the code that reads values and the code that prints them. */
#ifndef CATALOG_MESSAGE_H
#define CATALOG_MESSAGE_H

#include "catalog/plan.h"

typedef struct Value {
    TdfValueClass value_class;
    int32_t width; /* what was recorded for a star */
    int32_t precision;
    union {
        uint64_t integer; /* sign-extended if signed */
        struct {
            double real;
            double remainder; /* of a long double */
        };
        struct {
            const char *string;
            size_t length;
        };
    };
} Value;

enum { FIELD_SET_SIZE = 256 };

/* Fields of one tracepoint, by index. */
typedef struct FieldSet {
    uint64_t words[FIELD_SET_SIZE / 64];
} FieldSet;

static inline void field_set_add(FieldSet *set, uint32_t field)
{
    set->words[field / 64] |= UINT64_C(1) << field % 64;
}

static inline bool field_set_has(const FieldSet *set, uint32_t field)
{
    return set->words[field / 64] >> field % 64 & 1;
}

/* The values of one record. To read another tracepoint's, point `plan` at that one's plan. */
struct TdfMessage {
    const Plan *plan;
    Plan *own_plan; /* that tdf_message_new made, or NULL */
    double ticks_per_second;
    unsigned encoding; /* of the record */
    bool has_removed;
    FieldSet removed; /* valid if it has any; their values are missing */
    Value values[];   /* as the plan has them */
};

/* Of a message that serves any plan of up to so many fields. It must start as zeros. */
static inline size_t message_size(uint32_t field_count)
{
    return sizeof(TdfMessage) + (PREFIX_COUNT + field_count) * sizeof(Value);
}

static inline const Value *field_value(const TdfMessage *message, uint32_t field)
{
    return &message->values[PREFIX_COUNT + field];
}

#define REMOVED_MARK "[removed]"

static inline bool is_removed(const TdfMessage *message, uint32_t field)
{
    return message->has_removed && field < message->plan->field_count &&
           field_set_has(&message->removed, field);
}

/*
 * As tdf_message_read, for bytes that lack the values of some fields. Unless `starts` is NULL, it
 * receives where each value of the plan starts, and where the last one ends.
 */
TdfStatus tdf__read_without(TdfMessage *message, unsigned encoding, const void *bytes, size_t size,
                            const FieldSet *removed, const uint8_t **starts);

/* Of the class MISSING if the tracepoint's records lack it. */
static inline const Value *prefix_of(const TdfMessage *message, PrefixIndex index)
{
    static const Value missing;
    return message->plan->first_value == 0 ? &message->values[index] : &missing;
}

#endif
