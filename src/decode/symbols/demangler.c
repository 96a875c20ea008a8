/*
 * A mangled name refers back to its own parts, so each few bytes can double the plain one, and
 * __cxa_demangle can be neither limited nor stopped. So a name that has more than a few references
 * is demangled by a copy of this process, which a timer ends.
 */
#include "decode/symbols/demangler.h"

#include "base/files.h"
#include "base/library.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LONGEST_MANGLED = 16 << 10, /* the demangler recurses, and keeps its tables on the stack */
    LONGEST_PLAIN = 64 << 10,
    LONGEST_SIMPLE = 256,
    MOST_SIMPLE_REFERENCES = 2,
    PATIENCE_US = 100000, /* of processor time, where a real name takes less than a thousandth */
    MOST_OVERRUNS = 16,   /* after those, only simple names are tried */
};

bool is_mangled(const char *name)
{
    return name && starts_with(name, "_Z");
}

static bool load_demangler(Demangler *demangler)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    static const LibraryFunction function = {"__cxa_demangle", offsetof(Demangler, demangle)};
    if (demangler->was_sought)
        return demangler->demangle != NULL;
    demangler->was_sought = true;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (load_functions(libraries[i], &function, 1, demangler))
            return true;
    report_problem(demangler->reporter, "C++ names stay mangled without %s (Debian: libstdc++6)",
                   libraries[0]);
    return false;
}

/* A reference is S or T, perhaps a number in base 36, and an underscore. */
static bool is_simple(const char *name)
{
    size_t references = 0;
    bool may_be_within = false;
    for (const char *c = name; *c; c++) {
        references += may_be_within && *c == '_';
        may_be_within =
            *c == 'S' || *c == 'T' || (may_be_within && (is_digit(*c) || (*c >= 'A' && *c <= 'Z')));
    }
    return references <= MOST_SIMPLE_REFERENCES && strlen(name) <= LONGEST_SIMPLE;
}

/* Adds the plain name, or nothing if there is none or it is too long. */
static void add_plain_name(const Demangler *demangler, const char *name, Buffer *out)
{
    int status;
    char *plain = demangler->demangle(name, NULL, NULL, &status);
    if (plain && strlen(plain) <= LONGEST_PLAIN)
        buffer_add_string(out, plain);
    free(plain);
}

/* The answer ends with a NUL, which tells that it is whole. */
static _Noreturn void answer_in_time(const Demangler *demangler, const char *name, int descriptor)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGVTALRM, SIG_DFL);
    Buffer answer = {0};
    if (setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = PATIENCE_US}, NULL) == 0)
        add_plain_name(demangler, name, &answer);
    buffer_add_char(&answer, '\0');
    _exit(!write_all(descriptor, answer.data, answer.length));
}

/* The same as add_plain_name. Returns false if no answer came. */
static bool add_plain_name_from_child(const Demangler *demangler, const char *name, Buffer *out)
{
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        answer_in_time(demangler, name, ends[1]);
    close(ends[1]);
    bool is_whole = read_descriptor(ends[0], out) && out->length && !out->data[out->length - 1];
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    out->length = is_whole ? out->length - 1 : 0;
    return is_whole;
}

const char *demangle(Demangler *demangler, const char *name)
{
    size_t length = strlen(name);
    void **slot = map_slot(&demangler->names, name, length);
    if (*slot)
        return *slot;

    Buffer plain = {0};
    if (is_mangled(name) && length <= LONGEST_MANGLED && load_demangler(demangler)) {
        if (is_simple(name))
            add_plain_name(demangler, name, &plain);
        else if (demangler->overruns < MOST_OVERRUNS)
            demangler->overruns += !add_plain_name_from_child(demangler, name, &plain);
    }
    if (plain.length == 0)
        buffer_add(&plain, name, length);
    return *slot = buffer_finish(&plain, demangler->names.arena);
}
