/* The table of named checks. It drives the -W flags, --help, SARIF rules and the tests. */
#ifndef BASE_CHECKS_H
#define BASE_CHECKS_H

typedef enum Severity {
    SEVERITY_OFF,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
} Severity;

typedef enum CheckClass {
    CLASS_OPTIONAL,  /* advice that is off until it is asked for by name */
    CLASS_ADVICE,    /* a warning that tracegen does not give, so `tdfc tracegen` does not */
    CLASS_WARNING,   /* a warning everywhere */
    CLASS_ERROR,     /* an error that leaves the definitions usable */
    CLASS_ESSENTIAL, /* an error after which no correct code can be generated */
} CheckClass;

/* clang-format off */
#define FOR_EACH_CHECK(X) \
    X(SYNTAX, "syntax", ESSENTIAL, "A line or element is malformed.") \
    X(ENCODING, "encoding", ESSENTIAL, "The file is UTF-16, EBCDIC or binary, or has typographic quotes or spaces.") \
    X(LIMIT, "limit", ESSENTIAL, "The input is past a stated limit.") \
    X(UNKNOWN_KEYWORD, "unknown-keyword", ESSENTIAL, "A kind, header, field or element is not known.") \
    X(MISSING_MODULE, "missing-module", ESSENTIAL, "No Executable= line comes before the tracepoints.") \
    X(BAD_NAME, "bad-name", ESSENTIAL, "A name cannot serve as a C identifier or a file name.") \
    X(BAD_NUMBER, "bad-number", ESSENTIAL, "A number is not one, or does not fit.") \
    X(BAD_SPECIFIER, "bad-specifier", ESSENTIAL, "A template has a specifier that cannot be recorded.") \
    X(DUPLICATE_NAME, "duplicate-name", ESSENTIAL, "Two live tracepoints, fields or types share a name.") \
    X(DUPLICATE_FIELD, "duplicate-field", ERROR, "A field or header is given twice.") \
    X(DUPLICATE_MODULE, "duplicate-module", ESSENTIAL, "Two files define one module.") \
    X(MISSING_TEMPLATE, "missing-template", ERROR, "A live tracepoint has no template.") \
    X(PLACEHOLDER_LINES, "placeholder-lines", ADVICE, "For OMR, live tracepoints have no template.") \
    X(ARGS_COUNT, "args-count", ESSENTIAL, "Args= does not give one name for each specifier.") \
    X(ASSERT_CONDITION, "assert-condition", ESSENTIAL, "An assertion's condition is missing or malformed.") \
    X(ASSERT_PARAMETERS, "assert-parameters", ERROR, "An assertion's P1 to Pn have a gap.") \
    X(OMR_UNSUPPORTED, "omr-unsupported", ESSENTIAL, "OMR's engine cannot record a specifier, span or module.") \
    X(OMR_ASSERT_ENV, "omr-assert-env", ERROR, "For OMR, an assertion has parameters but no NoEnv.") \
    X(OMR_LONG, "omr-long", WARNING, "For OMR, %l reads 64 bits even where long has 32.") \
    X(DOUBLE_EQUALS, "double-equals", ADVICE, "A number follows == and is read as 0.") \
    X(IGNORED_FIELD, "ignored-field", ADVICE, "A field, or an XML attribute or text, has no effect.") \
    X(NOT_UTF8, "not-utf8", ADVICE, "A template or a source file is not in UTF-8.") \
    X(STRAY_PERCENT, "stray-percent", ADVICE, "A percent sign in prose is read as a specifier.") \
    X(WIDE_STRING, "wide-string", ADVICE, "%ls is recorded as a narrow string.") \
    X(GROUP_TYPO, "group-typo", ADVICE, "A group looks like a misspelling of another.") \
    X(KIND_MISMATCH, "kind-mismatch", ADVICE, "An entry is named like an exit, or the reverse.") \
    X(SHARED_NAME, "shared-name", ADVICE, "Two modules define one macro name.") \
    X(UNKNOWN_TYPE, "unknown-type", ESSENTIAL, "An argument or XML field names an unknown type, unit or relation.") \
    X(TYPE_MISMATCH, "type-mismatch", ESSENTIAL, "An argument's type does not fit its specifier.") \
    X(CONFLICTING_TYPES, "conflicting-types", ESSENTIAL, "An argument has two types or units.") \
    X(DUPLICATE_CONSTANT, "duplicate-constant", ESSENTIAL, "Two constants of an Enum or Flags share a name or a value.") \
    X(CONSTANT_OVERFLOW, "constant-overflow", ESSENTIAL, "A constant does not fit 64 bits, or an argument of its type.") \
    X(KEY_MISMATCH, "key-mismatch", ADVICE, "An entry and its exit have different keys.") \
    X(SPLIT_PAIR, "split-pair", ADVICE, "An exit is not in a group that its entry is in.") \
    X(CYCLE, "cycle", ESSENTIAL, "An XML file includes itself, or a struct contains itself.") \
    X(BAD_INCLUDE, "bad-include", ESSENTIAL, "An XML include or entity cannot or may not be loaded.") \
    X(BAD_CATALOG, "bad-catalog", ESSENTIAL, "A catalog is damaged or cannot serve the command.") \
    X(ARGUMENT_COUNT, "argument-count", ERROR, "A call has too few or too many arguments.") \
    X(UNDEFINED_TRACEPOINT, "undefined-tracepoint", ERROR, "A call names no tracepoint.") \
    X(OBSOLETE_TRACEPOINT, "obsolete-tracepoint", ERROR, "A call names an obsolete tracepoint.") \
    X(SIDE_EFFECT, "side-effect", ADVICE, "An argument or an assertion changes a variable.") \
    X(CALL_IN_ARGUMENT, "call-in-argument", OPTIONAL, "An argument or an assertion calls a function.") \
    X(UNUSED_TRACEPOINT, "unused-tracepoint", ADVICE, "No source file uses a tracepoint.") \
    X(MISSING_EXIT, "missing-exit", ADVICE, "A path returns after an entry without an exit.") \
    X(REPEATED_ENTRY, "repeated-entry", ADVICE, "An entry fires twice on one path.") \
    X(ARGUMENT_TYPE, "argument-type", ERROR, "An argument's type can crash the program or garble the record.") \
    X(ARGUMENT_CUT, "argument-cut", ADVICE, "Only a part of an argument is recorded.") \
    X(NOT_COMPILED, "not-compiled", ERROR, "A source file does not compile, so its arguments go unchecked.") \
    X(TRACEPOINT_INSERTED, "tracepoint-inserted", ERROR, "A new tracepoint comes before released ones.") \
    X(TRACEPOINT_MOVED, "tracepoint-moved", ERROR, "A released tracepoint has moved.") \
    X(TRACEPOINT_REMOVED, "tracepoint-removed", ERROR, "A released tracepoint is gone or commented out.") \
    X(ARGUMENTS_CHANGED, "arguments-changed", ERROR, "A released tracepoint records other arguments.") \
    X(ARGUMENT_MOVED, "argument-moved", ERROR, "A named argument or field has changed places.") \
    X(CONSTANT_RENUMBERED, "constant-renumbered", ERROR, "A released constant has another value.") \
    X(UNIT_CHANGED, "unit-changed", ERROR, "A released field has another unit.") \
    X(MEANING_CHANGED, "meaning-changed", ERROR, "A released argument has another type, such as signal for errno.") \
    X(NUMBER_REUSED, "number-reused", ADVICE, "A released number passes to an unrelated tracepoint.") \
    X(MODULE_REMOVED, "module-removed", ADVICE, "A released module is in no checked directory.") \
    X(UNRELATED_RELEASE, "unrelated-release", ERROR, "An old release has none of the checked modules.") \
    X(BACKPORT_MISNUMBERED, "backport-misnumbered", ERROR, "A tracepoint has another number in a newer branch.") \
    X(BACKPORT_UNKNOWN, "backport-unknown", ERROR, "A newer branch lacks a tracepoint.") \
    X(BACKPORT_ARGUMENTS, "backport-arguments", ERROR, "A tracepoint records other arguments in a newer branch.") \
    X(BAD_BASELINE, "bad-baseline", ERROR, "A line of the baseline is malformed.") \
    X(STALE_BASELINE, "stale-baseline", ADVICE, "A line of the baseline matches no finding.")
/* clang-format on */

typedef enum Check {
#define X(id, name, class, summary) CHECK_##id,
    FOR_EACH_CHECK(X)
#undef X
        CHECK_COUNT
} Check;

/* Those that compare with a release. */
#define FIRST_RELEASE_CHECK CHECK_TRACEPOINT_INSERTED
#define LAST_RELEASE_CHECK CHECK_UNRELATED_RELEASE

typedef struct CheckInfo {
    const char *name;
    const char *summary;
    CheckClass class;
} CheckInfo;

extern const CheckInfo check_table[CHECK_COUNT];

/* CHECK_COUNT if there is no such check. */
Check check_named(const char *name);
/* The severity of a check that is on. */
Severity usual_severity(Check check);
/* The same, or SEVERITY_OFF for an optional check. */
Severity default_severity(Check check);
const char *severity_name(Severity severity);

#endif
