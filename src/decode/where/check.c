/*
 * Holds each comparison against the tracepoints that the traces may have, without reading a record.
 *
 * A native trace and an archive list their modules. An OMR trace names them only in its records, so
 * there any module of any catalog at hand counts, and the search for catalogs goes on only while
 * some comparison suits none. A comparison is right if it suits one tracepoint.
 */
#include "base/text.h"
#include "decode/read/archive.h"
#include "decode/where/condition.h"

typedef struct KnownModule {
    const TdfModule *module;
    unsigned encoding;
} KnownModule;

typedef struct Checker {
    Arena *arena;
    Catalogs *catalogs;
    bool may_grow;
    ARRAY_OF(KnownModule) modules;
    Map seen;
    ARRAY_OF(unsigned) unlisted; /* the encodings of the traces that list no modules */
    size_t catalogs_taken;
    const char *uncatalogued; /* a listed module without a catalog, or NULL */
    bool has_omr;
} Checker;

/* What the tracepoints say to a comparison. */
typedef struct Finding {
    bool suits;
    const char *fault; /* of an argument of that name, or NULL */
    Speller speller;
    const TdfField *field; /* that has the fault */
} Finding;

static void add_module(Checker *checker, const TdfModule *module, unsigned encoding)
{
    const uint64_t key[] = {(uintptr_t)module, encoding};
    if (map_mark(&checker->seen, key, sizeof key))
        *ARRAY_ADD(checker->arena, &checker->modules) = (KnownModule){module, encoding};
}

static void add_listed(Checker *checker, const TraceModule *listed, unsigned encoding)
{
    const TdfModule *module = catalogs_find(checker->catalogs, listed).chosen.module;
    if (module)
        add_module(checker, module, encoding);
    else
        checker->uncatalogued = listed->name;
}

/* An archive knows more modules than its trace lists: those that came with their records. */
static void add_trace(Checker *checker, const Trace *trace)
{
    if (trace->format->open == archive_format.open) {
        const ArchiveTrace *archived = (const ArchiveTrace *)trace;
        for (size_t i = 0; i < archived->module_list.count; i++)
            add_listed(checker, &archived->module_list.items[i]->module, trace->encoding);
    } else {
        for (size_t i = 0; i < trace->modules.count; i++)
            add_listed(checker, trace->modules.items[i], trace->encoding);
    }
    checker->has_omr |= !(trace->encoding & TDF_ENCODING_NATIVE);
    if (trace->format == &omr_format &&
        map_mark(&checker->seen, &trace->encoding, sizeof trace->encoding))
        *ARRAY_ADD(checker->arena, &checker->unlisted) = trace->encoding;
}

/* Returns false if no more modules can come. */
static bool add_catalogs(Checker *checker)
{
    Catalogs *catalogs = checker->catalogs;
    if (checker->unlisted.count == 0)
        return false;
    if (checker->catalogs_taken == catalogs->opened.count)
        return catalogs->search_further && catalogs->search_further(catalogs);
    const TdfCatalog *catalog = catalogs->opened.items[checker->catalogs_taken++];
    const TdfModule *module;
    for (uint32_t i = 0; (module = tdf_catalog_module(catalog, i)); i++)
        for (size_t e = 0; e < checker->unlisted.count; e++)
            add_module(checker, module, checker->unlisted.items[e]);
    return true;
}

/* A member's own name is a near miss for its path. */
static void spell_fields(Arena *arena, Speller *speller, const TdfTracepoint *tracepoint,
                         const char *prefix, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        const TdfField *field = tdf_tracepoint_field(tracepoint, i);
        const char *name = tdf_field_name(field);
        const char *path = prefix ? arena_format(arena, "%s.%s", prefix, name) : name;
        uint32_t members = tdf_field_member_count(field);
        speller_consider(speller, path);
        if (same_text(name, speller->typed))
            *speller = (Speller){speller->typed, path, 1};
        spell_fields(arena, speller, tracepoint, path, i + 1, i + 1 + members);
        i += members;
    }
}

static void try_argument(Arena *arena, const Comparison *comparison,
                         const TdfTracepoint *tracepoint, unsigned encoding, Finding *finding)
{
    uint32_t index;
    if (!find_field(tracepoint, comparison->path, &index)) {
        if (!finding->fault)
            spell_fields(arena, &finding->speller, tracepoint, NULL, 0,
                         tdf_tracepoint_field_count(tracepoint));
        return;
    }
    const TdfField *field = tdf_tracepoint_field(tracepoint, index);
    const char *fault = make_field_test(arena, comparison, field, encoding, &(Test){0});
    finding->suits = !fault;
    if (!fault)
        return;
    Speller speller = spell_constant(arena, field, encoding, comparison->literal.text);
    if (!finding->fault || (speller.best && !finding->speller.best))
        *finding = (Finding){false, fault, speller, field};
}

static void try_word(const Comparison *comparison, const char *word, Finding *finding)
{
    Test test;
    make_topic_test(comparison, &test);
    if (test.relation == OPERATOR_UNEQUAL)
        test.relation = OPERATOR_EQUAL;
    finding->suits = test_text(&test, word, strlen(word));
    speller_consider(&finding->speller, word);
}

static void try_module(Arena *arena, const Comparison *comparison, KnownModule known,
                       Finding *finding)
{
    if (comparison->topic == TOPIC_MODULE) {
        try_word(comparison, tdf_module_name(known.module), finding);
        return;
    }
    const TdfTracepoint *tracepoint;
    for (uint32_t i = 0; !finding->suits && (tracepoint = tdf_module_tracepoint(known.module, i));
         i++)
        if (comparison->topic == TOPIC_NAME)
            try_word(comparison, tdf_tracepoint_name(tracepoint), finding);
        else
            try_argument(arena, comparison, tracepoint, known.encoding, finding);
}

