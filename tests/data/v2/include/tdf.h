/*
 * libtdf: reads tdfc's binary catalogs, and turns recorded arguments into text or typed values.
 *
 * The library never prints or exits. A catalog is immutable, so threads may share it. Every
 * module, tracepoint, field and string that it hands out lives until it is closed. No pointer may
 * be NULL unless its contract says so, and a function whose contract names no error cannot fail.
 *
 * Enumerations and flags gain members in later releases; the present values stay. A catalog that
 * uses a later kind, type or unit still opens, and the accessors return the stored number.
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
    TDF_ERROR_TOO_NEW,     /* the catalog or tracepoint needs a later release of this library */
    TDF_ERROR_DAMAGED,     /* the catalog is cut short or altered */
    TDF_ERROR_NOT_FOUND,   /* no such module or tracepoint */
    TDF_ERROR_TEMPLATE,    /* the template has a specifier that cannot be rendered */
    TDF_ERROR_TOO_FEW_BYTES,
    TDF_ERROR_TOO_MANY_BYTES
} TdfStatus;

/*
 * Describes a status in English, without a full stop.
 *
 * Returns a static string; "unknown status" for a value that is none.
 */
const char *tdf_status_text(TdfStatus status);

/* Catalogs */

typedef struct TdfCatalog TdfCatalog;
typedef struct TdfModule TdfModule;
typedef struct TdfTracepoint TdfTracepoint;
typedef struct TdfField TdfField;
typedef struct TdfConstant TdfConstant;

/*
 * Reads a binary catalog into memory and validates all of it, so that no accessor can fail on it.
 * The file is closed on return.
 *
 * @path: a file or a pipe
 * @catalog: receives what to give to tdf_catalog_close, or NULL on failure
 * Returns:
 *     TDF_OK
 *     TDF_ERROR_SYSTEM, the file cannot be read or memory ran out; errno says which
 *     TDF_ERROR_NOT_CATALOG, the magic number is missing
 *     TDF_ERROR_TOO_NEW, the header asks for a later release of this library
 *     TDF_ERROR_DAMAGED, the catalog is cut short or altered
 */
TdfStatus tdf_catalog_open(const char *path, TdfCatalog **catalog);

/*
 * Validates a binary catalog that is in memory, and reads it in place from then on.
 *
 * @bytes: need no alignment, and must stay unchanged until the catalog is closed
 * @size: the size of the whole catalog
 * @catalog: receives what to give to tdf_catalog_close, or NULL on failure
 * Returns:
 *     TDF_OK
 *     TDF_ERROR_SYSTEM, memory ran out
 *     TDF_ERROR_NOT_CATALOG, the magic number is missing
 *     TDF_ERROR_TOO_NEW, the header asks for a later release of this library
 *     TDF_ERROR_DAMAGED, the catalog is cut short or altered
 */
TdfStatus tdf_catalog_open_memory(const void *bytes, size_t size, TdfCatalog **catalog);

/*
 * Frees a catalog, which ends the life of all that it handed out.
 *
 * @catalog: may be NULL
 */
void tdf_catalog_close(TdfCatalog *catalog);

/* Returns how many modules the catalog has, which may be none. */
uint32_t tdf_catalog_module_count(const TdfCatalog *catalog);

/*
 * Iterates over the modules, which are sorted by the bytes of their names.
 *
 * @index: from 0
 * Returns the module, or NULL past the last.
 */
const TdfModule *tdf_catalog_module(const TdfCatalog *catalog, uint32_t index);

/*
 * Looks a module up, in logarithmic time.
 *
 * @name: compared byte for byte
 * Returns the module, or NULL if there is none of that name.
 */
const TdfModule *tdf_catalog_find_module(const TdfCatalog *catalog, const char *name);

/* Modules */

enum {
    TDF_MODULE_AUXILIARY = 1 << 0,
    TDF_MODULE_EVENTS = 1 << 1,   /* defined in JFR XML */
    TDF_MODULE_FROM_TEXT = 1 << 2 /* made from a text catalog, so only what that holds is known */
};

/* Returns the name that traces know the module by; never NULL. */
const char *tdf_module_name(const TdfModule *module);

/* Returns the module's TDF_MODULE_ flags. */
unsigned tdf_module_flags(const TdfModule *module);

/* Returns the DATFileName, which is the text catalog that OMR merges it into; never NULL. */
const char *tdf_module_catalog_name(const TdfModule *module);

