/*
 * The first half is for Windows, where the manifest in windows.rc makes the C library and the
 * functions that end in A take UTF-8. The second is POSIX 2008, with three shortcuts for Linux.
 */
#include "base/system.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static UINT console_code_page;
static HANDLE directory_lock;

/* Returns false. */
static bool set_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_NETPATH:
        errno = ENOENT;
        break;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        errno = EACCES;
        break;
    default:
        errno = EIO;
    }
    return false;
}

static char *turn_backslashes(char *text)
{
    for (char *c = text; (c = strchr(c, '\\'));)
        *c = '/';
    return text;
}

static void restore_console(void)
{
    SetConsoleOutputCP(console_code_page);
}

void system_start(char **words)
{
    _fmode = _O_BINARY;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        _setmode(descriptor, _O_BINARY);
    setvbuf(stderr, NULL, _IONBF, 0); /* or messages would fall behind findings in a log */
    console_code_page = GetConsoleOutputCP();
    if ((isatty(STDOUT_FILENO) || isatty(STDERR_FILENO)) && SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    for (char **word = words; *word; word++)
        turn_backslashes(*word);
    for (char *c = *words; *c; c++)
        *c = to_lower(*c);
    if (ends_with_any_case(*words, ".exe"))
        *strrchr(*words, '.') = '\0';
}

void expect_much_memory(void)
{
}

size_t path_root_length(const char *path)
{
    if (is_word_char(path[0]) && path[1] == ':')
        return path[2] == '/' ? 3 : 2;
    if (!starts_with(path, "//"))
        return *path == '/';
    size_t length = strlen("//");
    for (int name = 0; name < 2; name++) {
        length += strcspn(path + length, "/");
        length += path[length] == '/';
    }
    return length;
}

/* With no access to the contents, so that it is in nobody's way. */
static HANDLE open_for_facts(const char *path)
{
    return CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                       OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

const char *resolve_path(Arena *arena, const char *path)
{
    char resolved[32 << 10];
    HANDLE file = open_for_facts(path);
    DWORD length = GetFinalPathNameByHandleA(file, resolved, sizeof resolved, 0);
    CloseHandle(file);
    errno = ENOENT;
    if (length == 0 || length >= sizeof resolved)
        return NULL;
    if (starts_with(turn_backslashes(resolved), "//?/UNC/"))
        return arena_format(arena, "//%s", resolved + strlen("//?/UNC/"));
    return arena_format(arena, "%s", resolved + strlen("//?/"));
}

/* The C library's stat knows no identities, and only whole seconds. */
bool examine_file(const char *path, FileFacts *facts)
{
    enum { TICKS_PER_SECOND = 10000000, NS_PER_TICK = 100 };
    HANDLE file = open_for_facts(path);
    if (file == INVALID_HANDLE_VALUE)
        return set_errno();
    BY_HANDLE_FILE_INFORMATION about = {0};
    bool is_stored = GetFileType(file) == FILE_TYPE_DISK;
    bool is_known = !is_stored || GetFileInformationByHandle(file, &about) || set_errno();
    CloseHandle(file);
    bool is_directory = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    int64_t ticks =
        (int64_t)about.ftLastWriteTime.dwHighDateTime << 32 | about.ftLastWriteTime.dwLowDateTime;
    *facts = (FileFacts){
        .is_regular = is_stored && !is_directory,
        .is_directory = is_directory,
        .size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
        .identity = {about.dwVolumeSerialNumber,
                     (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow},
        .modified_seconds = ticks / TICKS_PER_SECOND,
        .modified_ns = ticks % TICKS_PER_SECOND * NS_PER_TICK,
    };
    return is_known;
}

bool make_directory(const char *path)
{
    return mkdir(path) == 0;
}

/* A file has taken its permissions from its directory. */
void inherit_permissions(int descriptor, const char *path)
{
    (void)descriptor, (void)path;
}

/* Any reader, such as a compiler or a virus scanner, keeps a file in place for a moment. */
bool replace_file(const char *from, const char *to)
{
    enum { TRIES = 100, PAUSE_MS = 20 };
    for (int tried = 1; !MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING); tried++) {
        set_errno();
        if (errno != EACCES || tried == TRIES)
            return false;
        Sleep(PAUSE_MS);
    }
    return true;
}

void lock_current_directory(void)
{
    FileFacts here;
    if (!examine_file(".", &here))
        return;
    char name[64];
    snprintf(name, sizeof name, "Global\\tdfc-%llx-%llx", here.identity[0], here.identity[1]);
    directory_lock = CreateMutexA(NULL, FALSE, name);
    WaitForSingleObject(directory_lock, INFINITE);
}

void unlock_current_directory(void)
{
    ReleaseMutex(directory_lock);
    CloseHandle(directory_lock);
}

bool is_terminal(int descriptor)
{
    HANDLE console = (HANDLE)_get_osfhandle(descriptor);
    DWORD mode;
    return GetConsoleMode(console, &mode) && mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING;
}

size_t usable_cores(void)
{
    return GetActiveProcessorCount(0);
}

void unset_variable(const char *name)
{
    SetEnvironmentVariableA(name, NULL);
}

/* A program splits its own command line. Backslashes are literal, except before a quote. */
static void add_quoted_word(Buffer *line, const char *word)
{
    size_t backslashes = 0;
    buffer_add_char(line, '"');
    for (; *word; word++) {
        if (*word == '"')
            buffer_repeat(line, '\\', backslashes + 1);
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        buffer_add_char(line, *word);
    }
    buffer_repeat(line, '\\', backslashes);
    buffer_add_string(line, "\" ");
}

bool program_start(Program *program, const char *const *words)
{
    int ends[2];
    if (_pipe(ends, 0, _O_BINARY | _O_NOINHERIT) != 0)
        return false;
    STARTUPINFOA start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdOutput = (HANDLE)_get_osfhandle(ends[1]),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    SetHandleInformation(start.hStdOutput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    /* Or else a program of that name among the checked files would come first. */
    SetEnvironmentVariableA("NoDefaultCurrentDirectoryInExePath", "1");
    Buffer line = {0};
    for (; *words; words++)
        add_quoted_word(&line, *words);
    buffer_string(&line);
    PROCESS_INFORMATION started;
    bool runs =
        CreateProcessA(NULL, line.data, NULL, NULL, TRUE, 0, NULL, NULL, &start, &started) ||
        set_errno();
    buffer_free(&line);
    close(ends[1]);
    if (!runs) {
        close(ends[0]);
        return false;
    }
    CloseHandle(started.hThread);
    *program = (Program){(intptr_t)started.hProcess, ends[0]};
    return true;
}

bool program_finish(const Program *program)
{
    HANDLE process = (HANDLE)program->process;
    DWORD status = 1;
    close(program->output);
    WaitForSingleObject(process, INFINITE);
    GetExitCodeProcess(process, &status);
    CloseHandle(process);
    return status == 0;
}

#else

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#if defined __linux__ && defined _GNU_SOURCE
#define HAS_LINUX_CALLS
#include <malloc.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#endif

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

extern char **environ; /* NOLINT(readability-redundant-declaration): only some headers have it */

static int directory_lock = -1;

void system_start(char **words)
{
    (void)words;
    signal(SIGPIPE, SIG_DFL); /* a closed pipe ends us quietly, whatever the parent had set */
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
#ifdef M_TRIM_THRESHOLD
    /* Fresh pages cost as much as the work on them, so freed memory is kept for the next file. */
    mallopt(M_MMAP_THRESHOLD, 5 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    mallopt(M_ARENA_MAX, 1); /* threads seldom allocate, and each arena takes 64 MiB of addresses */
#endif
}

void expect_much_memory(void)
{
#ifdef MADV_HUGEPAGE
    /* What lies below the huge page stays allocated and untouched, so that malloc goes on in it. */
    enum { HUGE_PAGE = 2 << 20, SLACK = 64 };
    static char *below;
    if (below)
        return;
    below = must_reallocate(NULL, 2 * HUGE_PAGE + SLACK);
    size_t gap = HUGE_PAGE - (uintptr_t)below % HUGE_PAGE;
    madvise(below + gap, HUGE_PAGE, MADV_HUGEPAGE);
    below = must_reallocate(below, gap);
#endif
}

size_t path_root_length(const char *path)
{
    return *path == '/';
}

const char *resolve_path(Arena *arena, const char *path)
{
    char *resolved = realpath(path, NULL);
    const char *copy = resolved ? arena_copy(arena, resolved, strlen(resolved)) : NULL;
    free(resolved);
    return copy;
}

bool examine_file(const char *path, FileFacts *facts)
{
    struct stat about;
    if (stat(path, &about) != 0)
        return false;
    *facts = (FileFacts){
        .is_regular = S_ISREG(about.st_mode),
        .is_directory = S_ISDIR(about.st_mode),
        .size = (uint64_t)about.st_size,
        .identity = {(uint64_t)about.st_dev, (uint64_t)about.st_ino},
        .modified_seconds = about.st_mtim.tv_sec,
        .modified_ns = about.st_mtim.tv_nsec,
    };
    return true;
}

bool make_directory(const char *path)
{
    return mkdir(path, 0777) == 0;
}

void inherit_permissions(int descriptor, const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        about.st_mode = 0666 & ~mask;
    } else if (fchown(descriptor, about.st_uid, about.st_gid) != 0) {
        /* Only root may give a file away, but a member of its group can keep that. */
        (void)!fchown(descriptor, (uid_t)-1, about.st_gid);
    }
    fchmod(descriptor, about.st_mode & 0777);
}

bool replace_file(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

#ifdef HAS_LINUX_CALLS
void lock_current_directory(void)
{
    directory_lock = open(".", O_RDONLY | O_DIRECTORY);
    flock(directory_lock, LOCK_EX);
}

void unlock_current_directory(void)
{
    close(directory_lock);
}
#else
#define LOCK_FILE ".tdfc.lock"

/* POSIX locks only files. The holder removes this one, so whoever waited for it must start anew. */
void lock_current_directory(void)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    struct stat held;
    struct stat named;
    while ((directory_lock = open(LOCK_FILE, O_WRONLY | O_CREAT | O_NOFOLLOW, 0666)) >= 0) {
        if (fcntl(directory_lock, F_SETLKW, &whole) != 0 || fstat(directory_lock, &held) != 0 ||
            (stat(LOCK_FILE, &named) == 0 && named.st_ino == held.st_ino))
            return;
        close(directory_lock);
    }
}

void unlock_current_directory(void)
{
    if (directory_lock < 0)
        return;
    unlink(LOCK_FILE);
    close(directory_lock);
}
#endif

bool is_terminal(int descriptor)
{
    return isatty(descriptor);
}

size_t usable_cores(void)
{
    long count = 1;
#if defined HAS_LINUX_CALLS
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        count = CPU_COUNT(&cores);
#elif defined _SC_NPROCESSORS_ONLN
    count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return count > 1 ? (size_t)count : 1;
}

void unset_variable(const char *name)
{
    unsetenv(name);
}

bool program_start(Program *program, const char *const *words)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t process = 0;
    int error = posix_spawnp(&process, *words, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        close(ends[0]);
    *program = (Program){process, ends[0]};
    errno = error;
    return !error;
}

bool program_finish(const Program *program)
{
    int status;
    close(program->output);
    return waitpid((pid_t)program->process, &status, 0) > 0 && status == 0;
}

#endif
