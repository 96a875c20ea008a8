/* Which values each kind of name can be compared with, and the test that results. */
#include "base/text.h"
#include "decode/where/condition.h"

#include <arpa/inet.h>
#include <float.h>
#include <sys/socket.h>

#define NO_PATTERN "is a number, and ~ is for text"

bool find_field(const TdfTracepoint *tracepoint, const char *path, uint32_t *index)
{
    uint32_t end = tdf_tracepoint_field_count(tracepoint);
    for (uint32_t i = 0; i < end; i++) {
        const TdfField *field = tdf_tracepoint_field(tracepoint, i);
        const char *name = tdf_field_name(field);
        const char *rest = starts_with(path, name) ? path + strlen(name) : NULL;
        if (rest && !*rest) {
            *index = i;
            return true;
        }
        if (rest && *rest == '.' && tdf_field_member_count(field)) {
            path = rest + 1;
            end = i + 1 + tdf_field_member_count(field);
        } else {
            i += tdf_field_member_count(field);
        }
    }
    return false;
}

static Test test_of(const Comparison *comparison, Probe probe)
{
    const Literal *literal = &comparison->literal;
    return (Test){.probe = probe,
                  .relation = comparison->relation,
                  .number = literal->number,
                  .text = {literal->text, literal->text + literal->length}};
}

/* An OMR trace has an arg1 of every type, and `arg1 > 5` does not mean its strings. */
static const char *want_text(const Comparison *comparison)
{
    const Literal *literal = &comparison->literal;
    bool is_quantity = literal->is_number || literal->is_size || literal->is_duration;
    return is_quantity && comparison->relation != OPERATOR_LIKE
               ? "is text, so put the value in quotes"
               : NULL;
}

static const char *want_number(const Comparison *comparison)
{
    const Literal *literal = &comparison->literal;
    if (comparison->relation == OPERATOR_LIKE)
        return NO_PATTERN;
    if (literal->is_number || literal->is_size)
        return NULL;
    if (literal->is_duration)
        return "has no unit of time, so compare it with a plain number";
    return literal->is_quoted ? "is a number, and a value in quotes is text"
                              : "is a number, and this value is none";
}

static const char *want_duration(const Comparison *comparison, Test *test)
{
    const Literal *literal = &comparison->literal;
    bool is_zero = literal->is_number && !literal->number.whole && !literal->number.has_excess;
    test->number = literal->ns;
    if (comparison->relation == OPERATOR_LIKE)
        return NO_PATTERN;
    return literal->is_duration || is_zero ? NULL
                                           : "takes a time such as 10ms (ns, us, ms, s, m, h)";
}

const char *make_topic_test(const Comparison *comparison, Test *test)
{
    bool is_id = comparison->literal.is_number && comparison->relation != OPERATOR_LIKE;
    switch (comparison->topic) {
    case TOPIC_THREAD:
        *test = test_of(comparison, is_id ? PROBE_THREAD_ID : PROBE_THREAD_NAME);
        return NULL;
    case TOPIC_DURATION:
        *test = test_of(comparison, PROBE_DURATION);
        return want_duration(comparison, test);
    case TOPIC_LEVEL:
    case TOPIC_PID:
        *test = test_of(comparison, PROBE_PID);
        return want_number(comparison);
    default:
        *test = test_of(comparison, PROBE_MESSAGE);
        return want_text(comparison);
    }
}

static const char *test_bytes(Arena *arena, const Literal *literal, TdfMeaning meaning, Test *test)
{
    size_t size = strchr(literal->text, ':') ? sizeof(struct in6_addr) : sizeof(struct in_addr);
    void *address = arena_allocate(arena, size);
    const char *bytes = address;
    if (meaning != TDF_MEANING_IP ||
        inet_pton(size == sizeof(struct in_addr) ? AF_INET : AF_INET6, literal->text, address) != 1)
        bytes = read_hex_bytes(arena, literal->text, &size);
    if (!bytes)
        return meaning == TDF_MEANING_IP ? "takes an address such as 192.0.2.1, or ~ and a pattern"
                                         : "takes bytes in hex, such as 4100ff42";
    test->probe = PROBE_FIELD_BYTES;
    test->text = (Span){bytes, bytes + size};
    return NULL;
}