/*
 * Iterates over the submodules that the module declares.
 *
 * @index: from 0
 * Returns the submodule's name, or NULL past the last.
 */
const char *tdf_module_submodule(const TdfModule *module, uint32_t index);

/* Returns how many tracepoints the module has, obsolete ones included. */
uint32_t tdf_module_tracepoint_count(const TdfModule *module);

/*
 * Looks a tracepoint up, in constant time.
 *
 * @number: its place in the module, from 0
 * Returns the tracepoint, or NULL if the number is not below the count.
 */
const TdfTracepoint *tdf_module_tracepoint(const TdfModule *module, uint32_t number);

/*
 * Gives a digest of the module's name and of what its first tracepoints store. A module that fits a
 * trace has the trace's fingerprint, but so may one that does not: ask tdf_module_fit.
 *
 * @count: how many tracepoints to cover
 * Returns the fingerprint, or 0 if `count` is 0 or more than the module has.
 */
uint64_t tdf_module_fingerprint(const TdfModule *module, uint32_t count);

/* The answers of tdf_module_fit. */
typedef enum TdfFit {
    TDF_FIT_YES,
    TDF_FIT_TOO_FEW,
    TDF_FIT_OTHER_STORAGE,
    TDF_FIT_NAME_MOVED,
    TDF_FIT_NO_MEMORY
} TdfFit;

/*
 * Says whether the module can read the records of a native trace's module of the same name, by the
 * rule that tdfc itself uses. It takes linear time. Since version TDF_1.1.
 *
 * @count: the count in the trace's table of modules
 * @fingerprint: the fingerprint there
 * @name_hashes: the `count` hashes there, in this machine's byte order
 * @renamed: receives how many tracepoints the module names otherwise, or 0 unless it fits; may be
 *     NULL
 * Returns:
 *     TDF_FIT_YES, also if `count` is 0
 *     TDF_FIT_TOO_FEW, the module has fewer than `count` tracepoints
 *     TDF_FIT_OTHER_STORAGE, one of them stores other arguments, or this is another module
 *     TDF_FIT_NAME_MOVED, a recorded name is now at another number, and not as a successor
 *     TDF_FIT_NO_MEMORY, memory ran out, so there is no answer
 */
TdfFit tdf_module_fit(const TdfModule *module, uint32_t count, uint64_t fingerprint,
                      const uint32_t *name_hashes, uint32_t *renamed);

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
    TDF_KIND_ASSERT,
    TDF_KIND_SPAN /* always with TDF_TRACEPOINT_TIMED */
} TdfKind;

enum {
    TDF_TRACEPOINT_OBSOLETE = 1 << 0,
    TDF_TRACEPOINT_NO_ENV = 1 << 1,
    TDF_TRACEPOINT_TEST = 1 << 2,
    TDF_TRACEPOINT_TIMED = 1 << 3,       /* its records hold a duration */
    TDF_TRACEPOINT_THREAD = 1 << 4,      /* an event that belongs to its thread */
    TDF_TRACEPOINT_STACK_TRACE = 1 << 5, /* its records hold the call site */
    TDF_TRACEPOINT_EXPERIMENTAL = 1 << 6,
    TDF_TRACEPOINT_STACK = 1 << 7 /* Stack in a .tdf; it adds nothing to a record's own bytes */
};

/*
 * Names a kind: "event", "entry-exception" and so on.
 *
 * Returns a static string, or NULL for a kind of a later release.
 */
const char *tdf_kind_name(TdfKind kind);

/* Returns the tracepoint's place in its module, from 0. */
uint32_t tdf_tracepoint_number(const TdfTracepoint *tracepoint);

/* Returns the name; never NULL. An obsolete tracepoint may share it with another. */
const char *tdf_tracepoint_name(const TdfTracepoint *tracepoint);

/* Returns the stored kind, which may be one of a later release. */
TdfKind tdf_tracepoint_kind(const TdfTracepoint *tracepoint);

/* Returns the tracepoint's TDF_TRACEPOINT_ flags. */
unsigned tdf_tracepoint_flags(const TdfTracepoint *tracepoint);

/* Returns the Level, by which selections choose. The lower, the more important. */
unsigned tdf_tracepoint_level(const TdfTracepoint *tracepoint);

/* Returns the Overhead, by which a build can compile the tracepoint out. */
unsigned tdf_tracepoint_overhead(const TdfTracepoint *tracepoint);

