#include "base/digits.h"
#include "base/escape.h"
#include "base/files.h"
#include "base/json.h"
#include "base/map.h"
#include "base/spelling.h"
#include "base/text.h"
#include "suites.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

START_TEST(digits_equal_those_of_printf)
{
    for (int i = 0; i < 20000; i++) {
        uint64_t value = i < 2 ? (uint64_t)-i : next_random() >> next_random() % 64;
        char ours[3][MAX_DIGITS + 1] = {""};
        char got[80];
        char wanted[80];
        snprintf(got, sizeof got, "%s %s %s", decimal_digits(ours[0] + MAX_DIGITS, value),
                 hex_digits(ours[1] + MAX_DIGITS, value, 'A'),
                 octal_digits(ours[2] + MAX_DIGITS, value));
        char forwards[3 * MAX_DIGITS];
        *put_hex(put_decimal(forwards, value), value) = '\0';
        snprintf(wanted, sizeof wanted, "%" PRIu64 "%" PRIx64, value, value);
        ck_assert_str_eq(forwards, wanted);
        snprintf(wanted, sizeof wanted, "%" PRIu64 " %" PRIX64 " %" PRIo64, value, value, value);
        ck_assert_str_eq(got, wanted);
    }
}
END_TEST

START_TEST(a_real_has_the_fewest_digits_that_identify_it)
{
    Buffer out = {0};
    for (int i = 0; i < 30000; i++) {
        double value = (double)(int64_t)(next_random() >> next_random() % 64);
        for (uint64_t decimals = next_random() % 22; decimals > 0; decimals--)
            value /= i % 4 ? 10 : 2;
        char wanted[32] = "";
        for (int digits = 15; !*wanted || strtod(wanted, NULL) != value; digits++)
            snprintf(wanted, sizeof wanted, "%.*g", digits, value);
        out.length = 0;
        json_real(&(Json){.out = &out}, NULL, value, false);
        ck_assert_str_eq(buffer_string(&out), wanted);
    }
    buffer_free(&out);
}
END_TEST

static const struct {
    void (*escape)(Buffer *out, const char *text);
    const char *text;
    const char *escaped;
} escapes[] = {
    {escape_string_for_terminal, "a\tb\033[0m\x7f", "a\\tb\\x1b[0m\\x7f"},
    {escape_string_for_terminal, "caf\xc3\xa9 \xc2\x9b \xe9", "caf\xc3\xa9 \\xc2\\x9b \\xe9"},
    {escape_string_for_terminal, "\xc0\xaf\xed\xa0\x80", "\\xc0\\xaf\\xed\\xa0\\x80"},
    {escape_string_for_json, "say \"\\\" \1\xf0\x9f\x98\x80\xff",
     "\"say \\\"\\\\\\\" \\u0001\xf0\x9f\x98\x80\\ufffd\""},
    {escape_for_c,
     "?\?/\"\n\xe9"
     "1",
     "\"\\077\\077/\\\"\\n\\3511\""},
    {escape_for_make, "a b#$c:\\ d", "a\\ b\\#$$c\\:\\\\\\ d"},
    {escape_for_uri, "a b/\xc3\xa9%.c", "a%20b/%C3%A9%25.c"},
};

START_TEST(text_stays_text)
{
    Buffer out = {0};
    escapes[_i].escape(&out, escapes[_i].text);
    ck_assert_str_eq(buffer_string(&out), escapes[_i].escaped);
    buffer_free(&out);
}
END_TEST

START_TEST(any_odd_byte_is_found_at_any_place)
{
    size_t length = (size_t)_i;
    for (size_t at = 0; at < length; at++) {
        int wrong = 0;
        for (int byte = 0; byte < 256; byte++) {
            char text[32];
            memset(text, ' ', sizeof text);
            text[at] = (char)byte;
            wrong += is_plain_text(text, length) != (byte >= ' ' && byte <= '~');
        }
        ck_assert_int_eq(wrong, 0);
    }
}
END_TEST

