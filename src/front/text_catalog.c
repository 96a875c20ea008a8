/*
 * Reads the text catalogs of OMR's tools: a .pdat of one module, or a merged .dat.
 *
 * Each line is a version, a header, or a tracepoint, which starts a module if it names another than
 * the line before. A tracepoint's number is its place, so after a line whose own number disagrees
 * the rest of that module is dropped. There are no fields, so the template gives them.
 */
#include "base/bounds.h"
#include "base/ebcdic.h"
#include "base/text.h"
#include "front/front.h"

typedef struct TextCatalogReader {
    Source *source;
    Diagnostics *diagnostics;
    ModuleList *modules;
    Module *module; /* of the line before */
    Name catalog_name;
    const char *counted; /* up to here, by count_row */
    bool wants_fields;
} TextCatalogReader;

/* module[.number] kind overhead level explicit name "XYtemplate" */
typedef struct TracepointLine {
    Line module;
    bool numbered;
    uint64_t number;
    uint64_t kind;
    uint64_t overhead;
    uint64_t level;
    Line name;
    Line template;
} TracepointLine;

static const char *skip_blanks(const char *cursor)
{
    while (is_blank(*cursor))
        cursor++;
    return cursor;
}

static Line scan_word(const char **cursor, const char *stops)
{
    Line word = {skip_blanks(*cursor), NULL};
    word.end = word.begin + strcspn(word.begin, stops);
    *cursor = word.end;
    return word;
}

static bool scan_field(const char **cursor, uint64_t most, uint64_t *value)
{
    *cursor = skip_blanks(*cursor);
    return scan_number(cursor, most, value);
}

static bool parse_tracepoint_line(Line line, TracepointLine *parsed)
{
    const char *cursor = line.begin;
    parsed->module = scan_word(&cursor, ". \t\r\n");
    parsed->numbered = *cursor == '.';
    cursor += parsed->numbered;
    if ((parsed->numbered && !scan_number(&cursor, UINT32_MAX, &parsed->number)) ||
        !scan_field(&cursor, UINT32_MAX, &parsed->kind) ||
        !scan_field(&cursor, MAX_OVERHEAD, &parsed->overhead) ||
        !scan_field(&cursor, MAX_LEVEL, &parsed->level))
        return false;
    scan_word(&cursor, " \t\r\n");
    parsed->name = scan_word(&cursor, " \t\r\n");
    cursor = skip_blanks(cursor);
    if (line.end - cursor < (int)sizeof "\"XY\"" - 1 || *cursor != '"' || line.end[-1] != '"')
        return false;
    parsed->template = (Line){cursor + strlen("\"XY"), line.end - 1};
    return true;
}

static bool is_version(Line line)
{
    const char *cursor = line.begin;
    uint64_t part;
    return scan_number(&cursor, UINT32_MAX, &part) && *cursor++ == '.' &&
           scan_number(&cursor, UINT32_MAX, &part) && cursor == line.end;
}

static bool parse_header(Line line, const char *key, Line *value)
{
    const char *equals = memchr(line.begin, '=', (size_t)(line.end - line.begin));
    if (!equals || !spells(line.begin, trim_line((Line){line.begin, equals}).end, key))
        return false;
    *value = trim_line((Line){equals + 1, line.end});
    return true;
}

bool looks_like_text_catalog(const Source *source)
{
    for (Line whole = {0}; source_next_line(source, &whole);) {
        Line line = trim_line(whole);
        Line value;
        TracepointLine parsed;
        if (line.begin != line.end && !parse_header(line, "datfilename", &value) &&
            !parse_header(line, "executable", &value))
            return is_version(line) || parse_tracepoint_line(line, &parsed);
    }
    return false;
}

/* Its version starts with "5.", and unlike a file of numbers it has quotes. */
bool looks_like_ebcdic_catalog(const Source *source)
{
    return starts_with(source->text, "\xF5\x4B") && strchr(source->text, '\x7F') &&
           looks_like_ebcdic(source->text, source->size);
}

static Name name_of(const TextCatalogReader *reader, Line text)
{
    Location location = location_of(reader->source, text.begin, text.end);
    return (Name){location_text(location, reader->diagnostics->arena), location};
}

