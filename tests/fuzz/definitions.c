/* Fuzzes the front ends and the checks, and whatever a sound module then passes through. */
#include "base/escape.h"
#include "base/hash.h"
#include "catalog/layout.h"
#include "check/baseline.h"
#include "check/check.h"
#include "check/report.h"
#include "emit/emit.h"
#include "front/front.h"
#include "fuzz.h"
#include "model/later_version.h"

#include <fcntl.h>
#include <unistd.h>

static const char released[] =
    "Executable=shop\n"
    "TraceEntry=Trc_Shop_serve_Entry NoEnv Template=\"order %d for %s\"\n"
    "TraceExit=Trc_Shop_serve_Exit Test Template=\"charged %u of %.*s\"\n"
    "TraceEvent=Trc_Shop_old Obsolete\n"
    "TraceEvent=Trc_Shop_idle NoEnv Template=\"idle\"\n"
    "TraceAssert=Assert_Shop_true NoEnv Assert=\"P1\"\n";

static void require_text_only(const Buffer *out)
{
    for (size_t at = 0, size; at < out->length; at += size) {
        size = utf8_sequence_length(out->data + at, out->data + out->length);
        require(size && ((uint8_t)out->data[at] >= ' ' || out->data[at] == '\n'),
                "output is UTF-8 without control characters");
    }
}

static void report(Diagnostics *diagnostics)
{
    Buffer out = {0};
    diagnostics_sort(diagnostics);
    for (size_t i = 0; i < diagnostics->found.count; i++) {
        report_as_text(&diagnostics->found.items[i], false, &out);
        report_as_json(&diagnostics->found.items[i], &out);
    }
    report_as_sarif(diagnostics, &out);
    require_text_only(&out);
    buffer_free(&out);
}

/* Beside another module, so that a binary catalog is laid out again and not just copied. */
static void require_round_trip(Arena *arena, Module *module)
{
    Module *pair[] = {module, module_from(arena, released)};
    ModuleList modules = {pair, 2, 2};
    pair[1]->name.text = arena_format(arena, "%s_", module->name.text);
    Diagnostics diagnostics = diagnostics_new(arena, NULL);
    require_joinable(&modules, &diagnostics);
    if (diagnostics_status(&diagnostics) != STATUS_OK)
        return;
    Buffer bytes = {0};
    emit_binary_catalog(&modules, &bytes);
    ModuleList again = {0};
    read_binary_catalog(source_new(arena, "again", bytes.data, bytes.length), &diagnostics, &again);
    require(again.count == 2 && modules_agree(module, again.items[0]) &&
                same_trailing_members(module->stored, again.items[0]->stored),
            "a binary catalog holds the whole model, and what a later version added");
    buffer_free(&bytes);
}

static void generate(Arena *arena, Module *module)
{
    Buffer out = {0};
    emit_listing_text(module, &out);
    emit_listing_json(module, &out);
    require_text_only(&out);
    emit_partial_catalog(module, &out);
    for (Target target = TARGET_NATIVE; target <= TARGET_OMR; target++) {
        Diagnostics diagnostics = diagnostics_new(arena, NULL);
        check_module(module, target, &diagnostics);
        require_matching_templates(module, &diagnostics);
        if (diagnostics_status(&diagnostics) == STATUS_OK &&
            !(module->flags & TDF_MODULE_FROM_TEXT)) {
            emit_header(module, target, 1, &out);
            Buffer catalog = {0};
            emit_binary_catalog(&(ModuleList){&module, 1, 1}, &catalog);
            emit_source(module, target, &catalog, &out);
            buffer_free(&catalog);
        }
        report(&diagnostics);
    }
    buffer_free(&out);
    require_round_trip(arena, module);
}

static void exercise(Diagnostics *diagnostics, ModuleList *modules)
{
    Arena *arena = diagnostics->arena;
    unite_modules(modules, false, diagnostics);
    for (size_t i = 0; i < modules->count; i++)
        check_names(modules->items[i], diagnostics);
    bool sound = diagnostics_status(diagnostics) == STATUS_OK;
    const Module *other = module_from(arena, released);
    for (size_t i = 0; i < modules->count; i++) {
        if (sound)
            generate(arena, modules->items[i]);
        else
            check_module(modules->items[i], TARGET_OMR, diagnostics);
        check_release(other, modules->items[i], TARGET_NATIVE, diagnostics);
        check_release(modules->items[i], other, TARGET_OMR, diagnostics);
    }
    report(diagnostics);
}

typedef void FrontEnd(Source *source, Diagnostics *diagnostics, ModuleList *modules);

static void fuzz_front_end(FrontEnd *read, Arena *arena, const void *data, size_t size)
{
    Diagnostics diagnostics = diagnostics_new(arena, NULL);
    ModuleList modules = {0};
    read(source_new(arena, "input", data, size), &diagnostics, &modules);
    exercise(&diagnostics, &modules);
}

