/*
 * The entry point of the fuzzers; TDFC_FUZZ names the target. Without libFuzzer, the program
 * replays the files that it is given.
 */
#include "base/files.h"
#include "base/text.h"
#include "front/front.h"
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
    const char *name;
    FuzzTarget *run;
} targets[] = {
    {"tdf", fuzz_tdf},
    {"xml", fuzz_xml},
    {"text-catalog", fuzz_text_catalog},
    {"binary-catalog", fuzz_binary_catalog},
    {"program", fuzz_program},
    {"calls", fuzz_calls},
    {"paths", fuzz_paths},
    {"baseline", fuzz_baseline},
    {"compiler", fuzz_compiler},
    {"render", fuzz_render},
    {"selection", fuzz_selection},
    {"where", fuzz_where},
    {"control", fuzz_control},
    {"omr-trace", fuzz_omr_trace},
    {"native-trace", fuzz_native_trace},
    {"archive", fuzz_archive},
    {"core", fuzz_core},
    {"gzip", fuzz_gzip},
    {"javacore", fuzz_javacore},
    {"symbols", fuzz_symbols},
    {"unwinding", fuzz_unwinding},
};

void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "violated: %s\n", what);
    abort();
}

const char *as_file(const uint8_t *data, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size,
            "the input can be stored");
    return path;
}

Module *module_from(Arena *arena, const char *definitions)
{
    Diagnostics diagnostics = diagnostics_new(arena, NULL);
    ModuleList modules = {0};
    Source *source = source_new(arena, "fixed", definitions, strlen(definitions));
    if (*definitions == '<')
        read_jfr_xml(source, "vm", &diagnostics, &modules);
    else
        read_tdf(source, &diagnostics, &modules);
    require(diagnostics_status(&diagnostics) == STATUS_OK, "the fixed definitions are sound");
    return modules.items[0];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t index = 0;
    while (index < COUNT_OF(targets) && !same_text(getenv("TDFC_FUZZ"), targets[index].name))
        index++;
    require(index < COUNT_OF(targets), "TDFC_FUZZ names a target");
    Arena arena = {0};
    targets[index].run(&arena, data, size);
    arena_free(&arena);
    return 0;
}

#ifndef WITH_LIBFUZZER
int main(int argc, char **argv)
{
    Buffer input = {0};
    for (int i = 1; i < argc; i++) {
        require(read_file(argv[i], &input), "the input can be read");
        LLVMFuzzerTestOneInput((const uint8_t *)buffer_string(&input), input.length);
    }
    buffer_free(&input);
    printf("%d inputs\n", argc - 1);
    return 0;
}
#endif
