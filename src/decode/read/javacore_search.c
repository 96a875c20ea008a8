#include "decode/read/javacore_search.h"

#include "base/files.h"
#include "base/text.h"
#include "decode/read/javacore_match.h"

#include <inttypes.h>

enum { NOTEWORTHY_GAP_MS = 5000 };

typedef struct JavacoreFile {
    Javacore javacore;
    bool is_whole;   /* or else only its head has been read */
    Overlap overlap; /* with all the traces that it was held against */
} JavacoreFile;

typedef ARRAY_OF(JavacoreFile) JavacoreFiles;

typedef struct Ranked {
    JavacoreFile *file;
    JavacoreMatch match;
} Ranked;

typedef ARRAY_OF(Ranked) Ranking;

typedef struct JavacoreSearch {
    Arena *arena;
    const Reporter *reporter;
    Map ids;         /* of the threads of all traces */
    Map directories; /* path -> JavacoreFiles */
    Ranking ranking; /* for the current trace */
} JavacoreSearch;

static JavacoreSearch start_search(Arena *arena, const TraceSet *set)
{
    JavacoreSearch search = {arena, set->reporter, {.arena = arena}, {.arena = arena}, {0}};
    for (size_t i = 0; i < set->traces.count; i++) {
        const Trace *trace = set->traces.items[i];
        for (size_t t = 0; trace->format == &omr_format && t < trace->threads.count; t++)
            map_mark(&search.ids, &trace->threads.items[t]->id, sizeof(uint64_t));
    }
    return search;
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left;
    const Ranked *b = right;
    if (a->match.distance != b->match.distance)
        return COMPARE(a->match.distance, b->match.distance);
    return COMPARE(a->file, b->file);
}

static void rank(JavacoreSearch *search, const Roster *roster, const JavacoreFiles *files)
{
    search->ranking.count = 0;
    for (size_t i = 0; i < files->count; i++)
        *ARRAY_ADD(search->arena, &search->ranking) =
            (Ranked){&files->items[i], match_javacore(roster, &files->items[i].javacore)};
    ARRAY_SORT(&search->ranking, compare_ranked);
}

static const char *why_unusable(const Javacore *javacore, Overlap overlap)
{
    if (javacore->fault || overlap.threads)
        return javacore->fault;
    if (overlap.ids)
        return "it shares no thread with the trace, only ids that other threads had; it seems to "
               "be of another process";
    return javacore->is_cut ? "it is cut short before any thread of the trace"
                            : "it shares no thread with the trace";
}

static void use(const JavacoreSearch *search, const Roster *roster, const Ranked *chosen)
{
    const Trace *trace = &roster->omr->trace;
    const Javacore *javacore = &chosen->file->javacore;
    const JavacoreMatch *match = &chosen->match;
    size_t unnamed = count_unnamed_threads(trace);
    size_t named = adopt_names(roster, javacore);
    Buffer doubts = {0};
    if (javacore->is_cut)
        buffer_add_string(&doubts, "; it is cut short");
    if (match->other_process)
        buffer_format(&doubts, "; the names may be wrong, since %s", match->other_process);
    if (match->has_gap && imaxabs(match->gap_ms) >= NOTEWORTHY_GAP_MS)
        buffer_format(&doubts, "; it is %jd s %s, and an id may have passed to another thread",
                      imaxabs(match->gap_ms) / 1000, match->gap_ms < 0 ? "older" : "newer");
    report_problem(search->reporter, "%s: %s names %zu of the %zu unnamed threads of %s%s",
                   match->other_process ? "warning" : "note", javacore->path, named, unnamed,
                   trace->path, buffer_string(&doubts));
    buffer_free(&doubts);
}

static bool may_be_javacore(const char *path)
{
    const char *name = path_name(path);
    return strcasestr(name, "javacore") || strcasestr(name, "javadump") ||
           ends_with_any_case(name, ".txt") || ends_with_any_case(name, ".txt.gz");
}

