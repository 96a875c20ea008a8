/* An expression up to the first NUL, and then the bytes of a record of each tracepoint. */
#include "decode/where/where.h"
#include "emit/emit.h"
#include "fuzz.h"

static const char definitions[] =
    "Executable=shop\n"
    "Enum=State Values=idle,busy,gone:-1\n"
    "Flags=Mode Values=read:1,write:2\n"
    "TraceEvent=Trc_a NoEnv Args=fd,to:State,mode:Mode,e:errno Template=\"%d %x %d %d\"\n"
    "TraceEvent=Trc_b NoEnv Args=path,c,ok:bool,real Template=\"%s %c %d %f\"\n"
    "TraceSpan=Trc_c NoEnv Args=peer:ip,data:blob,wait:millis Template=\"%.*s %.*s %llu\"\n";

static void evaluate(const TraceSet *set, Catalogs *catalogs, Record record)
{
    Points *points = ARENA_NEW(set->arena, Points, 1);
    points_init(points, set, catalogs, NULL);
    BoundRecord bound = {.record = &record, .values = record_values_new(set->arena)};
    for (uint8_t number = 0; number < 4; number++) {
        record.number = number;
        bound.point = points_find(points, &record);
        read_values(&bound);
        const Condition *condition = bound.point->condition;
        bool matches = !condition || where_matches(condition, &bound, NULL);
        require(bound.point->selected.on || !matches, "a point that is off matches nothing");
    }
    points_free(points);
}

void fuzz_where(Arena *arena, const uint8_t *data, size_t size)
{
    const char *text = arena_copy(arena, (const char *)data, size);
    size_t length = strlen(text);
    WhereError error;
    const Where *where = where_parse(arena, "--where", text, &error);
    require(!where != !error.message, "there is a tree or an error");
    require(error.at.begin <= error.at.end && error.at.end <= length, "an error lies in the text");
    if (!where)
        return;

    Module *module = module_from(arena, definitions);
    Buffer catalog = {0};
    emit_binary_catalog(&(ModuleList){&module, 1, 1}, &catalog);
    Catalogs catalogs = {.arena = arena, .by_name = {.arena = arena}, .where = where};
    catalogs_add(&catalogs, &catalog, "shop.dat");
    buffer_free(&catalog);

    Trace trace = {.format = &omr_format, .encoding = TDF_ENCODING_NATIVE};
    TraceSet set = {.arena = arena};
    *ARRAY_ADD(arena, &set.traces) = &trace;
    where_check(where, &set, &catalogs, false);

    TraceProcess process = {.pid = 7};
    TraceThread thread = {.id = 7, .name = "main", .trace = &trace, .process = &process};
    TraceModule named = {.name = "shop", .written = "shop", .trace = &trace};
    size_t skipped = length + (length < size);
    evaluate(&set, &catalogs,
             (Record){.thread = &thread,
                      .module = &named,
                      .bytes = data + skipped,
                      .size = (size - skipped) & MAX_RECORD_SIZE});
    catalogs_close(&catalogs);
}
