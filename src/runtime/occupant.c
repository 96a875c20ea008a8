/* Finds out what a file is, and how its run went, before a recorder replaces or removes it. */
#include "format/liveness.h"
#include "format/trace_v1.h"
#include "runtime/names.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static PoolHeader header; /* too large for a handler's stack */

static OccupantKind judge_pool(Occupant *occupant, uint64_t inode)
{
    Region region = header.regions[REGION_PROCESSES];
    if (header.preamble.oldest_reader != TRACE_VERSION || region.count > MAX_SLOTS ||
        region.entry_size != sizeof(ProcessSlot))
        return occupant->is_mapped ? OCCUPANT_RUNNING : OCCUPANT_FAILED;
    occupant->start_ns = header.start.wall_ns;
    RunOutcome outcome = {.crashed = header.crashed};
    static ProcessSlot slots[256];
    for (uint32_t done = 0, count = sizeof slots / sizeof *slots; done < region.count;
         done += count) {
        count = count < region.count - done ? count : region.count - done;
        off_t offset = (off_t)((region.offset + done * sizeof *slots) & INT64_MAX);
        if (pread(occupant->file, slots, count * sizeof *slots, offset) !=
            (ssize_t)(count * sizeof *slots))
            return OCCUPANT_FAILED;
        for (uint32_t i = 0; i < count; i++) {
            outcome_add(&outcome, &slots[i]);
            if (tdfrt__is_recording(&header.identity, &slots[i], occupant->is_mapped))
                return OCCUPANT_RUNNING;
        }
    }
    if ((header.flags & POOL_LOCK_IS_LOST) && inode == header.identity.inode)
        occupant->is_mapped = occupant->is_mapped || tdfrt__is_mapped(&header.identity);
    if (run_failed(&outcome))
        return OCCUPANT_FAILED;
    return occupant->is_mapped ? OCCUPANT_RUNNING : OCCUPANT_HEALTHY;
}

static OccupantKind judge(Occupant *occupant, uint64_t inode)
{
    static_assert(offsetof(RingsHeader, state) == offsetof(PoolHeader, state),
                  "one test serves both");
    memset(&header, 0, sizeof header);
    if (read(occupant->file, &header, sizeof header) == 0)
        return OCCUPANT_HEALTHY;
    if (memcmp(header.preamble.magic, TRACE_MAGIC, TRACE_MAGIC_SIZE) != 0)
        return OCCUPANT_FOREIGN;
    if (header.state >= STATE_EXITED && header.state <= STATE_SNAPSHOT)
        return OCCUPANT_HEALTHY;
    occupant->is_mapped = tdfrt__is_locked(occupant->file);
    return judge_pool(occupant, inode);
}

/*
 * Of recorders that start together, only one may decide on a file. The lock is not that of flock.
 */
static bool is_being_examined(int file)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(file, F_OFD_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

Occupant tdfrt__examine(const char *path)
{
    const int flags = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    struct stat named;
    struct stat opened;
    Occupant occupant = {.kind = OCCUPANT_FOREIGN, .file = -1};
    if (lstat(path, &named) != 0) {
        occupant.kind = errno == ENOENT ? OCCUPANT_NONE : OCCUPANT_FOREIGN;
        return occupant;
    }
    errno = S_ISLNK(named.st_mode) ? ELOOP : EEXIST;
    if (!S_ISREG(named.st_mode) || named.st_uid != geteuid())
        return occupant;
    occupant.file = open(path, flags | (named.st_mode & S_IWUSR ? O_RDWR : O_RDONLY));
    if (occupant.file < 0)
        occupant.kind = errno == ENOENT ? OCCUPANT_NONE : OCCUPANT_FOREIGN;
    else if (is_being_examined(occupant.file) || fstat(occupant.file, &opened) != 0 ||
             lstat(path, &named) != 0 || named.st_ino != opened.st_ino)
        occupant.kind = OCCUPANT_RUNNING;
    else if ((occupant.kind = judge(&occupant, opened.st_ino)) == OCCUPANT_FOREIGN)
        errno = EEXIST;
    return occupant;
}

void tdfrt__dismiss(const Occupant *occupant)
{
    int error = errno;
    if (occupant->file >= 0)
        close(occupant->file);
    errno = error;
}
