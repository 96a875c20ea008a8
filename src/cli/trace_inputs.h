/*
 * What the commands that read traces share: their options, and the opening of traces and catalogs.
 */
#ifndef CLI_TRACE_INPUTS_H
#define CLI_TRACE_INPUTS_H

#include "cli/catalog_search.h"
#include "cli/cli.h"
#include "cli/selection_option.h"
#include "decode/decoder.h"

typedef struct JavacoreChoice {
    bool is_made; /* by the user, so there is no search */
    StringList paths;
} JavacoreChoice;

/* Zero-initialise it. The options fill the request's filters and calendar, and the command the
 * rest. */
typedef struct TraceInputs {
    StringList paths; /* the operands */
    StringList catalogs;
    const char *xml_module;
    JavacoreChoice javacores;
    const char *since;
    const char *until;
    Request request;
} TraceInputs;

/* --catalog, --module and --javacore: the files that explain a trace. */
extern const Option catalog_options[];
#define CATALOG_OPTIONS(Settings, member)                                                          \
    catalog_options, .offset = TYPED_OFFSET(Settings, member, TraceInputs)

/* --symbols. */
extern const Option symbol_options[];
#define SYMBOL_OPTIONS(Settings, member)                                                           \
    symbol_options, .offset = TYPED_OFFSET(Settings, member, TraceInputs)

/* --select, --where, --thread, --since, --until, --last and --timezone. */
extern const Option filter_options[];
#define FILTER_OPTIONS(Settings, member)                                                           \
    filter_options, .offset = TYPED_OFFSET(Settings, member, TraceInputs)

/* Those of --where, --thread and --timezone, for a command that takes no other filter. */
OptionCallback take_where;
OptionCallback take_threads;
OptionCallback take_time_zone;

/*
 * Call it after parse_options, since a zone may follow the times. Returns false after a complaint.
 */
bool settle_filters(TraceInputs *inputs);

bool is_input_trace(const TraceInputs *inputs, const char *path);

/* These two complain with a caret, and then return NULL or false. The check takes NULL too. */
const Where *parse_expression(const char *option, const char *text, Arena *arena);
bool check_expression(const Where *where, const TraceSet *traces, Catalogs *catalogs,
                      bool may_grow);

/* Starts the search for catalogs, and checks --where against them. Close them in any case. */
Status open_catalogs(CatalogSearch *search, const TraceInputs *inputs, const TraceSet *traces,
                     bool may_grow);

/* Does a command's work. Whatever it is given is open until it returns. */
typedef Status TraceConsumer(void *context, const TraceSet *traces, Catalogs *catalogs);

/*
 * Opens the traces and the catalogs, reports their faults, and calls `consume` unless no trace is
 * left or I/O failed. Returns the worst status of all that.
 */
Status consume_traces(const TraceInputs *inputs, Arena *arena, TraceConsumer *consume,
                      void *context);

/* Carries out the request, with progress shown, into a file or, for NULL, to standard output. */
Status write_traces(const TraceInputs *inputs, const char *output, Arena *arena);

#endif
