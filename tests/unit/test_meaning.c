#include "catalog/numbering.h"
#include "format/pool.h"
#include "suites.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#define BYTES(literal) literal, sizeof literal - 1

enum { HOST = HOST_NUMBERING << SYSTEM_SHIFT };

static const char types[] = "Executable=m\n"
                            "Enum=State Values=failed:-1,idle:0,busy\n"
                            "Enum=Level Values=high:0x80000000\n"
                            "Flags=Mode Values=read:1,write:2,sync:0x10,top:0x80000000\n"
                            "Flags=Access Values=none:0,r:1,w:2,rw:3,x:4,xy:12\n";

static const struct {
    const char *type;
    const char *template;
    const char *bytes;
    size_t size;
    const char *message;
    const char *value;
    unsigned encoding;
} examples[] = {
    {"State", "%d", BYTES("\1\0\0\0"), "busy", "busy", 0},
    {"State", "[%-6d]", BYTES("\1\0\0\0"), "[busy  ]", "busy", 0},
    {"State", "[%6.5d]", BYTES("\1\0\0\0"), "[  busy]", "busy", 0},
    {"State", "[%+07d]", BYTES("\1\0\0\0"), "[busy]", "busy", 0},
    {"State", "[%*d]", BYTES("\xfb\xff\xff\xff\1\0\0\0"), "[busy ]", "busy", TDF_ENCODING_NATIVE},
    {"State", "0x%04x", BYTES("\x1f\0\0\0"), "0x001f", "31", 0},
    {"State", "640x%d", BYTES("\0\0\0\0"), "640xidle", "idle", 0},
    {"State", "%#x", BYTES("\xff\xff\xff\xff"), "failed", "failed", 0},
    {"State", "%zx", BYTES("\xff\xff\xff\xff"), "failed", "failed", TDF_ENCODING_POINTER_32},
    {"State", "%zx", BYTES("\xff\xff\xff\xff\0\0\0\0"), "ffffffff", "4294967295", 0},
    {"Level", "%d", BYTES("\0\0\0\x80"), "high", "high", 0},
    {"State", "0x%x", BYTES("\1"), "0x???", "???", 0},
    {"Mode", "mode=0x%08x.", BYTES("\x11\0\0\0"), "mode=read|sync.", "read|sync", 0},
    {"Mode", "0b%b", BYTES("\x42\0\0\0"), "write|0x40", "write|0x40", 0},
    {"Mode", "%d", BYTES("\1\0\0\xc0"), "read|top|0x40000000", "read|top|0x40000000", 0},
    {"Mode", "%d", BYTES("\x40\0\0\0"), "64", "0x40", 0},
    {"Mode", "0x%x", BYTES("\0\0\0\0"), "0x0", "0", 0},
    {"Access", "%hd", BYTES("\0\0"), "none", "none", 0},
    {"Access", "%hd", BYTES("\7\0"), "rw|x", "rw|x", 0},
    {"Access", "%hd", BYTES("\x0d\x80"), "r|xy|0x8000", "r|xy|0x8000", 0},
    {"errno", "%d", BYTES("\x68\0\0\0"), "ECONNRESET", "ECONNRESET", 0},
    {"errno", "%d", BYTES("\xfe\xff\xff\xff"), "-ENOENT", "-ENOENT", 0},
    {"errno", "%x", BYTES("\xfe\xff\xff\xff"), "-ENOENT", "-ENOENT", 0},
    {"errno", "%hhu", BYTES("\x82"), "EOWNERDEAD", "EOWNERDEAD", 0},
    {"errno", "%d", BYTES("\0\0\0\0"), "0", "0", 0},
    {"errno", "%lld", BYTES("\2\0\0\0\1\0\0\0"), "4294967298", "4294967298", 0},
    {"errno", "%hd", BYTES("\x6d\4"), "EDQUOT", "EDQUOT", TDF_ENCODING_LINUX_MIPS},
    {"errno", "%hd", BYTES("\x0b\0"), "EDEADLK", "EDEADLK", TDF_ENCODING_LINUX_ALPHA},
    {"errno", "%hd", BYTES("\x3a\0"), "EDEADLOCK", "EDEADLOCK", TDF_ENCODING_LINUX_POWERPC},
    {"errno", "%hd", BYTES("\2\0"), "2", "2", TDF_ENCODING_OTHER_SYSTEM},
    {"signal", "%hd", BYTES("\x0a\0"), "SIGUSR1", "SIGUSR1", 0},
    {"signal", "%hd", BYTES("\x0a\0"), "SIGBUS", "SIGBUS", TDF_ENCODING_LINUX_SPARC},
    {"signal", "%hd", BYTES("\x0c\0"), "SIGXCPU", "SIGXCPU", TDF_ENCODING_LINUX_PARISC},
    {"signal", "%hd", BYTES("\x22\0"), "34", "34", 0},
    {"bool", "%d", BYTES("\0\1\0\0"), "true", "true", 0},
    {"bool", "%6d", BYTES("\0\0\0\0"), " false", "false", 0},
    {"blob", "0x%.*s", BYTES("\4\0A\0\377B"), "0x4100ff42", "4100ff42", 0},
    {"blob", "<%.*s>", BYTES("\0\0"), "<>", "", 0},
    {"blob", "%.*s", BYTES("\1\x80\0"), "00[...]", "00[...]", TDF_ENCODING_NATIVE},
    {"blob", "%.*s", BYTES("\xff\xff"), "(null)", "(null)", TDF_ENCODING_NATIVE},
    {"ip", "%-10.*s|", BYTES("\4\0\xc0\0\2\1"), "192.0.2.1 |", "192.0.2.1", 0},
    {"ip", "%.*s", BYTES("\x10\0\x20\1\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0\1"), "2001:db8::1",
     "2001:db8::1", 0},
    {"ip", "%.*s", BYTES("\3\0\xc0\0\2"), "c00002", "c00002", 0},
    {"ip", "%.*s", BYTES("\4\x80\x20\1\x0d\xb8"), "20010db8[...]", "20010db8[...]",
     TDF_ENCODING_NATIVE},
    {"micros", "%03d", BYTES("\7\0\0\0"), "007", "7", 0},
    {"key", "%p", BYTES("\xab\0\0\0"), "0xab", "0xab", TDF_ENCODING_POINTER_32},
    {"secret", "%4s", BYTES("ab\0"), "  ab", "ab", 0},
};

