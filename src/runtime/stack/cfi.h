/* Reads the call frame information that an object carries for exceptions. It only reads memory. */
#ifndef RUNTIME_STACK_CFI_H
#define RUNTIME_STACK_CFI_H

#include "runtime/stack/cursor.h"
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

/* How to get to a frame's caller. An expression is given by its distance from `base`. */
typedef struct FrameRules {
    uint64_t changed; /* a bit for each register that has a rule; the others keep their values */
    uint8_t kinds[REGISTER_COUNT];
    int32_t operands[REGISTER_COUNT];
    /* The frame's address: a register plus an offset, or else an expression. */
    uint32_t address_register;
    int32_t address_offset;
    int32_t address_expression; /* or 0 */
} FrameRules;

typedef struct FrameInfo {
    FrameRules rules;
    Cursor base;
    uint32_t return_register;
    bool is_signal_frame; /* its caller was interrupted, and did not call */
} FrameInfo;

/* `index` is at the object's .eh_frame_hdr. Returns false if it does not describe the address. */
bool tdfrt__find_frame_info(Cursor index, uintptr_t pc, FrameInfo *info);

#endif
