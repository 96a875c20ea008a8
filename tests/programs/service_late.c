/*
 * A library whose destructor, which runs after the recorder's, kills the process if CRASH is set.
 */
#include <signal.h>
#include <stdlib.h>

__attribute__((destructor)) static void end(void)
{
    if (getenv("CRASH"))
        raise(SIGKILL);
}
