#include "base/files.h"
#include "base/map.h"
#include "check/check.h"
#include "cli/cli.h"
#include "cli/omr_options.h"
#include "emit/emit.h"
#include "front/front.h"

typedef struct Generator {
    OmrOptions options;
    Map outputs; /* the path of each header -> the Source that it came from */
    Status status;
} Generator;

static bool is_newer(const char *path, const char *than)
{
    FileFacts a;
    FileFacts b;
    if (!examine_file(path, &a) || !examine_file(than, &b))
        return false;
    return a.modified_seconds != b.modified_seconds ? a.modified_seconds > b.modified_seconds
                                                    : a.modified_ns >= b.modified_ns;
}

static const char *output_path(const OmrOptions *options, const Module *module,
                               const char *extension, Arena *arena)
{
    const char *input = module->name.location.source->path;
    const char *directory =
        options->write_to_current_directory ? "." : path_directory(arena, input);
    return path_join(arena, directory,
                     arena_format(arena, "ut_%s.%s", module->name.text, extension));
}

static void claim_outputs(Generator *generator, const Module *module, Diagnostics *diagnostics)
{
    const Source *source = module->name.location.source;
    const char *header = output_path(&generator->options, module, "h", diagnostics->arena);
    const Source *first = map_add(&generator->outputs, header, source);
    if (first && !same_file(first->path, source->path))
        diagnose(diagnostics, CHECK_DUPLICATE_MODULE, module->name.location,
                 "module '%s' is also defined in %s, and both would write %s; rename one",
                 module->name.text, first->path, header);
}

/* Builds expect outputs newer than the input. One that is stays, if its contents are right too. */
static void stage(const OmrOptions *options, const Module *module, const char *extension,
                  Buffer *contents, OutputSet *outputs)
{
    const char *input = module->name.location.source->path;
    const char *path = output_path(options, module, extension, outputs->arena);
    narrate(options, "generating", path);
    outputs_stage(outputs, path, contents,
                  !options->force && is_newer(path, input) ? REWRITE_IF_CHANGED : REWRITE_ALWAYS);
}

static bool generate(const OmrOptions *options, const Module *module, Arena *arena)
{
    OutputSet outputs = {.arena = arena, .reporter = &terminal};
    Buffer contents = {0};
    emit_header(module, TARGET_OMR, (unsigned)options->threshold, &contents);
    stage(options, module, "h", &contents, &outputs);
    emit_partial_catalog(module, &contents);
    stage(options, module, "pdat", &contents, &outputs);
    if (options->generate_c_files) {
        emit_source(module, TARGET_OMR, NULL, &contents);
        stage(options, module, "c", &contents, &outputs);
    }
    return outputs_commit(&outputs);
}

/* Whoever runs this command may also build with the original, which would give other macros. */
static void warn_of_defaults(const Module *module, Diagnostics *diagnostics)
{
    if (!module->first_defaults.source)
        return;
    diagnostics->severities[CHECK_IGNORED_FIELD] = SEVERITY_WARNING;
    diagnose(diagnostics, CHECK_IGNORED_FIELD, module->first_defaults,
             "OMR's own tracegen ignores Defaults, and would give other macros; if it reads this "
             "file too, put the fields on each line");
}

/* Each file stands alone: an error in one does not hold back the others. */
static void process(void *context, Source *source)
{
    Generator *generator = context;
    Arena arena = {0};
    Diagnostics diagnostics = diagnostics_new(&arena, &terminal);
    diagnostics_silence_advice(&diagnostics);
    if (generator->options.warnings_are_errors)
        diagnostics.severities[CHECK_OMR_LONG] = SEVERITY_ERROR;

    ModuleList modules = {0};
    read_tdf(source, &diagnostics, &modules);
    if (modules.count) {
        check_module(modules.items[0], TARGET_OMR, &diagnostics);
        warn_of_defaults(modules.items[0], &diagnostics);
        claim_outputs(generator, modules.items[0], &diagnostics);
    }
    Status status = print_diagnostics(&diagnostics);
    if (status == STATUS_OK && modules.count &&
        !generate(&generator->options, modules.items[0], &arena))
        status = STATUS_FAILURE;
    generator->status = worse_status(generator->status, status);
    arena_free(&arena);
}

static Status run(Arena *arena, int argc, char **argv)
{
    Generator generator = {.outputs = {.arena = arena}};
    if (!parse_omr_options(&tracegen_command, argc, argv, arena, &generator.options))
        return STATUS_FAILURE;
    Diagnostics diagnostics = diagnostics_new(arena, &terminal);
    read_omr_inputs(&generator.options, ".tdf", &diagnostics, process, &generator);
    return worse_status(generator.status, print_diagnostics(&diagnostics));
}

static const OptionGroup groups[] = {
    {.options = omr_input_options},
    {.options = tracegen_options},
    {.options = tracemerge_options, .unlisted = true},
    {0},
};

const Command tracegen_command = {
    .name = "tracegen",
    .summary = "stand in for OMR's tracegen",
    .description = "Write ut_M.h and ut_M.pdat beside each .tdf, for the trace engine of OMR.",
    .example = "tdfc tracegen -generateCfiles -threshold 1 -root runtime",
    .groups = groups,
    .syntax = SYNTAX_OMR,
    .run = run,
};
