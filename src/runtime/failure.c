/* What the recorder does when its host fails. */
#include "base/digits.h"
#include "runtime/recorder.h"

#include <stdlib.h>

static void record_assertion(uint32_t id, const char *file, int line, const char *condition)
{
    TdfrtString place = tdfrt_string(file, -1, TDFRT_MAX_STRING);
    TdfrtString text = tdfrt_string(condition, -1, TDFRT_MAX_STRING);
    size_t size = tdfrt_string_size(place) + sizeof line + tdfrt_string_size(text);
    uint64_t ticks = tdfrt_now();
    uint32_t *block = tdfrt__reserve(size, ticks, URGENT);
    TdfrtRecord record;
    if (!block || !tdfrt_open(&record, block, id, size, ticks))
        return;
    tdfrt_put_string(&record, place);
    tdfrt_put(&record, &line, sizeof line);
    tdfrt_put_string(&record, text);
    tdfrt_commit(&record);
}

void tdfrt_fail(const TdfrtModule *module, uint32_t number, const char *file, int line,
                const char *condition)
{
    if (LOAD(&module->session))
        record_assertion(module->first_id + number, file, line, condition);
    Pool *pool = tdfrt__current_pool();
    if (pool)
        tdfrt__mark_end(pool, PROCESS_CRASHED, 0);
    char digits[MAX_DIGITS + 1] = "";
    tdfrt__warn("** ASSERTION FAILED ** at ", file, ":",
                decimal_digits(digits + MAX_DIGITS, (uint64_t)line), ": ",
                module_point(module, number)->name, condition, NULL);
    abort();
}
