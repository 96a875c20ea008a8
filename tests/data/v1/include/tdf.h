/*
 * libtdf: reads tdfc's binary catalogs, and turns recorded arguments into text or typed values.
 *
 * The library never prints or exits. A catalog is immutable, so threads may share it. Every
 * module, tracepoint, field and string that it hands out lives until it is closed. Enumerations
 * and flags gain members in later releases; the present values stay.
 */
#ifndef TDF_H
#define TDF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef enum TdfStatus {
    TDF_OK,
    TDF_ERROR_SYSTEM,      /* errno says why */
    TDF_ERROR_NOT_CATALOG, /* the magic number is missing */
    TDF_ERROR_TOO_NEW,     /* the catalog needs a later release of this library */
    TDF_ERROR_DAMAGED,     /* the catalog is cut short or altered */
    TDF_ERROR_NOT_FOUND,   /* no such module or tracepoint */
    TDF_ERROR_TEMPLATE,    /* the template has a specifier that cannot be rendered */
    TDF_ERROR_TOO_FEW_BYTES,
    TDF_ERROR_TOO_MANY_BYTES
} TdfStatus;

const char *tdf_status_text(TdfStatus status);

/* Catalogs */

typedef struct TdfCatalog TdfCatalog;
typedef struct TdfModule TdfModule;
typedef struct TdfTracepoint TdfTracepoint;
typedef struct TdfField TdfField;
typedef struct TdfConstant TdfConstant;

/* Both validate the whole catalog, so no later call can fail on it. Failure stores NULL. */
TdfStatus tdf_catalog_open(const char *path, TdfCatalog **catalog);
/* The bytes need no alignment. They are read in place and must outlive the catalog. */
TdfStatus tdf_catalog_open_memory(const void *bytes, size_t size, TdfCatalog **catalog);
/* Accepts NULL. */
void tdf_catalog_close(TdfCatalog *catalog);

/* Here and below, a function that takes an index or a name returns NULL if there is no such. */
uint32_t tdf_catalog_module_count(const TdfCatalog *catalog);
const TdfModule *tdf_catalog_module(const TdfCatalog *catalog, uint32_t index);
const TdfModule *tdf_catalog_find_module(const TdfCatalog *catalog, const char *name);

/* Modules */

enum {
    TDF_MODULE_AUXILIARY = 1 << 0,
    TDF_MODULE_EVENTS = 1 << 1,   /* defined in JFR XML */
    TDF_MODULE_FROM_TEXT = 1 << 2 /* made from a text catalog, so only what that holds is known */
};

const char *tdf_module_name(const TdfModule *module);
unsigned tdf_module_flags(const TdfModule *module);
/* The DATFileName. */
const char *tdf_module_catalog_name(const TdfModule *module);
const char *tdf_module_submodule(const TdfModule *module, uint32_t index);
uint32_t tdf_module_tracepoint_count(const TdfModule *module);
/* Takes constant time. */
const TdfTracepoint *tdf_module_tracepoint(const TdfModule *module, uint32_t number);

/*
 * The fingerprint of the first `count` tracepoints, or 0 if `count` is 0 or too large. The module
 * fits a trace if this equals the trace's fingerprint for the trace's count.
 */
uint64_t tdf_module_fingerprint(const TdfModule *module, uint32_t count);

/* Tracepoints */

typedef enum TdfKind {
    TDF_KIND_EVENT,
    TDF_KIND_EXCEPTION,
    TDF_KIND_ENTRY,
    TDF_KIND_ENTRY_EXCEPTION,
    TDF_KIND_EXIT,
    TDF_KIND_EXIT_EXCEPTION,
    TDF_KIND_MEM,
    TDF_KIND_MEM_EXCEPTION,
    TDF_KIND_DEBUG,
    TDF_KIND_DEBUG_EXCEPTION,
    TDF_KIND_PERF,
    TDF_KIND_PERF_EXCEPTION,
    TDF_KIND_ASSERT
} TdfKind;

