/*
 * A client of release 1's tdf.h that uses all of it. It takes release 1's sample catalog, a catalog
 * of the definitions in test_releases.py, a damaged catalog, and one that is too new.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tdf.h>

#define EXPECT(condition) expect(condition, __LINE__, #condition)
#define EXPECT_TEXT(text, wanted) EXPECT(is_text(text, wanted))
/* The bytes of a string literal, without its NUL, and their count. */
#define BYTES(literal) literal, sizeof(literal) - 1

enum { ENTRY, EXIT, OBSOLETE, MIXED, WIDE, ASSERTION, SAMPLE_COUNT };
enum { INFLATE, HEAP };

static void expect(int holds, int line, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, condition);
        exit(EXIT_FAILURE);
    }
}

static int is_text(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

static void check_names(void)
{
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_EVENT), "event");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_EXCEPTION), "exception");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_ENTRY), "entry");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_ENTRY_EXCEPTION), "entry-exception");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_EXIT), "exit");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_EXIT_EXCEPTION), "exit-exception");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_MEM), "mem");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_MEM_EXCEPTION), "mem-exception");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_DEBUG), "debug");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_DEBUG_EXCEPTION), "debug-exception");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_PERF), "perf");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_PERF_EXCEPTION), "perf-exception");
    EXPECT_TEXT(tdf_kind_name(TDF_KIND_ASSERT), "assert");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_INT8), "int8");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_UINT8), "uint8");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_INT16), "int16");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_UINT16), "uint16");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_INT32), "int32");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_UINT32), "uint32");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_INT64), "int64");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_UINT64), "uint64");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_INTPTR), "intptr");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_UINTPTR), "uintptr");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_POINTER), "pointer");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_CHAR), "char");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_BOOL), "bool");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_FLOAT), "float");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_DOUBLE), "double");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_LONG_DOUBLE), "long-double");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_STRING), "string");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_COUNTED_STRING), "counted-string");
    EXPECT_TEXT(tdf_type_name(TDF_TYPE_STRUCT), "struct");
    EXPECT(!tdf_unit_name(TDF_UNIT_NONE));
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_BYTES), "bytes");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_ADDRESS), "address");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_PERCENTAGE), "percentage");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_MILLIS), "millis");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_NANOS), "nanos");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_TICKSPAN), "tickspan");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_TICKSTAMP), "tickstamp");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_EPOCH_MILLIS), "epochmillis");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_HERTZ), "hertz");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_BYTES_PER_SECOND), "bytes-per-second");
    EXPECT_TEXT(tdf_unit_name(TDF_UNIT_BITS_PER_SECOND), "bits-per-second");
}

static void check_failures(const char *damaged, const char *too_new)
{
    TdfCatalog *catalog;
    EXPECT(tdf_catalog_open("missing", &catalog) == TDF_ERROR_SYSTEM);
    EXPECT(tdf_catalog_open(damaged, &catalog) == TDF_ERROR_DAMAGED);
    EXPECT(tdf_catalog_open(too_new, &catalog) == TDF_ERROR_TOO_NEW);
    EXPECT(tdf_catalog_open_memory(BYTES("plain text"), &catalog) == TDF_ERROR_NOT_CATALOG);
    EXPECT(!catalog);
    EXPECT_TEXT(tdf_status_text(TDF_OK), "success");
}

static void check_tracepoints(const TdfModule *sample)
{
    EXPECT_TEXT(tdf_module_name(sample), "sample");
    EXPECT_TEXT(tdf_module_catalog_name(sample), "Sample.dat");
    EXPECT(tdf_module_tracepoint_count(sample) == SAMPLE_COUNT);
    EXPECT(tdf_module_fingerprint(sample, SAMPLE_COUNT) == UINT64_C(0x2f6b6e480c4a85b1));

    const TdfTracepoint *leave = tdf_module_tracepoint(sample, EXIT);
    EXPECT(tdf_tracepoint_number(leave) == EXIT);
    EXPECT_TEXT(tdf_tracepoint_name(leave), "Trc_Sample_work_Exit");
    EXPECT(tdf_tracepoint_kind(leave) == TDF_KIND_EXIT);
    EXPECT(tdf_tracepoint_flags(leave) == TDF_TRACEPOINT_TEST);
    EXPECT(tdf_tracepoint_level(leave) == 2);
    EXPECT_TEXT(tdf_tracepoint_group(leave, 0), "jobs");
    EXPECT_TEXT(tdf_tracepoint_template(leave), "took %.3f s at %p");
    EXPECT(tdf_tracepoint_field_count(leave) == 2);

    const TdfTracepoint *wide = tdf_module_tracepoint(sample, WIDE);
    EXPECT(tdf_tracepoint_flags(wide) == TDF_TRACEPOINT_NO_ENV);
    EXPECT(tdf_field_flags(tdf_tracepoint_field(wide, 0)) == TDF_FIELD_STAR_WIDTH);
    EXPECT(tdf_field_flags(tdf_tracepoint_field(wide, 1)) == TDF_FIELD_STAR_PRECISION);
    EXPECT(tdf_tracepoint_flags(tdf_module_tracepoint(sample, OBSOLETE)) ==
           TDF_TRACEPOINT_OBSOLETE);
    EXPECT(tdf_tracepoint_overhead(tdf_module_tracepoint(sample, MIXED)) == 1);
    EXPECT_TEXT(tdf_tracepoint_condition(tdf_module_tracepoint(sample, ASSERTION)), "P1 < P2");
}

