/*
 * What becomes of a recording at exit, and when the recorder itself is unloaded.
 *
 * An exit is marked as late as can be, so that a death in a destructor is not taken for one. Our
 * own destructor arranges that, in a way that depends on the C library.
 *
 * glibc runs a handler that a destructor registers after all others. That would dangle if the
 * destructor came from dlclose, as it may where libtdfrt.a is part of a plugin, so the two are told
 * apart.
 *
 * musl unloads nothing, runs no such handler, and tells nobody the status. But it flushes streams
 * after the destructors, so ours leaves a byte in a stream whose writer marks the exit.
 */
#include "runtime/recorder.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* Recording goes on, for the threads that still run. */
static void mark_exit(uint32_t status)
{
    Pool *pool = tdfrt__current_pool();
    if (pool)
        tdfrt__mark_end(pool, PROCESS_EXITED, status);
}

#if defined(__GLIBC__)
static bool exit_has_begun;
static bool is_being_unloaded;
static bool can_be_unloaded;

static bool has_flag_nodelete(const struct dl_phdr_info *object, const ElfW(Phdr) * segment)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(object->dlpi_addr + segment->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != DT_FLAGS_1)
        entry++;
    return entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE);
}

/* An object that is listed before the dynamic loader came with the program, and stays. */
static int find_own_object(struct dl_phdr_info *object, size_t size, void *past_loader)
{
    (void)size;
    bool is_own = false;
    bool stays = !*(bool *)past_loader;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t offset = (uintptr_t)&can_be_unloaded - object->dlpi_addr - segment->p_vaddr;
        is_own |= segment->p_type == PT_LOAD && offset < segment->p_memsz;
        stays |= segment->p_type == PT_DYNAMIC && has_flag_nodelete(object, segment);
    }
    /* A static program has no loader, and only the program itself is sure to stay. */
    *(bool *)past_loader |= object->dlpi_addr == getauxval(AT_BASE) || !getauxval(AT_BASE);
    can_be_unloaded = !stays;
    return is_own;
}

static void note_exit(void)
{
    exit_has_begun = true;
}

/* Before any lock of ours is taken, since the loader calls constructors with its own. */
__attribute__((constructor(101))) static void at_load(void)
{
    dl_iterate_phdr(find_own_object, &(bool){false});
}

void tdfrt__watch_exit(void)
{
    atexit(note_exit);
}

/* exit runs a plugin's atexit handlers before this, and dlclose after it. */
__attribute__((destructor)) static void before_own_handlers(void)
{
    is_being_unloaded = can_be_unloaded && !exit_has_begun;
}

static void after_destructors(int status, void *unused)
{
    (void)unused;
    mark_exit((uint8_t)status);
}

static void arrange_end(void)
{
    if (is_being_unloaded) {
        tdfrt__unwatch_threads();
        tdfrt_stop();
    } else {
        on_exit(after_destructors, NULL);
    }
}
#else
static FILE *last_stream;

static ssize_t after_destructors(void *unused, const char *bytes, size_t size)
{
    (void)unused, (void)bytes;
    if (size)
        mark_exit(EXIT_STATUS_UNKNOWN);
    return (ssize_t)size;
}

/* It is opened now, since a sandbox may later refuse the memory. */
void tdfrt__watch_exit(void)
{
    last_stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = after_destructors});
}

static void arrange_end(void)
{
    if (!last_stream || putc('.', last_stream) == EOF)
        mark_exit(EXIT_STATUS_UNKNOWN);
}
#endif

__attribute__((destructor(101))) static void at_unload(void)
{
    if (!tdfrt__recorder.sentinel)
        return;
    tdfrt__lock();
    if (tdfrt__recorder.from_environment)
        tdfrt__all_terms_settled(UNMATCHED_LEAVES_NOTICE);
    tdfrt__unlock();
    arrange_end();
}
