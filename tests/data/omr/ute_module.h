/* Stands in for the header of OMR's trace engine: what generated code needs of it, in C89. */
#ifndef UTE_MODULE_H
#define UTE_MODULE_H

#include <stddef.h>
#include <stdint.h>
#if __STDC_HOSTED__
#include <stdio.h>
#endif

#if !defined(WITHOUT_TRACE)
#define UT_TRACE_ENABLED_IN_BUILD
#endif
#define UT_SPECIAL_ASSERTION 0x400000

struct UtModuleInfo;

typedef struct UtModuleInterface {
    void (*Trace)(void *env, struct UtModuleInfo *module, uint32_t id, const char *codes, ...);
    void (*TraceInit)(void *env, struct UtModuleInfo *module);
    void (*TraceTerm)(void *env, struct UtModuleInfo *module);
} UtModuleInterface;

typedef struct UtInterface {
    UtModuleInterface *module;
} UtInterface;

typedef struct UtTraceVersionInfo {
    int32_t traceVersion;
} UtTraceVersionInfo;

typedef struct UtGroupDetails {
    char *groupName;
    int32_t count;
    int32_t *tpids;
    struct UtGroupDetails *next;
} UtGroupDetails;

typedef struct UtModuleInfo {
    char *name;
    int32_t namelength;
    int32_t count;
    int32_t moduleId;
    unsigned char *active;
    UtModuleInterface *intf;
    char *properties;
    UtTraceVersionInfo *traceVersionInfo;
    char *formatStringsFileName;
    unsigned char *levels;
    UtGroupDetails *groupDetails;
    struct UtModuleInfo *next;
    struct UtModuleInfo *containerModule;
    uint32_t referenceCount;
    int32_t isAuxiliary;
} UtModuleInfo;

#endif
