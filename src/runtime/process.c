/* What becomes of a recording at exit and at fork. */
#include "runtime/recorder.h"

#include <errno.h>
#include <sys/mman.h>

/* Recording goes on, for the destructors and threads that run after this. */
__attribute__((destructor(101))) static void at_exit(void)
{
    tdfrt_modules_loaded();
    sigset_t saved;
    tdfrt__lock(&saved);
    if (tdfrt__recorder.session)
        tdfrt__mark_end(tdfrt__recorder.session, STATE_EXITED);
    tdfrt__unlock(&saved);
}

/*
 * The child's file waits for its first record, since most children only exec. Another thread may
 * have held the lock; the lists change by single stores, so they are whole all the same.
 */
void tdfrt__after_fork_in_child(void)
{
    Recorder *recorder = &tdfrt__recorder;
    int error = errno;
    __atomic_clear(&recorder->lock, __ATOMIC_RELAXED);
    sigset_t saved;
    tdfrt__lock(&saved);
    /* Private pages take the place of the parent's file, which also lets go of its lock. */
    Session *parents = recorder->session;
    if (parents)
        (void)!mmap(parents->header, parents->file_size, PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    recorder->session = NULL;
    recorder->is_child = true;
    recorder->session_number++;
    memset(recorder->settled, 1, sizeof recorder->settled); /* warning of them is for the parent */
    for (TdfrtModule *module = recorder->modules; module; module = module->next)
        if (module->session)
            module->session = session_bits(recorder);
    tdfrt__unlock(&saved);
    errno = error;
}

void tdfrt__resume_in_child(void)
{
    Recorder *recorder = &tdfrt__recorder;
    if (!tdfrt__open_session(recorder) && recorder->from_environment)
        tdfrt__warn("tracing is off in a child: cannot create a file beside ",
                    recorder->settings.path, ": ", tdfrt__failure_text(TDFRT_ERROR_SYSTEM), NULL);
    tdfrt__update_modules();
}
