#include "runtime/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KEPT_FAILURES = 9, MOST_NAMESAKES = 1000 };

int tdfrt__create_temporary(const Path *path, Path *temporary, uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG; /* trying would raise SIGXFSZ */
        return -1;
    }
    *temporary = *path;
    tdfrt__add_text(temporary, TEMPORARY_MARK "XXXXXX");
    return tdfrt__leaves_room(path) ? mkostemp(temporary->text, O_CLOEXEC) : -1;
}

/* Renames PATH to PATH.1, that to PATH.2, and so on as far as the first free name. */
static bool set_aside(Path *path)
{
    static Path older;
    size_t length = path->length;
    unsigned last = 1;
    for (struct stat about; last < KEPT_FAILURES; last++) {
        tdfrt__add_number(path, ".", last);
        bool is_free = lstat(path->text, &about) != 0;
        cut_path(path, length);
        if (is_free)
            break;
    }
    bool moved = true;
    older = *path;
    for (unsigned n = last; n > 0 && moved; n--) {
        tdfrt__add_number(&older, ".", n);
        if (n > 1)
            tdfrt__add_number(path, ".", n - 1);
        moved = rename(path->text, older.text) == 0 || errno == ENOENT;
        cut_path(path, length);
        cut_path(&older, length);
    }
    return moved;
}

/* Unlike rename, it cannot take the name from a process that started with this one. */
static bool take_free_name(const Path *temporary, const Path *path)
{
    if (link(temporary->text, path->text) == 0)
        return unlink(temporary->text) == 0;
    /* A file system may have no links. musl has no renameat2. */
    enum { NO_REPLACE = 1 };
    return errno != EEXIST &&
           syscall(SYS_renameat2, AT_FDCWD, temporary->text, AT_FDCWD, path->text, NO_REPLACE) == 0;
}

/* Fails with EBUSY if a running process has the name. */
static bool take_name(const Path *temporary, Path *path)
{
    for (int attempt = 0; attempt < 4; attempt++) {
        if (take_free_name(temporary, path))
            return true;
        bool can_tell_free = errno == EEXIST;
        Occupant occupant = tdfrt__examine(path->text);
        bool replaces =
            occupant.kind == OCCUPANT_HEALTHY || (occupant.kind == OCCUPANT_NONE && !can_tell_free);
        bool done = replaces ? rename(temporary->text, path->text) == 0
                             : occupant.kind == OCCUPANT_FAILED && set_aside(path);
        tdfrt__dismiss(&occupant);
        if (occupant.kind == OCCUPANT_RUNNING)
            break;
        if (replaces || (!done && occupant.kind != OCCUPANT_NONE))
            return done;
    }
    errno = EBUSY;
    return false;
}

/* After PATH come PATH.pidN and, since containers share process ids, PATH.pidN-2 and so on. */
bool tdfrt__publish(const Path *temporary, Path *path, bool may_differ)
{
    size_t length = path->length;
    for (unsigned namesake = 1; !take_name(temporary, path); namesake++) {
        if (errno != EBUSY || !may_differ || namesake > MOST_NAMESAKES)
            return false;
        cut_path(path, length);
        tdfrt__add_number(path, ".pid", (uint64_t)getpid());
        if (namesake > 1)
            tdfrt__add_number(path, "-", namesake);
    }
    return true;
}
