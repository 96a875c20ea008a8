/*
 * A directory of runs, named PROGRAM-20260131T120000Z-PID-SERIAL.trace.
 *
 * Before a run starts, it removes the program's surplus traces: first healthy ones, the oldest
 * first, then failed ones from the second on, then the first failure, and last the latest. Running
 * ones stay. They count, but not against those last two, or many instances would keep no failure.
 */
#include "base/digits.h"
#include "base/text.h"
#include "runtime/names.h"
#include "runtime/recorder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define RUN_SUFFIX ".trace"

enum { STALE_TEMPORARY_SECONDS = 60 };

typedef enum Worth {
    WORTH_HEALTHY,
    WORTH_FAILED,
    WORTH_FIRST_FAILURE,
    WORTH_LATEST_FAILURE,
    WORTH_RUNNING
} Worth;

typedef struct Run {
    Worth worth;
    uint64_t start_ns;
    char name[NAME_MAX + 1];
} Run;

typedef struct Runs {
    Run *items;
    size_t count;
} Runs;

static void add_program_name(Path *path)
{
    const char *name = program_invocation_short_name;
    for (size_t i = 0; i == 0 || (name[i - 1] && name[i] && i < PROGRAM_NAME_SIZE); i++) {
        bool is_plain = is_word_char(name[i]) || (i && strchr("+-.", name[i]));
        tdfrt__add_text(path, (char[]){(char)(is_plain ? name[i] : '_'), '\0'});
    }
    tdfrt__add_text(path, "-");
}

/*
 * What follows the serial in the name of one of the program's runs, or NULL. Another program's name
 * may start with this one's, and so may that of a copy which someone wants to keep.
 */
static const char *suffix_of_run(const char *name, const char *prefix)
{
    static const char *const after_numbers[] = {"T", "Z-", "-", ""};
    if (!starts_with(name, prefix))
        return NULL;
    name += strlen(prefix);
    for (size_t i = 0; i < sizeof after_numbers / sizeof *after_numbers; i++) {
        size_t digits = strspn(name, "0123456789abcdef");
        if (!digits || !starts_with(name + digits, after_numbers[i]))
            return NULL;
        name += digits + strlen(after_numbers[i]);
    }
    return name;
}

/* A process that is killed while it makes its file leaves it under the temporary name. */
static void remove_if_stale(const char *path)
{
    struct stat about;
    if (lstat(path, &about) == 0 && about.st_uid == geteuid() &&
        about.st_mtime + STALE_TEMPORARY_SECONDS < time(NULL))
        unlink(path);
}

static void add_run(Runs *runs, const char *path, const char *name)
{
    Occupant occupant = tdfrt__examine(path);
    tdfrt__dismiss(&occupant);
    if (occupant.kind == OCCUPANT_NONE || occupant.kind == OCCUPANT_FOREIGN)
        return;
    Run *items = realloc(runs->items, (runs->count + 1) * sizeof *items);
    if (!items)
        return;
    runs->items = items;
    Run *run = &items[runs->count++];
    run->worth = occupant.kind == OCCUPANT_FAILED ? WORTH_FAILED : WORTH_HEALTHY;
    if (occupant.kind == OCCUPANT_RUNNING || occupant.is_mapped)
        run->worth = WORTH_RUNNING;
    run->start_ns = occupant.start_ns;
    memcpy(run->name, name, strlen(name) + 1);
}

/* `path` is the directory with a slash, and is so again afterwards. */
static Runs list_runs(Path *path, const char *prefix)
{
    Runs runs = {0};
    size_t length = path->length;
    DIR *directory = opendir(path->text);
    for (const struct dirent *entry; directory && (entry = readdir(directory));
         cut_path(path, length)) {
        const char *suffix = suffix_of_run(entry->d_name, prefix);
        if (!suffix)
            continue;
        tdfrt__add_text(path, entry->d_name);
        if (strcmp(suffix, RUN_SUFFIX) == 0)
            add_run(&runs, path->text, entry->d_name);
        else if (strstr(suffix, TEMPORARY_MARK))
            remove_if_stale(path->text);
    }
    if (directory)
        closedir(directory);
    return runs;
}

