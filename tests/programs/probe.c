/* Puts the recorder into the situation that its first argument names. test_recorder.py judges. */
#include "scene.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tdfrt.h>
#include <time.h>
#include <unistd.h>

enum { WRITERS = 4, PAGE = 4096 };

static atomic_bool finished;
static atomic_uint *progress; /* by writer: how many steps it has finished */

static void run_threads(int threads, void *(*run)(void *), void (*meanwhile)(void))
{
    int numbers[256];
    pthread_t handles[256];
    for (int i = 0; i < threads; i++) {
        numbers[i] = i;
        expect(pthread_create(&handles[i], NULL, run, &numbers[i]) == 0, "a thread starts");
    }
    if (meanwhile)
        meanwhile();
    for (int i = 0; i < threads; i++)
        pthread_join(handles[i], NULL);
}

static void *write_until_finished(void *argument)
{
    int writer = *(int *)argument;
    char name[16];
    snprintf(name, sizeof name, "writer-%d", writer);
    pthread_setname_np(pthread_self(), name);
    for (unsigned number = 0; !finished; number++) {
        step(writer, number);
        if (progress)
            atomic_store_explicit(&progress[writer], number + 1, memory_order_release);
    }
    return NULL;
}

/* Once the trace has a record. */
static void announce(void)
{
    while (!progress[0])
        usleep(100);
    expect(write(STDOUT_FILENO, "ready\n", 6) == 6, "stdout is open");
}

static void write_for_ever(void)
{
    int file = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
    expect(ftruncate(file, PAGE) == 0, "the progress file can be made");
    progress = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    run_threads(WRITERS, write_until_finished, announce);
}

static void steps(void)
{
    for (int i = 0; i < count; i++) {
        errno = EDOM;
        step(0, (unsigned)i);
        expect(errno == EDOM, "errno is preserved");
    }
}

/* The two calls mark off what follows the first record. */
static void marked_steps(void)
{
    Trc_Probe_note("first");
    getppid();
    steps();
    getppid();
}

static void one_of_each(void)
{
    step(0, 0);
    Trc_Probe_note("n");
    Trc_Probe_time(0);
    Trc_Probe_signal(0);
}

static void segfault(void)
{
    steps();
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

static void assertion(void)
{
    Assert_Probe_positive(count);
}

/* The last strings end with the page, so that a read past them would crash. */
static void strings(void)
{
    static char long_text[3000];
    char *pages =
        mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *end = pages + PAGE;
    mprotect(end, PAGE, PROT_NONE);
    Trc_Probe_note(NULL);
    memset(long_text, 'x', 1024);
    Trc_Probe_note(long_text);
    memcpy(long_text + 1023, "\xe2\x82\xac!", sizeof "\xe2\x82\xac!");
    Trc_Probe_note(long_text);
    memset(pages, 'y', PAGE);
    for (int length = 0; length < 80; length++)
        Trc_Probe_slice(length, end - length, end - 3);
    end[-1] = '\0';
    for (int length = 0; length < 80; length++)
        Trc_Probe_note(end - 1 - length);
}

static void wall_clock(void)
{
    for (int i = 0; i <= count; i++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        Trc_Probe_time(now.tv_sec * 1000000000LL + now.tv_nsec);
        clock_gettime(CLOCK_REALTIME, &now);
        Trc_Probe_time(now.tv_sec * 1000000000LL + now.tv_nsec);
        usleep(i < count ? 50000 << i % 4 : 0);
    }
    raise(SIGKILL);
}

static volatile sig_atomic_t signals;
static sigjmp_buf escape;

static void on_alarm(int number)
{
    (void)number;
    Trc_Probe_signal((unsigned)signals);
    signals = signals + 1;
}

static void on_alarm_and_leave(int number)
{
    on_alarm(number);
    siglongjmp(escape, 1);
}

static void set_alarms(void (*handler)(int), suseconds_t interval)
{
    struct sigaction action = {.sa_handler = handler};
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, interval}}, NULL);
}

static void interrupted(void)
{
    set_alarms(on_alarm, 100);
    unsigned number = 0;
    while (signals < count)
        step(0, number++);
    set_alarms(SIG_IGN, 0);
    printf("%u %d\n", number, (int)signals);
}

static void abandoned(void)
{
    if (!sigsetjmp(escape, 1))
        set_alarms(on_alarm_and_leave, 200);
    while (signals < count)
        step(0, 0);
    set_alarms(SIG_IGN, 0);
    Trc_Probe_note("still recording");
}

static void forks(void)
{
    Trc_Probe_note("parent before");
    if (fork() == 0)
        _exit(0);
    pid_t child = fork();
    if (child == 0) {
        expect(chdir("/") == 0, "the child can move");
        Trc_Probe_note("child");
        abort();
    }
    while (wait(NULL) > 0)
        continue;
    Trc_Probe_note("parent after");
    printf("%d\n", (int)child);
}

static void *write_once(void *argument)
{
    static atomic_uint number;
    step(*(int *)argument, number++);
    return NULL;
}

static void short_lived(void)
{
    for (int i = 0; i < count / 2; i++)
        run_threads(2, write_once, NULL);
}

static void plugins(void)
{
    for (int round = 0; round < count; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        expect(plugin, "the plugin loads");
        void (*run)(int);
        *(void **)&run = dlsym(plugin, "plugin_run");
        run(round);
        dlclose(plugin);
    }
    expect(tdfrt_select("all") == TDFRT_OK, "an unloaded module is forgotten");
}

