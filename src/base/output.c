/*
 * A regular file is written under a hidden name beside its target and renamed when it is whole, so
 * a reader sees the old contents or the new. A device or a pipe is written in place. A set of
 * outputs renames none of its files until all have been written.
 */
#include "base/output.h"

#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

bool output_open(Output *output, Arena *arena, const char *path, const Reporter *reporter)
{
    if (!path || same_text(path, "-") || same_text(path, "/dev/stdout")) {
        *output = (Output){"standard output", NULL, STDOUT_FILENO, reporter};
        return true;
    }
    FileFacts facts;
    bool exists = examine_file(path, &facts);
    if (exists && !facts.is_regular) {
        *output = (Output){path, NULL, open(path, O_WRONLY), reporter};
        return output->descriptor >= 0 || report_errno(output->reporter, "write", path);
    }

    const char *target = exists ? resolve_path(arena, path) : NULL;
    path = target ? target : path;
    const char *name = path_name(path);
    output->path = path;
    output->reporter = reporter;
    output->temporary = arena_format(arena, "%.*s.%.200s.XXXXXX", (int)(name - path), path, name);
    output->descriptor = mkstemp(output->temporary);
    if (output->descriptor < 0)
        return report_errno(output->reporter, "write", path);
    inherit_permissions(output->descriptor, path);
    return true;
}

bool output_write(const Output *output, const void *bytes, size_t size)
{
    return write_all(output->descriptor, bytes, size) ||
           report_errno(output->reporter, "write", output->path);
}

/* Some file systems report a full disk only when the file is closed. */
static bool close_descriptor(Output *output)
{
    int descriptor = output->descriptor;
    output->descriptor = -1;
    if (descriptor < 0 || descriptor == STDOUT_FILENO)
        return true;
    return close(descriptor) == 0 || report_errno(output->reporter, "write", output->path);
}

bool output_close(Output *output, bool keep)
{
    keep = close_descriptor(output) && keep;
    if (!output->temporary)
        return keep;
    if (keep && !replace_file(output->temporary, output->path))
        keep = report_errno(output->reporter, "replace", output->path);
    if (!keep)
        unlink(output->temporary);
    return keep;
}

Status write_output(Arena *arena, const char *path, Buffer *contents, const Reporter *reporter)
{
    Output output;
    bool written = output_open(&output, arena, path, reporter) &&
                   output_close(&output, output_write(&output, contents->data, contents->length));
    buffer_free(contents);
    return written ? STATUS_OK : STATUS_FAILURE;
}

static bool file_holds(const char *path, const Buffer *contents)
{
    FileFacts facts;
    if (!examine_file(path, &facts) || facts.size != contents->length || !facts.size)
        return false;
    Buffer present = {0};
    bool equal = read_file(path, &present) && present.length == contents->length &&
                 memcmp(present.data, contents->data, present.length) == 0;
    buffer_free(&present);
    return equal;
}

static bool stage(OutputSet *set, const char *path, const Buffer *contents)
{
    Output output;
    if (!output_open(&output, set->arena, path, set->reporter))
        return false;
    bool written = output_write(&output, contents->data, contents->length);
    written = close_descriptor(&output) && written;
    *ARRAY_ADD(set->arena, &set->staged) = output;
    return written;
}

void outputs_stage(OutputSet *set, const char *path, Buffer *contents, Rewrite rewrite)
{
    if (!set->failed && (rewrite == REWRITE_ALWAYS || !file_holds(path, contents)))
        set->failed = !stage(set, path, contents);
    buffer_free(contents);
}

bool outputs_commit(OutputSet *set)
{
    for (size_t i = 0; i < set->staged.count; i++)
        set->failed = !output_close(&set->staged.items[i], !set->failed);
    return !set->failed;
}
