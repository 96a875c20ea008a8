/* The recorder's state, its lock and its voice. All of it is safe in a signal handler. */
#include "runtime/recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#define AGREE(public, wire) static_assert((int)(public) == (int)(wire), #public " is " #wire)
AGREE(TDFRT_BLOCK_SIZE, BLOCK_SIZE);
AGREE(TDFRT_RECORD_HEADER_SIZE, RECORD_HEADER_SIZE);
AGREE(TDFRT_SIZE_BITS, RECORD_SIZE_BITS);
AGREE(TDFRT_MAX_ARGUMENT_BYTES, MAX_ARGUMENT_BYTES);
AGREE(TDFRT_COUNT_SHIFT, FILL_COUNT_SHIFT);
AGREE(TDFRT_STRING_CUT, STRING_CUT_BIT);
AGREE(TDFRT_STRING_NULL, STRING_IS_NULL);
AGREE(TDFRT_MAX_STRING, DEFAULT_STRING_LIMIT);

Recorder tdfrt__recorder;

/* The state that a cancellation point under the lock would otherwise act on. */
static int cancel_state;

void tdfrt__lock(sigset_t *saved)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, saved);
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    while (__atomic_test_and_set(&tdfrt__recorder.lock, __ATOMIC_ACQUIRE))
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    cancel_state = state;
}

void tdfrt__unlock(const sigset_t *saved)
{
    int state = cancel_state;
    __atomic_clear(&tdfrt__recorder.lock, __ATOMIC_RELEASE);
    pthread_setcancelstate(state, &state);
    pthread_sigmask(SIG_SETMASK, saved, NULL);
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
