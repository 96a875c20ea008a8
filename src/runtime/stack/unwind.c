#include "runtime/stack/unwind.h"

#include "runtime/stack/shortcuts.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096, EXPRESSION_DEPTH = 8 };

/* The kernel reads the new mask before it finds that the request makes no sense. */
static bool is_readable(Unwinder *unwinder, uintptr_t address)
{
    enum { NO_REQUEST = -1, MASK_SIZE = 8 };
    uintptr_t page = address & ~(uintptr_t)(SMALLEST_PAGE - 1);
    if (address < SMALLEST_PAGE || address % sizeof address)
        return false;
    if (unwinder->asks_kernel && page != unwinder->readable &&
        syscall(SYS_rt_sigprocmask, NO_REQUEST, address & ~(uintptr_t)(MASK_SIZE - 1), NULL,
                MASK_SIZE) != 0 &&
        errno == EFAULT)
        return false;
    unwinder->readable = page;
    return true;
}

/* Saved registers lie among a sanitizer's red zones. */
__attribute__((no_sanitize("address", "thread"))) static bool
read_word(Unwinder *unwinder, uintptr_t address, uintptr_t *word)
{
    if (!is_readable(unwinder, address))
        return false;
    *word = *(const uintptr_t *)address; // NOLINT(performance-no-int-to-ptr,*NullDereference)
    return true;
}

bool tdfrt__peek(Unwinder *unwinder, uintptr_t address, void *bytes, size_t size)
{
    const uintptr_t word = ~(sizeof address - 1);
    if (!is_readable(unwinder, address & word) ||
        !is_readable(unwinder, (address + size - 1) & word))
        return false;
    memcpy(bytes, (const void *)address, size); // NOLINT(performance-no-int-to-ptr)
    return true;
}

