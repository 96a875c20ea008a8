/*
 * What /proc says of the threads of a live process. Nothing here stops or signals it.
 *
 * A thread that waits for a glibc mutex sits in a futex call on the mutex's first word, and the
 * mutex names its holder. Both can be read by whoever may debug the process. For anyone else, only
 * the state is known.
 */
#include "base/files.h"
#include "base/text.h"
#include "decode/report/survey.h"

#include <fcntl.h>
#include <inttypes.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct Inquiry {
    Arena *arena;
    Survey *survey;
    Map by_id; /* the stories of threads; one that has ended gives way to one that has not */
    Buffer text;
} Inquiry;

/* The text lasts until the next call. It is empty if the file cannot be read. */
static const char *read_task_file(Inquiry *inquiry, uint32_t pid, uint64_t id, const char *leaf)
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/task/%" PRIu64 "/%s", pid, id, leaf);
    return read_file(path, &inquiry->text) ? buffer_string(&inquiry->text) : "";
}

static const char *skip_fields(const char *text, int count)
{
    for (; count > 0; count--) {
        text += strcspn(text, " \n");
        text += strspn(text, " ");
    }
    return text;
}

/* In another namespace its id means another process, which does not have the trace mapped. */
static bool is_ours(Inquiry *inquiry, uint32_t pid, uint64_t id)
{
    enum { FIELD_PERMISSIONS = 1, FIELD_INODE = 4 };
    struct stat about;
    if (stat(inquiry->survey->trace->path, &about) != 0)
        return false;
    for (const char *line = read_task_file(inquiry, pid, id, "maps"); *line;) {
        if (starts_with(skip_fields(line, FIELD_PERMISSIONS), "rw-s") &&
            strtoull(skip_fields(line, FIELD_INODE), NULL, 10) == about.st_ino)
            return true;
        line += strcspn(line, "\n");
        line += *line != '\0';
    }
    return false;
}

static const char *state_named(char letter)
{
    switch (letter) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "in uninterruptible sleep";
    case 'T':
        return "stopped";
    case 't':
        return "stopped by a debugger";
    default:
        return NULL;
    }
}

/* The word on which the thread waits as for a contended lock, without a timeout; or 0. */
static uint64_t lock_awaited(Inquiry *inquiry, const TraceThread *thread)
{
    enum { NUMBER, WORD, OPERATION, VALUE, TIMEOUT, FIELDS };
    enum { WAIT = 0, CONTENDED = 2 };
    const char *text = read_task_file(inquiry, thread->process->pid, thread->id, "syscall");
    uint64_t call[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        call[i] = strtoull(skip_fields(text, i), NULL, 0);
    bool waits = call[NUMBER] == SYS_futex && (call[OPERATION] & 0x7F) == WAIT &&
                 (uint32_t)call[VALUE] == CONTENDED && !call[TIMEOUT];
    return waits ? call[WORD] : 0;
}

/* 0 if what lies there is no locked mutex. The layout is glibc's, whichever library tdfc has. */
static uint32_t holder_of(const TraceThread *waiter, uint64_t address)
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/task/%" PRIu64 "/mem", waiter->process->pid,
             waiter->id);
    TraceFile memory = {.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (memory.descriptor < 0)
        return 0;
    enum { LOCK, COUNT, OWNER, USERS = sizeof(void *) == 8 ? 3 : 4 };
    uint32_t mutex[USERS + 1];
    read_at(&memory, address, mutex, sizeof mutex);
    close(memory.descriptor);
    return mutex[LOCK] && mutex[USERS] ? mutex[OWNER] : 0;
}

static Story *story_with_id(const Inquiry *inquiry, uint64_t id)
{
    return map_find(&inquiry->by_id, &id, sizeof id);
}

/* The C library's own locks look alike to the kernel, so the holder must be a real thread. */
static void find_holder(Inquiry *inquiry, Story *story)
{
    const TraceThread *thread = story->thread;
    uint64_t mutex = lock_awaited(inquiry, thread);
    uint32_t holder = mutex ? holder_of(thread, mutex) : 0;
    if (!holder)
        return;
    const Story *known = story_with_id(inquiry, holder);
    uint32_t pid = (known ? known->thread : thread)->process->pid;
    bool exists = *read_task_file(inquiry, pid, holder, "stat");
    if (!known && !exists)
        return;
    story->kernel.mutex = mutex;
    story->kernel.holder = holder;
    story->kernel.holder_has_ended = !exists;
}

