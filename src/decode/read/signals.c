#include "decode/read/signals.h"

#include "catalog/numbering.h"

#include <inttypes.h>

/* The codes that say who sent a signal are the same for all. Those of the kernel are positive. */
enum { CODE_USER = 0, CODE_QUEUE = -1, CODE_TKILL = -6, CODE_KERNEL = 0x80, MOST_CODES = 8 };

/* A fault so near the stack pointer is at the end of the stack. */
enum { STACK_REACH = 4096 };

typedef struct Code {
    const char *name;
    const char *words; /* that the address follows */
} Code;

typedef struct Signal {
    const char *name;
    const char *words;
    Code codes[MOST_CODES]; /* from 1 */
} Signal;

static const Signal signals[] = {
    {"SEGV",
     "segmentation fault",
     {{"SEGV_MAPERR", "nothing is mapped at"},
      {"SEGV_ACCERR", "access is not allowed at"},
      {"SEGV_BNDERR", "a bounds check failed at"},
      {"SEGV_PKUERR", "a protection key forbids access at"}}},
    {"BUS",
     "bus error",
     {{"BUS_ADRALN", "a misaligned access at"},
      {"BUS_ADRERR", "a mapped file has no page at"},
      {"BUS_OBJERR", "a hardware error at"},
      {"BUS_MCEERR_AR", "memory has failed at"},
      {"BUS_MCEERR_AO", "memory has failed at"}}},
    {"ILL",
     "illegal instruction",
     {{"ILL_ILLOPC", "an invalid opcode at"},
      {"ILL_ILLOPN", "a trap or an invalid operand at"},
      {"ILL_ILLADR", "an invalid addressing mode at"},
      {"ILL_ILLTRP", "an invalid trap at"},
      {"ILL_PRVOPC", "a privileged opcode at"},
      {"ILL_PRVREG", "a privileged register at"}}},
    {"FPE",
     "arithmetic error",
     {{"FPE_INTDIV", "integer division by zero at"},
      {"FPE_INTOVF", "integer overflow at"},
      {"FPE_FLTDIV", "floating-point division by zero at"},
      {"FPE_FLTOVF", "floating-point overflow at"},
      {"FPE_FLTUND", "floating-point underflow at"},
      {"FPE_FLTRES", "an inexact result at"},
      {"FPE_FLTINV", "an invalid floating-point operation at"},
      {"FPE_FLTSUB", "a subscript out of range at"}}},
    {"TRAP", "trap", {{"TRAP_BRKPT", "a breakpoint at"}, {"TRAP_TRACE", "a single step at"}}},
    {"SYS", "bad system call", {{"SYS_SECCOMP", NULL}}},
    {.name = "ABRT", .words = "aborted"},
    {.name = "QUIT", .words = "quit"},
    {.name = "TERM", .words = "terminated"},
};

static const char *sender_code_name(int32_t code)
{
    return code == CODE_USER    ? "SI_USER"
           : code == CODE_QUEUE ? "SI_QUEUE"
           : code == CODE_TKILL ? "SI_TKILL"
                                : NULL;
}

/* NULL if the code says nothing more. */
static const char *cause_of(Arena *arena, TraceCrash *crash, const Signal *signal, uint32_t detail,
                            uint32_t pid)
{
    if (crash->code <= 0) {
        crash->code_name = sender_code_name(crash->code);
        if (!crash->code_name || detail == pid)
            return NULL;
        return detail ? arena_format(arena, "sent by process %" PRIu32, detail)
                      : "sent from outside";
    }
    if (crash->code == CODE_KERNEL) {
        crash->code_name = "SI_KERNEL";
        return signal == signals ? "a wild pointer, or a misaligned one" : NULL;
    }
    crash->has_address = true;
    const Code *code = crash->code <= MOST_CODES ? &signal->codes[crash->code - 1] : &(Code){0};
    crash->code_name = code->name;
    crash->is_overflow =
        signal == signals && crash->stack_pointer &&
        crash->address - crash->stack_pointer + STACK_REACH < 2 * (uint64_t)STACK_REACH;
    if (crash->is_overflow)
        return "stack overflow";
    if (code->name && !code->words)
        return arena_format(arena, "a seccomp filter refused system call %" PRIu32, detail);
    return arena_format(arena, "%s 0x%" PRIx64, code->words ? code->words : "at", crash->address);
}

const char *name_signal(Arena *arena, unsigned encoding, uint32_t number)
{
    const char *name = tdf__signal_name(encoding, number);
    return name ? name : arena_format(arena, "signal %" PRIu32, number);
}

void describe_signal(Arena *arena, TraceCrash *crash, const char *name, unsigned encoding,
                     uint32_t detail, uint32_t pid)
{
    const Signal *signal = &(Signal){.words = "killed"};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (strcmp(signals[i].name, name) == 0)
            signal = &signals[i];
    crash->signal_name = signal->name ? arena_format(arena, "SIG%s", name)
                                      : name_signal(arena, encoding, crash->signal);
    const char *cause = crash->has_code ? cause_of(arena, crash, signal, detail, pid) : NULL;
    crash->words = cause ? arena_format(arena, "%s: %s", signal->words, cause) : signal->words;
}