static bool read_register(const Registers *registers, uint64_t number, uintptr_t *value)
{
    if (number >= REGISTER_COUNT || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

/* The operations that compilers, linkers and the C library use for frames. */
typedef enum Operation {
    OP_DEREFERENCE = 0x06,
    OP_CONSTANT_1 = 0x08, /* then of 2, 4 and 8 bytes, each unsigned and signed */
    OP_CONSTANT_8_SIGNED = 0x0F,
    OP_DROP = 0x13,
    OP_AND = 0x1A,
    OP_MINUS = 0x1C,
    OP_TIMES = 0x1E,
    OP_PLUS = 0x22,
    OP_PLUS_CONSTANT,
    OP_SHIFT_LEFT,
    OP_AT_LEAST = 0x2A,
    OP_LITERAL_0 = 0x30,
    OP_LITERAL_31 = 0x4F,
    OP_REGISTER_0 = 0x70,
    OP_REGISTER_31 = 0x8F,
} Operation;

static bool combine(unsigned operation, uintptr_t *left, uintptr_t right)
{
    if (operation == OP_AND)
        *left &= right;
    else if (operation == OP_MINUS)
        *left -= right;
    else if (operation == OP_TIMES)
        *left *= right;
    else if (operation == OP_PLUS)
        *left += right;
    else if (operation == OP_SHIFT_LEFT && right < 8 * sizeof right)
        *left <<= right;
    else if (operation == OP_AT_LEAST)
        *left = (intptr_t)*left >= (intptr_t)right;
    else
        return operation == OP_DROP;
    return true;
}

/* `*value` is on the stack at the start, and is then the result. */
static bool evaluate(Unwinder *unwinder, const FrameInfo *info, intptr_t distance, uintptr_t *value)
{
    Cursor start = moved_by(info->base, (size_t)distance);
    Cursor cursor = take_block(&start);
    uintptr_t stack[EXPRESSION_DEPTH] = {*value};
    uintptr_t *top = stack;
    bool sound = true;
    while (sound && has_more(&cursor) && top < stack + EXPRESSION_DEPTH - 1) {
        unsigned operation = take_byte(&cursor);
        if (operation >= OP_REGISTER_0 && operation <= OP_REGISTER_31) {
            sound = read_register(&unwinder->registers, operation - OP_REGISTER_0, ++top);
            *top += (uintptr_t)take_sleb(&cursor);
        } else if (operation >= OP_LITERAL_0 && operation <= OP_LITERAL_31) {
            *++top = operation - OP_LITERAL_0;
        } else if (operation >= OP_CONSTANT_1 && operation <= OP_CONSTANT_8_SIGNED) {
            *++top = (uintptr_t)take_fixed(&cursor, (size_t)1 << (operation - OP_CONSTANT_1) / 2,
                                           operation % 2);
        } else if (operation == OP_DEREFERENCE) {
            sound = read_word(unwinder, *top, top);
        } else if (operation == OP_PLUS_CONSTANT) {
            *top += (uintptr_t)take_uleb(&cursor);
        } else {
            sound = top > stack && combine(operation, top - 1, *top);
            top -= sound;
        }
    }
    *value = *top;
    return sound && top < stack + EXPRESSION_DEPTH - 1;
}

static bool find_frame_address(Unwinder *unwinder, const FrameInfo *info, uintptr_t *address)
{
    const FrameRules *rules = &info->rules;
    *address = 0;
    if (rules->address_expression
            ? !evaluate(unwinder, info, rules->address_expression, address)
            : !read_register(&unwinder->registers, rules->address_register, address))
        return false;
    *address += rules->address_expression ? 0 : (uintptr_t)(intptr_t)rules->address_offset;
    /* Only a signal leads to another stack. Any other leap comes of a register that was smashed. */
    return info->is_signal_frame ||
           *address - unwinder->registers.values[REGISTER_STACK] < LARGEST_FRAME;
}

static bool recover(Unwinder *unwinder, const FrameInfo *info, unsigned number, uintptr_t frame,
                    uintptr_t *value)
{
    intptr_t operand = info->rules.operands[number];
    *value = frame;
    switch ((RuleKind)info->rules.kinds[number]) {
    case RULE_SAVED:
        return read_word(unwinder, frame + (uintptr_t)operand, value);
    case RULE_VALUE:
        *value += (uintptr_t)operand;
        return true;
    case RULE_REGISTER:
        return read_register(&unwinder->registers, (uint64_t)operand, value);
    case RULE_SAVED_AT_EXPRESSION:
        return evaluate(unwinder, info, operand, value) && read_word(unwinder, *value, value);
    case RULE_EXPRESSION:
        return evaluate(unwinder, info, operand, value);
    default:
        return false;
    }
}

static uintptr_t offset_by(uintptr_t address, intptr_t offset)
{
    return address + (uintptr_t)offset;
}

static bool take_shortcut(Unwinder *unwinder, Shortcut shortcut)
{
    Registers *registers = &unwinder->registers;
    uintptr_t frame;
    if (!shortcut.rule.return_offset ||
        !read_register(registers, shortcut.rule.address_register, &frame))
        return false;
    frame = offset_by(frame, shortcut.rule.address_offset);
    if (frame - registers->values[REGISTER_STACK] >= LARGEST_FRAME ||
        !read_word(unwinder, offset_by(frame, shortcut.rule.return_offset), &registers->pc))
        return false;
    registers->known &= UINT64_C(1) << REGISTER_STACK | UINT64_C(1) << REGISTER_FRAME;
    registers->values[REGISTER_STACK] = frame;
    registers->pc = without_signature(registers->pc);
    unwinder->is_exact = false;
    return registers->pc && (!shortcut.rule.pointer_offset ||
                             read_word(unwinder, offset_by(frame, shortcut.rule.pointer_offset),
                                       &registers->values[REGISTER_FRAME]));
}

__attribute__((noinline)) static bool follow_rules(Unwinder *unwinder, Cursor index, uint64_t key)
{
    FrameInfo info;
    uintptr_t frame;
    if (!tdfrt__find_frame_info(index, unwinder_place(unwinder), &info))
        return false;
    if (key)
        tdfrt__keep_shortcut(key, &info);
    unwinder->lacked_register = !find_frame_address(unwinder, &info, &frame);
    if (unwinder->lacked_register)
        return false;
    Registers caller = unwinder->registers;
    caller.values[REGISTER_STACK] = frame;
    for (uint64_t left = info.rules.changed; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctzll(left);
        caller.known &= ~(UINT64_C(1) << number);
        caller.known |= (uint64_t)recover(unwinder, &info, number, frame, &caller.values[number])
                        << number;
    }
    if (!read_register(&caller, info.return_register, &caller.pc) ||
        !(caller.known >> REGISTER_STACK & 1))
        return false;
    caller.pc = without_signature(caller.pc);
    bool has_moved =
        caller.pc != unwinder->registers.pc || frame != unwinder->registers.values[REGISTER_STACK];
    unwinder->registers = caller;
    unwinder->is_exact = info.is_signal_frame;
    return has_moved && (caller.pc || info.is_signal_frame);
}

bool tdfrt__step(Unwinder *unwinder, Cursor index, uint64_t build)
{
    Shortcut shortcut;
    uint64_t key = build && unwinder->takes_shortcuts ? build ^ unwinder_place(unwinder) : 0;
    if (key && tdfrt__find_shortcut(key, &shortcut))
        return take_shortcut(unwinder, shortcut);
    return CAN_UNWIND && follow_rules(unwinder, index, key);
}

#if defined(HANDLER_RETURN_CODE)
bool tdfrt__step_from_handler(Unwinder *unwinder)
{
    static const uint8_t expected[] = {HANDLER_RETURN_CODE};
    uint8_t code[sizeof expected];
    uintptr_t context = unwinder->registers.values[REGISTER_STACK] + HANDLER_CONTEXT_OFFSET;
    if (!tdfrt__peek(unwinder, unwinder->registers.pc, code, sizeof code) ||
        memcmp(code, expected, sizeof code) != 0 || !is_readable(unwinder, context) ||
        !is_readable(unwinder, context + offsetof(ucontext_t, HANDLER_CONTEXT_PC)))
        return false;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    read_context(&unwinder->registers, (const ucontext_t *)context);
    return unwinder->is_exact = true;
}
#endif

bool tdfrt__step_from_bad_call(Unwinder *unwinder)
{
    Registers *registers = &unwinder->registers;
    if (!CAN_UNWIND || !unwinder->is_exact)
        return false;
    unwinder->is_exact = false;
#if defined(__aarch64__)
    return read_register(registers, REGISTER_LINK, &registers->pc);
#else
    uintptr_t top = registers->values[REGISTER_STACK];
    registers->values[REGISTER_STACK] += sizeof top;
    return read_word(unwinder, top, &registers->pc);
#endif
}
