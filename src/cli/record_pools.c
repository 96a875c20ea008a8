/*
 * The private directories in which programs keep their pools. They are named after the repository,
 * so the next tdfc that holds its lock finds those that a killed one has left.
 */
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/record.h"
#include "decode/control/probe.h"
#include "format/trace.h"

#include <glob.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *place_for_pools(void)
{
    const char *temporary = getenv("TMPDIR");
    if (access("/dev/shm", W_OK) == 0)
        return "/dev/shm";
    return temporary && *temporary == '/' ? temporary : "/tmp";
}

/* The path is in it too, since the inode of a removed directory passes to another. */
static char *pools_pattern(const Recording *recording, const char *ending)
{
    struct stat about = {0};
    fstat(recording->repository.directory, &about);
    char *path = realpath(recording->repository.path, NULL);
    const char *identity = arena_format(recording->arena, "%ju %ju %s", (uintmax_t)about.st_dev,
                                        (uintmax_t)about.st_ino, path ? path : "");
    free(path);
    return arena_format(recording->arena, "%s/tdfc-record-%016" PRIx64 "-%s", place_for_pools(),
                        (uint64_t)XXH3_64bits(identity, strlen(identity)), ending);
}

bool make_pools(const Recording *recording, Pools *pools)
{
    char *path = pools_pattern(recording, "XXXXXX");
    *pools = (Pools){path, mkdtemp(path) ? opendir(path) : NULL};
    return pools->entries || report_errno(&terminal, "create a directory in", place_for_pools());
}

bool is_pool_name(const char *name)
{
    return ends_with_any_case(name, ".trace");
}

void remove_pool(const Pools *pools, const char *path)
{
    unlinkat(dirfd(pools->entries), path_name(path), 0);
}

void remove_pools(const Pools *pools)
{
    rewinddir(pools->entries);
    for (const struct dirent *entry; (entry = readdir(pools->entries));)
        if (!ends_with_any_case(entry->d_name, SNAPSHOT_SUFFIX))
            remove_pool(pools, entry->d_name);
    closedir(pools->entries);
    if (rmdir(pools->path) != 0)
        report_errno(&terminal, "remove", pools->path);
}

static void recover_finished(Recording *recording, const Pools *pools, DrainTally *tally)
{
    for (const struct dirent *entry; (entry = readdir(pools->entries));) {
        const char *path = path_join(recording->arena, pools->path, entry->d_name);
        if (!is_pool_name(path) || probe_trace(path).state != PROBE_FINISHED)
            continue;
        Drain *drain = drain_open(&recording->repository, path, tally, &(Status){0});
        if (drain && drain_close(drain))
            remove_pool(pools, path);
    }
}

void recover_pools(Recording *recording)
{
    DrainTally tally = {0};
    glob_t found = {0};
    glob(pools_pattern(recording, "??????"), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Pools pools = {found.gl_pathv[i], NULL};
        struct stat about;
        if (lstat(pools.path, &about) != 0 || !S_ISDIR(about.st_mode) ||
            about.st_uid != geteuid() || !(pools.entries = opendir(pools.path)))
            continue;
        recover_finished(recording, &pools, &tally);
        closedir(pools.entries);
        rmdir(pools.path); /* unless a program still runs there */
    }
    globfree(&found);
    if (tally.taken)
        complain("recovered %" PRIu64 " record%s of a program whose tdfc was killed", tally.taken,
                 tally.taken == 1 ? "" : "s");
}
