#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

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

bool load_functions(const char *soname, const LibraryFunction *rows, size_t count, void *table)
{
    void *library = dlopen(soname, RTLD_LAZY);
    if (!library)
        return false;
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, rows[i].name);
        if (!address)
            return false;
        /* ISO C has no conversion from what dlsym returns to a pointer to a function. */
        memcpy((char *)table + rows[i].offset, &address, sizeof address);
    }
    return true;
}
