#include "catalog/types.h"

static const KindInfo kinds[KIND_COUNT] = {
    {"TraceEvent", "event", "Event", "Event", "  "},
    {"TraceException", "exception", "Exception", "Exception", "* "},
    {"TraceEntry", "entry", "Entry", "Entry", " >"},
    {"TraceEntry-Exception", "entry-exception", "Entry-Exception", "Entry", "*>"},
    {"TraceExit", "exit", "Exit", "Exit", " <"},
    {"TraceExit-Exception", "exit-exception", "Exit-Exception", "Exit", "*<"},
    {"TraceMem", "mem", "Mem", "Mem", "  "},
    {"TraceMemException", "mem-exception", "MemException", "Mem", "* "},
    {"TraceDebug", "debug", "Debug", "Debug", "  "},
    {"TraceDebug-Exception", "debug-exception", "Debug-Exception", "Debug", "* "},
    {"TracePerf", "perf", "Perf", "Perf", "  "},
    {"TracePerf-Exception", "perf-exception", "Perf-Exception", "Perf", "* "},
    {"TraceAssert", "assert", "Assertion", "Assert", "* "},
    {"TraceSpan", "span", "Span", "Span", "  "},
};

static const TypeInfo types[TYPE_COUNT] = {
    {"int8", "int8_t", NULL, "%hhd", TDF_VALUE_SIGNED, '1', 1},
    {"uint8", "uint8_t", NULL, "%hhu", TDF_VALUE_UNSIGNED, '1', 1},
    {"int16", "int16_t", "\\2", "%hd", TDF_VALUE_SIGNED, '2', 2},
    {"uint16", "uint16_t", "\\2", "%hu", TDF_VALUE_UNSIGNED, '2', 2},
    {"int32", "int32_t", "\\4", "%d", TDF_VALUE_SIGNED, '4', 4},
    {"uint32", "uint32_t", "\\4", "%u", TDF_VALUE_UNSIGNED, '4', 4},
    {"int64", "int64_t", "\\10", "%lld", TDF_VALUE_SIGNED, '8', 8},
    {"uint64", "uint64_t", "\\10", "%llu", TDF_VALUE_UNSIGNED, '8', 8},
    {"intptr", "intptr_t", "\\6", "%zd", TDF_VALUE_SIGNED, STORAGE_POINTER, 0},
    {"uintptr", "uintptr_t", "\\6", "%zu", TDF_VALUE_UNSIGNED, STORAGE_POINTER, 0},
    {"pointer", "uintptr_t", "\\6", "%p", TDF_VALUE_UNSIGNED, STORAGE_POINTER, 0},
    {"char", "char", "\\1", "%c", TDF_VALUE_UNSIGNED, '1', 1},
    {"bool", "bool", NULL, "%hhu", TDF_VALUE_UNSIGNED, '1', 1},
    {"float", "float", NULL, "%g", TDF_VALUE_REAL, 'f', 4},
    {"double", "double", "\\7", "%g", TDF_VALUE_REAL, 'd', 8},
    {"long-double", "long double", NULL, "%Lg", TDF_VALUE_REAL, 'D', 16},
    {"string", "const char *", "\\377", "%s", TDF_VALUE_STRING, 's', 0},
    {"counted-string", "const char *", "\\12\\377", "%.*s", TDF_VALUE_STRING, 'c', 0},
    {"struct", NULL, NULL, NULL, TDF_VALUE_MISSING, 0, 0},
};

static const char *const unit_names[UNIT_COUNT] = {
    NULL,       "bytes",     "address",     "percentage", "millis",           "nanos",
    "tickspan", "tickstamp", "epochmillis", "hertz",      "bytes-per-second", "bits-per-second",
    "micros",
};

static const char *const meaning_names[MEANING_COUNT] = {
    NULL, "enum", "flags", "errno", "signal", "bool", "blob", "ip",
};

const KindInfo *tdf__kind(TdfKind kind)
{
    static const KindInfo unknown = {"TraceUnknown", "unknown", "Unknown", "Unknown", "  "};
    return is_known_kind(kind) ? &kinds[kind] : &unknown;
}

const TypeInfo *tdf__type(TdfType type)
{
    static const TypeInfo unknown = {"unknown", NULL, NULL, NULL, TDF_VALUE_MISSING, '?', 0};
    return is_known_type(type) ? &types[type] : &unknown;
}

const char *tdf_kind_name(TdfKind kind)
{
    return is_known_kind(kind) ? kinds[kind].name : NULL;
}

const char *tdf_type_name(TdfType type)
{
    return is_known_type(type) ? types[type].name : NULL;
}

const char *tdf_unit_name(TdfUnit unit)
{
    return is_known_unit(unit) ? unit_names[unit] : NULL;
}

const char *tdf_meaning_name(TdfMeaning meaning)
{
    return (unsigned)meaning < MEANING_COUNT ? meaning_names[meaning] : NULL;
}

bool tdf__meaning_suits(TdfMeaning meaning, TdfType type)
{
    if (is_bytes_meaning(meaning))
        return type == TDF_TYPE_COUNTED_STRING;
    if (meaning == TDF_MEANING_PLAIN)
        return true;
    TdfValueClass value_class = tdf__type(type)->value_class;
    bool is_integer = value_class == TDF_VALUE_SIGNED || value_class == TDF_VALUE_UNSIGNED;
    return (unsigned)meaning < MEANING_COUNT && is_integer && type != TDF_TYPE_POINTER;
}

TdfMeaning tdf__meaning(TdfType type, unsigned flags, bool has_constants)
{
    TdfMeaning meaning = (TdfMeaning)((flags & MEANING_BITS) >> MEANING_SHIFT);
    if (meaning == TDF_MEANING_PLAIN && has_constants)
        meaning = TDF_MEANING_ENUM;
    else if (meaning == TDF_MEANING_PLAIN && type == TDF_TYPE_BOOL)
        meaning = TDF_MEANING_BOOL;
    return tdf__meaning_suits(meaning, type) ? meaning : TDF_MEANING_PLAIN;
}
