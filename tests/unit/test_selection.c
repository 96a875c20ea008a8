#include "format/selection.h"
#include "suites.h"

static const Subject subjects[] = {
    {"j9jni", 0, "Trc_init", "Event", 2},
    {"j9jni", 5, "Trc_find", "Entry,checkjni", 5},
    {"vm", 4, "ClassLoad", "Event,Java Virtual Machine,Class Loading", 1},
    {"stray", 6, NULL, "", 0},
};

static const struct {
    const char *selection;
    const char *verdicts; /* for each subject */
} examples[] = {
    {"all", "1111"},
    {" J9JNI , stray ,", "1101"},
    {"j9jni{level3}", "1000"},
    {"all{L2}", "1011"},
    {"j9jni{checkjni}", "0100"},
    {"j9jni{entry, event}", "1100"},
    {"all.4-6", "0111"},
    {"all.6-4", "0111"},
    {"j9jni(level3),vm(ClassLoad)@1ms", "1010"},
    {"tpnid(j9jni.5,vm.4)", "0110"},
    {"tpnid{j9jni.5,vm.4}", "0110"},
    {"{j9jni,vm},!j9jni.5", "1010"},
    {"!{j9jni{level2},stray}", "0110"},
    {"all,none,vm", "0010"},
    {"vm{classloading}", "0010"},
    {"vm{Class}", "0000"},
    {"classload,j9jni.Trc_find", "0110"},
    {"*", "1111"},
    {"J9*,!*.Trc_f*d", "1000"},
    {"a*,n*", "0000"},
    {"*{check*},v*{class l*ing}", "0111"},
    {"vm{l*9},vm{l9*},vm{*9}", "0000"},
    {"*c*L*a*d", "0010"},
};

START_TEST(selections_select)
{
    ck_assert_ptr_null(tdfrt__parse_selection(examples[_i].selection, NULL, NULL).message);
    char verdicts[COUNT_OF(subjects) + 1] = "";
    for (size_t i = 0; i < COUNT_OF(subjects); i++)
        verdicts[i] =
            tdfrt__apply_selection(examples[_i].selection, &subjects[i], false).on ? '1' : '0';
    ck_assert_str_eq(verdicts, examples[_i].verdicts);
}
END_TEST

static const char *const malformed[] = {
    "",   "a b",  "a{",   "a{}",     "a}",
    "a.", "a.6-", "a(b}", "a{b)",    "a.99999999999",
    ",a", "a@",   "a@5",  "a@1ms x", "{{{{{{{{{a}}}}}}}}}",
};

START_TEST(malformed_selections_are_refused)
{
    ck_assert_ptr_nonnull(tdfrt__parse_selection(malformed[_i], NULL, NULL).message);
}
END_TEST

START_TEST(the_last_matching_threshold_holds)
{
    ck_assert_uint_eq(
        tdfrt__apply_selection("all@1s,{vm,x}@1.5ms", &subjects[2], false).threshold_ns, 1500000);
    ck_assert_uint_eq(tdfrt__apply_selection("all@2 min,vm@0", &subjects[0], false).threshold_ns,
                      120000000000);
    ck_assert_uint_eq(tdfrt__apply_selection("all@1s,vm", &subjects[2], false).threshold_ns, 0);
}
END_TEST

TCase *selection_tests(void)
{
    TCase *tests = tcase_create("selection");
    tcase_add_loop_test(tests, selections_select, 0, COUNT_OF(examples));
    tcase_add_loop_test(tests, malformed_selections_are_refused, 0, COUNT_OF(malformed));
    tcase_add_test(tests, the_last_matching_threshold_holds);
    return tests;
}
