/* The recorder's state, its lock, and its one way to print. */
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#define AGREE(public, wire) static_assert((int)(public) == (int)(wire), #public " is " #wire)
AGREE(TDFRT_BLOCK_SIZE, BLOCK_SIZE);
AGREE(TDFRT_RECORD_HEADER_SIZE, RECORD_HEADER_SIZE);
AGREE(TDFRT_RECORDS_END, BLOCK_RECORDS_END);
AGREE(TDFRT_EPOCH_SHIFT, EPOCH_SHIFT);
AGREE(TDFRT_SIZE_BITS, RECORD_SIZE_BITS);
AGREE(TDFRT_MAX_ARGUMENT_BYTES, MAX_ARGUMENT_BYTES);
AGREE(TDFRT_COUNT_SHIFT, FILL_COUNT_SHIFT);
AGREE(TDFRT_STRING_CUT, STRING_CUT_BIT);
AGREE(TDFRT_STRING_NULL, STRING_IS_NULL);
AGREE(TDFRT_MAX_STRING, DEFAULT_STRING_LIMIT);

Recorder tdfrt__recorder;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* What the holder of the lock had before. */
typedef struct Holder {
    bool blocks_signals;
    sigset_t signals;
    int cancel_state;
} Holder;

static Holder holder;

static Holder shield(void)
{
    Holder before = {.blocks_signals = !LOAD(&tdfrt__recorder.settings.sandboxed)};
    sigset_t all;
    sigfillset(&all);
    if (before.blocks_signals)
        pthread_sigmask(SIG_BLOCK, &all, &before.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.cancel_state);
    return before;
}

static void unshield(Holder *before)
{
    pthread_setcancelstate(before->cancel_state, &before->cancel_state);
    if (before->blocks_signals)
        pthread_sigmask(SIG_SETMASK, &before->signals, NULL);
}

void tdfrt__lock(void)
{
    Holder before = shield();
    /* Waiting in the kernel would be a system call. */
    while (!before.blocks_signals && pthread_mutex_trylock(&lock) != 0)
        continue;
    if (before.blocks_signals)
        pthread_mutex_lock(&lock);
    holder = before;
}

bool tdfrt__try_lock(void)
{
    Holder before = shield();
    if (pthread_mutex_trylock(&lock) != 0) {
        unshield(&before);
        return false;
    }
    holder = before;
    return true;
}

void tdfrt__unlock(void)
{
    Holder before = holder;
    pthread_mutex_unlock(&lock);
    unshield(&before);
}

void tdfrt__reset_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

/* A stderr that is a closed pipe, or a file at its size limit, must not kill the host. */
static void write_without_signal(const char *line, size_t length)
{
    sigset_t raised;
    sigset_t saved;
    sigset_t pending;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &saved);
    sigpending(&pending);
    if (write(STDERR_FILENO, line, length) < 0 && (errno == EPIPE || errno == EFBIG)) {
        int number = errno == EPIPE ? SIGPIPE : SIGXFSZ;
        sigemptyset(&raised);
        sigaddset(&raised, number);
        if (!sigismember(&pending, number)) /* else it is the host's own */
            sigtimedwait(&raised, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

void tdfrt__warn(const char *first, ...)
{
    char line[1024] = "tdfrt: ";
    size_t length = strlen(line);
    va_list rest;
    va_start(rest, first);
    for (const char *text = first; text; text = va_arg(rest, const char *))
        for (; *text && length < sizeof line - 1; text++)
            line[length++] = (char)((uint8_t)*text < ' ' || *text == 0x7F ? '?' : *text);
    va_end(rest);
    line[length++] = '\n';
    write_without_signal(line, length);
}