static void check_events(const TdfModule *vm)
{
    const TdfTracepoint *inflate = tdf_module_tracepoint(vm, INFLATE);
    EXPECT(tdf_module_flags(vm) == TDF_MODULE_EVENTS);
    EXPECT(tdf_tracepoint_flags(inflate) == (TDF_TRACEPOINT_NO_ENV | TDF_TRACEPOINT_TIMED |
                                             TDF_TRACEPOINT_THREAD | TDF_TRACEPOINT_STACK_TRACE));
    EXPECT_TEXT(tdf_tracepoint_label(inflate), "Monitor Inflate");
    EXPECT_TEXT(tdf_tracepoint_description(inflate), "A lock got a monitor");
    EXPECT_TEXT(tdf_field_label(tdf_tracepoint_field(inflate, 0)), "Monitor Class");

    const TdfField *address = tdf_tracepoint_field(inflate, 1);
    EXPECT_TEXT(tdf_field_name(address), "address");
    EXPECT(tdf_field_type(address) == TDF_TYPE_UINT64);
    EXPECT(tdf_field_unit(address) == TDF_UNIT_ADDRESS);
    EXPECT_TEXT(tdf_field_relation(address), "Monitor");

    const TdfField *cause = tdf_tracepoint_field(inflate, 2);
    EXPECT_TEXT(tdf_field_type_name(cause), "Cause");
    EXPECT(tdf_constant_value(tdf_field_constant(cause, 1)) == 5);
    EXPECT_TEXT(tdf_constant_name(tdf_field_find_constant(cause, 5)), "Notify");
    EXPECT(tdf_field_member_count(tdf_tracepoint_field(tdf_module_tracepoint(vm, HEAP), 0)) == 2);
}

static void check_rendering(const TdfModule *sample)
{
    char text[64];
    size_t length;
    unsigned encoding = TDF_ENCODING_BIG_ENDIAN | TDF_ENCODING_POINTER_32;
    EXPECT(tdf_render(sample, EXIT, encoding, BYTES("\x3f\xf8\0\0\0\0\0\0\0\0\x10\0"), text,
                      sizeof text, &length) == TDF_OK);
    EXPECT_TEXT(text, "took 1.500 s at 0x1000");
    EXPECT(length == strlen(text));
    EXPECT(tdf_render(sample, ENTRY, TDF_ENCODING_NATIVE, BYTES("\7\0\0\0\2\x80no"), text,
                      sizeof text, NULL) == TDF_OK);
    EXPECT_TEXT(text, "job 7 is \"no" TDF_CUT_MARK "\"");
    EXPECT(tdf_render(sample, ENTRY, 0, BYTES("\7\0"), text, sizeof text, NULL) ==
           TDF_ERROR_TOO_FEW_BYTES);
    EXPECT(tdf_render(sample, OBSOLETE, 0, BYTES("\7\0\0"), text, sizeof text, NULL) ==
           TDF_ERROR_TOO_MANY_BYTES);
    EXPECT(tdf_render(sample, SAMPLE_COUNT, 0, BYTES(""), text, sizeof text, NULL) ==
           TDF_ERROR_NOT_FOUND);
}

static TdfMessage *message_of(const TdfModule *module, uint32_t number, const char *bytes,
                              size_t size)
{
    TdfMessage *message;
    EXPECT(tdf_message_new(tdf_module_tracepoint(module, number), &message) == TDF_OK);
    EXPECT(tdf_message_read(message, TDF_ENCODING_NATIVE, bytes, size) == TDF_OK);
    return message;
}

