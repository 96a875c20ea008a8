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

/* The values of one record. To read another tracepoint's, point `plan` at that one's plan. */
struct TdfMessage {
    const Plan *plan;
    Plan *own_plan; /* that tdf_message_new made, or NULL */
    double ticks_per_second;
    unsigned encoding; /* of the record */
    Value values[];    /* as the plan has them */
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

/* Of the class MISSING if the tracepoint's records lack it. */
static inline const Value *prefix_of(const TdfMessage *message, PrefixIndex index)
{
    static const Value missing;
    return message->plan->first_value == 0 ? &message->values[index] : &missing;
}

#endif
