#include "front/xml_tree.h"

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <expat.h>
#include <strings.h>

/* What one reading of a file and its includes shares. */
typedef struct Reading {
    Diagnostics *diagnostics;
    StringList *includes;
    size_t include_count;
    size_t bytes;
    bool failed;
} Reading;

typedef struct Document {
    Reading *reading;
    const struct Document *includer;
    Source *source;
    XML_Parser parser;
    size_t outer_depth; /* of the include that this stands for */
    Element *root;
    Element *open[MAX_XML_DEPTH];
    size_t depth;
    bool in_text; /* some has been reported since the last tag */
} Document;

static const char *local_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

bool element_is(const Element *element, const char *name)
{
    return strcasecmp(element->name, name) == 0;
}

const char *attribute(const Element *element, const char *name)
{
    for (const char **pair = element->attributes; *pair; pair += 2)
        if (strcasecmp(pair[0], name) == 0)
            return pair[1];
    return NULL;
}

Location attribute_location(const Element *element, const char *name)
{
    Source *source = element->location.source;
    const char *end = source->text + element->location.end;
    const char *word = source->text + element->location.begin;
    for (const char *c = word; c < end; c++) {
        if (is_word_char(*c) && (c == source->text || !is_word_char(c[-1])))
            word = c;
        const char *closing =
            *c == '"' || *c == '\'' ? memchr(c + 1, *c, (size_t)(end - c - 1)) : NULL;
        if (!closing)
            continue;
        if (strncasecmp(word, name, strlen(name)) == 0 && !is_word_char(word[strlen(name)]))
            return location_of(source, c + 1, closing);
        c = closing;
    }
    return element->location;
}

static Location current_location(const Document *document)
{
    size_t size = document->source->size;
    XML_Index index = XML_GetCurrentByteIndex(document->parser);
    size_t begin = index < 0 || (size_t)index > size ? size : (size_t)index;
    size_t end = begin + (size_t)XML_GetCurrentByteCount(document->parser);
    return (Location){document->source, (uint32_t)begin, (uint32_t)(end < size ? end : size)};
}

PRINTF_LIKE(4, 5)
static void refuse(Reading *reading, Check check, Location location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vdiagnose(reading->diagnostics, check, location, format, arguments);
    va_end(arguments);
    reading->failed = true;
}

/* Entities and defaults can make more of the attributes than the file holds. */
static bool within_size(Reading *reading, size_t more, Location location)
{
    reading->bytes += more;
    if (reading->bytes > (size_t)2 * MAX_FILE_SIZE && !reading->failed)
        refuse(reading, CHECK_LIMIT, location,
               "with its includes and entities, the file is past the limit of %d MiB",
               2 * (MAX_FILE_SIZE >> 20));
    return !reading->failed;
}

static Element *new_element(Document *document, const char *name, const char **attributes)
{
    Arena *arena = document->reading->diagnostics->arena;
    Element *element = ARENA_NEW(arena, Element, 1);
    element->name = arena_format(arena, "%s", local_name(name));
    element->location = current_location(document);
    size_t count = 0;
    while (attributes[count])
        count++;
    element->attributes = ARENA_NEW(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *text = attributes[i];
        Line trimmed = trim_line((Line){text, text + strlen(text)});
        size_t length = (size_t)(trimmed.end - trimmed.begin);
        element->attributes[i] = arena_copy(arena, trimmed.begin, length);
        document->reading->bytes += length;
    }
    return element;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    Document *document = context;
    Reading *reading = document->reading;
    document->in_text = false;
    if (document->outer_depth + document->depth >= MAX_XML_DEPTH && !reading->failed)
        refuse(reading, CHECK_LIMIT, current_location(document),
               "elements and includes are nested past the limit of %d", MAX_XML_DEPTH);
    if (!within_size(reading, 1, current_location(document))) {
        XML_StopParser(document->parser, XML_FALSE);
        return;
    }
    Element *element = new_element(document, name, attributes);
    if (document->depth)
        *ARRAY_ADD(reading->diagnostics->arena, &document->open[document->depth - 1]->children) =
            element;
    else
        document->root = element;
    document->open[document->depth++] = element;
}

