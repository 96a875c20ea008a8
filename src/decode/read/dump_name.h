/* What the name of a file from an OpenJ9 dump says, as in Snap.20201008.165756.412.0003.trc. */
#ifndef DECODE_READ_DUMP_NAME_H
#define DECODE_READ_DUMP_NAME_H

#include <stdint.h>

typedef struct DumpName {
    uint32_t pid;      /* 0 if the name does not have that form */
    uint32_t sequence; /* counts the files that the process has dumped */
    int64_t local_ms;  /* since 1970, in the VM's time zone */
} DumpName;

/* Any text may stand before the date and after the sequence number. Directories do not count. */
DumpName parse_dump_name(const char *path);

#endif