void fuzz_tdf(Arena *arena, const uint8_t *data, size_t size)
{
    fuzz_front_end(read_tdf, arena, data, size);
}

static void read_xml(Source *source, Diagnostics *diagnostics, ModuleList *modules)
{
    read_jfr_xml(source, "vm", diagnostics, modules);
}

void fuzz_xml(Arena *arena, const uint8_t *data, size_t size)
{
    /* Includes stay in the working directory, which holds only the corpus. */
    if (!memmem(data, size, "=\"/", 3) && !memmem(data, size, "..", 2))
        fuzz_front_end(read_xml, arena, data, size);
}

void fuzz_text_catalog(Arena *arena, const uint8_t *data, size_t size)
{
    fuzz_front_end(read_text_catalog, arena, data, size);
}

/* Mends the size and the checksum, so that mutations get past them. */
void fuzz_binary_catalog(Arena *arena, const uint8_t *data, size_t size)
{
    char *bytes = arena_copy(arena, (const char *)data, size);
    if (size >= (size_t)HEADER_WORDS * WORD_SIZE) {
        store_integer(bytes + (size_t)HEADER_FILE_SIZE * WORD_SIZE, WORD_SIZE, size, false);
        store_integer(bytes + CATALOG_CHECKSUM_OFFSET, sizeof(uint64_t),
                      XXH64(bytes + CATALOG_CHECKED_FROM, size - CATALOG_CHECKED_FROM, 0), false);
    }
    fuzz_front_end(read_binary_catalog, arena, bytes, size);

    TdfCatalog *catalog;
    if (tdf_catalog_open_memory(bytes, size, &catalog) != TDF_OK)
        return;
    const TdfModule *module = tdf_catalog_module(catalog, 0);
    char text[64];
    for (uint32_t i = 0; module && i < tdf_module_tracepoint_count(module); i++)
        tdf_render(module, i, i, data + size / 2, size / 2, text, sizeof text, NULL);
    tdf_catalog_close(catalog);
}

/* The first byte chooses how much has been read already, so that the window ends anywhere. */
void fuzz_program(Arena *arena, const uint8_t *data, size_t size)
{
    Diagnostics whole = diagnostics_new(arena, NULL);
    ModuleList modules = {0};
    read_program(source_new(arena, "input", (const char *)data, size), -1, &whole, &modules);

    size_t start = size ? data[0] * size / UINT8_MAX : 0;
    int rest = open(as_file(data + start, size - start), O_RDONLY);
    Diagnostics parts = diagnostics_new(arena, NULL);
    ModuleList again = {0};
    read_program(source_new(arena, "input", (const char *)data, start), rest, &parts, &again);
    close(rest);
    require(again.count == modules.count && parts.found.count == whole.found.count,
            "a program reads the same in parts as whole");
    report(&parts);
}

void fuzz_calls(Arena *arena, const uint8_t *data, size_t size)
{
    Diagnostics diagnostics = diagnostics_new(arena, NULL);
    Module *module = module_from(arena, released);
    const char *path = as_file(data, size);
    check_calls(&(ModuleList){&module, 1, 1}, &(SourceFiles){&(SourceFile){.path = path}, 1, 1},
                &diagnostics);
    report(&diagnostics);
}

/*
 * The input is the middle of a function that has an entry and an exit, so its paths are followed.
 */
void fuzz_paths(Arena *arena, const uint8_t *data, size_t size)
{
    const char *function = arena_format(
        arena, "void f() { Trc_Shop_serve_Entry(1, s);\n%.*s\nTrc_Shop_serve_Exit(t, 1, 2, s); }",
        (int)size, size ? (const char *)data : "");
    fuzz_calls(arena, (const uint8_t *)function, strlen(function));
}

/* The input serves as a baseline, and then as the faulty file that a baseline is written for. */
void fuzz_baseline(Arena *arena, const uint8_t *data, size_t size)
{
    Source *source = source_new(arena, "input", (const char *)data, size);
    Diagnostics diagnostics = diagnostics_new(arena, NULL);
    apply_baseline(source, &(StringList){&source->path, 1, 1}, &diagnostics);
    report(&diagnostics);

    diagnostics = diagnostics_new(arena, NULL);
    read_tdf(source, &diagnostics, &(ModuleList){0});
    Buffer baseline = {0};
    write_baseline("baseline", &diagnostics, &baseline);
    apply_baseline(source_new(arena, "baseline", baseline.data, baseline.length), &(StringList){0},
                   &diagnostics);
    require(diagnostics.found.count == 0, "a baseline accepts what it was written for");
    buffer_free(&baseline);
}