enum {
    TDF_TRACEPOINT_OBSOLETE = 1 << 0,
    TDF_TRACEPOINT_NO_ENV = 1 << 1,
    TDF_TRACEPOINT_TEST = 1 << 2,
    TDF_TRACEPOINT_TIMED = 1 << 3,       /* its records hold a duration */
    TDF_TRACEPOINT_THREAD = 1 << 4,      /* an event that belongs to its thread */
    TDF_TRACEPOINT_STACK_TRACE = 1 << 5, /* its records hold the call site */
    TDF_TRACEPOINT_EXPERIMENTAL = 1 << 6
};

/* "event", "entry-exception" and so on. */
const char *tdf_kind_name(TdfKind kind);

uint32_t tdf_tracepoint_number(const TdfTracepoint *tracepoint);
const char *tdf_tracepoint_name(const TdfTracepoint *tracepoint);
TdfKind tdf_tracepoint_kind(const TdfTracepoint *tracepoint);
unsigned tdf_tracepoint_flags(const TdfTracepoint *tracepoint);
unsigned tdf_tracepoint_level(const TdfTracepoint *tracepoint);
unsigned tdf_tracepoint_overhead(const TdfTracepoint *tracepoint);
/* The declared groups; for an event, the segments of its category. */
const char *tdf_tracepoint_group(const TdfTracepoint *tracepoint, uint32_t index);
/* These four may be NULL. The template is as typed and untrusted: never give it to printf. */
const char *tdf_tracepoint_template(const TdfTracepoint *tracepoint);
const char *tdf_tracepoint_condition(const TdfTracepoint *tracepoint);
const char *tdf_tracepoint_label(const TdfTracepoint *tracepoint);
const char *tdf_tracepoint_description(const TdfTracepoint *tracepoint);
/* The fields are a flat list, in which a struct is followed by its members. */
uint32_t tdf_tracepoint_field_count(const TdfTracepoint *tracepoint);
const TdfField *tdf_tracepoint_field(const TdfTracepoint *tracepoint, uint32_t index);

/* Fields */

typedef enum TdfType {
    TDF_TYPE_INT8,
    TDF_TYPE_UINT8,
    TDF_TYPE_INT16,
    TDF_TYPE_UINT16,
    TDF_TYPE_INT32,
    TDF_TYPE_UINT32,
    TDF_TYPE_INT64,
    TDF_TYPE_UINT64,
    TDF_TYPE_INTPTR,
    TDF_TYPE_UINTPTR,
    TDF_TYPE_POINTER,
    TDF_TYPE_CHAR,
    TDF_TYPE_BOOL,
    TDF_TYPE_FLOAT,
    TDF_TYPE_DOUBLE,
    TDF_TYPE_LONG_DOUBLE,
    TDF_TYPE_STRING,
    TDF_TYPE_COUNTED_STRING,
    TDF_TYPE_STRUCT
} TdfType;

typedef enum TdfUnit {
    TDF_UNIT_NONE,
    TDF_UNIT_BYTES,
    TDF_UNIT_ADDRESS,
    TDF_UNIT_PERCENTAGE, /* a fraction: 1 is 100 % */
    TDF_UNIT_MILLIS,
    TDF_UNIT_NANOS,
    TDF_UNIT_TICKSPAN,
    TDF_UNIT_TICKSTAMP,
    TDF_UNIT_EPOCH_MILLIS,
    TDF_UNIT_HERTZ,
    TDF_UNIT_BYTES_PER_SECOND,
    TDF_UNIT_BITS_PER_SECOND
} TdfUnit;

enum {
    TDF_FIELD_STAR_WIDTH = 1 << 0,
    TDF_FIELD_STAR_PRECISION = 1 << 1, /* not set for a counted string, whose type says so */
    TDF_FIELD_EXPERIMENTAL = 1 << 2
};

const char *tdf_type_name(TdfType type);
/* NULL for TDF_UNIT_NONE. */
const char *tdf_unit_name(TdfUnit unit);

