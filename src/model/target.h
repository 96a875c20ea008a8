#ifndef MODEL_TARGET_H
#define MODEL_TARGET_H

/* What the generated macros record through. */
typedef enum Target {
    TARGET_NATIVE, /* libtdfrt */
    TARGET_OMR,    /* the trace engine of OMR and OpenJ9 */
} Target;

#endif