typedef struct Example {
    Buffer bytes;
    TdfCatalog *catalog;
    TdfMessage *message;
} Example;

static Example example_new(const char *type, const char *template)
{
    char definitions[512];
    snprintf(definitions, sizeof definitions, "%sTraceEvent=T Args=a:%s Template=\"%s\"", types,
             type, template);
    Example example = {0};
    example.catalog = catalog_of(definitions, &example.bytes);
    const TdfModule *module = tdf_catalog_module(example.catalog, 0);
    ck_assert_int_eq(tdf_message_new(tdf_module_tracepoint(module, 0), &example.message), TDF_OK);
    return example;
}

static void example_free(Example *example)
{
    tdf_message_free(example->message);
    tdf_catalog_close(example->catalog);
    buffer_free(&example->bytes);
}

static void expect_start(const char *text, size_t capacity, size_t length, const char *wanted)
{
    ck_assert_msg(length == strlen(wanted) && strncmp(text, wanted, capacity - 1) == 0 &&
                      strlen(text) < capacity,
                  "'%s' does not begin '%s'", text, wanted);
}

START_TEST(examples_show_their_meaning_in_any_room)
{
    Example example = example_new(examples[_i].type, examples[_i].template);
    tdf_message_read(example.message, examples[_i].encoding, examples[_i].bytes, examples[_i].size);
    char text[100];
    for (size_t room = sizeof text; room > 0; room--) {
        expect_start(text, room, tdf_message_text(example.message, text, room),
                     examples[_i].message);
        expect_start(text, room, tdf_message_value_text(example.message, 0, text, room),
                     examples[_i].value);
    }
    example_free(&example);
}
END_TEST

START_TEST(only_a_named_value_has_a_name)
{
    Example example = example_new("State", "%hd");
    ck_assert_ptr_null(tdf_message_value_name(example.message, 0));
    tdf_message_read(example.message, 0, BYTES("\1\0"));
    ck_assert_str_eq(tdf_message_value_name(example.message, 0), "busy");
    ck_assert_ptr_null(tdf_message_value_name(example.message, 1));
    ck_assert_uint_eq(tdf_message_value_text(example.message, 1, NULL, 0), strlen("???"));
    tdf_message_read(example.message, 0, BYTES("\2\0"));
    ck_assert_ptr_null(tdf_message_value_name(example.message, 0));
    example_free(&example);
}
END_TEST

START_TEST(names_agree_with_the_c_library)
{
    ck_assert_str_eq(tdf__errno_name(HOST, EAGAIN), "EAGAIN");
    ck_assert_str_eq(tdf__errno_name(HOST, EHWPOISON), "EHWPOISON");
    ck_assert_str_eq(tdf__signal_name(HOST, SIGSYS), "SIGSYS");
#if defined __GLIBC__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232
    for (int number = 1; number < 2000; number++) {
        ck_assert_pstr_eq(tdf__errno_name(HOST, number), strerrorname_np(number));
        const char *name = tdf__signal_name(HOST, number);
        ck_assert_pstr_eq(name ? name + strlen("SIG") : NULL, sigabbrev_np(number));
    }
#endif
}
END_TEST

TCase *meaning_tests(void)
{
    TCase *tests = tcase_create("meaning");
    tcase_add_loop_test(tests, examples_show_their_meaning_in_any_room, 0, COUNT_OF(examples));
    tcase_add_test(tests, only_a_named_value_has_a_name);
    tcase_add_test(tests, names_agree_with_the_c_library);
    return tests;
}
