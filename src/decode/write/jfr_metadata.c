#include "decode/write/jfr_metadata.h"

#include "base/hash.h"
#include "base/text.h"

#include <stdio.h>

enum { STRING_NULL = 0, STRING_UTF8 = 3, SIZE_BYTES = 4 };
/* Above the standard types, and within an int, as async-profiler needs. */
enum { FIRST_HASHED_TYPE = 1 << 20, HASHED_TYPES = 1 << 30 };

/* Unlike LEB128, the ninth byte has eight bits. */
void jfr_put_varint(Buffer *out, uint64_t value)
{
    char *start = buffer_reserve(out, 9);
    char *byte = start;
    for (; value >= 0x80 && byte < start + 8; value >>= 7)
        *byte++ = (char)(value | 0x80);
    *byte++ = (char)value;
    out->length += (size_t)(byte - start);
}

void jfr_put_string(Buffer *out, const char *text, size_t length)
{
    buffer_add_char(out, text ? STRING_UTF8 : STRING_NULL);
    if (text) {
        jfr_put_varint(out, length);
        buffer_add(out, text, length);
    }
}

void jfr_put_text(Buffer *out, const char *text)
{
    jfr_put_string(out, text, strlen(text));
}

size_t jfr_begin_record(Buffer *out, uint32_t type)
{
    size_t start = out->length;
    buffer_repeat(out, 0, SIZE_BYTES);
    jfr_put_varint(out, type);
    return start;
}

void jfr_end_record(Buffer *out, size_t start)
{
    size_t size = out->length - start;
    for (size_t i = 0; i < SIZE_BYTES; i++, size >>= 7)
        out->data[start + i] = (char)((size & 0x7F) | (i + 1 < SIZE_BYTES ? 0x80 : 0));
}

/* Elements name their strings by their numbers in a table. */
static void put_word(JfrMetadata *metadata, Buffer *out, const char *word)
{
    size_t next = metadata->string_numbers.count;
    void **slot = map_slot(&metadata->string_numbers, word, strlen(word));
    if (!*slot) {
        *slot = memcpy(ARENA_NEW(metadata->arena, size_t, 1), &next, sizeof next);
        jfr_put_text(&metadata->strings, word);
    }
    jfr_put_varint(out, *(size_t *)*slot);
}

/* An attribute with a NULL value is left out. The children must follow. */
static void put_element(JfrMetadata *metadata, Buffer *out, const char *name,
                        const char *const *attributes, size_t words, size_t children)
{
    size_t present = 0;
    for (size_t i = 0; i < words; i += 2)
        present += attributes[i + 1] != NULL;
    put_word(metadata, out, name);
    jfr_put_varint(out, present);
    for (size_t i = 0; i < words; i += 2) {
        if (attributes[i + 1]) {
            put_word(metadata, out, attributes[i]);
            put_word(metadata, out, attributes[i + 1]);
        }
    }
    jfr_put_varint(out, children);
}

static const char *decimal(const JfrMetadata *metadata, long long number)
{
    return arena_format(metadata->arena, "%lld", number);
}

static void put_annotation(JfrMetadata *metadata, uint32_t type, const char *value)
{
    const char *attributes[] = {"class", decimal(metadata, type), "value", value};
    put_element(metadata, &metadata->classes, "annotation", attributes, COUNT_OF(attributes), 0);
}

static void put_texts(JfrMetadata *metadata, const char *label, const char *description)
{
    if (label)
        put_annotation(metadata, JFR_LABEL, label);
    if (description)
        put_annotation(metadata, JFR_DESCRIPTION, description);
}

static void put_field(JfrMetadata *metadata, const JfrField *field)
{
    const char *attributes[] = {"name",         field->name,
                                "class",        decimal(metadata, field->type),
                                "constantPool", field->pooled ? "true" : NULL,
                                "dimension",    field->array ? "1" : NULL};
    size_t children = (size_t)(field->label != NULL) + (field->description != NULL) +
                      (field->content[0].type != 0) + (field->content[1].type != 0) +
                      (field->relation != 0);
    put_element(metadata, &metadata->classes, "field", attributes, COUNT_OF(attributes), children);
    put_texts(metadata, field->label, field->description);
    for (size_t i = 0; i < COUNT_OF(field->content); i++)
        if (field->content[i].type)
            put_annotation(metadata, field->content[i].type, field->content[i].value);
    if (field->relation)
        put_annotation(metadata, field->relation, NULL);
}

