#include "model/expectation.h"

Expectation expectation_of(Argument argument)
{
    if (is_string_length(argument))
        return (Expectation){WANTS_LENGTH, "TDFC_INT32", "TDFC_INT32 | TDFC_INTPTR", "an int"};
    if (takes_bytes(argument))
        return (Expectation){WANTS_BLOB, "TDFC_BYTES | TDFC_POINTER",
                             "TDFC_BYTES | TDFC_POINTER | TDFC_VIEW", "a pointer"};
    TdfType type = argument.role == ROLE_VALUE ? argument.field->type : TDF_TYPE_INT32;
    switch (tdf__type(type)->storage) {
    case '8':
        return (Expectation){WANTS_INT64, "TDFC_INT64", "TDFC_INT32 | TDFC_INT64",
                             "a 64-bit integer"};
    case STORAGE_POINTER:
        if (type != TDF_TYPE_POINTER)
            return (Expectation){WANTS_INTPTR, "TDFC_INTPTR", "TDFC_INT32 | TDFC_INTPTR",
                                 "a pointer-sized integer"};
        return (Expectation){WANTS_POINTER, "TDFC_POINTER | TDFC_BYTES | TDFC_INTPTR", NULL,
                             "a pointer"};
    case 'd':
        return (Expectation){WANTS_DOUBLE, "TDFC_DOUBLE", NULL, "a double"};
    case 'D':
        return (Expectation){WANTS_LONG_DOUBLE, "TDFC_DOUBLE | TDFC_LONG_DOUBLE", NULL,
                             "a long double"};
    case 's':
    case 'c':
        return (Expectation){WANTS_STRING, "TDFC_BYTES", "TDFC_BYTES | TDFC_VIEW", "a string"};
    default:
        return (Expectation){WANTS_INT32, "TDFC_INT32", NULL, "an integer of up to 32 bits"};
    }
}
