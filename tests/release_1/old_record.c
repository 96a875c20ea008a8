/* A record by interface 1. It is compiled with release 1's headers and generated code. */
#include "old_record.h"

#include "ut_sample.h"

void old_record(int number, const char *text)
{
    Trc_Sample_work_Entry(NULL, number, text);
}
