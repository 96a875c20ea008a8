#include "front/load.h"

#include "base/files.h"
#include "base/text.h"
#include "catalog/layout.h"
#include "front/front.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef enum Format {
    FORMAT_UNKNOWN,
    FORMAT_TDF,
    FORMAT_XML,
    FORMAT_BINARY_CATALOG,
    FORMAT_TEXT_CATALOG,
    FORMAT_PROGRAM,
} Format;

/* Pipes have no telling name, and both kinds of catalog end in .dat, so contents come first. */
static Format format_of(const Source *source)
{
    const char *start = source_begin(source);
    start += strspn(start, " \t\r\n");
    if (starts_with(source->text, CATALOG_MAGIC))
        return FORMAT_BINARY_CATALOG;
    if (looks_like_program(source->text))
        return FORMAT_PROGRAM;
    if (ends_with_any_case(source->path, ".tdf"))
        return FORMAT_TDF;
    if (ends_with_any_case(source->path, ".xml") || *start == '<')
        return FORMAT_XML;
    if (ends_with_any_case(source->path, ".pdat") || looks_like_text_catalog(source) ||
        looks_like_ebcdic_catalog(source))
        return FORMAT_TEXT_CATALOG;
    return ends_with_any_case(source->path, ".dat") ? FORMAT_UNKNOWN : FORMAT_TDF;
}

void load_source(Loader *loader, Source *source)
{
    Diagnostics *diagnostics = loader->diagnostics;
    switch (format_of(source)) {
    case FORMAT_TDF:
        read_tdf(source, diagnostics, &loader->modules);
        break;
    case FORMAT_XML:
        read_jfr_xml(source, loader->xml_module, diagnostics, &loader->modules);
        break;
    case FORMAT_BINARY_CATALOG:
        read_binary_catalog(source, diagnostics, &loader->modules);
        break;
    case FORMAT_TEXT_CATALOG:
        read_text_catalog(source, diagnostics, &loader->modules);
        break;
    case FORMAT_PROGRAM:
        read_program(source, -1, diagnostics, &loader->modules);
        break;
    case FORMAT_UNKNOWN:
        if (refuse_ebcdic(source, CHECK_BAD_CATALOG, diagnostics))
            break;
        diagnose(diagnostics, CHECK_BAD_CATALOG, whole_file(source), "%s",
                 source_is_utf16(source) ? "the file is in UTF-16; save it as UTF-8"
                                         : "the file is neither a binary nor a text catalog");
    }
}

Source *read_source(Diagnostics *diagnostics, const char *path)
{
    Buffer contents = {0};
    Source *source = NULL;
    if (read_file(path, &contents))
        source = source_new(diagnostics->arena, path, contents.data, contents.length);
    else
        diagnose_unreadable(diagnostics, path);
    buffer_free(&contents);
    return source;
}

static bool is_ours(const char *path, Buffer *contents)
{
    Source peek = {.path = path, .text = buffer_string(contents), .size = contents->length};
    Format format = format_of(&peek);
    if (format == FORMAT_XML)
        return looks_like_jfr_xml(&peek);
    /* A .dat of numbers may begin as a text catalog does, but it has no quoted text. */
    if (format == FORMAT_TEXT_CATALOG && ends_with_any_case(path, ".dat"))
        return strchr(peek.text, '"') || looks_like_ebcdic_catalog(&peek);
    return format != FORMAT_UNKNOWN && format != FORMAT_PROGRAM;
}

static bool is_wanted(const Loader *loader, const char *path)
{
    return !loader->wants || loader->wants(loader->context, path);
}

static void load_directory(Loader *loader, const char *directory)
{
    static const char *const suffixes[] = {".tdf", ".xml", ".dat", ".pdat", NULL};
    Diagnostics *diagnostics = loader->diagnostics;
    FileSearch search = {suffixes, loader->shallow, loader->shallow};
    StringList paths = {0};
    diagnostics->io_failed |=
        !find_files(diagnostics->arena, directory, search, diagnostics->reporter, &paths);

    Buffer contents = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if ((loader->excluded && same_file(path, loader->excluded)) || !is_wanted(loader, path))
            continue;
        if (read_file(path, &contents)) {
            if (is_ours(path, &contents))
                load_source(loader,
                            source_new(diagnostics->arena, path, contents.data, contents.length));
        } else if (errno != ENOENT && !loader->shallow &&
                   (errno != EFBIG || ends_with_any_case(path, ".tdf"))) {
            diagnose_unreadable(diagnostics, path);
        }
    }
    buffer_free(&contents);
}

/* Returns whether the file is a program. A pipe cannot be peeked at, so it is read whole. */
static bool load_program(Loader *loader, const char *path)
{
    int descriptor = is_regular_file(path) ? open(path, O_RDONLY) : -1;
    if (descriptor < 0)
        return false;
    char start[PROGRAM_MAGIC_SIZE + 1] = "";
    size_t got;
    bool is_program =
        read_some(descriptor, start, PROGRAM_MAGIC_SIZE, &got) && looks_like_program(start);
    /* On macOS, /dev/stdin shares its position with whoever opens it next. */
    lseek(descriptor, -(off_t)got, SEEK_CUR);
    if (is_program)
        read_program(source_new(loader->diagnostics->arena, path, "", 0), descriptor,
                     loader->diagnostics, &loader->modules);
    close(descriptor);
    return is_program;
}

void load_path(Loader *loader, const char *path)
{
    if (is_directory(path)) {
        load_directory(loader, path);
        return;
    }
    if (!is_wanted(loader, path) || load_program(loader, path))
        return;
    Source *source = read_source(loader->diagnostics, path);
    if (source)
        load_source(loader, source);
}
