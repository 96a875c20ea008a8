/* The recorder's state, its lock and its voice. All of it is safe in a signal handler. */
#include "runtime/recorder.h"

#include <pthread.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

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
    ssize_t written = write(STDERR_FILENO, line, length);
    (void)written; /* there is nowhere left to complain */
}
