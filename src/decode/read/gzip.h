/* Gzipped traces. zlib is loaded on first need. */
#ifndef DECODE_READ_GZIP_H
#define DECODE_READ_GZIP_H

#include "decode/read/trace.h"

#define GZIP_SUFFIX ".gz"

bool is_gzipped(TraceFile *file);
/* Whether it is an X.gz beside a trace X, as `gzip -k` and `gunzip -k` leave them. */
bool is_beside_its_original(const char *path);

/*
 * Gives the first bytes of what a gzipped file holds, and zeros for any that it lacks. Returns
 * false without zlib.
 */
bool peek_gzipped(TraceFile *file, void *bytes, size_t size);

/* What it may hold. A pool that never filled is nearly all zeros, so even a small file gets much.
 */
uint64_t gunzip_limit(const TraceFile *file);

/*
 * Exchanges the file's descriptor and size for those of a scratch file with its contents, and
 * reports any fault. After STATUS_BAD_INPUT that holds what came before the fault; after
 * STATUS_FAILURE there is nothing to read. Contents larger than `limit` are such a failure.
 */
Status gunzip(TraceFile *file, uint64_t limit, const Reporter *reporter);

#endif
