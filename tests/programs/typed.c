/* Calls the typed tracepoints, in the scene that its argument names. It is also C++. */
#include "ut_typed.h"

#include <stdio.h>
#include <time.h>

static int evaluated;

static int counted(int value)
{
    evaluated++;
    return value;
}

static void pause_ms(long milliseconds)
{
    struct timespec time = {0, milliseconds * 1000 * 1000};
    nanosleep(&time, NULL);
}

static void bytes(void)
{
    static const char unterminated[3] = {'a', 'b', 'c'};
    static const struct {
        uint8_t parts[2];
    } address = {{0, 7}};
    static const char big[2000] = {1};
    Trc_text("name", sizeof unterminated, unterminated, unterminated);
    Trc_text(NULL, -1, "whole", "x");
    Trc_text("", ((size_t)1 << (8 * sizeof(size_t) - 2)) + 1, "not one byte", "");
    Trc_packet(4, "A\0\377B");
    Trc_packet(sizeof address, &address);
    Trc_packet(0, NULL);
    Trc_packet(-1, unterminated);
    Trc_packet(sizeof big, big);
}

static void spans(void)
{
    TdfrtSpan outer = Trc_visit_begin();
    TdfrtSpan slow = Trc_request_begin();
    pause_ms(20);
    Trc_request(slow, counted(1));
    Trc_visit(NULL, outer, "home");
    printf("%d %d\n", evaluated, slow.start != 0);
}

static void late_span(void)
{
    TdfrtSpan span = Trc_request_begin();
    tdfrt_select("all");
    Trc_request(span, 1);
    span = Trc_request_begin();
    Trc_request(span, 2);
}

static void probes(void)
{
    Trc_state(counted(-3), typed_State_gone, typed_Mode_top, typed_Far_low);
    Trc_mixed(-2, UINT64_MAX, 1.5, "jam");
    Trc_text("name", 2, "part", "start");
    Trc_bare();
    TdfrtSpan span = Trc_request_begin();
    Trc_request(span, 7);
    Assert_true(counted(0));
    printf("evaluated %d, enabled %d\n", evaluated, TrcEnabled_Trc_state);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"bytes", bytes}, {"spans", spans}, {"late", late_span}, {"probes", probes}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
