#include "base/bytes.h"
#include "suites.h"

#include <locale.h>
#include <stdio.h>

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

enum { TEXT_SIZE = 1024 };

static TdfStatus render(const char *template, unsigned encoding, const void *arguments, size_t size,
                        char text[static TEXT_SIZE])
{
    char definitions[256];
    snprintf(definitions, sizeof definitions, "Executable=m\nTraceEvent=T Template=\"%s\"",
             template);
    Buffer bytes = {0};
    TdfCatalog *catalog = catalog_of(definitions, &bytes);
    size_t length;
    TdfStatus status = tdf_render(tdf_catalog_module(catalog, 0), 0, encoding, arguments, size,
                                  text, TEXT_SIZE, &length);
    ck_assert_uint_eq(length, strlen(text));
    tdf_catalog_close(catalog);
    buffer_free(&bytes);
    return status;
}

static const char *random_specifier(Buffer *text, const char *length, const char *conversions)
{
    text->length = 0;
    buffer_add_char(text, '%');
    for (const char *flag = "-+ #0"; *flag; flag++)
        if (next_random() % 6 == 0)
            buffer_add_char(text, *flag);
    if (next_random() % 3 == 0)
        buffer_add_decimal(text, next_random() % 30 + 1, 1);
    if (next_random() % 2 == 0)
        buffer_format(text, ".%u", (unsigned)(next_random() % 12 << next_random() % 2));
    buffer_format(text, "%s%c", length, conversions[next_random() % strlen(conversions)]);
    return buffer_string(text);
}

static void expect(const char *specifier, uint64_t bits, size_t size, const char *wanted)
{
    bool big_endian = next_random() % 2;
    uint8_t bytes[sizeof bits];
    store_integer(bytes, size, bits, big_endian);
    char text[TEXT_SIZE];
    ck_assert_int_eq(render(specifier, big_endian ? TDF_ENCODING_BIG_ENDIAN : 0, bytes, size, text),
                     TDF_OK);
    ck_assert_msg(strcmp(text, wanted) == 0, "%s gives '%s', not '%s'", specifier, text, wanted);
}

/* glibc does since 2.35. */
static bool printf_knows_binary(void)
{
    const char *volatile specifier = "%b";
    char text[8];
    return snprintf(text, sizeof text, specifier, 5U) == 3 && strcmp(text, "101") == 0;
}

START_TEST(random_integers_equal_printf)
{
    static const char *const lengths[] = {"hh", "h", "", "ll"};
    const char *conversions = printf_knows_binary() ? "diuoxXbB" : "diuoxX";
    Buffer buffer = {0};
    for (int i = 0; i < 20000; i++) {
        size_t rank = next_random() % COUNT_OF(lengths);
        const char *specifier = random_specifier(&buffer, lengths[rank], conversions);
        uint64_t value = i % 10 ? next_random() >> next_random() % 64 : 0;
        value = i % 3 ? value : 0 - value;
        char wanted[TEXT_SIZE];
        if (rank == 3)
            snprintf(wanted, sizeof wanted, specifier, (long long)value);
        else
            snprintf(wanted, sizeof wanted, specifier, (int)value);
        expect(specifier, value, (size_t)1 << rank, wanted);
    }
    buffer_free(&buffer);
}
END_TEST

START_TEST(random_reals_equal_printf)
{
    Buffer buffer = {0};
    for (int i = 0; i < 30000; i++) {
        const char *specifier = random_specifier(&buffer, "", "fffffFeEgGaA");
        uint64_t bits = next_random();
        double value;
        memcpy(&value, &bits, sizeof value);
        /* Most are of an everyday size, and many of those are ties for rounding. */
        if (i % 4)
            value = (double)((int64_t)bits >> next_random() % 64) /
                    (double)(UINT64_C(1) << next_random() % 64);
        memcpy(&bits, &value, sizeof bits);
        char wanted[TEXT_SIZE];
        snprintf(wanted, sizeof wanted, specifier, value);
        expect(specifier, bits, sizeof bits, wanted);
    }
    buffer_free(&buffer);
}
END_TEST

#define BYTES(literal) literal, sizeof literal - 1