static void ask_about(Inquiry *inquiry, Story *story)
{
    const TraceThread *thread = story->thread;
    const char *line = read_task_file(inquiry, thread->process->pid, thread->id, "stat");
    const char *name = strchr(line, '(');
    const char *name_end = strrchr(line, ')');
    if (!name || !name_end || name_end < name || !name_end[1]) {
        story->has_ended = true;
        return;
    }
    char letter = name_end[2];
    story->name = arena_copy(inquiry->arena, name + 1, (size_t)(name_end - name - 1));
    story->has_ended = letter == 'Z' || letter == 'X';
    story->kernel.state = state_named(letter);
    if (letter != 'S' && letter != 'D')
        return;
    const char *channel = read_task_file(inquiry, thread->process->pid, thread->id, "wchan");
    /* __x64_sys_pause and the like are named after their system calls. */
    if (*channel == '_' && strstr(channel, "_sys_"))
        channel = strstr(channel, "_sys_") + strlen("_sys_");
    if (*channel && !is_digit(*channel))
        story->kernel.channel = arena_copy(inquiry->arena, channel, strlen(channel));
    size_t pointer_size = thread->trace->encoding & TDF_ENCODING_POINTER_32 ? 4 : 8;
    if (pointer_size == sizeof(void *) && (!story->kernel.channel || strstr(channel, "futex")))
        find_holder(inquiry, story);
}

/* The threads were not seen at one moment, so each link of a cycle must still hold afterwards. */
static bool still_waits(Inquiry *inquiry, const Story *story)
{
    return lock_awaited(inquiry, story->thread) == story->kernel.mutex &&
           holder_of(story->thread, story->kernel.mutex) == story->kernel.holder;
}

static Story *holder_story(const Inquiry *inquiry, const Story *story)
{
    return story->kernel.mutex ? story_with_id(inquiry, story->kernel.holder) : NULL;
}

static void find_deadlock(Inquiry *inquiry, Story *start)
{
    if (start->kernel.is_deadlocked || !start->kernel.mutex)
        return;
    if (start->kernel.holder_has_ended) {
        start->kernel.is_deadlocked = still_waits(inquiry, start);
        return;
    }
    Story *story = holder_story(inquiry, start);
    for (size_t steps = 0; story && story != start && steps < inquiry->by_id.count; steps++)
        story = holder_story(inquiry, story);
    if (story != start)
        return;
    do {
        if (!still_waits(inquiry, story))
            return;
    } while ((story = holder_story(inquiry, story)) != start);
    do
        story->kernel.is_deadlocked = true;
    while ((story = holder_story(inquiry, story)) != start);
}

static bool has_live_process(const Survey *survey)
{
    for (size_t i = 0; i < survey->trace->processes.count; i++)
        if (survey->fates[survey->trace->processes.items[i]->index].is_live)
            return true;
    return false;
}

void ask_kernel(Survey *survey, Arena *arena)
{
    if (!has_live_process(survey))
        return;
    Inquiry inquiry = {arena, survey, {.arena = arena}, {0}};
    Map visible = {.arena = arena};
    for (size_t i = 0; i < survey->stories.count; i++) {
        Story *story = survey->stories.items[i];
        const TraceThread *thread = story->thread;
        void **slot = map_slot(&inquiry.by_id, &thread->id, sizeof thread->id);
        bool may_run = fate_of(survey, story)->is_live && !story->has_ended;
        if (!*slot || may_run)
            *slot = story;
        const uint32_t *process = &thread->process->index;
        if (may_run && !map_find(&visible, process, sizeof *process) &&
            is_ours(&inquiry, thread->process->pid, thread->id))
            map_mark(&visible, process, sizeof *process);
    }
    for (size_t i = 0; i < survey->stories.count; i++) {
        Story *story = survey->stories.items[i];
        const uint32_t *process = &story->thread->process->index;
        if (!story->has_ended && map_find(&visible, process, sizeof *process))
            ask_about(&inquiry, story);
    }
    for (size_t i = 0; i < survey->stories.count; i++)
        find_deadlock(&inquiry, survey->stories.items[i]);
    buffer_free(&inquiry.text);
}
