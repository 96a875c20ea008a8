#include "check/compiler/workshop.h"

#include "base/files.h"
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some headers have it */

typedef struct Bench {
    pid_t pid; /* which leads a group; 0 while it is free */
    size_t job;
    const char *log;
} Bench;

/* Messages must be in English, and nothing may be written elsewhere. */
static char **make_environment(Arena *arena, const char *directory)
{
    const char *settings[] = {"LC_ALL=C", "CCACHE_DISABLE=1",
                              arena_format(arena, "TMPDIR=%s", directory),
                              "DEPENDENCIES_OUTPUT=", "SUNPRO_DEPENDENCIES="};
    ARRAY_OF(char *) variables = {0};
    for (char **variable = environ; *variable; variable++) {
        bool is_replaced = false;
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            is_replaced |= strncmp(*variable, settings[i], strcspn(settings[i], "=") + 1) == 0;
        if (!is_replaced)
            *ARRAY_ADD(arena, &variables) = *variable;
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (strchr(settings[i], '=')[1])
            *ARRAY_ADD(arena, &variables) = arena_format(arena, "%s", settings[i]);
    *ARRAY_ADD(arena, &variables) = NULL;
    return variables.items;
}

/* Some systems drop a blocked signal whose action is to do nothing, or keep no status then. */
static void on_child(int number)
{
    (void)number;
}

static void hold_signals(Workshop *workshop)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    sigemptyset(&workshop->awaited);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&workshop->awaited, endings[i]);
    }
    struct sigaction noted = {.sa_handler = on_child, .sa_flags = SA_RESTART};
    sigaction(SIGCHLD, &noted, NULL);
    sigaddset(&workshop->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &workshop->awaited, &workshop->old_mask);
}

bool workshop_open(Workshop *workshop, Arena *arena, const Reporter *reporter)
{
    *workshop = (Workshop){.arena = arena, .reporter = reporter};
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    const char *absolute = resolve_path(arena, parent);
    hold_signals(workshop);
    workshop->directory =
        absolute ? mkdtemp(arena_format(arena, "%s/tdfc-XXXXXX", absolute)) : NULL;
    if (workshop->directory) {
        workshop->environment = make_environment(arena, workshop->directory);
    } else {
        report_errno(reporter, "make a directory in", parent);
        sigprocmask(SIG_SETMASK, &workshop->old_mask, NULL);
    }
    return workshop->directory != NULL;
}

bool workshop_write(const Workshop *workshop, const char *name, Buffer *contents)
{
    const char *path = path_join(workshop->arena, workshop->directory, name);
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        mkdir(arena_format(workshop->arena, "%s/%.*s", workshop->directory, (int)(slash - name),
                           name),
              S_IRWXU);
    return write_output(workshop->arena, path, contents, workshop->reporter) == STATUS_OK;
}

/*
 * Runs in the child, since posix_spawn cannot enter a directory on every system, and returns only
 * if it fails. A group of its own lets the programs that a compiler starts be ended with it.
 */
static void execute(const Workshop *workshop, const Job *job, const Bench *bench, char **words)
{
    int input = open("/dev/null", O_RDONLY);
    int log = open(bench->log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, S_IRUSR | S_IWUSR);
    if (input < 0 || log < 0 || dup2(input, STDIN_FILENO) < 0 || dup2(log, STDOUT_FILENO) < 0 ||
        dup2(log, STDERR_FILENO) < 0 || chdir(job->directory) != 0)
        return;
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &workshop->old_mask, NULL);
    environ = workshop->environment;
    execvp(words[0], words);
}

/* Returns errno, or 0. The child writes its own to a pipe, which closes once the compiler runs. */
static int spawn(const Workshop *workshop, const Job *job, Bench *bench, char **words)
{
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    bench->pid = fork();
    if (bench->pid == 0) {
        execute(workshop, job, bench, words);
        write_all(ends[1], &(int){errno}, sizeof(int));
        _exit(EXIT_FAILURE);
    }
    int error = bench->pid < 0 ? errno : 0;
    close(ends[1]);
    if (read(ends[0], &error, sizeof error) > 0)
        waitpid(bench->pid, NULL, 0);
    close(ends[0]);
    return error;
}

static bool start(const Workshop *workshop, const Job *job, Bench *bench)
{
    char **words = ARENA_NEW(workshop->arena, char *, job->words.count + 1);
    memcpy(words, job->words.items, job->words.count * sizeof *words);
    int error = spawn(workshop, job, bench, words);
    if (!error)
        return true;
    bench->pid = 0;
    bool has_directory = is_directory(job->directory);
    errno = error;
    return has_directory ? report_errno(workshop->reporter, "run", words[0])
                         : report_errno(workshop->reporter, "enter", job->directory);
}

/* Whether the bench's job has ended. */
static bool collect(Bench *bench, Job *job, Buffer *output)
{
    int status;
    if (waitpid(bench->pid, &status, WNOHANG) != bench->pid)
        return false;
    bench->pid = 0;
    job->output_is_cut = !read_file(bench->log, output) || WIFSIGNALED(status);
    job->succeeded = status == 0 && !job->output_is_cut;
    job->output = buffer_string(output);
    return true;
}

bool workshop_run(Workshop *workshop, Job *jobs, size_t count, JobHandler *handle, void *context)
{
    size_t bench_count = usable_cores();
    Bench *benches = ARENA_NEW(workshop->arena, Bench, bench_count);
    for (size_t i = 0; i < bench_count; i++)
        benches[i].log = arena_format(workshop->arena, "%s/%zu.log", workshop->directory, i);

    Buffer output = {0};
    bool going = true;
    for (size_t started = 0, ended = 0; going && ended < count;) {
        for (Bench *bench = benches; going && bench < benches + bench_count; bench++) {
            if (bench->pid && collect(bench, &jobs[bench->job], &output)) {
                handle(context, bench->job, &jobs[bench->job]);
                ended++;
            }
            if (!bench->pid && started < count) {
                bench->job = started++;
                going = start(workshop, &jobs[bench->job], bench);
            }
        }
        int received;
        if (going && ended < count && sigwait(&workshop->awaited, &received) == 0 &&
            received != SIGCHLD) {
            workshop->interruption = received;
            going = false;
        }
    }
    for (Bench *bench = benches; bench < benches + bench_count; bench++)
        if (bench->pid && kill(-bench->pid, SIGKILL) == 0)
            waitpid(bench->pid, NULL, 0);
    buffer_free(&output);
    return going;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void workshop_close(Workshop *workshop)
{
    enum { OPEN_DIRECTORIES = 4 };
    nftw(workshop->directory, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    if (workshop->interruption)
        raise(workshop->interruption);
    sigprocmask(SIG_SETMASK, &workshop->old_mask, NULL);
}
