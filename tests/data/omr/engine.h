/* A stand-in for OMR's trace engine that prints what it is given. */
#include "ute_module.h"

#include <stdarg.h>

static void print_argument(unsigned char code, va_list *arguments)
{
    printf(" %o:", code);
    if (code == 0377)
        printf("%s", va_arg(*arguments, const char *));
    else if (code == 07)
        printf("%g", va_arg(*arguments, double));
    else if (code == 010)
        printf("%ld", (long)va_arg(*arguments, int64_t));
    else if (code == 06)
        printf("%ld", (long)va_arg(*arguments, intptr_t));
    else
        printf("%d", va_arg(*arguments, int));
}

static void trace(void *env, UtModuleInfo *module, uint32_t id, const char *codes, ...)
{
    va_list arguments;
    va_start(arguments, codes);
    printf("%s %x %s%s", module->name, (unsigned)id, env ? (char *)env : "-", codes ? "" : " none");
    for (; codes && *codes; codes++)
        print_argument((unsigned char)*codes, &arguments);
    printf("\n");
    fflush(stdout);
    va_end(arguments);
}

static void attach(void *env, UtModuleInfo *module);

static void detach(void *env, UtModuleInfo *module)
{
    (void)env;
    printf("detach %s\n", module->name);
}

static UtModuleInterface functions = {trace, attach, detach};
static UtInterface stand_in = {&functions};

static void attach(void *env, UtModuleInfo *module)
{
    const UtGroupDetails *group;
    int i;
    (void)env;
    module->intf = &functions;
    printf("attach %s in %s, %s, levels", module->name,
           module->containerModule ? module->containerModule->name : "-",
           module->formatStringsFileName);
    for (i = 0; i < module->count; i++)
        printf(" %d%s", module->levels[i], module->active[i] ? "*" : "");
    for (group = module->groupDetails; group; group = group->next)
        for (i = 0; i < group->count; i++)
            printf("%s%s %d", i ? "" : ", ", i ? "" : group->groupName, (int)group->tpids[i]);
    printf("\n");
}
