/*
 * Tracepoints with stacks, where a compiler would like to jump to the writer, or to share one call
 * between two lines. Each records its own line.
 */
#include "ut_sites.h"
#include "ut_stack_events.h"

#define SITE static __attribute__((noinline)) void

static volatile int sink;

SITE site_last(void)
{
    Trc_Sites_line(__LINE__);
}

SITE site_branches(int other)
{
    if (other)
        Trc_Sites_line(__LINE__);
    else
        Trc_Sites_line(__LINE__);
}

SITE site_longest_string(void)
{
    static char text[5000];
    memset(text, 'x', sizeof text - 1);
    Trc_Sites_text(__LINE__, text);
}

SITE site_events(int other)
{
    stack_events_Site event;
    stack_events_Site_begin(&event);
    event.line = __LINE__ + 1;
    stack_events_Site_commit(&event);
    if (other)
        stack_events_Site_emit(1, 2, __LINE__);
    else
        stack_events_Site_emit(1, 2, __LINE__);
}

#ifdef __cplusplus
SITE site_classes(void)
{
    EventSite event;
    event.set_line(__LINE__ + 1);
    event.commit();
    EventSite().commit(__LINE__);
    EventSite::commit(1, 2, __LINE__);
}
#endif

SITE site_assertions(int other)
{
    Assert_Sites_true(other);
    sink = 1;
    Assert_Sites_true(!other);
}

int main(int argc, char **argv)
{
    (void)argv;
    Trc_Sites_plain(__LINE__);
    site_last();
    site_branches(argc > 1);
    site_longest_string();
    site_events(argc > 1);
#ifdef __cplusplus
    site_classes();
#endif
    site_assertions(argc > 1);
    return sink;
}
