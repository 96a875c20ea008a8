/* What the header of an OMR trace says, for an output that lays it out in its own way. */
#ifndef DECODE_READ_OMR_DESCRIPTION_H
#define DECODE_READ_OMR_DESCRIPTION_H

#include "decode/record.h"

/* What the header lacks is NULL, empty or 0. No text is escaped. */
typedef struct OmrDescription {
    const char *service_level;
    StringList startup; /* OpenJ9 has one string, with a line for each option */
    StringList activation;
    const char *architecture;
    const char *processor;
    const char *clock;
    uint32_t processors;
    uint32_t word_bits;
    uint32_t generations;
    bool says_big_endian;
} OmrDescription;

/* NULL for a trace of another format. */
const OmrDescription *omr_description_of(const Trace *trace);

#endif
