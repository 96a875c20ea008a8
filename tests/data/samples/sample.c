/* Records one of everything, and dies. */
#include "ut_sample.h"
#include "ut_vm.h"

#include <stdlib.h>

int main(void)
{
    Trc_Sample_work_Entry(NULL, -7, "caf\xc3\xa9");
    Trc_Sample_mixed('x', 0xbeef, 18446744073709551615ULL, (intptr_t)-2, 3, "abcdef", 1234.5);
    Trc_Sample_wide(-4, 42, 1, 0.25, 300, 0.1L);
    Trc_Sample_work_Exit(NULL, 1.5, (void *)0x1000);
    uint64_t now = tdfrt_now();
    vm_Inflate_emit(now, now, "Queue", 0x7f00, vm_Cause_Notify);
    vm_Heap_emit(((vm_Space){4096, 'e'}), 0.5F, true, 0, 1700000000123);
    Assert_Sample_less(2, 1);
    return EXIT_FAILURE;
}
