#include "emit/emit.h"
#include "front/front.h"
#include "suites.h"

TdfCatalog *catalog_of(const char *definitions, Buffer *bytes)
{
    Arena arena = {0};
    Diagnostics diagnostics = diagnostics_new(&arena, NULL);
    ModuleList modules = {0};
    read_tdf(source_new(&arena, "test.tdf", definitions, strlen(definitions)), &diagnostics,
             &modules);
    ck_assert_msg(diagnostics_status(&diagnostics) == STATUS_OK, "%s", definitions);
    bytes->length = 0;
    emit_binary_catalog(&modules, bytes);
    arena_free(&arena);
    TdfCatalog *catalog;
    ck_assert_int_eq(tdf_catalog_open_memory(bytes->data, bytes->length, &catalog), TDF_OK);
    return catalog;
}

uint64_t next_random(void)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (state ^ state >> 29) * UINT64_C(0x9E3779B97F4A7C15) ^ state >> 32;
}

int main(void)
{
    TCase *const cases[] = {archive_tests(), base_tests(),   catalog_tests(),
                            meaning_tests(), render_tests(), selection_tests()};
    Suite *suite = suite_create("tdfc");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tcase_set_timeout(cases[i], 120);
        suite_add_tcase(suite, cases[i]);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
