#include "decode/symbols/libraries.h"

#include "base/text.h"

#include <dlfcn.h>
#include <stdlib.h>

/* The demangler recurses, and keeps its tables on the stack. */
enum { LONGEST_MANGLED_NAME = 16 << 10 };

#ifdef __SANITIZE_ADDRESS__
/*
 * gcc's LeakSanitizer guesses the size of a loaded library's thread-local block from its address,
 * and crashes when that lies 16 bytes into a page, as libdw's often does.
 */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}
#endif

/* ISO C has no conversion from what dlsym returns to a pointer to a function. */
static bool find_function(void *library, const char *name, void *pointer)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

bool libdw_load(Libdw *dw, const Reporter *reporter)
{
#define LIBDW_ROW(name) {#name, offsetof(Libdw, name)},
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {LIBDW_FUNCTIONS(LIBDW_ROW)};

    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!find_function(library, functions[i].name, (char *)dw + functions[i].offset)) {
            report_problem(reporter, "frames have no names without libdw (Debian: libdw1): %s",
                           dlerror());
            return false;
        }
    }
    dw->elf_version(EV_CURRENT);
    return true;
}

bool is_mangled(const char *name)
{
    return name && starts_with(name, "_Z");
}

static bool load_demangler(Demangler *demangler)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    if (demangler->was_sought)
        return demangler->demangle != NULL;
    demangler->was_sought = true;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (find_function(dlopen(libraries[i], RTLD_LAZY), "__cxa_demangle", &demangler->demangle))
            return true;
    report_problem(demangler->reporter, "C++ names stay mangled without %s (Debian: libstdc++6)",
                   libraries[0]);
    return false;
}

const char *demangle(Demangler *demangler, const char *name)
{
    char *plain = NULL;
    int status;
    if (is_mangled(name) && strlen(name) <= LONGEST_MANGLED_NAME && load_demangler(demangler))
        plain = demangler->demangle(name, NULL, NULL, &status);
    const char *copy = arena_format(demangler->arena, "%s", plain ? plain : name);
    free(plain);
    return copy;
}