static Finding try_modules(Checker *checker, const Comparison *comparison)
{
    bool is_argument = comparison->topic == TOPIC_ARGUMENT;
    Finding finding = {.speller =
                           speller_for(is_argument ? comparison->path : comparison->literal.text)};
    for (Topic topic = 0; is_argument && topic < TOPIC_ARGUMENT; topic++)
        if (!same_text(comparison->path, topic_names[topic]))
            speller_consider(&finding.speller, topic_names[topic]);
    size_t next = 0;
    do
        for (; next < checker->modules.count && !finding.suits; next++)
            try_module(checker->arena, comparison, checker->modules.items[next], &finding);
    while (!finding.suits && add_catalogs(checker));
    return finding;
}

/* Text catalogs, which is all that most OMR traces have, name no arguments. */
static const char *hint_for_name(const Checker *checker, const Finding *finding)
{
    if (finding->speller.best)
        return speller_hint(&finding->speller, checker->arena);
    if (checker->uncatalogued)
        return arena_format(checker->arena,
                            "; module '%s' has no catalog, so give one with --catalog",
                            checker->uncatalogued);
    if (checker->modules.count == 0)
        return checker->has_omr ? "; give a catalog with --catalog" : "";
    if (tdf_module_flags(checker->modules.items[0].module) & TDF_MODULE_FROM_TEXT)
        return "; in a text catalog they are arg1, arg2 and so on";
    return "; 'tdfc list --format=json' shows their arguments";
}

static const char *hint_for_value(Arena *arena, const Finding *finding)
{
    enum { MOST_LISTED = 12 };
    if (finding->speller.best || tdf_field_constant(finding->field, MOST_LISTED))
        return speller_hint(&finding->speller, arena);
    Buffer list = {0};
    const TdfConstant *constant;
    for (uint32_t i = 0; (constant = tdf_field_constant(finding->field, i)); i++)
        buffer_format(&list, "%s%s", i ? ", " : "; it has ", tdf_constant_name(constant));
    return buffer_finish(&list, arena);
}

static WhereError check_argument(Checker *checker, const Comparison *comparison)
{
    Arena *arena = checker->arena;
    const char *path = comparison->path;
    if (checker->has_omr && same_text(path, APPLICATION_ARGUMENT))
        return (WhereError){0};
    Finding finding = try_modules(checker, comparison);
    if (finding.suits)
        return (WhereError){0};
    if (finding.fault)
        return (WhereError){
            arena_format(arena, "'%s' %s%s", path, finding.fault, hint_for_value(arena, &finding)),
            comparison->value_at};
    const char *hint = hint_for_name(checker, &finding);
    if (!checker->may_grow)
        return (WhereError){arena_format(arena, "no tracepoint has an argument '%s'%s", path, hint),
                            comparison->name_at};
    report_problem(checker->catalogs->reporter,
                   "warning: %s: no tracepoint loaded so far has an argument '%s'%s",
                   comparison->name_at.option, path, hint);
    return (WhereError){0};
}

static bool hides_argument(const Checker *checker, const Comparison *comparison)
{
    for (size_t m = 0; m < checker->modules.count; m++) {
        const TdfTracepoint *tracepoint;
        for (uint32_t i = 0;
             (tracepoint = tdf_module_tracepoint(checker->modules.items[m].module, i)); i++)
            if (find_field(tracepoint, comparison->path, &(uint32_t){0}))
                return true;
    }
    return false;
}

static WhereError check_topic(Checker *checker, const Comparison *comparison)
{
    Arena *arena = checker->arena;
    const Reporter *reporter = checker->catalogs->reporter;
    const char *path = comparison->path;
    const char *option = comparison->name_at.option;
    const char *other =
        hides_argument(checker, comparison)
            ? arena_format(arena, "; for the argument, write " ARGUMENT_PREFIX "%s", path)
            : "";
    const char *fault = make_topic_test(comparison, &(Test){0});
    if (fault)
        return (WhereError){arena_format(arena, "'%s' %s%s", path, fault, other),
                            comparison->value_at};
    if (comparison->topic != TOPIC_NAME && comparison->topic != TOPIC_MODULE) {
        if (*other)
            report_problem(reporter, "note: %s: '%s' is that of the record%s", option, path, other);
        return (WhereError){0};
    }
    Finding finding = try_modules(checker, comparison);
    /* An OMR trace has modules that no catalog has. */
    bool may_exist = comparison->topic == TOPIC_MODULE && !finding.speller.best &&
                     (checker->has_omr || checker->uncatalogued);
    if (!finding.suits && !may_exist)
        report_problem(reporter, "warning: %s: no tracepoint's %s matches '%s'%s", option, path,
                       comparison->literal.text,
                       *other ? other : speller_hint(&finding.speller, arena));
    return (WhereError){0};
}

static WhereError check_node(Checker *checker, const Where *where)
{
    if (where->junction == JUNCTION_NONE)
        return (where->comparison.topic == TOPIC_ARGUMENT ? check_argument : check_topic)(
            checker, &where->comparison);
    WhereError error = {0};
    for (size_t i = 0; i < where->parts.count && !error.message; i++)
        error = check_node(checker, where->parts.items[i]);
    return error;
}

WhereError where_check(const Where *where, const TraceSet *traces, Catalogs *catalogs,
                       bool may_grow)
{
    Checker checker = {.arena = traces->arena,
                       .catalogs = catalogs,
                       .may_grow = may_grow,
                       .seen = {.arena = traces->arena}};
    for (size_t i = 0; i < traces->traces.count; i++)
        add_trace(&checker, traces->traces.items[i]);
    return check_node(&checker, where);
}
