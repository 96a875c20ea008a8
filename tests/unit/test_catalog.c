#include "base/hash.h"
#include "catalog/layout.h"
#include "catalog/types.h"
#include "suites.h"

#include <errno.h>
#include <stdlib.h>

#define SHOP                                                                                       \
    "Executable=shop\nSubmodules=till\n"                                                           \
    "TraceEntry=Trc_open Level=3 Overhead=2 Test Group=a,b Args=door Template=\"open %zu\"\n"      \
    "TraceEvent=Trc_old Obsolete\n"

static Buffer bytes;
static TdfCatalog *catalog;

static void open_shop(void)
{
    catalog = catalog_of(SHOP, &bytes);
}

static void close_shop(void)
{
    tdf_catalog_close(catalog);
    buffer_free(&bytes);
}

/* From a block of the exact size, so that a sanitizer sees any read past it. */
static TdfStatus status_of(size_t size)
{
    char *copy = memcpy(must_reallocate(NULL, size), bytes.data, size);
    TdfCatalog *opened;
    TdfStatus status = tdf_catalog_open_memory(copy, size, &opened);
    ck_assert((opened != NULL) == (status == TDF_OK));
    tdf_catalog_close(opened);
    free(copy);
    return status;
}

static void set_word(size_t word, uint32_t value)
{
    store_integer(bytes.data + word * WORD_SIZE, WORD_SIZE, value, false);
    store_integer(bytes.data + CATALOG_CHECKSUM_OFFSET, sizeof(uint64_t),
                  XXH64(bytes.data + CATALOG_CHECKED_FROM, bytes.length - CATALOG_CHECKED_FROM, 0),
                  false);
}

START_TEST(modules_are_found_and_iterated)
{
    const TdfModule *module = tdf_catalog_find_module(catalog, "shop");
    ck_assert_ptr_eq(module, tdf_catalog_module(catalog, 0));
    ck_assert_ptr_null(tdf_catalog_module(catalog, 1));
    ck_assert_ptr_null(tdf_catalog_find_module(catalog, "sho"));
    ck_assert_str_eq(tdf_module_submodule(module, 0), "till");
    ck_assert_ptr_null(tdf_module_tracepoint(module, 2));
    ck_assert_ptr_null(tdf_tracepoint_template(tdf_module_tracepoint(module, 1)));
}
END_TEST

START_TEST(a_tracepoint_has_all_that_was_defined)
{
    const TdfTracepoint *open = tdf_module_tracepoint(tdf_catalog_module(catalog, 0), 0);
    ck_assert_str_eq(tdf_kind_name(tdf_tracepoint_kind(open)), "entry");
    ck_assert_uint_eq(tdf_tracepoint_level(open), 3);
    ck_assert_uint_eq(tdf_tracepoint_overhead(open), 2);
    ck_assert_uint_eq(tdf_tracepoint_flags(open), TDF_TRACEPOINT_TEST);
    ck_assert_str_eq(tdf_tracepoint_group(open, 1), "b");
    ck_assert_str_eq(tdf_field_name(tdf_tracepoint_field(open, 0)), "door");
    ck_assert_int_eq(tdf_field_type(tdf_tracepoint_field(open, 0)), TDF_TYPE_UINTPTR);
}
END_TEST

START_TEST(fingerprints_are_as_specified)
{
    const TdfModule *module = tdf_catalog_module(catalog, 0);
    uint64_t first = XXH64("p", 1, XXH64("shop", 4, 0));
    ck_assert_uint_eq(tdf_module_fingerprint(module, 1), first);
    ck_assert_uint_eq(tdf_module_fingerprint(module, 2), XXH64("", 0, first));
    ck_assert_uint_eq(tdf_module_fingerprint(module, 3), 0);
}
END_TEST

START_TEST(every_truncation_and_every_flipped_bit_is_refused)
{
    for (size_t at = 0; at < bytes.length; at++) {
        TdfStatus wanted = at < CATALOG_MAGIC_SIZE ? TDF_ERROR_NOT_CATALOG : TDF_ERROR_DAMAGED;
        ck_assert_int_eq(status_of(at), wanted);
        for (int bit = 0; bit < 8; bit++) {
            bytes.data[at] = (char)(bytes.data[at] ^ 1 << bit);
            ck_assert_int_eq(status_of(bytes.length), wanted);
            bytes.data[at] = (char)(bytes.data[at] ^ 1 << bit);
        }
    }
}
END_TEST