START_TEST(edit_distance_counts_slips)
{
    ck_assert_uint_eq(edit_distance("NoEnv", "noenv", 3), 0);
    ck_assert_uint_eq(edit_distance("NoEvn", "NoEnv", 3), 1);
    ck_assert_uint_eq(edit_distance("raceEvents", "TraceEvent", 3), 2);
    ck_assert_uint_eq(edit_distance("Level", "Group", 3), 3);
}
END_TEST

START_TEST(a_map_keeps_its_keys_as_it_grows)
{
    Arena arena = {0};
    Map map = {.arena = &arena};
    static int values[1000];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        *map_slot(&map, &i, sizeof i) = &values[i];
    for (size_t i = 0; i <= COUNT_OF(values); i++)
        ck_assert_ptr_eq(map_find(&map, &i, sizeof i), i < COUNT_OF(values) ? &values[i] : NULL);
    arena_free(&arena);
}
END_TEST

static int compare_first_bytes(const void *a, const void *b)
{
    return COMPARE(*(const uint8_t *)a, *(const uint8_t *)b);
}

START_TEST(sorting_keeps_the_order_of_equals)
{
    uint8_t pairs[100][2];
    for (size_t count = 0; count <= COUNT_OF(pairs); count++) {
        for (size_t i = 0; i < count; i++) {
            pairs[i][0] = (uint8_t)(next_random() % 8);
            pairs[i][1] = (uint8_t)i;
        }
        sort_items(pairs, count, sizeof *pairs, compare_first_bytes);
        for (size_t i = 1; i < count; i++)
            ck_assert_int_lt(memcmp(pairs[i - 1], pairs[i], sizeof *pairs), 0);
    }
}
END_TEST

START_TEST(bytes_are_found_up_to_the_end_and_no_further)
{
    static const char bytes[] = "aa\0bab";
    ck_assert_ptr_eq(find_bytes(bytes, 6, "ab", 2), bytes + 4);
    ck_assert_ptr_eq(find_bytes(bytes, 6, "a\0b", 3), bytes + 1);
    for (size_t size = 0; size < 6; size++)
        ck_assert_ptr_null(find_bytes(bytes, size, "ab", 2));
}
END_TEST

START_TEST(a_path_splits_and_joins_again)
{
    static const char *const rows[][3] = {
        {"a", ".", "a"}, {"/a", "/", "a"}, {"a/b/c", "a/b", "c"}, {"C:a", ".", "C:a"}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ck_assert_str_eq(path_directory(&arena, rows[i][0]), rows[i][1]);
        ck_assert_str_eq(path_name(rows[i][0]), rows[i][2]);
        ck_assert_str_eq(path_join(&arena, rows[i][1], rows[i][2]), rows[i][0]);
    }
    arena_free(&arena);
}
END_TEST

START_TEST(word_characters_are_those_of_c)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        ck_assert_int_eq(is_word_char((char)byte), byte < 0x80 && (isalnum(byte) || byte == '_'));
}
END_TEST

TCase *base_tests(void)
{
    TCase *tests = tcase_create("base");
    tcase_add_test(tests, digits_equal_those_of_printf);
    tcase_add_test(tests, a_real_has_the_fewest_digits_that_identify_it);
    tcase_add_loop_test(tests, text_stays_text, 0, COUNT_OF(escapes));
    tcase_add_loop_test(tests, any_odd_byte_is_found_at_any_place, 1, 26);
    tcase_add_test(tests, edit_distance_counts_slips);
    tcase_add_test(tests, a_map_keeps_its_keys_as_it_grows);
    tcase_add_test(tests, sorting_keeps_the_order_of_equals);
    tcase_add_test(tests, bytes_are_found_up_to_the_end_and_no_further);
    tcase_add_test(tests, a_path_splits_and_joins_again);
    tcase_add_test(tests, word_characters_are_those_of_c);
    return tests;
}
