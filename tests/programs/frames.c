/*
 * Records stacks through frames of unusual kinds, and prints what backtrace() finds there. With
 * FRAME_SIZE it is a plugin. test_unwinding.py judges.
 */
#if defined(FRAME_SIZE)
void call(void (*function)(void));

void call(void (*function)(void))
{
    volatile char room[FRAME_SIZE];
    room[0] = 0;
    function();
    room[1] = room[0];
}
#else
#include "scene.h"
#include "ut_frames.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>

#if defined(__GLIBC__)
#include <execinfo.h>
#else
#define backtrace(frames, most) 0
#endif

#define FRAME __attribute__((noinline)) static
#define RETURNS_HERE() __asm__ __volatile__("")

static volatile size_t some_size = 100;

/* The second record finds the rules that the first has left. */
FRAME void both(void)
{
    for (int round = 0; round < 2; round++) {
        void *frames[64];
        int found = backtrace(frames, 64);
        for (int i = 0; i < found; i++)
            printf("%p ", frames[i]);
        puts("");
        Trc_Frames_here();
    }
}

FRAME void variable(void)
{
    volatile char *room = __builtin_alloca(some_size);
    _Alignas(256) volatile char aligned[8];
    room[0] = aligned[0] = 0;
    both();
    room[1] = aligned[0];
}

FRAME void huge(void)
{
    volatile char room[1 << 20];
    room[0] = 0;
    variable();
    room[1] = room[0];
}

FRAME void on_signal(int number)
{
    huge();
    some_size = (size_t)number;
}

FRAME void in_handler(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    RETURNS_HERE();
}

FRAME void deep(void) // NOLINT(misc-no-recursion)
{
    if (count-- > 0)
        deep();
    else
        both();
    RETURNS_HERE();
}

#if defined(__x86_64__)
/* Like the loader's resolver, it finds its frame by rbx, which its callee saves and changes. */
void call_by_rbx(void (*function)(void));
__asm__(".text; call_by_rbx: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; .cfi_offset 3, -16;"
        "mov %rsp, %rbx; .cfi_def_cfa_register 3; sub $64, %rsp; call *%rdi;"
        "mov %rbx, %rsp; pop %rbx; .cfi_def_cfa 7, 8; ret; .cfi_endproc");
#else
#define call_by_rbx(function) function()
#endif

FRAME void other_register(void)
{
    call_by_rbx(both);
    RETURNS_HERE();
}

FRAME void reloaded(void)
{
    static const char *const builds[] = {"small.so", "large.so"};
    for (size_t i = 0; i < 2; i++) {
        expect(rename(builds[i], "plugin.so") == 0, "the build is there");
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        void *symbol = dlsym(plugin, "call");
        void (*call)(void (*)(void));
        memcpy(&call, &symbol, sizeof call);
        call(both);
        dlclose(plugin);
    }
}

FRAME void in_child(void)
{
    if (fork() == 0)
        both();
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const Scene scenes[] = {{"huge", huge},         {"in_handler", in_handler},
                                   {"deep", deep},         {"other_register", other_register},
                                   {"reloaded", reloaded}, {"in_child", in_child}};
    return play(scenes, sizeof scenes / sizeof *scenes, argc, argv);
}
#endif