/*
 * Iterates over the declared groups; for an event, over the segments of its category.
 *
 * @index: from 0
 * Returns the group's name, or NULL past the last; a module made from text has none.
 */
const char *tdf_tracepoint_group(const TdfTracepoint *tracepoint, uint32_t index);

/*
 * Gives the template as it was typed. It is untrusted: never give it to printf.
 *
 * Returns the template, or NULL for an event or a line that has none.
 */
const char *tdf_tracepoint_template(const TdfTracepoint *tracepoint);

/* Returns an assertion's condition; NULL for other kinds, and in a module made from text. */
const char *tdf_tracepoint_condition(const TdfTracepoint *tracepoint);

/* Returns an event's label, or NULL if it has none. */
const char *tdf_tracepoint_label(const TdfTracepoint *tracepoint);

/* Returns an event's description, or NULL if it has none. */
const char *tdf_tracepoint_description(const TdfTracepoint *tracepoint);

/* Returns how many fields the tracepoint has, counting both structs and their members. */
uint32_t tdf_tracepoint_field_count(const TdfTracepoint *tracepoint);

/*
 * Iterates over the fields, a flat list in which a struct is followed by its members.
 *
 * @index: from 0
 * Returns the field, or NULL past the last.
 */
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
    TDF_UNIT_BITS_PER_SECOND,
    TDF_UNIT_MICROS
} TdfUnit;

enum {
    TDF_FIELD_STAR_WIDTH = 1 << 0,
    TDF_FIELD_STAR_PRECISION = 1 << 1, /* not set for a counted string, whose type says so */
    TDF_FIELD_EXPERIMENTAL = 1 << 2,
    TDF_FIELD_KEY = 1 << 3,   /* equal values belong together, as those of an entry and its exit */
    TDF_FIELD_SECRET = 1 << 4 /* to be left out of what is passed on */
};

/* What a value stands for. Its type still says how it is stored. */
typedef enum TdfMeaning {
    TDF_MEANING_PLAIN,
    TDF_MEANING_ENUM,  /* one of the field's constants */
    TDF_MEANING_FLAGS, /* any of them, ORed together */
    TDF_MEANING_ERRNO,
    TDF_MEANING_SIGNAL,
    TDF_MEANING_BOOL,
    TDF_MEANING_BLOB, /* bytes that are no text */
    TDF_MEANING_IP    /* 4 or 16 bytes, in network order */
} TdfMeaning;

/*
 * Names a type: "int8", "counted-string" and so on.
 *
 * Returns a static string, or NULL for a type of a later release.
 */
const char *tdf_type_name(TdfType type);

/*
 * Names a unit: "bytes", "millis" and so on.
 *
 * Returns a static string, or NULL for TDF_UNIT_NONE and for a unit of a later release.
 */
const char *tdf_unit_name(TdfUnit unit);

/*
 * Names a meaning: "enum", "errno" and so on. Since version TDF_1.2.
 *
 * Returns a static string, or NULL for TDF_MEANING_PLAIN and for a meaning of a later release.
 */
const char *tdf_meaning_name(TdfMeaning meaning);

/* Returns the name; never NULL. Without Args=, arguments are arg1, arg2 and so on. */
const char *tdf_field_name(const TdfField *field);

/* Returns the stored type, which may be one of a later release. */
TdfType tdf_field_type(const TdfField *field);

/* Returns the stored unit, which may be one of a later release. */
TdfUnit tdf_field_unit(const TdfField *field);

/*
 * Says what the field's values stand for. Since version TDF_1.2.
 *
 * Returns the meaning; TDF_MEANING_PLAIN also if the stored one is of a later release, or does not
 * suit the type.
 */
TdfMeaning tdf_field_meaning(const TdfField *field);

/* Returns the field's TDF_FIELD_ flags. */
unsigned tdf_field_flags(const TdfField *field);

/* Returns how many of the following fields lie inside this struct, at any depth; else 0. */
uint32_t tdf_field_member_count(const TdfField *field);

/* Returns the field's label, or NULL if it has none. */
const char *tdf_field_label(const TdfField *field);

/* Returns the field's description, or NULL if it has none. */
const char *tdf_field_description(const TdfField *field);

/* Returns the name of the field's declared type, as of a struct or an enum, or NULL. */
const char *tdf_field_type_name(const TdfField *field);

/* Returns the relation that links equal values of different events, or NULL. */
const char *tdf_field_relation(const TdfField *field);

/*
 * Iterates over the constants of an enum field, by rising value.
 *
 * @index: from 0
 * Returns the constant, or NULL past the last.
 */
