/*
 * Loads ./plugin.so, which has a recorder of its own, and unloads it, three times. A thread records
 * through each load and outlives them all. Then the process forks and exits, so that any handler
 * which a recorder has left behind is called.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 3 };

static pthread_barrier_t turn;
static void (*plugin_run)(int round);

static void *record_each_round(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&turn);
        plugin_run(round);
        pthread_barrier_wait(&turn);
    }
    pthread_barrier_wait(&turn);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, record_each_round, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        if (!plugin)
            return 1;
        void *symbol = dlsym(plugin, "plugin_run");
        memcpy(&plugin_run, &symbol, sizeof symbol);
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
        dlclose(plugin);
    }
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(0);
    int status;
    return wait(&status) < 0 || status != 0;
}