static void enter_module(TextCatalogReader *reader, Line name)
{
    size_t length = (size_t)(name.end - name.begin);
    const Module *before = reader->module;
    if (before && strlen(before->name.text) == length &&
        memcmp(before->name.text, name.begin, length) == 0)
        return;
    Arena *arena = reader->diagnostics->arena;
    reader->module = module_new(arena, reader->source, ORIGIN_TEXT_CATALOG);
    reader->module->name = name_of(reader, name);
    reader->module->flags = TDF_MODULE_FROM_TEXT;
    if (reader->catalog_name.text)
        reader->module->catalog_name = reader->catalog_name;
    *ARRAY_ADD(arena, reader->modules) = reader->module;
}

/*
 * How many lines in a row begin as this one does, so that a module's array need not grow by
 * copying. No line is counted twice.
 */
static size_t count_row(TextCatalogReader *reader, Line line, size_t length)
{
    const char *first = line.begin;
    size_t count = 0;
    for (bool more = first >= reader->counted; more && count < MAX_TRACEPOINTS; count++) {
        reader->counted = line.end;
        more = source_next_line(reader->source, &line) && strncmp(line.begin, first, length) == 0;
    }
    return count;
}

static void add_tracepoint(TextCatalogReader *reader, Line line, const TracepointLine *parsed)
{
    enter_module(reader, parsed->module);
    Arena *arena = reader->diagnostics->arena;
    Module *module = reader->module;
    Name name = name_of(reader, parsed->name);
    if (module->numbering_in_doubt || !require_room(module, name.location, reader->diagnostics))
        return;
    if (parsed->numbered && parsed->number != module->tracepoints.count) {
        diagnose(reader->diagnostics, CHECK_BAD_CATALOG, name.location,
                 "this is number %u of %s where %zu is due, so the rest of the module is unusable",
                 (unsigned)parsed->number, module->name.text, module->tracepoints.count);
        module->numbering_in_doubt = true;
        return;
    }
    if (module->tracepoints.count == 0)
        ARRAY_RESERVE(arena, &module->tracepoints,
                      count_row(reader, line, (size_t)(parsed->module.end - line.begin) + 1));
    Tracepoint *tracepoint = module_add_tracepoint(arena, module, name, (TdfKind)parsed->kind);
    tracepoint->overhead = (unsigned)parsed->overhead;
    tracepoint->level = (unsigned)parsed->level;
    Name template = name_of(reader, parsed->template);
    if (same_text(template.text, "null")) {
        tracepoint->flags |= TDF_TRACEPOINT_OBSOLETE;
        return;
    }
    /* Other tools let odd specifiers through. Only a record that needs one is affected. */
    tracepoint->template = template;
    tracepoint->broken = reader->wants_fields && !tracepoint_add_template_fields(arena, tracepoint);
}

static void read_line(TextCatalogReader *reader, Line line)
{
    Line value;
    TracepointLine parsed;
    if (parse_tracepoint_line(line, &parsed)) {
        add_tracepoint(reader, line, &parsed);
    } else if (parse_header(line, "executable", &value)) {
        enter_module(reader, value);
    } else if (parse_header(line, "datfilename", &value)) {
        reader->catalog_name = name_of(reader, value);
        if (reader->module && reader->module->tracepoints.count == 0)
            reader->module->catalog_name = reader->catalog_name;
    } else if (!is_version(line)) {
        diagnose(reader->diagnostics, CHECK_BAD_CATALOG,
                 location_of(reader->source, line.begin, line.end),
                 "the line is not of the form MODULE.NUMBER KIND OVERHEAD LEVEL N NAME \"TEXT\"");
    }
}

static void read_lines(TextCatalogReader reader)
{
    /* As a bad catalog, it is reported even where a search has found it. */
    if (refuse_ebcdic(reader.source, CHECK_BAD_CATALOG, reader.diagnostics) ||
        !require_text(reader.source, reader.diagnostics))
        return;
    reader.counted = reader.source->text;
    for (Line whole = {0}; source_next_line(reader.source, &whole);) {
        Line line = trim_line(whole);
        if (line.begin != line.end)
            read_line(&reader, line);
    }
}

void read_text_catalog(Source *source, Diagnostics *diagnostics, ModuleList *modules)
{
    read_lines((TextCatalogReader){source, diagnostics, modules, .wants_fields = true});
}

void read_text_catalog_lines(Source *source, Diagnostics *diagnostics, ModuleList *modules)
{
    read_lines((TextCatalogReader){source, diagnostics, modules, .wants_fields = false});
}
