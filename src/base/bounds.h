/* The limits on input. Each is far above real use and is listed in docs/limits.md. */
#ifndef BASE_BOUNDS_H
#define BASE_BOUNDS_H

enum {
    /* Of anything read whole, unlike a trace. It leaves 536 bytes for each of MAX_TRACEPOINTS. */
    MAX_FILE_SIZE = 256 << 20,
    MAX_GUNZIPPED_GIB = 4, /* of what a gzipped trace holds */
    MAX_LINE_LENGTH = 64 << 10,
    MAX_NAME_LENGTH = 200, /* leaves room for ut_ and a temporary suffix in a file name */
    MAX_TRACEPOINTS = 500000,
    MAX_OMR_TRACEPOINTS = 1 << 14,
    MAX_SPECIFIERS = 64,
    MAX_EVENT_FIELDS = 255, /* counting the members of structs */
    MAX_GROUPS = 255,
    MAX_CONSTANTS = 10000,       /* of an Enum or Flags */
    MAX_CONSTANT_USES = 1000000, /* of a module, in which each typed argument has its own copy */
    MAX_LEVEL = 255,
    MAX_OVERHEAD = 32767, /* the least INT_MAX */
    MAX_XML_DEPTH = 64,
    MAX_XML_INCLUDES = 256,
    MAX_ARCHIVE_TRACES = 1 << 16,
    MAX_RESPONSE_FILES = 64,     /* of one compile command */
    MAX_WHERE_DEPTH = 64,        /* of parentheses */
    MAX_FUNCTION_SIZE = 1 << 20, /* of one whose paths are followed */
    MAX_FUNCTION_DEPTH = 256,    /* of its brackets and statements */
    MAX_FUNCTION_VARIANTS = 32,  /* choices of its #if branches */
    MAX_DIAGNOSTICS = 100000,
};

#endif