static Element *parse_document(Reading *reading, Source *source, const Document *includer);

/* NULL, with errno set, unless it is a readable regular file: a device could block. */
static Source *read_included(Reading *reading, const SourceStore *store, const char *path)
{
    if (store)
        return store->read(store, path);
    FileFacts facts;
    if (!examine_file(path, &facts))
        return NULL;
    errno = EINVAL;
    Buffer contents = {0};
    Source *source = NULL;
    if (facts.is_regular && read_file(path, &contents))
        source = source_new(reading->diagnostics->arena, path, contents.data, contents.length);
    int error = errno;
    buffer_free(&contents);
    errno = error;
    return source;
}

static const char *include_path(const Document *document, const Element *include)
{
    Reading *reading = document->reading;
    Arena *arena = reading->diagnostics->arena;
    const char *href = attribute(include, "href");
    const char *parse = attribute(include, "parse");
    Location location = attribute_location(include, "href");
    if (!href || !*href || attribute(include, "xpointer") || (parse && !same_text(parse, "xml"))) {
        refuse(reading, CHECK_BAD_INCLUDE, include->location,
               "an include needs an href, and takes a whole XML file");
    } else if (href[strcspn(href, ":/")] == ':' || starts_with(href, "//")) {
        refuse(reading, CHECK_BAD_INCLUDE, location,
               "URLs are never loaded; give the path of a local file");
    } else if (++reading->include_count > MAX_XML_INCLUDES) {
        refuse(reading, CHECK_LIMIT, location, "there are more includes than the limit of %d",
               MAX_XML_INCLUDES);
    } else {
        const char *path = path_join(arena, path_directory(arena, document->source->path), href);
        const Document *outer = document;
        while (outer && !same_file(outer->source->path, path))
            outer = outer->includer;
        if (!outer)
            return path;
        refuse(reading, CHECK_CYCLE, location, "%s includes itself; remove one of the includes",
               path);
    }
    return NULL;
}

/* Replaces an include, which is its parent's last child, with the file or the fallback. */
static void expand_include(Document *document, Element *parent, const Element *include)
{
    Reading *reading = document->reading;
    Arena *arena = reading->diagnostics->arena;
    parent->children.count--;
    const char *path = include_path(document, include);
    Source *source = path ? read_included(reading, document->source->store, path) : NULL;
    if (source) {
        *ARRAY_ADD(arena, reading->includes) = source->path;
        Element *root = parse_document(reading, source, document);
        if (root)
            *ARRAY_ADD(arena, &parent->children) = root;
    } else if (path && include->children.count &&
               element_is(include->children.items[0], "fallback")) {
        const Element *fallback = include->children.items[0];
        for (size_t i = 0; i < fallback->children.count; i++)
            *ARRAY_ADD(arena, &parent->children) = fallback->children.items[i];
    } else if (path) {
        refuse(reading, CHECK_BAD_INCLUDE, attribute_location(include, "href"),
               "cannot read %s: %s", path, strerror(errno));
    }
}

/* Includes inside a fallback count only if the fallback is used, so all wait for the outermost. */
static void expand_includes(Document *document, Element *parent, Element *child)
{
    Arena *arena = document->reading->diagnostics->arena;
    if (!element_is(child, "include") || document->reading->failed)
        return;
    size_t first = parent->children.count - 1;
    expand_include(document, parent, child);
    size_t count = parent->children.count - first;
    Element **added = ARENA_NEW(arena, Element *, count);
    for (size_t i = 0; i < count; i++)
        added[i] = parent->children.items[first + i];
    parent->children.count = first;
    for (size_t i = 0; i < count; i++) {
        *ARRAY_ADD(arena, &parent->children) = added[i];
        if (added[i]->location.source == document->source)
            expand_includes(document, parent, added[i]);
    }
}

