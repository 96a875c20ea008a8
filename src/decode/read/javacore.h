/* Reads a javacore, the text that OpenJ9 writes with a dump: whose it is, and its threads. */
#ifndef DECODE_READ_JAVACORE_H
#define DECODE_READ_JAVACORE_H

#include "base/map.h"
#include "decode/read/dump_name.h"

enum { MAX_JAVACORE_NAME = 512 };

typedef struct JavacoreThread {
    uint64_t handle;  /* its omrthread_t, or 0 */
    const char *name; /* any bytes; empty if the VM could not tell */
} JavacoreThread;

/* A number that the file does not give is 0. */
typedef struct Javacore {
    const char *path;
    const char *fault; /* why nothing of it can be used, or NULL */
    bool is_unreadable;
    bool is_cut;   /* before the end of its threads */
    DumpName name; /* as the VM named it, or else as it is named now */
    uint32_t pid;
    /* Since 1970, in the VM's time zone. */
    int64_t started_local_ms;
    int64_t written_local_ms;
    /* By the VM's monotonic clock. */
    uint64_t started_ns;
    uint64_t written_ns;
    Map threads; /* uint64_t id -> JavacoreThread */
} Javacore;

typedef enum JavacoreReading {
    JAVACORE_HEAD,  /* of a file that was found: only its start, which says whose it is */
    JAVACORE_FOUND, /* all of such a file; like the first, it refuses what is not a regular file */
    JAVACORE_GIVEN, /* by the user, so it may be a pipe */
} JavacoreReading;

/* Keeps only the threads whose ids are keys of `wanted`. A regular file may be gzipped. */
Javacore read_javacore(Arena *arena, const char *path, JavacoreReading reading, const Map *wanted);

#endif