static void put_category(JfrMetadata *metadata, const StringList *category)
{
    const char **attributes = ARENA_NEW(metadata->arena, const char *, 2 * category->count + 2);
    attributes[0] = "class";
    attributes[1] = decimal(metadata, JFR_CATEGORY);
    for (size_t i = 0; i < category->count; i++) {
        attributes[2 * i + 2] = arena_format(metadata->arena, "value-%zu", i);
        attributes[2 * i + 3] = category->items[i];
    }
    put_element(metadata, &metadata->classes, "annotation", attributes, 2 * category->count + 2, 0);
}

static void put_class(JfrMetadata *metadata, const JfrClass *class, uint32_t type)
{
    map_mark(&metadata->class_names, class->name, strlen(class->name));
    const char *attributes[] = {
        "name",      class->name,       "id",         decimal(metadata, type),
        "superType", class->super_type, "simpleType", class->simple ? "true" : NULL};
    size_t children = class->field_count + (class->label != NULL) + (class->description != NULL) +
                      (class->category.count != 0) + (class->annotation != 0);
    put_element(metadata, &metadata->classes, "class", attributes, COUNT_OF(attributes), children);
    for (size_t i = 0; i < class->field_count; i++)
        put_field(metadata, &class->fields[i]);
    put_texts(metadata, class->label, class->description);
    if (class->category.count)
        put_category(metadata, &class->category);
    if (class->annotation)
        put_annotation(metadata, class->annotation, NULL);
}

static bool take_type(JfrMetadata *metadata, uint32_t type)
{
    return map_mark(&metadata->types, &type, sizeof type);
}

uint32_t jfr_declare(JfrMetadata *metadata, const JfrClass *class)
{
    uint64_t hash = XXH3_64bits(class->name, strlen(class->name));
    for (size_t i = 0; i < class->field_count; i++) {
        const JfrField *field = &class->fields[i];
        hash = XXH3_64bits_withSeed(field->name, strlen(field->name), hash + field->type);
    }
    uint32_t type = FIRST_HASHED_TYPE + (uint32_t)(hash % HASHED_TYPES);
    while (!take_type(metadata, type))
        type++;
    put_class(metadata, class, type);
    return type;
}

/* JDK 25 refuses a name with a segment that is not a Java identifier. */
static void add_segment(Buffer *name, const char *segment)
{
    static const char keywords[] =
        " _ abstract assert boolean break byte case catch char class const continue default do"
        " double else enum extends false final finally float for goto if implements import"
        " instanceof int interface long native new null package private protected public return"
        " short static strictfp super switch synchronized this throw throws transient true try void"
        " volatile while ";
    Buffer word = {0};
    buffer_add_string(&word, is_digit(*segment) || !*segment ? " _" : " ");
    for (; *segment; segment++)
        buffer_add_char(&word, (char)(is_word_char(*segment) ? *segment : '_'));
    buffer_add_char(&word, ' ');
    buffer_add(name, word.data + 1, word.length - 2);
    if (strstr(keywords, buffer_string(&word)))
        buffer_add_char(name, '_');
    buffer_free(&word);
}

const char *jfr_class_name(JfrMetadata *metadata, const char *module, const char *name)
{
    Buffer whole = {0};
    add_segment(&whole, module);
    buffer_add_char(&whole, '.');
    add_segment(&whole, name);
    while (!map_mark(&metadata->class_names, whole.data, whole.length))
        buffer_format(&whole, "_%zu", metadata->class_names.count);
    return buffer_finish(&whole, metadata->arena);
}

#define START_TIME                                                                                 \
    {                                                                                              \
        "startTime", JFR_LONG, "Start Time", .content = { {JFR_TIMESTAMP, "TICKS"} }               \
    }
#define EVENT_THREAD                                                                               \
    {                                                                                              \
        "eventThread", JFR_THREAD, "Event Thread", .pooled = true                                  \
    }
