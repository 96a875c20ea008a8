#include "base/pattern.h"
#include "decode/where/condition.h"

#include <math.h>

static bool has_order(Operator relation, int order)
{
    switch (relation) {
    case OPERATOR_UNEQUAL:
        return order != 0;
    case OPERATOR_LESS:
        return order < 0;
    case OPERATOR_AT_MOST:
        return order <= 0;
    case OPERATOR_GREATER:
        return order > 0;
    case OPERATOR_AT_LEAST:
        return order >= 0;
    default:
        return order == 0;
    }
}

bool test_integer(const Test *test, uint64_t bits, bool is_signed)
{
    return has_order(test->relation, compare_integer(bits, is_signed, &test->number));
}

static bool test_real(const Test *test, double real)
{
    return isnan(real) ? test->relation == OPERATOR_UNEQUAL
                       : has_order(test->relation, COMPARE(real, test->number.real));
}

bool test_text(const Test *test, const char *text, size_t length)
{
    if (test->relation == OPERATOR_LIKE)
        return matches_pattern(test->text.begin, (size_t)(test->text.end - test->text.begin), text,
                               length);
    size_t wanted = (size_t)(test->text.end - test->text.begin);
    int order = memcmp(text, test->text.begin, length < wanted ? length : wanted);
    return has_order(test->relation, order ? order : COMPARE(length, wanted));
}

static bool test_scratch(const Test *test, Buffer *scratch)
{
    const char *text = buffer_string(scratch);
    return test_text(test, text, scratch->length);
}

/* A string that was cut has its mark, as in the output, and so equals no whole one. */
static bool test_field_text(const Test *test, const TdfMessage *values, Buffer *scratch)
{
    const Value *value = field_value(values, test->field);
    bool is_cut = value->value_class == TDF_VALUE_CUT_STRING;
    scratch->length = 0;
    if (test->probe == PROBE_FIELD_TEXT &&
        field_plan(values->plan, test->field)->meaning != TDF_MEANING_PLAIN) {
        add_value_text(scratch, values, test->field);
    } else if (value->value_class == TDF_VALUE_UNSIGNED) {
        return test_text(test, &(char){(char)value->integer}, 1);
    } else if (!is_cut) {
        return test_text(test, value->string, value->length);
    } else {
        buffer_add(scratch, value->string, value->length);
        buffer_add_string(scratch, TDF_CUT_MARK);
    }
    return test_scratch(test, scratch);
}

static bool test_field(const Test *test, const BoundRecord *bound, Buffer *scratch)
{
    const Value *value = field_value(bound->values, test->field);
    const Number *number = &test->number;
    const Trace *trace = trace_of(bound);
    if (value->value_class == TDF_VALUE_MISSING || value->value_class == TDF_VALUE_NULL_STRING)
        return false;
    if (value->value_class == TDF_VALUE_REAL)
        return test_real(test, test->probe == PROBE_FIELD_TICKS
                                   ? value->real * (double)NS_PER_SECOND / trace->ticks_per_second
                                   : value->real);
    switch (test->probe) {
    case PROBE_FIELD_NUMBER:
        return test_integer(test, value->integer, value->value_class == TDF_VALUE_SIGNED);
    case PROBE_FIELD_TICKS:
        return test_integer(test, (uint64_t)clock_span_ns(&trace->clock, (int64_t)value->integer),
                            true);
    case PROBE_FIELD_FLAGS:
        return !((number->is_negative ? -number->whole : number->whole) & ~value->integer);
    default:
        return test_field_text(test, bound->values, scratch);
    }
}

static bool test_duration(const Test *test, const BoundRecord *bound)
{
    if (bound->has_pair_duration)
        return test_integer(test, (uint64_t)bound->pair_duration_ns, true);
    return is_timed(bound->point) &&
           prefix_of(bound->values, PREFIX_DURATION)->value_class != TDF_VALUE_MISSING &&
           test_integer(test, (uint64_t)duration_ns_of(bound), true);
}

static bool passes(const Test *test, const BoundRecord *bound, Buffer *scratch)
{
    const TraceThread *thread = bound->record->thread;
    switch (test->probe) {
    case PROBE_MESSAGE:
        scratch->length = 0;
        add_message(scratch, bound);
        return test_scratch(test, scratch);
    case PROBE_THREAD_ID:
        return test_integer(test, thread->id, false);
    case PROBE_THREAD_NAME:
        return thread->name && test_text(test, thread->name, strlen(thread->name));
    case PROBE_PID:
        return thread->process->pid && test_integer(test, thread->process->pid, false);
    case PROBE_DURATION:
        return test_duration(test, bound);
    default:
        return test_field(test, bound, scratch);
    }
}

static bool holds(const Condition *condition, const BoundRecord *bound, Buffer *scratch)
{
    if (condition->junction == JUNCTION_NONE)
        return passes(&condition->test, bound, scratch);
    if (condition->junction == JUNCTION_NOT)
        return !holds(condition->parts.items[0], bound, scratch);
    bool decisive = condition->junction == JUNCTION_ANY;
    for (size_t i = 0; i < condition->parts.count; i++)
        if (holds(condition->parts.items[i], bound, scratch) == decisive)
            return decisive;
    return !decisive;
}

bool where_matches(const Condition *condition, const BoundRecord *bound, Buffer *scratch)
{
    Buffer own = {0};
    bool matches = holds(condition, bound, scratch ? scratch : &own);
    if (own.data)
        buffer_free(&own);
    return matches;
}
