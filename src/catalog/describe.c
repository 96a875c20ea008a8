#include "catalog/describe.h"

#include "catalog/meaning.h"

#include <inttypes.h>
#include <time.h>

static const char *const unit_suffixes[UNIT_COUNT] = {
    [TDF_UNIT_BYTES] = " bytes",
    [TDF_UNIT_MILLIS] = " ms",
    [TDF_UNIT_MICROS] = " us",
    [TDF_UNIT_NANOS] = " ns",
    [TDF_UNIT_TICKSPAN] = " ticks",
    [TDF_UNIT_TICKSTAMP] = " ticks",
    [TDF_UNIT_HERTZ] = " Hz",
    [TDF_UNIT_BYTES_PER_SECOND] = " bytes/s",
    [TDF_UNIT_BITS_PER_SECOND] = " bit/s",
};

static double number_of(const Value *value)
{
    if (value->value_class == TDF_VALUE_REAL)
        return value->real;
    return value->value_class == TDF_VALUE_SIGNED ? (double)(int64_t)value->integer
                                                  : (double)value->integer;
}

static void print_seconds(Printer *printer, double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    for (; unit < 3 && seconds > -1 && seconds < 1; unit++)
        seconds *= 1000;
    tdf__print_format(printer, "%.*f %s", unit == 3 ? 0 : 3, seconds, units[unit]);
}

static bool print_date(Printer *printer, const Value *value)
{
    time_t seconds = (time_t)(value->integer / 1000);
    struct tm parts;
    char date[sizeof "9999-12-31T23:59:59"];
    if (value->value_class == TDF_VALUE_REAL || !gmtime_r(&seconds, &parts) ||
        !strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &parts))
        return false;
    tdf__print_format(printer, "%s.%03dZ", date, (int)(value->integer % 1000));
    return true;
}

/* Returns false for a unit that is only a suffix to the plain number. */
static bool print_converted(Printer *printer, const TdfMessage *message, const Value *value,
                            TdfUnit unit)
{
    if (unit == TDF_UNIT_TICKSPAN && message->ticks_per_second > 0)
        print_seconds(printer, number_of(value) / message->ticks_per_second);
    else if (unit == TDF_UNIT_PERCENTAGE)
        tdf__print_format(printer, "%g%%", 100 * number_of(value));
    else if (unit == TDF_UNIT_ADDRESS && value->value_class != TDF_VALUE_REAL)
        tdf__print_hex(printer, value->integer);
    else
        return unit == TDF_UNIT_EPOCH_MILLIS && print_date(printer, value);
    return true;
}

static void print_number(Printer *printer, const TdfMessage *message, const Value *value,
                         TdfType type, TdfUnit unit)
{
    if (print_converted(printer, message, value, unit))
        return;
    if (value->value_class == TDF_VALUE_REAL)
        tdf__print_format(printer, "%.*g", type == TDF_TYPE_FLOAT ? 7 : 15, value->real);
    else if (value->value_class == TDF_VALUE_SIGNED)
        tdf__print_format(printer, "%" PRId64, (int64_t)value->integer);
    else
        tdf__print_format(printer, "%" PRIu64, value->integer);
    if (is_known_unit(unit) && unit_suffixes[unit])
        print_string(printer, unit_suffixes[unit]);
}

static void print_recorded_string(Printer *printer, const Value *value)
{
    print_bytes(printer, value->string, value->length);
    if (value->value_class == TDF_VALUE_CUT_STRING)
        print_string(printer, TDF_CUT_MARK);
}

static void print_quoted(Printer *printer, const Value *value)
{
    if (value->value_class == TDF_VALUE_NULL_STRING) {
        print_string(printer, "null");
        return;
    }
    print_string(printer, "\"");
    print_recorded_string(printer, value);
    print_string(printer, "\"");
}

/* Returns false for a value that is only what its type says. */
static bool print_if_special(Printer *printer, const TdfMessage *message, uint32_t index)
{
    if (tdf_message_class(message, index) == TDF_VALUE_MISSING) {
        print_string(printer, missing_mark(message, index));
        return true;
    }
    if (tdf__print_meaning(printer, message, index))
        return true;
    if (field_plan(message->plan, index)->meaning != TDF_MEANING_FLAGS ||
        !field_value(message, index)->integer)
        return false;
    tdf__print_hex(printer, tdf__value_bits(message, index));
    return true;
}

void tdf__describe_value(Printer *printer, const TdfMessage *message, uint32_t field)
{
    if (print_if_special(printer, message, field))
        return;
    const Value *value = field_value(message, field);
    TdfType type = tdf_field_type(tdf_tracepoint_field(message->plan->tracepoint, field));
    if (value->value_class == TDF_VALUE_NULL_STRING)
        print_string(printer, NULL_MARK);
    else if (is_string_type(type))
        print_recorded_string(printer, value);
    else if (type == TDF_TYPE_POINTER)
        tdf__print_hex(printer, value->integer);
    else if (type == TDF_TYPE_CHAR &&
             field_plan(message->plan, field)->meaning == TDF_MEANING_PLAIN)
        print_bytes(printer, &(char){(char)value->integer}, 1);
    else
        print_number(printer, message, value, type, TDF_UNIT_NONE);
}

static void print_scalar(Printer *printer, const TdfMessage *message, const TdfField *field,
                         uint32_t index)
{
    if (print_if_special(printer, message, index))
        return;
    const Value *value = field_value(message, index);
    TdfType type = tdf_field_type(field);
    if (is_string_type(type))
        print_quoted(printer, value);
    else if (type == TDF_TYPE_CHAR)
        tdf__print_format(printer, "'%c'", (char)value->integer);
    else
        print_number(printer, message, value, type, tdf_field_unit(field));
}

static void print_fields(Printer *printer, const TdfMessage *message, uint32_t first, uint32_t end,
                         const char *separator)
{
    for (uint32_t i = first; i < end; i++, separator = ", ") {
        const TdfField *field = tdf_tracepoint_field(message->plan->tracepoint, i);
        uint32_t members = tdf_field_member_count(field);
        print_string(printer, separator);
        print_string(printer, tdf_field_name(field));
        print_string(printer, "=");
        if (members) {
            print_fields(printer, message, i + 1, i + 1 + members, "{");
            print_string(printer, "}");
            i += members;
        } else {
            print_scalar(printer, message, field, i);
        }
    }
}

static void print_site(Printer *printer, const TdfMessage *message)
{
    size_t file_length;
    size_t function_length;
    const char *file = tdf_message_site_file(message, &file_length);
    const char *function = tdf_message_site_function(message, &function_length);
    if (file && function)
        tdf__print_format(printer, " in %.*s at %.*s:%" PRIu32, (int)function_length, function,
                          (int)file_length, file, tdf_message_site_line(message));
}

void tdf__describe_event(Printer *printer, const TdfMessage *message)
{
    const Value *duration = prefix_of(message, PREFIX_DURATION);
    bool timed = duration->value_class != TDF_VALUE_MISSING;
    print_string(printer, tdf_tracepoint_name(message->plan->tracepoint));
    if (timed) {
        print_string(printer, " duration=");
        print_number(printer, message, duration, prefix_value(PREFIX_DURATION)->type,
                     TDF_UNIT_TICKSPAN);
    }
    print_fields(printer, message, 0, message->plan->field_count, timed ? ", " : " ");
    print_site(printer, message);
}