static const struct {
    const char *template;
    const char *bytes;
    size_t size;
    const char *text;
    unsigned encoding;
    TdfStatus status;
} examples[] = {
    {"%p 0x%p 0X%08p", BYTES("\0\0\0\0\1\0\0\0\xab\0\0\0"), "0x0 0x1 0X000000ab",
     TDF_ENCODING_POINTER_32, TDF_OK},
    {"%-6p|%08J", BYTES("\1\0\0\0\2\0\0\0"), "0x1   |0x000002", TDF_ENCODING_POINTER_32, TDF_OK},
    {"%5s|%-4.2s|%3c", BYTES("ab\0xyz\0q"), "   ab|xy  |  q", 0, TDF_OK},
    {"%.*s|%.*s", BYTES("\3\0a-b\xff\xff"), "a-b|", 0, TDF_OK},
    {"\\\"\\\\\\t\\n\\q%%", BYTES(""), "\"\\\t\n\\q%", 0, TDF_OK},
    {"%s %.3s %s", BYTES("\xff\xff\xff\xff\1\x80x"), "(null)  x[...]", TDF_ENCODING_NATIVE, TDF_OK},
    {"%*d|", BYTES("\xfd\xff\xff\xff\7\0\0\0"), "7  |", TDF_ENCODING_NATIVE, TDF_OK},
    {"%*d %Lf", BYTES("\7\0\0\0"), "7 ???", 0, TDF_OK},
    {"%hhb %#hhB %#010hhb %#hhb", BYTES("\5\xff\2\0"), "101 0B11111111 0b00000010 0", 0, TDF_OK},
    {"%hd %s %d", BYTES("\1\0open"), "1 ??? ???", 0, TDF_ERROR_TOO_FEW_BYTES},
    {"%hd", BYTES("\1\0\0"), "1", 0, TDF_ERROR_TOO_MANY_BYTES},
};

START_TEST(examples_render)
{
    char text[TEXT_SIZE];
    ck_assert_int_eq(render(examples[_i].template, examples[_i].encoding, examples[_i].bytes,
                            examples[_i].size, text),
                     examples[_i].status);
    ck_assert_str_eq(text, examples[_i].text);
}
END_TEST

/* CI makes a locale with a decimal comma. Elsewhere this may run in the C locale. */
START_TEST(the_locale_makes_no_difference)
{
    setlocale(LC_ALL, "de_DE.UTF-8");
    expect("%g", UINT64_C(0x3FF8000000000000), sizeof(double), "1.5");
    setlocale(LC_ALL, "C");
}
END_TEST

START_TEST(values_are_typed)
{
    Buffer bytes = {0};
    TdfCatalog *catalog =
        catalog_of("Executable=m\nTraceEvent=T Template=\"%hd %hu %s %f\"", &bytes);
    TdfMessage *message;
    tdf_message_new(tdf_module_tracepoint(tdf_catalog_module(catalog, 0), 0), &message);
    tdf_message_read(message, 0, BYTES("\xfe\xff\xfe\xffok\0"));
    size_t length;
    ck_assert_int_eq(tdf_message_signed(message, 0), -2);
    ck_assert_uint_eq(tdf_message_unsigned(message, 1), 65534);
    ck_assert_mem_eq(tdf_message_string(message, 2, &length), "ok", 2);
    ck_assert_uint_eq(length, 2);
    ck_assert_int_eq(tdf_message_class(message, 3), TDF_VALUE_MISSING);
    char start[4];
    ck_assert_uint_eq(tdf_message_text(message, start, sizeof start), strlen("-2 65534 ok ???"));
    ck_assert_str_eq(start, "-2 ");
    tdf_message_free(message);
    tdf_catalog_close(catalog);
    buffer_free(&bytes);
}
END_TEST

TCase *render_tests(void)
{
    TCase *tests = tcase_create("render");
    tcase_add_test(tests, random_integers_equal_printf);
    tcase_add_test(tests, random_reals_equal_printf);
    tcase_add_loop_test(tests, examples_render, 0, COUNT_OF(examples));
    tcase_add_test(tests, the_locale_makes_no_difference);
    tcase_add_test(tests, values_are_typed);
    return tests;
}