/* A file that is no javacore stays on the list if it is named as a dump's, to be told of. */
static const JavacoreFiles *javacores_beside(JavacoreSearch *search, const char *trace_path)
{
    const char *directory = path_directory(search->arena, trace_path);
    JavacoreFiles *files = map_get(&search->directories, directory);
    if (files)
        return files;
    files = ARENA_NEW(search->arena, JavacoreFiles, 1);
    map_add(&search->directories, directory, files);
    StringList paths = {0};
    FileSearch all = {.suffixes = (const char *[]){"", NULL}, .shallow = true, .tolerant = true};
    find_files(search->arena, directory, all, NULL, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        if (!may_be_javacore(path))
            continue;
        path += starts_with(path, "./") ? strlen("./") : 0;
        Javacore head = read_javacore(search->arena, path, JAVACORE_HEAD, &(Map){0});
        if (!head.fault || strcasestr(path_name(path), "javacore"))
            *ARRAY_ADD(search->arena, files) = (JavacoreFile){.javacore = head};
    }
    return files;
}

static void search_for(JavacoreSearch *search, OmrTrace *omr)
{
    const JavacoreFiles *files = javacores_beside(search, omr->trace.path);
    if (files->count == 0)
        return;
    Roster roster = read_roster(search->arena, omr);
    rank(search, &roster, files);
    const char *refused = NULL;
    const char *reason = NULL;
    for (size_t i = 0; i < search->ranking.count; i++) {
        const Ranked *ranked = &search->ranking.items[i];
        if (!ranked->match.is_same_dump)
            continue;
        Javacore *javacore = &ranked->file->javacore;
        if (!ranked->file->is_whole && !javacore->fault)
            *javacore = read_javacore(search->arena, javacore->path, JAVACORE_FOUND, &search->ids);
        ranked->file->is_whole = true;
        const char *why = why_unusable(javacore, overlap_with(&roster, javacore));
        if (!why) {
            use(search, &roster, ranked);
            return;
        }
        if (!refused) {
            refused = javacore->path;
            reason = why;
        }
    }
    if (refused)
        report_problem(search->reporter, "note: %s names no threads of %s: %s", refused,
                       omr->trace.path, reason);
}

void name_threads_by_search(TraceSet *set)
{
    Arena scratch = {0};
    JavacoreSearch search = start_search(&scratch, set);
    for (size_t i = 0; i < set->traces.count; i++) {
        Trace *trace = set->traces.items[i];
        if (trace->format == &omr_format && count_unnamed_threads(trace))
            search_for(&search, (OmrTrace *)trace);
    }
    arena_free(&scratch);
}

static void choose_among_given(JavacoreSearch *search, OmrTrace *omr, const JavacoreFiles *files)
{
    Roster roster = read_roster(search->arena, omr);
    rank(search, &roster, files);
    const Ranked *chosen = NULL;
    for (size_t i = 0; i < search->ranking.count; i++) {
        const Ranked *ranked = &search->ranking.items[i];
        JavacoreFile *file = ranked->file;
        Overlap overlap = overlap_with(&roster, &file->javacore);
        file->overlap.ids += overlap.ids;
        file->overlap.threads += overlap.threads;
        if (!chosen && !why_unusable(&file->javacore, overlap))
            chosen = ranked;
    }
    if (chosen)
        use(search, &roster, chosen);
}

Status name_threads_by_javacores(TraceSet *set, const StringList *paths)
{
    Arena scratch = {0};
    JavacoreSearch search = start_search(&scratch, set);
    JavacoreFiles files = {0};
    for (size_t i = 0; i < paths->count; i++)
        *ARRAY_ADD(&scratch, &files) = (JavacoreFile){
            .javacore = read_javacore(&scratch, paths->items[i], JAVACORE_GIVEN, &search.ids)};
    for (size_t i = 0; i < set->traces.count; i++)
        if (set->traces.items[i]->format == &omr_format)
            choose_among_given(&search, (OmrTrace *)set->traces.items[i], &files);

    Status status = STATUS_OK;
    for (size_t i = 0; i < files.count; i++) {
        const Javacore *javacore = &files.items[i].javacore;
        const char *why = why_unusable(javacore, files.items[i].overlap);
        if (!why)
            continue;
        if (!javacore->fault && search.ids.count == 0)
            why = "it serves only the files that OpenJ9 wrote, not packs or other traces";
        report_problem(set->reporter, "cannot %s %s: %s",
                       javacore->is_unreadable ? "read" : "name threads by", javacore->path, why);
        status = worse_status(status, javacore->is_unreadable ? STATUS_FAILURE : STATUS_BAD_INPUT);
    }
    arena_free(&scratch);
    return status;
}