const TdfConstant *tdf_field_constant(const TdfField *field, uint32_t index);

/*
 * Looks a constant up, in logarithmic time.
 *
 * @value: as recorded
 * Returns the constant, or NULL if none has that value.
 */
const TdfConstant *tdf_field_find_constant(const TdfField *field, int64_t value);

/* Returns the constant's name; never NULL. */
const char *tdf_constant_name(const TdfConstant *constant);

/* Returns the value that stands for the constant in a record. */
int64_t tdf_constant_value(const TdfConstant *constant);

/* Messages */

/*
 * How argument bytes were written. 0 is OMR's engine on Linux, little-endian, with 8-byte pointers.
 */
enum {
    TDF_ENCODING_BIG_ENDIAN = 1 << 0,
    TDF_ENCODING_POINTER_32 = 1 << 1,
    TDF_ENCODING_NATIVE = 1 << 2 /* by libtdfrt */
};

/* An encoding also holds one of these, which says whose numbers errors and signals have. */
enum {
    TDF_ENCODING_LINUX = 0, /* on any processor that is not named here */
    TDF_ENCODING_LINUX_ALPHA = 1 << 8,
    TDF_ENCODING_LINUX_MIPS = 2 << 8,
    TDF_ENCODING_LINUX_PARISC = 3 << 8,
    TDF_ENCODING_LINUX_POWERPC = 4 << 8,
    TDF_ENCODING_LINUX_SPARC = 5 << 8,
    TDF_ENCODING_AIX = 6 << 8,
    TDF_ENCODING_MACOS = 7 << 8,
    TDF_ENCODING_WINDOWS = 8 << 8, /* its C runtime */
    TDF_ENCODING_ZOS = 9 << 8,
    TDF_ENCODING_OTHER_SYSTEM = 0xFF << 8, /* they stay numbers */
    TDF_ENCODING_SYSTEM_MASK = 0xFF << 8
};

/*
 * Renders one record. After any of the last three errors the text holds what could be read; after
 * the others it is empty.
 *
 * @module: may be NULL
 * @number: the tracepoint's
 * @encoding: the TDF_ENCODING_ flags that say how the bytes were written
 * @bytes: the record's arguments, `size` of them
 * @text: receives at most `capacity` bytes, as from tdf_message_text
 * @length: receives the length of the whole message, even if that was cut; may be NULL
 * Returns:
 *     TDF_OK
 *     TDF_ERROR_NOT_FOUND, the module is NULL or has no such number
 *     TDF_ERROR_TOO_NEW, the tracepoint's kind, or the type of one of its fields, is from a later
 *         release
 *     TDF_ERROR_SYSTEM, memory ran out
 *     TDF_ERROR_TEMPLATE, a specifier cannot be rendered, so the template from there on is shown as
 *         typed
 *     TDF_ERROR_TOO_FEW_BYTES, the bytes end before the values do, and the rest are missing
 *     TDF_ERROR_TOO_MANY_BYTES, bytes are left over after all values
 */
TdfStatus tdf_render(const TdfModule *module, uint32_t number, unsigned encoding, const void *bytes,
                     size_t size, char *text, size_t capacity, size_t *length);

/*
 * A tracepoint's parsed template and the values of one record. Keep one for each tracepoint to
 * decode many records. One thread may use it at a time.
 */
typedef struct TdfMessage TdfMessage;

/*
 * Prepares to decode a tracepoint's records. The catalog must stay open while the message is used.
 *
 * @tracepoint: may be NULL
 * @message: receives what to give to tdf_message_free, or NULL on failure
 * Returns:
 *     TDF_OK
 *     TDF_ERROR_NOT_FOUND, the tracepoint is NULL
 *     TDF_ERROR_TOO_NEW, the tracepoint's kind, or the type of one of its fields, is from a later
 *         release
 *     TDF_ERROR_SYSTEM, memory ran out
 */
TdfStatus tdf_message_new(const TdfTracepoint *tracepoint, TdfMessage **message);

/*
 * Frees a message.
 *
 * @message: may be NULL
 */
void tdf_message_free(TdfMessage *message);

/*
 * Has spans of ticks rendered as times.
 *
 * @ticks_per_second: the rate of the trace's clock, or 0, as at first, to render ticks
 */
void tdf_message_set_tick_rate(TdfMessage *message, double ticks_per_second);

