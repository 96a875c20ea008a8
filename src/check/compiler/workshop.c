#include "check/compiler/workshop.h"

#include "base/crew.h"
#include "base/files.h"
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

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

static void hold_signals(Workshop *workshop)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    sigemptyset(&workshop->awaited);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction action;
        if (sigaction(endings[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&workshop->awaited, endings[i]);
    }
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, the kernel keeps no status */
    sigaddset(&workshop->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &workshop->awaited, &workshop->old_mask);
}

bool workshop_open(Workshop *workshop, Arena *arena, const Reporter *reporter)
{
    *workshop = (Workshop){.arena = arena, .reporter = reporter};
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *absolute = realpath(parent, NULL);
    hold_signals(workshop);
    workshop->directory =
        absolute ? mkdtemp(arena_format(arena, "%s/tdfc-XXXXXX", absolute)) : NULL;
    if (workshop->directory) {
        workshop->environment = make_environment(arena, workshop->directory);
    } else {
        report_errno(reporter, "make a directory in", parent);
        sigprocmask(SIG_SETMASK, &workshop->old_mask, NULL);
    }
    free(absolute);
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

/* A group of its own lets the programs that a compiler starts be ended with it. */
static bool start(const Workshop *workshop, Job *job, Bench *bench)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, bench->log,
                                     O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, job->directory);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &workshop->old_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    char **words = ARENA_NEW(workshop->arena, char *, job->words.count + 1);
    memcpy(words, job->words.items, job->words.count * sizeof *words);
    int error =
        posix_spawnp(&bench->pid, words[0], &actions, &attributes, words, workshop->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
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
    Crew *crew = crew_new();
    size_t bench_count = crew_size(crew);
    crew_free(crew);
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
        int received = going && ended < count ? sigwaitinfo(&workshop->awaited, NULL) : SIGCHLD;
        if (received > 0 && received != SIGCHLD) {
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