START_TEST(a_reference_out_of_bounds_is_refused_despite_the_checksum)
{
    size_t module = entry_word(bytes.data, HEADER_WORDS + DIRECTORY_OFFSET) / WORD_SIZE;
    for (size_t word = module + MODULE_NAME; word < module + MODULE_WORDS; word++) {
        uint32_t sound = entry_word(bytes.data, word);
        set_word(word, (uint32_t)bytes.length);
        ck_assert_int_eq(status_of(bytes.length), TDF_ERROR_DAMAGED);
        set_word(word, sound);
    }
    ck_assert_int_eq(status_of(bytes.length), TDF_OK);
}
END_TEST

START_TEST(a_later_version_opens_unless_it_forbids_that)
{
    set_word(HEADER_VERSION, CATALOG_VERSION + 1);
    ck_assert_int_eq(status_of(bytes.length), TDF_OK);
    set_word(HEADER_OLDEST_READER, CATALOG_VERSION + 1);
    ck_assert_int_eq(status_of(bytes.length), TDF_ERROR_TOO_NEW);
}
END_TEST

START_TEST(values_past_the_tables_have_no_name_and_a_harmless_row)
{
    const uint32_t distances[] = {0, 1, 1U << 30, UINT32_MAX - 100};
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        TdfKind kind = (TdfKind)(KIND_COUNT + distances[i]);
        TdfType type = (TdfType)(TYPE_COUNT + distances[i]);
        ck_assert_ptr_null(tdf_kind_name(kind));
        ck_assert_ptr_null(tdf_type_name(type));
        ck_assert_ptr_null(tdf_unit_name((TdfUnit)(UNIT_COUNT + distances[i])));
        ck_assert_str_eq(tdf__kind(kind)->name, "unknown");
        ck_assert_str_eq(tdf__type(type)->name, "unknown");
    }
}
END_TEST

/* The first entry of a section, as an index for set_word. */
static size_t first_entry(Section section)
{
    return entry_word(bytes.data + directory_offset(section), DIRECTORY_OFFSET) / WORD_SIZE;
}

START_TEST(an_unknown_kind_or_type_costs_only_its_tracepoint)
{
    const size_t words[] = {first_entry(SECTION_TRACEPOINTS) + TRACEPOINT_KIND,
                            first_entry(SECTION_FIELDS) + FIELD_TYPE};
    const uint32_t first_unknown[] = {KIND_COUNT, TYPE_COUNT};
    const TdfModule *module = tdf_catalog_module(catalog, 0);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        uint32_t sound = entry_word(bytes.data, words[i]);
        set_word(words[i], first_unknown[i]);
        ck_assert_int_eq(status_of(bytes.length), TDF_OK);
        ck_assert_int_eq(tdf_render(module, 0, 0, "12345678", 8, NULL, 0, NULL), TDF_ERROR_TOO_NEW);
        ck_assert_int_eq(tdf_render(module, 1, 0, "", 0, NULL, 0, NULL), TDF_OK);
        set_word(words[i], sound);
    }
}
END_TEST

START_TEST(files_that_are_no_catalogs_give_a_status)
{
    TdfCatalog *opened;
    ck_assert_int_eq(tdf_catalog_open("no such file", &opened), TDF_ERROR_SYSTEM);
    ck_assert_int_eq(errno, ENOENT);
    ck_assert_int_eq(tdf_catalog_open("/dev/zero", &opened), TDF_ERROR_NOT_CATALOG);
}
END_TEST

TCase *catalog_tests(void)
{
    TCase *tests = tcase_create("catalog");
    tcase_add_checked_fixture(tests, open_shop, close_shop);
    tcase_add_test(tests, modules_are_found_and_iterated);
    tcase_add_test(tests, a_tracepoint_has_all_that_was_defined);
    tcase_add_test(tests, fingerprints_are_as_specified);
    tcase_add_test(tests, every_truncation_and_every_flipped_bit_is_refused);
    tcase_add_test(tests, a_reference_out_of_bounds_is_refused_despite_the_checksum);
    tcase_add_test(tests, a_later_version_opens_unless_it_forbids_that);
    tcase_add_test(tests, values_past_the_tables_have_no_name_and_a_harmless_row);
    tcase_add_test(tests, an_unknown_kind_or_type_costs_only_its_tracepoint);
    tcase_add_test(tests, files_that_are_no_catalogs_give_a_status);
    return tests;
}
