/*
 * Interrupts a record after each of its instructions in turn, by x86-64's trap flag. Each trial has
 * a thread of its own, and prints how many records that began. test_interruptions.py judges.
 *
 * Arguments: the path, what the handler does, the interfaces of the thread and of the handler, and
 * how many instructions lie between trials.
 */
#include "../release_1/old_record.h"
#include "scene.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <tdfrt.h>
#include <time.h>
#include <ucontext.h>

/* AddressSanitizer cannot follow a jump from a stack that has been disarmed. */
#ifdef TDFRT_SANITIZED
enum { STACK_FLAGS = 0 };
#else
enum { STACK_FLAGS = INT32_MIN }; /* SS_AUTODISARM, which the C library does not name */
#endif

enum { TRAP_FLAG = 0x100, LONG_RECORDS_IN_BLOCK = 4 };
enum { LONG_TEXT = 987 }; /* four leave no room for the interrupted record, by either interface */

typedef void Recorder(int number, const char *text);

static const char *path;
static const char *action;
static Recorder *by_thread;
static Recorder *by_handler;

static char long_text[LONG_TEXT + 1];
static sigjmp_buf escape;
static volatile long now_ns = 1000000000;
static volatile int trial;
static volatile int steps_left;
static volatile int begun;
static volatile bool was_interrupted;

/* It barely moves, so that an epoch ends only where a trial wants that. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    now_ns = now_ns + 10;
    *time = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

static void new_record(int number, const char *text)
{
    Trc_Probe_step(0, (unsigned)number, text);
}

static void record(Recorder *recorder, const char *text)
{
    begun = begun + 1;
    recorder(trial, text);
}

static void record_long(Recorder *recorder, int records)
{
    for (int i = 0; i < records; i++)
        record(recorder, long_text);
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    steps_left = steps_left - 1;
    if (steps_left > 0)
        return;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    was_interrupted = true;
    if (strcmp(action, "jump") == 0)
        siglongjmp(escape, 1);
    record(by_handler, "handler");
    if (strcmp(action, "flood") == 0)
        record_long(by_handler, (3 + trial % 3) * LONG_RECORDS_IN_BLOCK);
}

/* The stack pointer first moves past the red zone. */
#define CHANGE_FLAGS(instruction, operand)                                                         \
    __asm__ __volatile__("lea -128(%%rsp), %%rsp; pushfq; " instruction " %0, (%%rsp); popfq; "    \
                         "lea 128(%%rsp), %%rsp"                                                   \
                         :                                                                         \
                         : "i"(operand)                                                            \
                         : "memory", "cc")

static void *run_trial(void *unused)
{
    static char handler_stack[1 << 16];
    stack_t stack = {handler_stack, STACK_FLAGS, sizeof handler_stack};
    stack_t before;
    expect(sigaltstack(&stack, &before) == 0, "the handler gets a stack");
    if (strcmp(path, "first") != 0)
        record_long(by_thread, strcmp(path, "full") == 0 ? LONG_RECORDS_IN_BLOCK : 1);
    if (strcmp(path, "epoch") == 0)
        now_ns = now_ns + (1L << 32);
    begun = begun + 1;
    if (!sigsetjmp(escape, 1)) {
        CHANGE_FLAGS("orq", TRAP_FLAG);
        by_thread(trial, "interrupted");
        CHANGE_FLAGS("andq", ~TRAP_FLAG);
    }
    record_long(by_thread, trial % 2 * (LONG_RECORDS_IN_BLOCK + 1));
    record(by_thread, "last");
    sigaltstack(&before, NULL);
    return unused;
}

static void try_after(int steps)
{
    pthread_t thread;
    steps_left = steps;
    begun = 0;
    was_interrupted = false;
    expect(pthread_create(&thread, NULL, run_trial, NULL) == 0, "a thread starts");
    pthread_join(thread, NULL);
    printf("%d\n", begun);
    trial = trial + 1;
}

int main(int argc, char **argv)
{
    expect(argc == 6, "there are five arguments");
    path = argv[1];
    action = argv[2];
    by_thread = *argv[3] == '1' ? old_record : new_record;
    by_handler = *argv[4] == '1' ? old_record : new_record;
    int stride = (int)strtol(argv[5], NULL, 10);
    memset(long_text, 'x', LONG_TEXT);
    struct sigaction handling = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGTRAP, &handling, NULL);
    do
        try_after(1 + trial * stride);
    while (was_interrupted);
    return 0;
}
