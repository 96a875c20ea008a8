/* Reads the call frame information that an object carries for exceptions. It only reads memory. */
#ifndef RUNTIME_STACK_CFI_H
#define RUNTIME_STACK_CFI_H

#include "runtime/stack/registers.h"

/* Where a register's value in the caller is found. */
typedef enum RuleKind {
    RULE_UNDEFINED,
    RULE_SAVED,    /* at the frame's address plus the operand */
    RULE_VALUE,    /* it is that sum */
    RULE_REGISTER, /* in the register that the operand numbers */
    RULE_SAVED_AT_EXPRESSION,
    RULE_EXPRESSION,
} RuleKind;

/* How to get from a frame to its caller's. The operand of an expression is its distance from
 * `base`. */
typedef struct FrameRules {
    uint64_t changed; /* a bit for each register that has a rule; the others keep their values */
    uint8_t kinds[REGISTER_COUNT];
    int32_t operands[REGISTER_COUNT];
    /* The frame's address: a register plus an offset, or else an expression. */
    uint32_t address_register;
    int32_t address_offset;
    const uint8_t *address_expression;
} FrameRules;

typedef struct FrameInfo {
    FrameRules rules;
    const uint8_t *base;
    uint32_t return_register;
    bool is_signal_frame; /* its caller was interrupted, and did not call */
} FrameInfo;

/* `index` is the object's .eh_frame_hdr. Returns false if it does not describe the address. */
bool tdfrt__find_frame_info(const uint8_t *index, uintptr_t pc, FrameInfo *info);

static inline uint64_t take_uleb(const uint8_t **cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*cursor)++;
        value |= shift < 64 ? (uint64_t)(byte & 0x7F) << shift : 0;
        if (byte < 0x80)
            return value;
    }
}

static inline int64_t take_sleb(const uint8_t **cursor)
{
    const uint8_t *start = *cursor;
    uint64_t value = take_uleb(cursor);
    size_t bits = 7 * (size_t)(*cursor - start);
    uint64_t sign = bits < 64 ? UINT64_C(1) << (bits - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

static inline uint64_t take_fixed(const uint8_t **cursor, size_t size, bool is_signed)
{
    uint64_t value = load_integer(*cursor, size, HOST_IS_BIG_ENDIAN);
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    *cursor += size;
    return (value ^ sign) - sign;
}

#endif