static bool traces_lifetime;

__attribute__((constructor)) static void before_main(void)
{
    traces_lifetime = getenv("PROBE_LIFETIME");
    if (traces_lifetime)
        Trc_Probe_note("constructor");
}

__attribute__((destructor)) static void after_main(void)
{
    if (traces_lifetime)
        Trc_Probe_note("destructor");
}

static void exit_under_load(void)
{
    pthread_t handle;
    static int writer;
    pthread_create(&handle, NULL, write_until_finished, &writer);
    pthread_detach(handle);
    usleep(5000);
}

static void api(void)
{
    expect(tdfrt_select("all") == TDFRT_ERROR_STOPPED, "select needs a recording");
    expect(tdfrt_snapshot("x") == TDFRT_ERROR_STOPPED, "a snapshot needs one");
    expect(tdfrt_start("a.trace", "probe{", 0, 0) == TDFRT_ERROR_SELECTION, "syntax is checked");
    expect(tdfrt_start("a.trace", NULL, 100, 0) == TDFRT_ERROR_SIZE, "a ring has a least size");
    expect(tdfrt_start("a.trace", NULL, 0, 1000) == TDFRT_ERROR_SIZE, "a ring must fit");
    expect(tdfrt_start("no/a.trace", NULL, 0, 0) == TDFRT_ERROR_SYSTEM && errno == ENOENT,
           "errno says why");
    Trc_Probe_note("before the start");
    expect(tdfrt_start("a.trace", "probe{notes}", 0, 1 << 20) == TDFRT_OK, "it starts");
    expect(tdfrt_start("b.trace", NULL, 0, 0) == TDFRT_ERROR_RUNNING, "it starts once");
    Trc_Probe_note("first");
    tdfrt_name_thread("renamed");
    Trc_Probe_signal(1);
    expect(tdfrt_snapshot("snap.trace") == TDFRT_OK, "a snapshot is taken");
    expect(tdfrt_snapshot("a.trace") == TDFRT_ERROR_SYSTEM, "it does not replace the recording");
    expect(tdfrt_select("probe.3,nosuch") == TDFRT_UNMATCHED, "a slip is reported");
    Trc_Probe_note("deselected");
    Trc_Probe_signal(2);
    expect(tdfrt_stop() == TDFRT_OK, "it stops");
    Trc_Probe_signal(3);
    expect(tdfrt_start("b.trace", NULL, 0, 1 << 20) == TDFRT_OK, "it starts again");
    Trc_Probe_note("second");
}

static void meddle(void)
{
    for (int round = 0; round < count; round++) {
        expect(tdfrt_start("a.trace", "all", 64 << 10, 1 << 20) == TDFRT_OK, "it starts");
        /* The step that is under way may have begun before the start, but not the next. */
        for (unsigned before = progress[0]; progress[0] - before < 2;)
            usleep(3000);
        tdfrt_snapshot("snap.trace");
        tdfrt_select("probe{level2}");
        short_lived();
        tdfrt_stop();
    }
    finished = true;
}

static void control_under_load(void)
{
    static atomic_uint steps_finished[WRITERS];
    progress = steps_finished;
    run_threads(WRITERS, write_until_finished, meddle);
}

static void take_snapshots(void)
{
    usleep(1000);
    for (int round = 0; round < count; round++) {
        char name[32];
        snprintf(name, sizeof name, "snap%d.trace", round);
        expect(tdfrt_snapshot(name) == TDFRT_OK, "a snapshot is taken");
    }
    finished = true;
}

static void snapshots_under_load(void)
{
    run_threads(1, write_until_finished, take_snapshots);
}

static void *select_until_finished(void *argument)
{
    while (!finished)
        tdfrt_select("all,probe{level1},probe{level2},probe{level3},probe{notes}");
    return argument;
}

static void fork_children(void)
{
    for (int round = 0; round < count; round++) {
        if (fork() == 0) {
            Trc_Probe_signal((unsigned)round);
            _exit(tdfrt_select("none"));
        }
        int status;
        expect(wait(&status) > 0 && status == 0, "a child can use the recorder");
    }
    finished = true;
}

static void forks_under_control(void)
{
    run_threads(1, select_until_finished, fork_children);
}

/* The child says what it has mapped, and lives until its input ends. */
static void orphan(void)
{
    Trc_Probe_note("parent");
    if (fork() != 0)
        raise(SIGKILL);
    Trc_Probe_note("child");
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[PAGE]; fgets(line, sizeof line, maps);)
        fputs(line, stdout);
    fclose(maps);
    fclose(stdout);
    getchar();
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {
        {"steps", steps},
        {"marked-steps", marked_steps},
        {"one-of-each", one_of_each},
        {"segfault", segfault},
        {"assertion", assertion},
        {"for-ever", write_for_ever},
        {"strings", strings},
        {"wall-clock", wall_clock},
        {"interrupted", interrupted},
        {"abandoned", abandoned},
        {"forks", forks},
        {"short-lived", short_lived},
        {"plugins", plugins},
        {"exit-under-load", exit_under_load},
        {"api", api},
        {"control-under-load", control_under_load},
        {"snapshots-under-load", snapshots_under_load},
        {"forks-under-control", forks_under_control},
        {"orphan", orphan},
    };
    return play(scenes, sizeof scenes / sizeof *scenes, argc, argv);
}
