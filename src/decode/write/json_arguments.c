/* A record's arguments as JSON, for the JSON lines and for Perfetto. */
#include "base/escape.h"
#include "decode/output_format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* With few digits if those identify it. JSON has no NaN or infinity, so they become strings. */
static void add_real(Buffer *out, double value, bool is_float)
{
    if (!isfinite(value)) {
        buffer_add_string(out, isnan(value) ? "\"NaN\""
                               : value < 0  ? "\"-Infinity\""
                                            : "\"Infinity\"");
        return;
    }
    char text[32];
    for (int digits = is_float ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (is_float ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
            break;
    }
    buffer_add_string(out, text);
}

static void add_integer(Job *job, const BoundRecord *entry, const TdfField *field, uint64_t bits,
                        bool is_signed)
{
    Buffer *out = &job->out;
    const Clock *clock = &entry_trace(entry)->clock;
    TdfType type = tdf_field_type(field);
    TdfUnit unit = tdf_field_unit(field);
    const TdfConstant *constant = tdf_field_find_constant(field, (int64_t)bits);
    if (constant) {
        escape_string_for_json(out, tdf_constant_name(constant));
    } else if (type == TDF_TYPE_POINTER || unit == TDF_UNIT_ADDRESS) {
        buffer_format(out, "\"0x%" PRIx64 "\"", bits);
    } else if (type == TDF_TYPE_BOOL) {
        buffer_add_string(out, bits ? "true" : "false");
    } else if (type == TDF_TYPE_CHAR) {
        escape_for_json(out, &(char){(char)bits}, 1);
    } else if (unit == TDF_UNIT_TICKSPAN) {
        buffer_add_signed(out, clock_span_ns(clock, (int64_t)bits));
    } else if (unit == TDF_UNIT_TICKSTAMP) {
        buffer_add_char(out, '"');
        add_date_time(out, &job->presentation.calendar, clock_time_ns(clock, bits));
        buffer_add_char(out, '"');
    } else if (is_signed) {
        buffer_add_signed(out, (int64_t)bits);
    } else {
        buffer_add_decimal(out, bits, 1);
    }
}

static void add_value(Job *job, const BoundRecord *entry, const TdfField *field, uint32_t index)
{
    const TdfMessage *message = entry->point->message;
    size_t length;
    const char *text = tdf_message_string(message, index, &length);
    switch (tdf_message_class(message, index)) {
    case TDF_VALUE_SIGNED:
        add_integer(job, entry, field, (uint64_t)tdf_message_signed(message, index), true);
        break;
    case TDF_VALUE_UNSIGNED:
        add_integer(job, entry, field, tdf_message_unsigned(message, index), false);
        break;
    case TDF_VALUE_REAL:
        add_real(&job->out, tdf_message_real(message, index),
                 tdf_field_type(field) == TDF_TYPE_FLOAT);
        break;
    case TDF_VALUE_STRING:
        escape_for_json(&job->out, text, length);
        break;
    case TDF_VALUE_CUT_STRING:
        escape_for_json(&job->out, text, length);
        job->out.length--;
        buffer_add_string(&job->out, TDF_CUT_MARK "\"");
        break;
    default:
        buffer_add_string(&job->out, "null");
    }
}

static void add_members(Job *job, const BoundRecord *entry, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        const TdfField *field = tdf_tracepoint_field(entry->point->tracepoint, i);
        uint32_t members = tdf_field_member_count(field);
        buffer_add_string(&job->out, i > first ? "," : "");
        escape_string_for_json(&job->out, tdf_field_name(field));
        buffer_add_string(&job->out, members ? ":{" : ":");
        if (members) {
            add_members(job, entry, i + 1, i + 1 + members);
            buffer_add_char(&job->out, '}');
            i += members;
        } else {
            add_value(job, entry, field, i);
        }
    }
}

void add_json_arguments(Job *job, const BoundRecord *entry)
{
    if (entry->point->tracepoint)
        add_members(job, entry, 0, tdf_tracepoint_field_count(entry->point->tracepoint));
}