static const char *test_named(Arena *arena, const Comparison *comparison, const TdfField *field,
                              unsigned encoding, Test *test)
{
    const char *text = comparison->literal.text;
    TdfMeaning meaning = tdf_field_meaning(field);
    if (comparison->relation == OPERATOR_LIKE && strpbrk(text, "*?[")) {
        test->probe = PROBE_FIELD_TEXT;
        return NULL;
    }
    if (!find_constant(arena, field, encoding, text, &test->number))
        return meaning == TDF_MEANING_BOOL ? "is true or false" : "has no such value";
    if (comparison->relation == OPERATOR_LIKE) {
        test->probe = meaning == TDF_MEANING_FLAGS ? PROBE_FIELD_FLAGS : PROBE_FIELD_NUMBER;
        test->relation = OPERATOR_EQUAL;
    }
    if (meaning != TDF_MEANING_BOOL)
        return NULL;
    if (test->relation > OPERATOR_UNEQUAL)
        return "is true or false, and those have no order";
    if (test->number.whole) /* all but 0 is true */
        test->relation = test->relation == OPERATOR_EQUAL ? OPERATOR_UNEQUAL : OPERATOR_EQUAL;
    test->number = number_of(0, false);
    return NULL;
}

static const char *test_quantity(const Comparison *comparison, const TdfField *field, Test *test)
{
    static const uint64_t ns_per[UNIT_COUNT] = {[TDF_UNIT_MILLIS] = 1000000,
                                                [TDF_UNIT_MICROS] = 1000,
                                                [TDF_UNIT_NANOS] = 1,
                                                [TDF_UNIT_TICKSPAN] = 1};
    TdfUnit unit = tdf_field_unit(field);
    uint64_t ns = is_known_unit(unit) ? ns_per[unit] : 0;
    const char *fault = NULL;
    if (unit == TDF_UNIT_TICKSPAN)
        test->probe = PROBE_FIELD_TICKS;
    if (unit == TDF_UNIT_TICKSPAN || (ns && !comparison->literal.is_number)) {
        fault = want_duration(comparison, test);
        test->number = number_divided(test->number, ns);
    } else {
        fault = want_number(comparison);
    }
    /* So that a float which prints as 0.1 equals 0.1. */
    double real = test->number.real;
    if (tdf_field_type(field) == TDF_TYPE_FLOAT && real >= -(double)FLT_MAX &&
        real <= (double)FLT_MAX)
        test->number.real = (double)(float)real;
    return fault;
}

const char *make_field_test(Arena *arena, const Comparison *comparison, const TdfField *field,
                            unsigned encoding, Test *test)
{
    const Literal *literal = &comparison->literal;
    TdfType type = tdf_field_type(field);
    TdfMeaning meaning = tdf_field_meaning(field);
    bool is_like = comparison->relation == OPERATOR_LIKE;
    *test = test_of(comparison, PROBE_FIELD_NUMBER);
    if (type == TDF_TYPE_STRUCT)
        return "is a struct, so name one of its members after a dot";
    if (is_bytes_meaning(meaning) && !is_like)
        return test_bytes(arena, literal, meaning, test);
    if (is_string_type(type)) {
        test->probe = PROBE_FIELD_TEXT;
        return want_text(comparison);
    }
    if (meaning != TDF_MEANING_PLAIN && (is_like || !literal->is_number))
        return test_named(arena, comparison, field, encoding, test);
    if (type == TDF_TYPE_CHAR && (is_like || !literal->is_number)) {
        test->probe = PROBE_FIELD_TEXT;
        return is_like || literal->length == 1 ? NULL : "is one character";
    }
    return test_quantity(comparison, field, test);
}
