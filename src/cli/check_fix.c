#include "cli/check_fix.h"

#include "base/files.h"
#include "cli/cli.h"
#include "front/front.h"

typedef struct File {
    Source *original;
    Mended mended;
} File;

typedef ARRAY_OF(File) FileList;

typedef struct Fixer {
    Mender mender;
    Map released; /* name -> ModuleList, of the references that are files */
    Map checked;  /* likewise, of the checked .tdf files */
    Map seen;     /* paths */
    FileList files;
} Fixer;

static void index_module(Map *by_name, Module *module)
{
    void **slot = map_slot(by_name, module->name.text, strlen(module->name.text));
    ModuleList *list = *slot = *slot ? *slot : ARENA_NEW(by_name->arena, ModuleList, 1);
    *ARRAY_ADD(by_name->arena, list) = module;
}

/* The module may be NULL. */
static ModuleList namesakes(const Map *by_name, const Module *module)
{
    const ModuleList *list = module ? map_get(by_name, module->name.text) : NULL;
    return list ? *list : (ModuleList){0};
}

/* A copy of a module may be a release that was not named, so neither of two is a safe choice. */
static const char *reason_to_leave(ModuleList checked, const Source *source)
{
    if (!is_regular_file(source->path))
        return "it is not a regular file";
    for (size_t i = 0; i < checked.count; i++)
        if (!same_file(checked.items[i]->name.location.source->path, source->path))
            return "another checked file defines its module";
    return NULL;
}

static bool is_reference(ModuleList released, const Source *source)
{
    for (size_t i = 0; i < released.count; i++)
        if (same_file(released.items[i]->name.location.source->path, source->path))
            return true;
    return false;
}

/* `module` is the one that the source defines, or NULL. */
static void mend_file(Fixer *fixer, Source *source, const Module *module)
{
    if (map_add(&fixer->seen, source->path, source))
        return;
    Mended mended = mend_source(&fixer->mender, source);
    const char *refusal = NULL;
    if (mended.source != source)
        refusal = is_reference(namesakes(&fixer->released, module), source)
                      ? "it is a release"
                      : reason_to_leave(namesakes(&fixer->checked, module), source);
    if (refusal || mended.obstacle)
        complain("cannot mend %s: %s", source->path, refusal ? refusal : mended.obstacle);
    if (!refusal && mended.source != source)
        *ARRAY_ADD(fixer->seen.arena, &fixer->files) = (File){source, mended};
}

static bool is_unchanged(const Source *source)
{
    Buffer present = {0};
    bool same = read_file(source->path, &present) && present.length == source->size &&
                memcmp(present.data, source->text, source->size) == 0;
    buffer_free(&present);
    if (!same)
        complain("%s has changed since it was read, so nothing is mended", source->path);
    return same;
}

static bool write_files(Arena *arena, const FileList *files)
{
    OutputSet outputs = {.arena = arena, .reporter = &terminal};
    for (size_t i = 0; i < files->count; i++) {
        const Source *source = files->items[i].mended.source;
        Buffer text = {0};
        buffer_add(&text, source->text, source->size);
        outputs_stage(&outputs, source->path, &text, REWRITE_ALWAYS);
    }
    for (size_t i = 0; i < files->count && !outputs.failed; i++)
        outputs.failed = !is_unchanged(files->items[i].original);
    return outputs_commit(&outputs);
}

static void say_what_was_mended(const File *file)
{
    for (size_t i = 0; i < file->mended.findings.count; i++) {
        const Diagnostic *found = &file->mended.findings.items[i];
        complain("mended %s:%u: %s [%s]", file->original->path,
                 source_position(found->location.source, found->location.begin).line,
                 found->message, check_table[found->check].name);
    }
}

static void reload(CheckInputs *inputs, const FileList *files)
{
    Diagnostics *diagnostics = inputs->diagnostics;
    Map mended = {.arena = diagnostics->arena};
    for (size_t i = 0; i < files->count; i++)
        map_add(&mended, files->items[i].original->path, files);
    size_t kept = 0;
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (!map_get(&mended, diagnostics->found.items[i].location.source->path))
            diagnostics->found.items[kept++] = diagnostics->found.items[i];
    diagnostics->found.count = kept;
    kept = 0;
    for (size_t i = 0; i < inputs->checked.count; i++)
        if (!map_get(&mended, inputs->checked.items[i]->name.location.source->path))
            inputs->checked.items[kept++] = inputs->checked.items[i];
    inputs->checked.count = kept;
    for (size_t i = 0; i < files->count; i++)
        read_tdf(files->items[i].mended.source, diagnostics, &inputs->checked);
}

void fix_files(CheckInputs *inputs, Target target, ReferenceList references, Source *baseline)
{
    Diagnostics *diagnostics = inputs->diagnostics;
    if (diagnostics->io_failed)
        return;
    Map empty = {.arena = diagnostics->arena};
    Fixer fixer = {
        mender_new(diagnostics, target, references, baseline, read_tdf), empty, empty, empty, {0}};
    for (size_t r = 0; r < references.count; r++) {
        const Reference *reference = &references.items[r];
        for (size_t i = 0; i < reference->modules.count && !is_revision(reference->path); i++)
            index_module(&fixer.released, reference->modules.items[i]);
    }
    Module **checked = inputs->checked.items;
    for (size_t i = 0; i < inputs->checked.count; i++)
        if (is_tdf(checked[i]))
            index_module(&fixer.checked, checked[i]);
    for (size_t i = 0; i < inputs->checked.count; i++)
        if (is_tdf(checked[i]))
            mend_file(&fixer, checked[i]->name.location.source, checked[i]);
    /* With Executable misspelt, a file has no module. */
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (diagnostics->found.items[i].edits.count)
            mend_file(&fixer, diagnostics->found.items[i].location.source, NULL);

    diagnostics->io_failed = !write_files(diagnostics->arena, &fixer.files);
    if (diagnostics->io_failed)
        return;
    for (size_t i = 0; i < fixer.files.count; i++)
        say_what_was_mended(&fixer.files.items[i]);
    reload(inputs, &fixer.files);
}
