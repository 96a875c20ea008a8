#include "catalog/meaning.h"

#include "catalog/numbering.h"

#include <arpa/inet.h>
#include <sys/socket.h>

enum { MOST_BITS = 64 };

static uint64_t width_mask(const TdfMessage *message, uint32_t field)
{
    unsigned size = field_plan(message->plan, field)->type->size;
    if (!size)
        size = message->encoding & TDF_ENCODING_POINTER_32 ? 4 : 8;
    return UINT64_MAX >> (MOST_BITS - 8 * size);
}

uint64_t tdf__value_bits(const TdfMessage *message, uint32_t field)
{
    return field_value(message, field)->integer & width_mask(message, field);
}

static int64_t sign_extended(uint64_t value, uint64_t mask)
{
    return (int64_t)(value & ~(mask >> 1) ? value | ~mask : value);
}

/* A specifier may take the sign otherwise than the constant does, as with -1 under %x. */
static const char *constant_name(const TdfField *field, uint64_t value, uint64_t mask)
{
    const TdfConstant *constant = tdf_field_find_constant(field, (int64_t)value);
    if (!constant)
        constant = tdf_field_find_constant(field, value & ~mask ? (int64_t)(value & mask)
                                                                : sign_extended(value, mask));
    return constant ? tdf_constant_name(constant) : NULL;
}

const char *tdf_message_value_name(const TdfMessage *message, uint32_t field)
{
    TdfValueClass value_class = tdf_message_class(message, field);
    if (value_class != TDF_VALUE_SIGNED && value_class != TDF_VALUE_UNSIGNED)
        return NULL;
    uint64_t value = field_value(message, field)->integer;
    uint64_t mask = width_mask(message, field);
    switch (field_plan(message->plan, field)->meaning) {
    case TDF_MEANING_ENUM:
        return constant_name(tdf_tracepoint_field(message->plan->tracepoint, field), value, mask);
    case TDF_MEANING_ERRNO: /* an unsigned byte is too small to hold either sign */
        return tdf__errno_name(message->encoding,
                               mask > UINT8_MAX ? sign_extended(value, mask) : (int64_t)value);
    case TDF_MEANING_SIGNAL:
        return tdf__signal_name(message->encoding, (int64_t)value);
    default:
        return NULL;
    }
}

/*
 * The constants that make up a value, the greatest first. Each has a bit that no earlier one has.
 */
typedef struct FlagSet {
    const TdfConstant *members[MOST_BITS];
    size_t count;
    uint64_t unnamed;
} FlagSet;

/* A constant is greater than its parts as an unsigned number, so it gets the first pick. */
static void choose_flags(FlagSet *set, const TdfField *field, uint64_t value, uint64_t mask)
{
    uint32_t count = 0;
    uint32_t negatives = 0;
    for (const TdfConstant *constant; (constant = tdf_field_constant(field, count)); count++)
        negatives += tdf_constant_value(constant) < 0;
    set->count = 0;
    set->unnamed = value;
    for (uint32_t rank = count; rank-- > 0 && set->unnamed;) {
        const TdfConstant *constant = tdf_field_constant(field, (negatives + rank) % count);
        int64_t declared = tdf_constant_value(constant);
        uint64_t bits = declared < 0 ? (uint64_t)declared & mask : (uint64_t)declared;
        if (!(bits & ~value) && (bits & set->unnamed)) {
            set->members[set->count++] = constant;
            set->unnamed &= ~bits;
        }
    }
}

static bool print_name(Printer *printer, const char *name)
{
    if (name)
        print_string(printer, name);
    return name != NULL;
}

static bool print_flags(Printer *printer, const TdfField *field, uint64_t value, uint64_t mask)
{
    if (!value)
        return print_name(printer, constant_name(field, 0, mask));
    FlagSet set;
    choose_flags(&set, field, value, mask);
    if (!set.count)
        return false;
    while (set.count--) {
        print_string(printer, tdf_constant_name(set.members[set.count]));
        if (set.count || set.unnamed)
            print_string(printer, "|");
    }
    if (set.unnamed)
        tdf__print_hex(printer, set.unnamed);
    return true;
}

static void print_blob(Printer *printer, const Value *value)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < value->length; i++) {
        uint8_t byte = (uint8_t)value->string[i];
        print_bytes(printer, (char[]){digits[byte >> 4], digits[byte & 15]}, 2);
    }
    if (value->value_class == TDF_VALUE_CUT_STRING)
        print_string(printer, TDF_CUT_MARK);
}

static bool print_address(Printer *printer, const Value *value)
{
    struct in6_addr aligned;
    char text[INET6_ADDRSTRLEN];
    bool is_short = value->length == sizeof(struct in_addr);
    if (value->value_class != TDF_VALUE_STRING || (!is_short && value->length != sizeof aligned))
        return false;
    memcpy(&aligned, value->string, value->length);
    return print_name(printer,
                      inet_ntop(is_short ? AF_INET : AF_INET6, &aligned, text, sizeof text));
}

bool tdf__print_meaning(Printer *printer, const TdfMessage *message, uint32_t field)
{
    const Value *value = field_value(message, field);
    if (value->value_class == TDF_VALUE_MISSING || value->value_class == TDF_VALUE_NULL_STRING)
        return false;
    TdfMeaning meaning = field_plan(message->plan, field)->meaning;
    switch (meaning) {
    case TDF_MEANING_FLAGS:
        return print_flags(printer, tdf_tracepoint_field(message->plan->tracepoint, field),
                           tdf__value_bits(message, field), width_mask(message, field));
    case TDF_MEANING_BOOL:
        return print_name(printer, value->integer ? "true" : "false");
    case TDF_MEANING_BLOB:
    case TDF_MEANING_IP:
        if (meaning == TDF_MEANING_BLOB || !print_address(printer, value))
            print_blob(printer, value);
        return true;
    default:
        return print_name(printer, tdf_message_value_name(message, field));
    }
}