#define STACK_TRACE                                                                                \
    {                                                                                              \
        "stackTrace", JFR_STACK_TRACE, "Stack Trace", .pooled = true                               \
    }
#define FIELDS(...)                                                                                \
    .fields = (const JfrField[]){__VA_ARGS__},                                                     \
    .field_count = sizeof((const JfrField[]){__VA_ARGS__}) / sizeof(JfrField)
#define PLAIN(name, type)                                                                          \
    {                                                                                              \
        name, type, .label = NULL                                                                  \
    }
#define POOLED(name, type)                                                                         \
    {                                                                                              \
        name, type, .pooled = true                                                                 \
    }
#define ANNOTATION(word) .name = (word), .super_type = "java.lang.annotation.Annotation"

const JfrField jfr_start_time = START_TIME;
const JfrField jfr_duration = {"duration", JFR_LONG, "Duration",
                               .content = {{JFR_TIMESPAN, "TICKS"}}};
const JfrField jfr_event_thread = EVENT_THREAD;
const JfrField jfr_stack_trace = STACK_TRACE;

/* In the order of JfrType. */
static const JfrClass standard_classes[JFR_FIRST_FREE - JFR_BOOLEAN] = {
    {.name = "boolean"},
    {.name = "char"},
    {.name = "int"},
    {.name = "long"},
    {.name = "float"},
    {.name = "double"},
    {.name = "java.lang.String"},

    {ANNOTATION("jdk.jfr.Label"), FIELDS(PLAIN("value", JFR_STRING))},
    {ANNOTATION("jdk.jfr.Description"), FIELDS(PLAIN("value", JFR_STRING))},
    {ANNOTATION("jdk.jfr.Category"), FIELDS({"value", JFR_STRING, .array = true})},
    {ANNOTATION("jdk.jfr.ContentType")},
    {ANNOTATION("jdk.jfr.Timestamp"), FIELDS(PLAIN("value", JFR_STRING)),
     .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.Timespan"), FIELDS(PLAIN("value", JFR_STRING)),
     .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.DataAmount"), FIELDS(PLAIN("value", JFR_STRING)),
     .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.MemoryAddress"), .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.Percentage"), .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.Frequency"), .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.Unsigned"), .annotation = JFR_CONTENT_TYPE},
    {ANNOTATION("jdk.jfr.Relational")},

    /* These have a JVM's fields in a JVM's order, since async-profiler reads them by position. */
    {"java.lang.Thread", FIELDS(PLAIN("osName", JFR_STRING), PLAIN("osThreadId", JFR_LONG),
                                PLAIN("javaName", JFR_STRING), PLAIN("javaThreadId", JFR_LONG))},
    {"jdk.types.Symbol", FIELDS(PLAIN("string", JFR_STRING)), .simple = true},
    {"jdk.types.ClassLoader", FIELDS(POOLED("type", JFR_CLASS), POOLED("name", JFR_SYMBOL))},
    {"jdk.types.Package", FIELDS(POOLED("name", JFR_SYMBOL))},
    {"java.lang.Class", FIELDS(POOLED("classLoader", JFR_CLASS_LOADER), POOLED("name", JFR_SYMBOL),
                               POOLED("package", JFR_PACKAGE), PLAIN("modifiers", JFR_INT))},
    {"jdk.types.Method",
     FIELDS(POOLED("type", JFR_CLASS), POOLED("name", JFR_SYMBOL), POOLED("descriptor", JFR_SYMBOL),
            PLAIN("modifiers", JFR_INT), PLAIN("hidden", JFR_BOOLEAN))},
    {"jdk.types.FrameType", FIELDS(PLAIN("description", JFR_STRING)), .simple = true},
    {"jdk.types.StackFrame",
     FIELDS(POOLED("method", JFR_METHOD), PLAIN("lineNumber", JFR_INT),
            PLAIN("bytecodeIndex", JFR_INT), POOLED("type", JFR_FRAME_TYPE))},
    {"jdk.types.StackTrace",
     FIELDS(PLAIN("truncated", JFR_BOOLEAN), {"frames", JFR_STACK_FRAME, .array = true})},

    {"jdk.DataLoss", JFR_EVENT, "Data Loss",
     FIELDS(START_TIME, EVENT_THREAD,
            {"amount", JFR_LONG, "Amount", .content = {{JFR_DATA_AMOUNT, "BYTES"}}},
            {"total", JFR_LONG, "Total", .content = {{JFR_DATA_AMOUNT, "BYTES"}}},
            {"records", JFR_LONG, .label = "Records"}, {"reason", JFR_STRING, .label = "Reason"})},
    {"jdk.ActiveSetting", JFR_EVENT, "Recording Setting",
     FIELDS(START_TIME, {"id", JFR_LONG, .label = "Event Id"},
            {"name", JFR_STRING, .label = "Setting Name"},
            {"value", JFR_STRING, .label = "Setting Value"})},
    {"jdk.DumpReason", JFR_EVENT, "Recording Reason",
     FIELDS(START_TIME, {"reason", JFR_STRING, .label = "Reason"},
            {"recordingId", JFR_INT, .label = "Recording Id"})},
    {"tdfc.Crash", JFR_EVENT, "Crash",
     FIELDS(START_TIME, EVENT_THREAD, STACK_TRACE, {"signal", JFR_STRING, .label = "Signal"},
            {"code", JFR_STRING, .label = "Code"},
            {"address", JFR_LONG, "Address", .content = {{JFR_MEMORY_ADDRESS, NULL}}},
            {"pid", JFR_LONG, .label = "Process Id"},
            {"description", JFR_STRING, .label = "Description"})},
};