const char *tdf_field_name(const TdfField *field);
TdfType tdf_field_type(const TdfField *field);
TdfUnit tdf_field_unit(const TdfField *field);
unsigned tdf_field_flags(const TdfField *field);
/* How many of the following fields lie inside this struct, at any depth. */
uint32_t tdf_field_member_count(const TdfField *field);
/* These four may be NULL. The type name is that of a struct or an enum. */
const char *tdf_field_label(const TdfField *field);
const char *tdf_field_description(const TdfField *field);
const char *tdf_field_type_name(const TdfField *field);
const char *tdf_field_relation(const TdfField *field);
const TdfConstant *tdf_field_constant(const TdfField *field, uint32_t index);
const TdfConstant *tdf_field_find_constant(const TdfField *field, int64_t value);

const char *tdf_constant_name(const TdfConstant *constant);
int64_t tdf_constant_value(const TdfConstant *constant);

/* Messages */

/* How argument bytes were written. 0 is OMR's engine, little-endian, with 8-byte pointers. */
enum {
    TDF_ENCODING_BIG_ENDIAN = 1 << 0,
    TDF_ENCODING_POINTER_32 = 1 << 1,
    TDF_ENCODING_NATIVE = 1 << 2 /* by libtdfrt */
};

/*
 * Renders one record. It stores at most `capacity` bytes in `text`, with a NUL, and the length of
 * the whole message in `*length`, which may be NULL. When the bytes do not fit the template, the
 * status says so and the text holds what could be read.
 */
TdfStatus tdf_render(const TdfModule *module, uint32_t number, unsigned encoding, const void *bytes,
                     size_t size, char *text, size_t capacity, size_t *length);

/*
 * A tracepoint's parsed template and the values of one record. Keep one for each tracepoint to
 * decode many records. One thread may use it at a time.
 */
typedef struct TdfMessage TdfMessage;

TdfStatus tdf_message_new(const TdfTracepoint *tracepoint, TdfMessage **message);
/* Accepts NULL. */
void tdf_message_free(TdfMessage *message);
/* With a rate, spans of ticks are rendered as times. */
void tdf_message_set_tick_rate(TdfMessage *message, double ticks_per_second);

/* Reads a record's values, as many as fit. Strings stay in `bytes`. */
TdfStatus tdf_message_read(TdfMessage *message, unsigned encoding, const void *bytes, size_t size);
/*
 * Renders the values last read, with ??? for missing ones. It stores and returns as snprintf does,
 * but may also change the bytes between the NUL and `capacity`.
 */
size_t tdf_message_text(const TdfMessage *message, char *text, size_t capacity);

/* What follows a cut string in a message. */
#define TDF_CUT_MARK "[...]"

/* What a field's value is like, and so which function returns it. */
typedef enum TdfValueClass {
    TDF_VALUE_MISSING, /* not in the record; also a struct */
    TDF_VALUE_SIGNED,
    TDF_VALUE_UNSIGNED, /* also pointers, characters and booleans */
    TDF_VALUE_REAL,
    TDF_VALUE_STRING,
    TDF_VALUE_CUT_STRING, /* the start of a longer string */
    TDF_VALUE_NULL_STRING
} TdfValueClass;

/* Each takes the index of a field. A value of another class is 0 or NULL. */
TdfValueClass tdf_message_class(const TdfMessage *message, uint32_t field);
int64_t tdf_message_signed(const TdfMessage *message, uint32_t field);
uint64_t tdf_message_unsigned(const TdfMessage *message, uint32_t field);
double tdf_message_real(const TdfMessage *message, uint32_t field);
/* The string has no terminating NUL. */
const char *tdf_message_string(const TdfMessage *message, uint32_t field, size_t *length);

/* In ticks; 0 unless the tracepoint is timed. */
uint64_t tdf_message_duration(const TdfMessage *message);
/* The call site, or NULL and 0 unless the tracepoint asks for a stack trace. */
const char *tdf_message_site_file(const TdfMessage *message, size_t *length);
const char *tdf_message_site_function(const TdfMessage *message, size_t *length);
uint32_t tdf_message_site_line(const TdfMessage *message);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
