/*
 * musl is built without unwinding tables, so a crash in abort or strlen would have one frame. Code
 * without tables is *bare*. This looks up the stack for the first word that points after a call in
 * code that is not bare.
 *
 * Such a word may be left over from a call that has returned, in a part of a bare frame that was
 * never written. So each is tried, by unwinding from it. The chain of a stale one leads to
 * something that is no return address, or else to the live call, which went to bare code and so
 * cannot have made the frame below. A true chain goes on, or ends where bare code called back.
 *
 * Bare code may have saved the frame pointer and changed it. So that is tried first as it is, and
 * then as each of the words that were passed over.
 */
#include "runtime/stack/search.h"

#include "runtime/stack/cfi.h"
#include "runtime/stack/stack.h"

#if defined(SEARCHES_FOR_CALLERS)
enum { MOST_SEARCHED_BYTES = 8 << 10, MOST_TRIED_FRAMES = 32, LONGEST_CALL = 7 };
enum { OP_CALL = 0xE8, OP_INDIRECT = 0xFF, CALL_BY_SLOT = 0x15, JUMP_BY_SLOT = 0x25 };

typedef struct Search {
    const Pool *pool;
    Unwinder *start;
} Search;

static bool has_tables(const Search *search, uintptr_t address, LoadedObject *object)
{
    FrameInfo info;
    return tdfrt__find_object(search->pool, address, object) &&
           tdfrt__find_frame_info(object->frame_index, address, &info);
}

/* `end` follows an instruction whose last four bytes are a distance from there. */
static uintptr_t operand_before(const Search *search, uintptr_t end)
{
    int32_t distance = 0;
    tdfrt__peek(search->start, end - sizeof distance, &distance, sizeof distance);
    return end + (uintptr_t)(intptr_t)distance;
}

static uintptr_t word_at(const Search *search, uintptr_t address)
{
    uintptr_t word = 0;
    tdfrt__peek(search->start, address, &word, sizeof word);
    return word;
}

/* A stub of the PLT may have endbr64 and a prefix before its jump. */
static uintptr_t past_stub(const Search *search, uintptr_t target)
{
    enum { ENDBR_SIZE = 4, PREFIX = 0xF2, JUMP_SIZE = 6 };
    uint8_t code[ENDBR_SIZE + 1 + 2];
    if (!tdfrt__peek(search->start, target, code, sizeof code))
        return 0;
    size_t at = memcmp(code, "\xF3\x0F\x1E\xFA", ENDBR_SIZE) == 0 ? ENDBR_SIZE : 0;
    at += code[at] == PREFIX;
    bool is_stub = code[at] == OP_INDIRECT && code[at + 1] == JUMP_BY_SLOT;
    return is_stub ? word_at(search, operand_before(search, target + at + JUMP_SIZE)) : target;
}

typedef enum Call { CALL_NONE, CALL_TO_BARE_CODE, CALL_OTHER } Call;

static Call call_before(const Search *search, uintptr_t pc)
{
    uint8_t code[LONGEST_CALL];
    const uint8_t *end = code + sizeof code;
    if (!tdfrt__peek(search->start, pc - sizeof code, code, sizeof code))
        return CALL_NONE;
    uintptr_t target = 0;
    if (end[-5] == OP_CALL)
        target = past_stub(search, operand_before(search, pc));
    else if (end[-6] == OP_INDIRECT && end[-5] == CALL_BY_SLOT)
        target = word_at(search, operand_before(search, pc));
    LoadedObject object;
    if (target && tdfrt__find_object(search->pool, target, &object))
        return has_tables(search, target, &object) ? CALL_OTHER : CALL_TO_BARE_CODE;
    for (const uint8_t *at = code; at + 1 < end; at++)
        if (at[0] == OP_INDIRECT && (at[1] >> 3 & 7) == 2) /* through a register or memory */
            return CALL_OTHER;
    return CALL_NONE;
}

static bool has_sound_chain(const Search *search, Unwinder unwinder)
{
    LoadedObject object;
    for (int frame = 0; frame < MOST_TRIED_FRAMES; frame++) {
        if (!has_tables(search, unwinder_place(&unwinder), &object))
            return tdfrt__find_object(search->pool, unwinder.registers.pc, &object);
        if (!tdfrt__step(&unwinder, object.frame_index, 0))
            return false;
        if (call_before(search, unwinder.registers.pc) != CALL_OTHER)
            return tdfrt__step_from_handler(&unwinder);
    }
    return true;
}

static bool try_return_address(const Search *search, uintptr_t place, uintptr_t pc)
{
    const Registers *start = &search->start->registers;
    Unwinder caller = *search->start;
    caller.is_exact = false;
    caller.registers.pc = pc;
    caller.registers.known = UINT64_C(1) << REGISTER_STACK | UINT64_C(1) << REGISTER_FRAME;
    caller.registers.values[REGISTER_STACK] = place + sizeof pc;
    for (uintptr_t saved = place; !has_sound_chain(search, caller);) {
        do {
            if (saved <= start->values[REGISTER_STACK])
                return false;
            saved -= sizeof saved;
            caller.registers.values[REGISTER_FRAME] = word_at(search, saved);
        } while (caller.registers.values[REGISTER_FRAME] - place >= LARGEST_FRAME);
    }
    *search->start = caller;
    return true;
}

bool tdfrt__search_for_caller(const Pool *pool, Unwinder *unwinder)
{
    Search search = {pool, unwinder};
    LoadedObject object;
    if (!unwinder->asks_kernel || has_tables(&search, unwinder_place(unwinder), &object))
        return false;
    uintptr_t top = unwinder->registers.values[REGISTER_STACK];
    for (uintptr_t place = top; place - top < MOST_SEARCHED_BYTES; place += sizeof place) {
        uintptr_t pc = word_at(&search, place);
        if (has_tables(&search, pc - 1, &object) && call_before(&search, pc) != CALL_NONE &&
            try_return_address(&search, place, pc))
            return true;
    }
    return false;
}
#endif