static void check_values(const TdfModule *sample)
{
    TdfMessage *message = message_of(sample, ENTRY, BYTES("\xf9\xff\xff\xff\xff\xff"));
    EXPECT(tdf_message_class(message, 0) == TDF_VALUE_SIGNED);
    EXPECT(tdf_message_signed(message, 0) == -7);
    EXPECT(tdf_message_class(message, 1) == TDF_VALUE_NULL_STRING);
    EXPECT(tdf_message_read(message, TDF_ENCODING_NATIVE, BYTES("\0\0\0\0\1\x80x")) == TDF_OK);
    EXPECT(tdf_message_class(message, 1) == TDF_VALUE_CUT_STRING);
    EXPECT(tdf_message_read(message, TDF_ENCODING_NATIVE, BYTES("\0\0\0\0")) ==
           TDF_ERROR_TOO_FEW_BYTES);
    EXPECT(tdf_message_class(message, 1) == TDF_VALUE_MISSING);
    tdf_message_free(message);

    message = message_of(sample, EXIT, BYTES("\0\0\0\0\0\0\xf8\x3f\0\x10\0\0\0\0\0\0"));
    EXPECT(tdf_message_class(message, 0) == TDF_VALUE_REAL);
    EXPECT(tdf_message_real(message, 0) == 1.5);
    EXPECT(tdf_message_class(message, 1) == TDF_VALUE_UNSIGNED);
    EXPECT(tdf_message_unsigned(message, 1) == 0x1000);
    tdf_message_free(message);
}

static void check_event_values(const TdfModule *vm)
{
    static const char record[] = "\x0a\0\0\0\0\0\0\0"       /* duration */
                                 "\3\0v.c\3\0run\x0e\0\0\0" /* site */
                                 "\5\0Queue\0\x7f\0\0\0\0\0\0\5\0\0\0\0\0\0\0";
    TdfMessage *message = message_of(vm, INFLATE, BYTES(record));
    size_t length;
    EXPECT(tdf_message_duration(message) == 10);
    EXPECT(memcmp(tdf_message_site_file(message, &length), "v.c", 3) == 0 && length == 3);
    EXPECT(memcmp(tdf_message_site_function(message, &length), "run", 3) == 0 && length == 3);
    EXPECT(tdf_message_site_line(message) == 14);
    EXPECT(tdf_message_class(message, 0) == TDF_VALUE_STRING);
    EXPECT(memcmp(tdf_message_string(message, 0, &length), "Queue", 5) == 0 && length == 5);

    char text[128];
    tdf_message_set_tick_rate(message, 5);
    length = tdf_message_text(message, text, sizeof text);
    EXPECT(length == strlen(text));
    EXPECT_TEXT(
        text,
        "Inflate duration=2.000 s, class=\"Queue\", address=0x7f00, cause=Notify in run at v.c:14");
    tdf_message_free(message);
}

/* What the sample lacks, in a catalog that today's tdfc wrote. */
static void check_others(const TdfCatalog *catalog)
{
    const TdfModule *auxiliary = tdf_catalog_find_module(catalog, "auxiliary");
    EXPECT(tdf_module_flags(auxiliary) == TDF_MODULE_AUXILIARY);
    EXPECT_TEXT(tdf_module_submodule(auxiliary, 0), "part");

    const TdfTracepoint *trial = tdf_module_tracepoint(tdf_catalog_find_module(catalog, "lab"), 0);
    EXPECT(tdf_tracepoint_flags(trial) ==
           (TDF_TRACEPOINT_NO_ENV | TDF_TRACEPOINT_EXPERIMENTAL | TDF_TRACEPOINT_TIMED));
    EXPECT(tdf_field_flags(tdf_tracepoint_field(trial, 0)) == TDF_FIELD_EXPERIMENTAL);
    EXPECT_TEXT(tdf_field_description(tdf_tracepoint_field(trial, 0)), "how many");

    const TdfModule *text = tdf_catalog_find_module(catalog, "text");
    char rendered[16];
    EXPECT(tdf_module_flags(text) == TDF_MODULE_FROM_TEXT);
    EXPECT(tdf_render(text, 0, 0, BYTES(""), rendered, sizeof rendered, NULL) ==
           TDF_ERROR_TEMPLATE);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 5);
    check_names();
    check_failures(argv[3], argv[4]);

    TdfCatalog *catalog;
    EXPECT(tdf_catalog_open(argv[1], &catalog) == TDF_OK);
    EXPECT(tdf_catalog_module_count(catalog) == 2);
    const TdfModule *sample = tdf_catalog_module(catalog, 0);
    const TdfModule *vm = tdf_catalog_find_module(catalog, "vm");
    check_tracepoints(sample);
    check_events(vm);
    check_rendering(sample);
    check_values(sample);
    check_event_values(vm);
    tdf_catalog_close(catalog);

    EXPECT(tdf_catalog_open(argv[2], &catalog) == TDF_OK);
    check_others(catalog);
    tdf_catalog_close(catalog);
    return EXIT_SUCCESS;
}
