/* The values of the .jfr format, and the metadata record that declares a recording's types. */
#ifndef DECODE_WRITE_JFR_METADATA_H
#define DECODE_WRITE_JFR_METADATA_H

#include "base/buffer.h"
#include "base/map.h"

void jfr_put_varint(Buffer *out, uint64_t value);
/* NULL is the null string. */
void jfr_put_string(Buffer *out, const char *text, size_t length);
void jfr_put_text(Buffer *out, const char *text);
/* A record starts with its own size, which is filled in at its end. */
size_t jfr_begin_record(Buffer *out, uint32_t type);
void jfr_end_record(Buffer *out, size_t start);

/* The types that every recording declares. Those of its tracepoints follow. */
typedef enum JfrType {
    JFR_METADATA,
    JFR_CHECKPOINT,

    JFR_BOOLEAN,
    JFR_CHAR,
    JFR_INT,
    JFR_LONG,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,

    JFR_LABEL,
    JFR_DESCRIPTION,
    JFR_CATEGORY,
    JFR_CONTENT_TYPE,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    JFR_MEMORY_ADDRESS,
    JFR_PERCENTAGE,
    JFR_FREQUENCY,
    JFR_UNSIGNED,
    JFR_RELATIONAL,

    JFR_THREAD,
    JFR_SYMBOL,
    JFR_CLASS_LOADER,
    JFR_PACKAGE,
    JFR_CLASS,
    JFR_METHOD,
    JFR_FRAME_TYPE,
    JFR_STACK_FRAME,
    JFR_STACK_TRACE,

    JFR_DATA_LOSS,
    JFR_ACTIVE_SETTING,
    JFR_DUMP_REASON,
    JFR_CRASH,
    JFR_FIRST_FREE,
} JfrType;

typedef struct JfrAnnotation {
    JfrType type; /* 0 for none */
    const char *value;
} JfrAnnotation;

typedef struct JfrField {
    const char *name;
    uint32_t type;
    const char *label;
    const char *description;
    JfrAnnotation content[2];
    uint32_t relation; /* from jfr_relation, or 0 */
    bool pooled;
    bool array;
} JfrField;

/* The fields that an event starts with, in this order. */
extern const JfrField jfr_start_time;
extern const JfrField jfr_duration;
extern const JfrField jfr_event_thread;
extern const JfrField jfr_stack_trace;

typedef struct JfrClass {
    const char *name;
    const char *super_type;
    const char *label;
    const char *description;
    StringList category;
    const JfrField *fields;
    size_t field_count;
    bool simple;
    JfrType annotation; /* that says what sort of annotation this one is, or 0 */
} JfrClass;

#define JFR_EVENT "jdk.jfr.Event"

typedef struct JfrMetadata {
    Arena *arena;
    Map string_numbers;
    Buffer strings;
    Map class_names;
    Map relations; /* name -> its type */
    Buffer classes;
    Map types; /* those that are taken, one for each class */
} JfrMetadata;

void jfr_metadata_init(JfrMetadata *metadata, Arena *arena);
/*
 * Returns the class's type. Its name must be one that jfr_class_name has given. The type is a hash
 * of the class, since `jfr summary` and `jfr view` take it to mean the same in all joined files.
 */
uint32_t jfr_declare(JfrMetadata *metadata, const JfrClass *class);
/* "module.name" as a Java name that no class has yet. */
const char *jfr_class_name(JfrMetadata *metadata, const char *module, const char *name);
/* The annotation by which viewers link equal values of the fields that have it. */
uint32_t jfr_relation(JfrMetadata *metadata, const char *name);
/* Writes a metadata record of the classes so far. */
void jfr_metadata_write(JfrMetadata *metadata, int offset_minutes, Buffer *out);
void jfr_metadata_free(JfrMetadata *metadata);

#endif
