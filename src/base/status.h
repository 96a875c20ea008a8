/* The exit status. */
#ifndef BASE_STATUS_H
#define BASE_STATUS_H

typedef enum Status {
    STATUS_OK,
    STATUS_BAD_INPUT, /* the input has errors, or was decoded only in part */
    STATUS_FAILURE,   /* wrong usage, or an I/O failure */
} Status;

static inline Status worse_status(Status a, Status b)
{
    return a > b ? a : b;
}

#endif
