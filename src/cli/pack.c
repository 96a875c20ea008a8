#include "decode/write/pack.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/progress.h"
#include "cli/running.h"
#include "cli/trace_inputs.h"
#include "decode/where/where.h"
#include "emit/emit.h"
#include "front/front.h"
#include "model/later_version.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct Settings {
    TraceInputs inputs;
    const char *output;
    bool keep_secrets;
    const Where *redaction;
} Settings;

static bool take_redaction(void *target, const char *value, Arena *arena)
{
    const Where **any = target;
    const Where *where = parse_expression("--redact", value, arena);
    if (where)
        *any = where_either(arena, *any, where);
    return where != NULL;
}

static const Option options[] = {
    {"--output", "FILE", "the pack to write; - is standard output", 'o',
     SETS_STRING(Settings, output)},
    {"--keep-secrets", .help = "keep secret arguments, and bytes that no catalog explains",
     SETS_FLAG(Settings, keep_secrets)},
    {"--redact", "EXPR", "remove the strings and blobs of records for which this holds; repeatable",
     CALLS(take_redaction, Settings, redaction, const Where *)},
    {0},
};

/* The context is a Map from a catalog's address to its ModuleList, so that each is read once. */
static void extract_module(void *context, const Candidate *candidate, Buffer *catalog)
{
    Map *read = context;
    void **slot = map_slot(read, &candidate->catalog, sizeof candidate->catalog);
    if (!*slot) {
        Diagnostics diagnostics = diagnostics_new(read->arena, NULL);
        *slot = ARENA_NEW(read->arena, ModuleList, 1);
        read_binary_catalog(
            source_new(read->arena, candidate->path, candidate->catalog, candidate->catalog_size),
            &diagnostics, *slot);
    }
    const ModuleList *modules = *slot;
    for (size_t i = 0; modules->count > 1 && i < modules->count; i++) {
        Module *module = modules->items[i];
        if (same_text(module->name.text, tdf_module_name(candidate->module)) &&
            !module->catalogs.items[0]->is_pinned)
            emit_binary_catalog(&(ModuleList){&module, 1, 1}, catalog);
    }
    if (catalog->length == 0)
        buffer_add(catalog, candidate->catalog, candidate->catalog_size);
}

static bool has_file(const StringList *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++)
        if (same_file(paths->items[i], path))
            return true;
    return false;
}

static bool is_input(const Settings *settings, const TraceSet *traces)
{
    for (size_t i = 0; i < traces->files.count; i++)
        if (same_file(traces->files.items[i]->path, settings->output))
            return true;
    return has_file(&settings->inputs.catalogs, settings->output) ||
           has_file(&settings->inputs.javacores.paths, settings->output);
}

/* Even without its secrets a pack has a program's data, so only its owner may read it. */
static bool open_pack(Output *output, Arena *arena, const char *path)
{
    umask(S_IRWXG | S_IRWXO);
    if (!output_open(output, arena, path, &terminal))
        return false;
    if (output->temporary)
        fchmod(output->descriptor, S_IRUSR | S_IWUSR);
    if (!isatty(output->descriptor))
        return true;
    usage_error(pack_command.name, "a pack is binary, so it cannot go to a terminal");
    return output_close(output, false);
}

static Status write_pack(void *context, const TraceSet *traces, Catalogs *catalogs)
{
    Settings *settings = context;
    if (is_input(settings, traces))
        return usage_error(pack_command.name, "the output would replace an input");
    Output output;
    if (!check_expression(settings->redaction, traces, catalogs, false) ||
        !open_pack(&output, traces->arena, settings->output))
        return STATUS_FAILURE;
    settings->inputs.request.on_progress = progress_show;
    PackRequest request = {&settings->inputs.request, settings->keep_secrets, settings->redaction,
                           extract_module, &(Map){.arena = traces->arena}};
    progress_start(output.descriptor);
    Status status = pack_traces(traces, catalogs, &request, &output);
    progress_clear();
    return output_close(&output, status != STATUS_FAILURE) ? status : STATUS_FAILURE;
}

static Status run(Arena *arena, int argc, char **argv)
{
    Settings settings = {0};
    StringList *paths = &settings.inputs.paths;
    if (!parse_options(&pack_command, argc, argv, &settings, arena, paths) ||
        !settle_filters(&settings.inputs))
        return STATUS_FAILURE;
    if (!settings.output)
        return usage_error(pack_command.name, "name the pack with -o");
    for (size_t i = 0; i < paths->count; i++) {
        Status status;
        if (operand_pid(paths->items[i]) &&
            !(paths->items[i] = find_running_trace(arena, paths->items[i], &status)))
            return status;
    }
    return consume_traces(&settings.inputs, arena, write_pack, &settings);
}

static const OptionGroup groups[] = {
    {.options = options},
    {CATALOG_OPTIONS(Settings, inputs)},
    {SYMBOL_OPTIONS(Settings, inputs)},
    {FILTER_OPTIONS(Settings, inputs)},
    {0},
};

const Command pack_command = {
    .name = "pack",
    .summary = "write one small file for a bug report, without secrets",
    .operands = "TRACE... | DIR | PID",
    .description = "Write the records that pass the filters, their catalogs and their resolved "
                   "stacks into one file that reads the same on any machine.",
    .example = "tdfc pack -o bug.tdfa --since=-10s shop.trace",
    .groups = groups,
    .run = run,
};