void jfr_metadata_init(JfrMetadata *metadata, Arena *arena)
{
    static const char *recorder_category[] = {"Flight Recorder"};
    *metadata = (JfrMetadata){.arena = arena,
                              .string_numbers = {.arena = arena},
                              .class_names = {.arena = arena},
                              .relations = {.arena = arena},
                              .types = {.arena = arena}};
    for (uint32_t type = JFR_BOOLEAN; type < JFR_FIRST_FREE; type++) {
        JfrClass class = standard_classes[type - JFR_BOOLEAN];
        if (same_text(class.super_type, JFR_EVENT))
            class.category = (StringList){recorder_category, 1, 1};
        take_type(metadata, type);
        put_class(metadata, &class, type);
    }
}

uint32_t jfr_relation(JfrMetadata *metadata, const char *name)
{
    uint32_t *type = map_get(&metadata->relations, name);
    if (!type) {
        JfrClass class = {ANNOTATION(jfr_class_name(metadata, "relation", name)), .label = name,
                          .annotation = JFR_RELATIONAL};
        type = ARENA_NEW(metadata->arena, uint32_t, 1);
        *type = jfr_declare(metadata, &class);
        map_add(&metadata->relations, name, type);
    }
    return *type;
}

void jfr_metadata_write(JfrMetadata *metadata, int offset_minutes, Buffer *out)
{
    Buffer tree = {0};
    const char *region[] = {"locale", "en_US", "gmtOffset",
                            decimal(metadata, offset_minutes * 60000LL)};
    put_element(metadata, &tree, "root", NULL, 0, 2);
    put_element(metadata, &tree, "metadata", NULL, 0, metadata->types.count);
    buffer_add(&tree, metadata->classes.data, metadata->classes.length);
    put_element(metadata, &tree, "region", region, COUNT_OF(region), 0);

    /* A reader keeps the last chunk's classes if the id is the same, also in another file. */
    uint64_t id = XXH3_64bits_withSeed(
        tree.data, tree.length, XXH3_64bits(metadata->strings.data, metadata->strings.length));
    size_t start = jfr_begin_record(out, JFR_METADATA);
    buffer_repeat(out, 0, 2); /* start and duration */
    jfr_put_varint(out, id >> 8);
    jfr_put_varint(out, metadata->string_numbers.count);
    buffer_add(out, metadata->strings.data, metadata->strings.length);
    buffer_add(out, tree.data, tree.length);
    jfr_end_record(out, start);
    buffer_free(&tree);
}

void jfr_metadata_free(JfrMetadata *metadata)
{
    buffer_free(&metadata->strings);
    buffer_free(&metadata->classes);
}
