/* The input serves as a compile_commands.json, as a compiler's output, and as a source file. */
#include "check/compiler/call_site.h"
#include "check/compiler/flags.h"
#include "check/compiler/includes.h"
#include "check/compiler/misfits.h"
#include "fuzz.h"

void fuzz_compiler(Arena *arena, const uint8_t *data, size_t size)
{
    Source *source = source_new(arena, "compile_commands.json", (const char *)data, size);
    Compilations compilations = {0};
    read_compilations(source, NULL, &compilations);
    for (size_t i = 0; i < compilations.count; i++) {
        CompilerCommand command;
        /* No file is read for a word that the fuzzer has made up. */
        if (memchr(data, '@', size) || strstr(source->text, "\\u") ||
            !tame_command(arena, &compilations.items[i], &command))
            continue;
        require(command.program.count > 0, "a command has a program");
        for (size_t f = 0; f < command.flags.count; f++)
            require(strcmp(command.flags.items[f], "-o") != 0, "no output is named");
    }

    Diagnostics diagnostics = diagnostics_new(arena, NULL);
    Misfits misfits = misfits_new(&diagnostics, size % 2 ? TARGET_OMR : TARGET_NATIVE);
    map_add(&misfits.modules, "m",
            module_from(arena, "Executable=m\nTraceEvent=Trc_a NoEnv Template=\"%.*s %zu %f\"\n"));
    bool any = false;
    if (!memchr(data, '/', size))
        read_misfits(&misfits, "/nonexistent", source->text, &any);
    require(any || diagnostics.found.count == 0, "a finding comes from a misfit");

    absent_header(arena, source->text);
    Buffer opening = {0};
    copy_opening(source, &opening);
    buffer_free(&opening);

    for (uint32_t line = 0; line < 4; line++) {
        Location found = locate_argument(source, (CallSite){"Trc_a", line, 2, "x"});
        require(!is_located(found) || (found.begin <= found.end && found.end <= size),
                "an argument lies in its file");
    }
}
