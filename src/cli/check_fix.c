#include "cli/check_fix.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "front/front.h"

typedef struct File {
    Source *original;
    Mended mended;
} File;

typedef ARRAY_OF(File) FileList;

/* A copy of a module may be a release that was not named, so neither of two is a safe choice. */
static const char *reason_to_leave(const CheckInputs *inputs, const Source *source)
{
    if (!is_regular_file(source->path))
        return "it is not a regular file";
    const ModuleList *checked = &inputs->checked;
    const char *name = NULL;
    for (size_t i = 0; i < checked->count; i++)
        if (checked->items[i]->name.location.source == source)
            name = checked->items[i]->name.text;
    for (size_t i = 0; i < checked->count; i++) {
        const Module *other = checked->items[i];
        if (is_tdf(other) && same_text(name, other->name.text) &&
            !same_file(other->name.location.source->path, source->path))
            return "another checked file defines its module";
    }
    return NULL;
}

static bool is_reference(const Mender *mender, const Source *source)
{
    for (size_t i = 0; i < mender->references.count; i++) {
        const Reference *reference = &mender->references.items[i];
        for (size_t j = 0; j < reference->modules.count && !is_revision(reference->path); j++)
            if (same_file(reference->modules.items[j]->name.location.source->path, source->path))
                return true;
    }
    return false;
}

static void mend_file(const CheckInputs *inputs, const Mender *mender, Source *source, Map *seen,
                      FileList *files)
{
    if (map_add(seen, source->path, source))
        return;
    Mended mended = mend_source(mender, source);
    const char *refusal = NULL;
    if (mended.source != source)
        refusal =
            is_reference(mender, source) ? "it is a release" : reason_to_leave(inputs, source);
    if (refusal || mended.obstacle)
        complain("cannot mend %s: %s", source->path, refusal ? refusal : mended.obstacle);
    if (!refusal && mended.source != source)
        *ARRAY_ADD(inputs->diagnostics->arena, files) = (File){source, mended};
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

static void reload(CheckInputs *inputs, const File *file)
{
    Diagnostics *diagnostics = inputs->diagnostics;
    size_t kept = 0;
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (!same_text(diagnostics->found.items[i].location.source->path, file->original->path))
            diagnostics->found.items[kept++] = diagnostics->found.items[i];
    diagnostics->found.count = kept;
    kept = 0;
    for (size_t i = 0; i < inputs->checked.count; i++)
        if (!same_text(inputs->checked.items[i]->name.location.source->path, file->original->path))
            inputs->checked.items[kept++] = inputs->checked.items[i];
    inputs->checked.count = kept;
    read_tdf(file->mended.source, diagnostics, &inputs->checked);
}

void fix_files(CheckInputs *inputs, Target target, ReferenceList references, Source *baseline)
{
    Diagnostics *diagnostics = inputs->diagnostics;
    if (diagnostics->io_failed)
        return;
    Mender mender = {diagnostics, target, references, baseline, read_tdf};
    Map seen = {.arena = diagnostics->arena};
    FileList files = {0};
    for (size_t i = 0; i < inputs->checked.count; i++)
        if (is_tdf(inputs->checked.items[i]))
            mend_file(inputs, &mender, inputs->checked.items[i]->name.location.source, &seen,
                      &files);
    /* With Executable misspelt, a file has no module. */
    for (size_t i = 0; i < diagnostics->found.count; i++)
        if (diagnostics->found.items[i].edits.count)
            mend_file(inputs, &mender, diagnostics->found.items[i].location.source, &seen, &files);

    diagnostics->io_failed = !write_files(diagnostics->arena, &files);
    for (size_t i = 0; i < files.count && !diagnostics->io_failed; i++) {
        say_what_was_mended(&files.items[i]);
        reload(inputs, &files.items[i]);
    }
}
