#include "format/liveness.h"

#include "base/digits.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum Answer { ANSWER_UNKNOWN, ANSWER_YES, ANSWER_NO } Answer;

void tdfrt__read_text(const char *path, char *text, size_t capacity)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? 0 : read(file, text, capacity - 1);
    text[got > 0 ? got : 0] = '\0';
    if (file >= 0)
        close(file);
}

void tdfrt__read_boot_id(FileIdentity *identity)
{
    memset(identity->boot_id, 0, sizeof identity->boot_id);
    tdfrt__read_text("/proc/sys/kernel/random/boot_id", identity->boot_id,
                     sizeof identity->boot_id);
}

static uint32_t inode_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (uint32_t)about.st_ino : 0;
}

uint32_t tdfrt__pid_namespace(void)
{
    return inode_of("/proc/self/ns/pid");
}

bool tdfrt__is_locked(int file)
{
    if (flock(file, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(file, LOCK_UN);
    return false;
}

typedef struct ProcPath {
    char text[sizeof "/proc/" + MAX_DIGITS + sizeof "/status"];
} ProcPath;

static const char *proc_path(ProcPath *path, uint32_t pid, const char *leaf)
{
    stpcpy(put_decimal(stpcpy(path->text, "/proc/"), pid), leaf);
    return path->text;
}

/* The number in a field of a line, counted from 0, or 0. Blanks or tabs separate fields. */
static uint64_t number_in_field(const char *line, unsigned field)
{
    for (; field > 0; field--) {
        line += strcspn(line, " \t");
        line += strspn(line, " \t");
    }
    uint64_t number;
    return scan_number(&line, UINT64_MAX, &number) ? number : 0;
}

typedef bool LineTest(const char *line, uint64_t wanted);

/* Whether a file of /proc has a line whose start passes the test. An empty file tells nothing. */
static Answer has_line(uint32_t pid, const char *leaf, LineTest *test, uint64_t wanted)
{
    ProcPath path;
    int file = open(proc_path(&path, pid, leaf), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return ANSWER_UNKNOWN;
    char bytes[512];
    char line[128];
    size_t length = 0;
    Answer answer = ANSWER_UNKNOWN;
    for (ssize_t got; answer != ANSWER_YES && (got = read(file, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < got && answer != ANSWER_YES; i++) {
            if (bytes[i] == '\n') {
                line[length] = '\0';
                length = 0;
                answer = test(line, wanted) ? ANSWER_YES : ANSWER_NO;
            } else if (length < sizeof line - 1) {
                line[length++] = bytes[i];
            }
        }
    }
    close(file);
    return answer;
}

/* The device is left out, since overlayfs gives one file several. */
static bool maps_inode(const char *line, uint64_t inode)
{
    return strstr(line, " rw-s 00000000 ") && number_in_field(line, 4) == inode;
}

/* The last of a process's ids is the one in its own namespace. */
static bool has_inner_pid(const char *line, uint64_t pid)
{
    const char *last = strrchr(line, '\t');
    return starts_with(line, "NSpid:") && last && number_in_field(last, 1) == pid;
}

typedef struct ProcStat {
    bool is_known;
    bool is_zombie;
    uint64_t started_ns; /* since boot */
} ProcStat;

static ProcStat read_stat(uint32_t pid)
{
    enum { FIELD_THREADS = 18, FIELD_START = 20, NS_PER_JIFFY = 10000000 }; /* after the name */
    ProcPath path;
    char line[400];
    tdfrt__read_text(proc_path(&path, pid, "/stat"), line, sizeof line);
    const char *rest = strrchr(line, ')');
    if (!rest)
        return (ProcStat){0};
    /* A process whose first thread has ended looks like a zombie too. */
    return (ProcStat){true, starts_with(rest, ") Z") && number_in_field(rest, FIELD_THREADS) <= 1,
                      number_in_field(rest, FIELD_START) * NS_PER_JIFFY};
}

/* In a new namespace, /proc may still be that of the old one. */
static bool proc_has_our_ids(void)
{
    char link[MAX_DIGITS] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 &&
           number_in_field(link, 0) == (uint64_t)getpid();
}

bool tdfrt__is_zombie(uint32_t pid)
{
    return proc_has_our_ids() && read_stat(pid).is_zombie;
}

/* `pid` is as /proc has it. Another process may have it by now, or another program after exec. */
static Answer runs_as(uint32_t pid, const FileIdentity *identity, const ProcessSlot *process)
{
    ProcStat status = read_stat(pid);
    if (!status.is_known)
        return ANSWER_UNKNOWN;
    Answer mapped = has_line(pid, "/maps", maps_inode, identity->inode);
    if (status.is_zombie || mapped == ANSWER_NO)
        return ANSWER_NO;
    if (status.started_ns <= process->joined_ns)
        return ANSWER_YES;
    return mapped == ANSWER_YES ? ANSWER_UNKNOWN : ANSWER_NO; /* it may have a clock of its own */
}

typedef struct ProcessWalk {
    int directory;
    size_t at;
    size_t size;
    uint64_t entries[64];
} ProcessWalk;

static void walk_start(ProcessWalk *walk)
{
    walk->directory = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    walk->at = walk->size = 0;
}

/* The next process id, or 0. readdir would allocate. */
static uint32_t walk_next(ProcessWalk *walk)
{
    enum { LENGTH_AT = 16, NAME_AT = 19 }; /* in a struct linux_dirent64 */
    for (uint64_t pid = 0;;) {
        if (walk->at >= walk->size) {
            long got =
                syscall(SYS_getdents64, walk->directory, walk->entries, sizeof walk->entries);
            if (got <= 0)
                return 0;
            walk->at = 0;
            walk->size = (size_t)got;
        }
        const char *entry = (const char *)walk->entries + walk->at;
        walk->at += load_u16(entry + LENGTH_AT, HOST_IS_BIG_ENDIAN);
        if (parse_number(entry + NAME_AT, INT32_MAX, &pid))
            return (uint32_t)pid;
    }
}

static void walk_end(const ProcessWalk *walk)
{
    if (walk->directory >= 0)
        close(walk->directory);
}

/* As a host sees a container. */
static Answer runs_in_other_namespace(const FileIdentity *identity, const ProcessSlot *process)
{
    ProcessWalk walk;
    walk_start(&walk);
    uint32_t found = 0;
    bool sees_namespace = false;
    for (uint32_t pid; !found && (pid = walk_next(&walk));) {
        ProcPath path;
        if (inode_of(proc_path(&path, pid, "/ns/pid")) != process->pid_namespace)
            continue;
        sees_namespace = true;
        if (has_line(pid, "/status", has_inner_pid, tenant_pid(process->tenant)) == ANSWER_YES)
            found = pid;
    }
    walk_end(&walk);
    if (found)
        return runs_as(found, identity, process);
    return sees_namespace && geteuid() == 0 ? ANSWER_NO : ANSWER_UNKNOWN;
}

static bool is_of_this_boot(const FileIdentity *identity)
{
    FileIdentity here;
    tdfrt__read_boot_id(&here);
    return *here.boot_id && memcmp(here.boot_id, identity->boot_id, sizeof here.boot_id) == 0;
}

static Answer runs(const FileIdentity *identity, const ProcessSlot *process)
{
    uint32_t pid = tenant_pid(process->tenant);
    if (!process->pid_namespace || pid - 1 >= INT32_MAX || !is_of_this_boot(identity))
        return ANSWER_UNKNOWN;
    bool is_neighbour = process->pid_namespace == tdfrt__pid_namespace();
    if (is_neighbour && kill((pid_t)pid, 0) != 0 && errno == ESRCH)
        return ANSWER_NO;
    return is_neighbour && proc_has_our_ids() ? runs_as(pid, identity, process)
                                              : runs_in_other_namespace(identity, process);
}

bool tdfrt__is_recording(const FileIdentity *identity, const ProcessSlot *process, bool locked)
{
    Presence presence = tenant_presence(process->tenant);
    if (presence == PRESENCE_NEVER ||
        (process->ending != PROCESS_RECORDING && process->ending != PROCESS_CRASHED))
        return false;
    /* One that is gone may only have been silent, so it is asked after too. */
    Answer answer = runs(identity, process);
    return answer == ANSWER_YES ||
           (answer == ANSWER_UNKNOWN && locked && presence == PRESENCE_HERE);
}

bool tdfrt__is_mapped(const FileIdentity *identity)
{
    if (!is_of_this_boot(identity))
        return false;
    ProcessWalk walk;
    walk_start(&walk);
    uint32_t pid = walk_next(&walk);
    while (pid && has_line(pid, "/maps", maps_inode, identity->inode) != ANSWER_YES)
        pid = walk_next(&walk);
    walk_end(&walk);
    return pid != 0;
}