static void on_end(void *context, const char *name)
{
    (void)name;
    Document *document = context;
    document->in_text = false;
    if (document->reading->failed || --document->depth == 0)
        return;
    Element *parent = document->open[document->depth - 1];
    if (!element_is(parent, "fallback"))
        expand_includes(document, parent, document->open[document->depth]);
}

/* Neither dialect has text, but an element that has lost its < is well-formed text. */
static void on_text(void *context, const char *text, int length)
{
    Document *document = context;
    Line words = trim_line((Line){text, text + length});
    if (document->in_text || words.begin == words.end || *words.begin == '\n')
        return;
    document->in_text = true;
    Location location = current_location(document);
    while (location.begin < location.end && is_blank(location.source->text[location.begin]))
        location.begin++;
    diagnose(document->reading->diagnostics, CHECK_IGNORED_FIELD, location,
             "text between elements has no effect; make it an element or a comment");
}

static int on_external_entity(XML_Parser parser, const char *context, const char *base,
                              const char *system_id, const char *public_id)
{
    (void)context, (void)base, (void)public_id;
    Document *document = XML_GetUserData(parser);
    refuse(document->reading, CHECK_BAD_INCLUDE, current_location(document),
           "external entities are never loaded; use xi:include for %s", system_id);
    return XML_STATUS_ERROR;
}

static void on_skipped_entity(void *context, const char *name, int is_parameter_entity)
{
    Document *document = context;
    if (!is_parameter_entity)
        refuse(document->reading, CHECK_BAD_INCLUDE, current_location(document),
               "the entity '%s' is not defined in this file, and a DTD is never loaded", name);
}

static XML_Parser new_parser(void *context)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(must_have(parser), context);
    return parser;
}

static Element *parse_document(Reading *reading, Source *source, const Document *includer)
{
    Document document = {
        .reading = reading,
        .includer = includer,
        .source = source,
        .outer_depth = includer ? includer->outer_depth + includer->depth : 0,
    };
    if (!within_size(reading, source->size, whole_file(source)))
        return NULL;
    document.parser = new_parser(&document);
    XML_SetElementHandler(document.parser, on_start, on_end);
    XML_SetCharacterDataHandler(document.parser, on_text);
    XML_SetExternalEntityRefHandler(document.parser, on_external_entity);
    XML_SetSkippedEntityHandler(document.parser, on_skipped_entity);
    if (XML_Parse(document.parser, source->text, (int)source->size, XML_TRUE) != XML_STATUS_OK &&
        !reading->failed) {
        Location location = current_location(&document);
        bool curly = starts_with(source->text + location.begin, "\xE2\x80");
        refuse(reading, curly ? CHECK_ENCODING : CHECK_SYNTAX, location, "malformed XML: %s",
               curly ? "curly quotes do not delimit a value; use straight ones (\")"
                     : XML_ErrorString(XML_GetErrorCode(document.parser)));
    }
    XML_ParserFree(document.parser);
    return reading->failed ? NULL : document.root;
}

Element *read_xml_tree(Source *source, Diagnostics *diagnostics, StringList *includes)
{
    Reading reading = {.diagnostics = diagnostics, .includes = includes};
    return parse_document(&reading, source, NULL);
}

typedef struct RootTest {
    XML_Parser parser;
    const char *const *names;
    bool passed;
} RootTest;

static void on_root(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    RootTest *test = context;
    for (const char *const *wanted = test->names; *wanted; wanted++)
        test->passed |= same_text(local_name(name), *wanted);
    XML_StopParser(test->parser, XML_FALSE);
}

bool xml_root_is(const Source *source, const char *const *names)
{
    RootTest test = {.names = names};
    test.parser = new_parser(&test);
    XML_SetStartElementHandler(test.parser, on_root);
    XML_Parse(test.parser, source->text, (int)source->size, XML_TRUE);
    XML_ParserFree(test.parser);
    return test.passed;
}