static int compare_runs(const void *left, const void *right)
{
    const Run *a = left;
    const Run *b = right;
    if (a->worth != b->worth)
        return a->worth < b->worth ? -1 : 1;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

/* The first to go comes first. */
static void rank(Runs *runs)
{
    qsort(runs->items, runs->count, sizeof *runs->items, compare_runs);
    Run *latest = NULL;
    for (Run *run = runs->items; run < runs->items + runs->count; run++) {
        if (run->worth != WORTH_FAILED)
            continue;
        run->worth = latest ? WORTH_FAILED : WORTH_FIRST_FAILURE;
        latest = run;
    }
    if (latest)
        latest->worth = WORTH_LATEST_FAILURE;
    qsort(runs->items, runs->count, sizeof *runs->items, compare_runs);
}

static void prune(Path *path, const char *prefix, uint32_t keep)
{
    size_t length = path->length;
    Runs runs = list_runs(path, prefix);
    if (runs.count)
        rank(&runs);
    size_t ended = 0;
    while (ended < runs.count && runs.items[ended].worth != WORTH_RUNNING)
        ended++;
    for (size_t i = 0; i < ended; i++) {
        if (i + keep > (runs.items[i].worth < WORTH_FIRST_FAILURE ? runs.count : ended))
            break;
        tdfrt__add_text(path, runs.items[i].name);
        unlink(path->text);
        tdfrt__add_text(path, SNAPSHOT_SUFFIX);
        unlink(path->text);
        cut_path(path, length);
    }
    free(runs.items);
}

/* gmtime would read the host's time zone before the host has set it. */
static void add_date_and_time(Path *path, uint64_t seconds)
{
    enum { DAYS_IN_400_YEARS = 146097, DAYS_BEFORE_1970 = 719468 }; /* since 1 March of year 0 */
    uint64_t days = seconds / 86400 + DAYS_BEFORE_1970;
    uint64_t in_era = days % DAYS_IN_400_YEARS;
    uint64_t year = (in_era - in_era / 1460 + in_era / 36524 - in_era / 146096) / 365;
    uint64_t in_year = in_era - (365 * year + year / 4 - year / 100);
    uint64_t from_march = (5 * in_year + 2) / 153;
    uint64_t day = in_year - (153 * from_march + 2) / 5 + 1;
    year += days / DAYS_IN_400_YEARS * 400 + (from_march >= 10);
    tdfrt__add_number(path, "", year * 10000 + ((from_march + 2) % 12 + 1) * 100 + day);
    size_t mark = path->length;
    tdfrt__add_number(
        path, "", 1000000 + seconds / 3600 % 24 * 10000 + seconds / 60 % 60 * 100 + seconds % 60);
    path->text[mark] = 'T'; /* in place of the 1 that kept the leading zeros */
    tdfrt__add_text(path, "Z");
}

void tdfrt__prepare_run(const Path *directory, uint32_t keep, Path *path)
{
    static Path prefix;
    cut_path(&prefix, 0);
    add_program_name(&prefix);
    mkdir(directory->text, 0700);
    *path = *directory;
    tdfrt__add_text(path, "/");
    prune(path, prefix.text, keep);

    /* Containers share process ids, so the nanoseconds tell their runs apart. */
    Anchor now = tdfrt__read_anchor();
    char digits[MAX_DIGITS + 1] = "";
    hex_digits(digits + MAX_DIGITS, now.wall_ns, 'a');
    tdfrt__add_text(path, prefix.text);
    add_date_and_time(path, now.wall_ns / 1000000000);
    tdfrt__add_number(path, "-", (uint64_t)getpid());
    tdfrt__add_text(path, "-");
    tdfrt__add_text(path, digits + MAX_DIGITS - 6);
    tdfrt__add_text(path, RUN_SUFFIX);
}