/*
 * Reads a record's values, as many as fit, in place of those read before.
 *
 * @encoding: the TDF_ENCODING_ flags that say how the bytes were written
 * @bytes: the record's arguments, `size` of them; strings are not copied, so keep them while the
 *     values are used
 * Returns:
 *     TDF_OK
 *     TDF_ERROR_TEMPLATE, a specifier cannot be rendered, so the template from there on is shown as
 *         typed
 *     TDF_ERROR_TOO_FEW_BYTES, the bytes end before the values do, and the rest are missing
 *     TDF_ERROR_TOO_MANY_BYTES, bytes are left over after all values
 */
TdfStatus tdf_message_read(TdfMessage *message, unsigned encoding, const void *bytes, size_t size);

/*
 * Renders the values last read, with ??? for missing ones. The text is not escaped, and a %.*s
 * value may put NULs into it, so go by the result and not by strlen.
 *
 * @text: receives at most `capacity` bytes, the last of which is a NUL; the bytes after that NUL
 *     may change too
 * @capacity: may be 0, and then `text` may be NULL
 * Returns the length of the whole message without its final NUL; it was cut if that is not below
 * `capacity`.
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

/*
 * Says which function gives a field's value in the record last read.
 *
 * @field: the index of a field, as for tdf_tracepoint_field
 * Returns the class; TDF_VALUE_MISSING also if there is no such field.
 */
TdfValueClass tdf_message_class(const TdfMessage *message, uint32_t field);

/* Returns the value of the field with that index if it is TDF_VALUE_SIGNED, or else 0. */
int64_t tdf_message_signed(const TdfMessage *message, uint32_t field);

/* Returns the value of the field with that index if it is TDF_VALUE_UNSIGNED, or else 0. */
uint64_t tdf_message_unsigned(const TdfMessage *message, uint32_t field);

/* Returns the value of the field with that index if it is TDF_VALUE_REAL, or else 0. */
double tdf_message_real(const TdfMessage *message, uint32_t field);

/*
 * Gives a string where it lies in the record. It has no terminating NUL, and a %.*s value has all
 * its recorded bytes, NULs included.
 *
 * @field: the index of a field, as for tdf_tracepoint_field
 * @length: receives the count of bytes, or 0 if the result is NULL
 * Returns the bytes, or NULL unless the class is TDF_VALUE_STRING or TDF_VALUE_CUT_STRING.
 */
const char *tdf_message_string(const TdfMessage *message, uint32_t field, size_t *length);

/*
 * Renders one value as its meaning shows it, without a width or a unit: busy, write|0x40, ENOENT,
 * true, 4100ff42 or 192.0.2.1. Any other number is decimal, but pointers and flags are in hex. A
 * string is as recorded, and a missing value is ???. Since version TDF_1.2.
 *
 * @field: the index of a field, as for tdf_tracepoint_field
 * @text: receives at most `capacity` bytes, as from tdf_message_text
 * @capacity: may be 0, and then `text` may be NULL
 * Returns the length of the whole text without its final NUL; it was cut if that is not below
 * `capacity`.
 */
size_t tdf_message_value_text(const TdfMessage *message, uint32_t field, char *text,
                              size_t capacity);

/*
 * Names the value of an enum, errno or signal field. A negative errno has a name such as -ENOENT.
 * Since version TDF_1.2.
 *
 * @field: the index of a field, as for tdf_tracepoint_field
 * Returns the name, or NULL if the value has none, is missing or has another meaning.
 */
const char *tdf_message_value_name(const TdfMessage *message, uint32_t field);

/* Returns the duration in ticks; 0 unless the tracepoint is timed and the record holds it. */
uint64_t tdf_message_duration(const TdfMessage *message);

/*
 * Gives the source file of the call, without a terminating NUL.
 *
 * @length: receives the count of bytes, or 0 if the result is NULL
 * Returns the name, or NULL unless the tracepoint asks for a stack trace and the record holds it.
 */
const char *tdf_message_site_file(const TdfMessage *message, size_t *length);

/*
 * Gives the calling function, without a terminating NUL.
 *
 * @length: receives the count of bytes, or 0 if the result is NULL
 * Returns the name, or NULL unless the tracepoint asks for a stack trace and the record holds it.
 */
const char *tdf_message_site_function(const TdfMessage *message, size_t *length);

/*
 * Returns the call's line; 0 unless the tracepoint asks for a stack trace and the record holds it.
 */
uint32_t tdf_message_site_line(const TdfMessage *message);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
