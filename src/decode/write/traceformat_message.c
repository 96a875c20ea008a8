/*
 * A point's plan is copied with two changes, and then printed as any other. Each %x becomes a %p of
 * the same size, which has 0x unless the template wrote that. And the template's backslashes stay
 * as they are written. Only a record that lacks values takes a path of its own.
 */
#include "decode/write/traceformat_message.h"

#include "base/text.h"
#include "catalog/print.h"

enum { USUAL_LENGTH = 256 };

/* Like the plan, it takes all from a specifier that has no part for text. */
static void keep_backslashes(Part *part, const char *template, Arena *arena)
{
    char *text = arena_allocate(arena, strlen(template) + PART_PADDING);
    part->text = text;
    for (Piece piece = tdf__template_piece(template); piece.kind != PIECE_END;
         piece = tdf__template_piece(piece.end)) {
        if (piece.kind == PIECE_SPECIFIER && part->specifier.conversion) {
            part->length = (size_t)(text - part->text);
            (++part)->text = text;
            continue;
        }
        if (piece.kind != PIECE_TEXT)
            piece.end = piece.begin + strlen(piece.begin);
        if (piece.kind != PIECE_TEXT || *piece.begin == '\\')
            text = put_piece(text, piece.begin, (size_t)(piece.end - piece.begin));
        else
            text = put_piece(text, piece.text, piece.length);
    }
    part->length = (size_t)(text - part->text);
}

static const Plan *adapt_plan(const Plan *plain, Arena *arena)
{
    size_t size = sizeof *plain + (PREFIX_COUNT + plain->field_count) * sizeof(ValuePlan);
    Plan *plan = memcpy(arena_allocate(arena, size), plain, size);
    plan->parts = ARENA_NEW(arena, Part, (size_t)plain->field_count + 1);
    for (uint32_t i = 0; i <= plain->field_count; i++) {
        plan->parts[i] = plain->parts[i];
        char *conversion = &plan->parts[i].specifier.conversion;
        if (*conversion == 'x' || *conversion == 'X')
            *conversion = 'p';
    }
    keep_backslashes(plan->parts, tdf_tracepoint_template(plain->tracepoint), arena);
    return plan;
}

TraceformatMessage prepare_traceformat_message(const Point *point, Arena *arena)
{
    if (!point->plan)
        return (TraceformatMessage){.marks = ""};
    const char *marks = tdf__kind(point->kind)->marks;
    return (TraceformatMessage){*marks == '*' ? arena_format(arena, " %s", marks) : marks,
                                point->plan->parts ? adapt_plan(point->plan, arena) : NULL};
}

static bool lacks_values(const TdfMessage *values)
{
    for (uint32_t i = 0; i < values->plan->field_count; i++)
        if (field_value(values, i)->value_class == TDF_VALUE_MISSING)
            return true;
    return false;
}

/* The mark of a missing pointer has 0x before it, and that of a missing %x has not. */
static void fill_with_gaps(Printer *printer, const TdfMessage *values, const char *mark)
{
    for (uint32_t field = 0;; field++) {
        const Part *part = &values->plan->parts[field];
        print_bytes(printer, part->text, part->length);
        if (!part->specifier.conversion)
            return;
        if (field_value(values, field)->value_class != TDF_VALUE_MISSING) {
            tdf__fill_specifier(printer, values, field);
            continue;
        }
        if (part->specifier.type == TDF_TYPE_POINTER && !part->writes_hex_prefix)
            print_string(printer, "0x");
        print_string(printer, mark);
    }
}

/* Writes what fits past the end of the buffer, and returns the whole length. */
static size_t fill(Buffer *out, size_t room, const BoundRecord *bound)
{
    const TdfMessage *values = bound->values;
    Printer printer = {.text = buffer_reserve(out, room), .c_locale = values->plan->c_locale};
    printer.capacity = out->capacity - out->length;
    if (lacks_values(values))
        fill_with_gaps(&printer, values, bound->record->size ? "<missing in trace>" : MISSING_MARK);
    else
        tdf__fill_template(&printer, values);
    return printer.length;
}

static void add_filled_template(Buffer *out, const Plan *plan, const BoundRecord *bound)
{
    bound->values->plan = plan;
    size_t length = fill(out, USUAL_LENGTH, bound);
    if (length >= out->capacity - out->length)
        fill(out, length + 1, bound);
    out->length += length;
    bound->values->plan = bound->point->plan;
}

/* Of a component that no catalog has. The original knows one by name, whose text stands bare. */
static void add_raw_data(Buffer *out, const BoundRecord *bound)
{
    const Record *record = bound->record;
    bool is_text = bound->point->built_in == BUILT_IN_APPLICATION;
    size_t length = is_text ? application_text_length(record) : record->size;
    if (is_text && same_text(record->module->name, "ApplicationTrace")) {
        buffer_add_string(out, *record->bytes == '*' ? " " : "");
        buffer_add(out, record->bytes, length);
        return;
    }
    buffer_add_string(out, "raw parameter data [");
    buffer_add(out, record->bytes, length);
    buffer_add_char(out, ']');
}

void add_traceformat_message(Buffer *out, const TraceformatMessage *message,
                             const BoundRecord *bound)
{
    const Point *point = bound->point;
    buffer_add_string(out, message->marks);
    if (message->plan)
        add_filled_template(out, message->plan, bound);
    else if (point->plan || point->problem == PROBLEM_TOO_NEW)
        add_message(out, bound);
    else if (point->binding->fit.chosen.module)
        buffer_add_string(out, "This tracepoint's format string was not available in dat file.");
    else if (bound->record->size)
        add_raw_data(out, bound);
    else
        buffer_add_string(out, "trace point not present in dat file");
}
