/*
 * OMR's engine reads varargs. On a 64-bit machine each takes a slot of 8 bytes, so a wide integer
 * is merely cut, but the upper half of a narrow one is whatever the slot held. On a 32-bit machine
 * a 64-bit integer takes two slots, so a wrong width shifts all that follow. Even the last is read
 * from the wrong slot where those are aligned or big-endian, which on i386 they are not.
 */
#include "check/compiler/verdict.h"

Verdict judge_passing(Passing passing, Target target)
{
    bool converts = target == TARGET_NATIVE;
    bool takes_word = passing.wanted == WANTS_INTPTR || passing.wanted == WANTS_POINTER;
    bool takes_int = passing.wanted == WANTS_INT32 || passing.wanted == WANTS_LENGTH;
    if (converts && passing.wanted == WANTS_DOUBLE && passing.given == SORT_LONG_DOUBLE)
        return VERDICT_CUT;
    if (!takes_word && !takes_int && passing.wanted != WANTS_INT64)
        return VERDICT_WRONG_CLASS;

    if (passing.given == SORT_POINTER || passing.given == SORT_BYTES) {
        if (converts || takes_int)
            return VERDICT_WRONG_CLASS;
        return takes_word || passing.has_wide_pointers ? VERDICT_HARMLESS : VERDICT_TOO_NARROW;
    }
    if (passing.given == SORT_INT32)
        return converts ? VERDICT_WRONG_CLASS : VERDICT_TOO_NARROW;
    if (passing.given != SORT_INT64)
        return VERDICT_WRONG_CLASS;
    bool keeps_place =
        converts || passing.has_wide_pointers || (passing.is_last && passing.is_i386);
    return keeps_place ? VERDICT_CUT : VERDICT_TOO_WIDE;
}
