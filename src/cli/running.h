/* Turns an operand TRACE, DIR or PID into the path of one native trace. */
#ifndef CLI_RUNNING_H
#define CLI_RUNNING_H

#include "base/memory.h"
#include "base/status.h"

#include <stdint.h>

/*
 * That of a running process. A directory must hold exactly one, and a file whose name is digits
 * wins over a process. Returns NULL after a complaint, and only then sets the status.
 */
const char *find_running_trace(Arena *arena, const char *operand, Status *status);

/* The same, but it takes any file as it is, and the latest of a directory in which none runs. */
const char *find_running_or_latest_trace(Arena *arena, const char *operand, Status *status);

/* The process that the operand stands for, or 0 if it is a path. */
uint32_t operand_pid(const char *operand);

#endif
