/* Stands in for git where there is none. It shows its words, and has one file of one tracepoint. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    /* Windows would end a line with two bytes. */
    for (int i = 1; i < argc; i++)
        fprintf(stderr, "<%s>", argv[i]);
    if (argc < 5 || getenv("GIT_DIR"))
        return 1;
    if (strcmp(argv[4], "ls-tree") == 0)
        fputs("100644 blob 1234\tshop.tdf", stdout);
    else
        fputs("Executable=shop\rTraceEvent=Trc_Shop_gone Template=\"gone %f\"\r", stdout);
    return 0;
}
