/* What the recorder does when its host fails. */
#include "base/digits.h"
#include "runtime/recorder.h"
#include "runtime/stack/stack.h"

#include <pthread.h>
#include <stdlib.h>

static void record_assertion(StackRequest request, const char *file, int line,
                             const char *condition)
{
    TdfrtString place = tdfrt_string(file, -1, TDFRT_MAX_STRING);
    TdfrtString text = tdfrt_string(condition, -1, TDFRT_MAX_STRING);
    request.size = tdfrt_string_size(place) + sizeof line + tdfrt_string_size(text);
    request.ticks = tdfrt_now();
    TdfrtRecord record;
    if (!tdfrt__begin_with_stack(&record, &request, URGENT))
        return;
    tdfrt_put_string(&record, place);
    tdfrt_put(&record, &line, sizeof line);
    tdfrt_put_string(&record, text);
    tdfrt_commit(&record);
}

__attribute__((noinline)) void tdfrt_fail(const TdfrtModule *module, uint32_t number,
                                          const char *file, int line, const char *condition)
{
    /* Printing could cancel the thread, and the process would live on. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &(int){0});
    if (LOAD(&module->session))
        record_assertion((StackRequest){.module = module,
                                        .number = number,
                                        .return_address = __builtin_return_address(0)},
                         file, line, condition);
    Pool *pool = tdfrt__current_pool();
    if (pool)
        tdfrt__mark_end(pool, PROCESS_CRASHED, 0);
    char digits[MAX_DIGITS + 1] = "";
    tdfrt__warn("** ASSERTION FAILED ** at ", file, ":",
                decimal_digits(digits + MAX_DIGITS, (uint64_t)line), ": ",
                module_point(module, number)->name, condition, NULL);
    abort();
}
