/* A shared object with a module of its own. */
#include "ut_plugin.h"

void plugin_run(int round);

void plugin_run(int round)
{
    Trc_Plugin_run(round);
}
