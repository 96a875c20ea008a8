/* The exit status, and messages that belong to no place in a source file. */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

#include "base/memory.h"

#include <stdbool.h>

typedef enum Status {
    STATUS_OK,
    STATUS_BAD_INPUT, /* the input has errors, or was decoded only in part */
    STATUS_FAILURE,   /* wrong usage, or an I/O failure */
} Status;

static inline Status worse_status(Status a, Status b)
{
    return a > b ? a : b;
}

/* Prints "tdfc: MESSAGE" to stderr, with control characters escaped. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
/* Complains "cannot ACTION PATH: " and the text of errno. Returns false. */
bool complain_errno(const char *action, const char *path);

/* Whether the descriptor is a terminal whose user has not declined colour. */
bool wants_colour(int descriptor);

#endif
