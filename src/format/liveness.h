/*
 * Whether the processes of a trace still run, for a reader and for a recorder that finds a file.
 *
 * A recorder's mapping holds a lock on its file, but that is not enough: overlayfs drops the lock,
 * a copy never had it, and it does not say which process holds it. So /proc is asked about each
 * process, and the lock decides only where /proc cannot. Nothing here allocates, or needs more than
 * 2 KiB of stack.
 */
#ifndef FORMAT_LIVENESS_H
#define FORMAT_LIVENESS_H

#include "format/pool.h"

#include <stddef.h>

/* Reads the start of a small file as a string, which is empty if that fails. */
void tdfrt__read_text(const char *path, char *text, size_t capacity);
void tdfrt__read_boot_id(FileIdentity *identity);
/* The caller's, or 0 if it cannot be known. */
uint32_t tdfrt__pid_namespace(void);

bool tdfrt__is_locked(int file);
/* Whether the process goes on recording into the file that has this identity. */
bool tdfrt__is_recording(const FileIdentity *identity, const ProcessSlot *process, bool locked);
/* Whether any visible process has the file mapped, as a child has that is yet to record. */
bool tdfrt__is_mapped(const FileIdentity *identity);
/* Whether a process of the caller's namespace has ended, and only waits for its parent. */
bool tdfrt__is_zombie(uint32_t pid);

#endif
