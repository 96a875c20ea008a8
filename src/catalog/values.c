/* Reads a record's argument bytes into typed values. */
#include "base/bytes.h"
#include "catalog/message.h"
#include "format/wire.h"

typedef struct Reader {
    const uint8_t *cursor;
    size_t left;
    size_t pointer_size;
    bool big_endian;
    bool native;
} Reader;

static inline const uint8_t *take(Reader *reader, size_t size)
{
    if (size > reader->left)
        return NULL;
    reader->left -= size;
    reader->cursor += size;
    return reader->cursor - size;
}

static inline bool take_integer(Reader *reader, size_t size, uint64_t *value)
{
    const uint8_t *bytes = take(reader, size);
    if (bytes)
        *value = load_integer(bytes, size, reader->big_endian);
    return bytes != NULL;
}

static inline TdfValueClass read_integer(Reader *reader, const TypeInfo *type, Value *value,
                                         size_t size)
{
    if (!take_integer(reader, size, &value->integer))
        return TDF_VALUE_MISSING;
    uint64_t sign = (uint64_t)(type->value_class == TDF_VALUE_SIGNED) << (8 * size - 1);
    value->integer = (value->integer ^ sign) - sign;
    return type->value_class;
}

static inline TdfValueClass read_real(Reader *reader, const TypeInfo *type, Value *value)
{
    size_t size = type->size;
    uint64_t bits = 0;
    uint64_t remainder = 0;
    if (size == sizeof(float)) {
        if (!take_integer(reader, size, &bits))
            return TDF_VALUE_MISSING;
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        value->real = (double)single;
    } else {
        if (!take_integer(reader, sizeof bits, &bits) ||
            (size > sizeof bits && !take_integer(reader, sizeof remainder, &remainder)))
            return TDF_VALUE_MISSING;
        memcpy(&value->real, &bits, sizeof bits);
    }
    memcpy(&value->remainder, &remainder, sizeof remainder);
    return TDF_VALUE_REAL;
}

static inline TdfValueClass read_terminated_string(Reader *reader, Value *value)
{
    value->length = reader->left ? strnlen((const char *)reader->cursor, reader->left) : 0;
    value->string = (const char *)take(reader, value->length + 1);
    return value->string ? TDF_VALUE_STRING : TDF_VALUE_MISSING;
}

static inline TdfValueClass read_counted_string(Reader *reader, Value *value)
{
    uint64_t count;
    if (!take_integer(reader, sizeof(uint16_t), &count))
        return TDF_VALUE_MISSING;
    TdfValueClass found = TDF_VALUE_STRING;
    if (reader->native && count == STRING_IS_NULL)
        return TDF_VALUE_NULL_STRING;
    if (reader->native && (count & STRING_CUT_BIT)) {
        found = TDF_VALUE_CUT_STRING;
        count -= STRING_CUT_BIT;
    } else if (count > INT16_MAX && count > reader->left) {
        count = 0; /* OMR stores a negative precision, and then no bytes */
    }
    value->string = (const char *)take(reader, count);
    if (!value->string)
        return TDF_VALUE_MISSING;
    value->length = count;
    return found;
}

static inline bool read_star(Reader *reader, bool present, int32_t *amount)
{
    uint64_t bits = 0;
    bool read = !present || take_integer(reader, sizeof *amount, &bits);
    *amount = (int32_t)(uint32_t)bits;
    return read;
}

static inline TdfValueClass read_stored(Reader *reader, const TypeInfo *type, Value *value)
{
    switch (type->storage) {
    case STORAGE_POINTER:
        return reader->pointer_size == 8 ? read_integer(reader, type, value, 8)
                                         : read_integer(reader, type, value, 4);
    case '4':
        return read_integer(reader, type, value, 4);
    case 's':
        return reader->native ? read_counted_string(reader, value)
                              : read_terminated_string(reader, value);
    case 'c':
        return read_counted_string(reader, value);
    default:
        return type->value_class == TDF_VALUE_REAL ? read_real(reader, type, value)
                                                   : read_integer(reader, type, value, type->size);
    }
}

/* Returns false if the bytes have run out. OMR's engine records neither stars nor long doubles. */
static inline bool read_value(Reader *reader, const ValuePlan *plan, Value *value)
{
    char storage = plan->type->storage;
    value->value_class = TDF_VALUE_MISSING;
    if (!storage || (storage == 'D' && !reader->native))
        return true;
    if (plan->stars) {
        unsigned stars = reader->native ? plan->stars : 0;
        if (!read_star(reader, stars & TDF_FIELD_STAR_WIDTH, &value->width) ||
            !read_star(reader, stars & TDF_FIELD_STAR_PRECISION, &value->precision))
            return false;
    }
    value->value_class = read_stored(reader, plan->type, value);
    return value->value_class != TDF_VALUE_MISSING;
}

static inline Reader reader_of(unsigned encoding, const void *bytes, size_t size)
{
    return (Reader){
        .cursor = bytes,
        .left = size,
        .pointer_size = encoding & TDF_ENCODING_POINTER_32 ? 4 : 8,
        .big_endian = encoding & TDF_ENCODING_BIG_ENDIAN,
        .native = encoding & TDF_ENCODING_NATIVE,
    };
}

static inline TdfStatus status_of(const Plan *plan, const Reader *reader, bool is_complete)
{
    if (plan->template_is_bad)
        return TDF_ERROR_TEMPLATE;
    if (!is_complete)
        return TDF_ERROR_TOO_FEW_BYTES;
    return reader->left ? TDF_ERROR_TOO_MANY_BYTES : TDF_OK;
}

__attribute__((flatten)) TdfStatus tdf_message_read(TdfMessage *message, unsigned encoding,
                                                    const void *bytes, size_t size)
{
    Reader reader = reader_of(encoding, bytes, size);
    message->encoding = encoding;
    message->has_removed = false;
    Value *value = message->values + message->plan->first_value;
    Value *end = message->values + PREFIX_COUNT + message->plan->field_count;
    for (const ValuePlan *plan = message->plan->values + message->plan->first_value;
         value < end && read_value(&reader, plan, value); plan++)
        value++;
    bool complete = value == end;
    for (; value < end; value++)
        value->value_class = TDF_VALUE_MISSING;
    return status_of(message->plan, &reader, complete);
}

TdfStatus tdf__read_without(TdfMessage *message, unsigned encoding, const void *bytes, size_t size,
                            const FieldSet *removed, const uint8_t **starts)
{
    const Plan *plan = message->plan;
    Reader reader = reader_of(encoding, bytes, size);
    message->encoding = encoding;
    message->has_removed = true;
    message->removed = *removed;
    bool complete = true;
    uint32_t count = PREFIX_COUNT + plan->field_count;
    for (uint32_t i = 0; i < count; i++) {
        if (starts)
            starts[i] = reader.cursor;
        message->values[i].value_class = TDF_VALUE_MISSING;
        if (complete && (i < PREFIX_COUNT || !field_set_has(removed, i - PREFIX_COUNT)))
            complete = read_value(&reader, &plan->values[i], &message->values[i]);
    }
    if (starts)
        starts[count] = reader.cursor;
    return status_of(plan, &reader, complete);
}

TdfValueClass tdf_message_class(const TdfMessage *message, uint32_t field)
{
    return field < message->plan->field_count ? field_value(message, field)->value_class
                                              : TDF_VALUE_MISSING;
}

int64_t tdf_message_signed(const TdfMessage *message, uint32_t field)
{
    bool is_signed = tdf_message_class(message, field) == TDF_VALUE_SIGNED;
    return is_signed ? (int64_t)field_value(message, field)->integer : 0;
}

static uint64_t unsigned_of(const Value *value)
{
    return value->value_class == TDF_VALUE_UNSIGNED ? value->integer : 0;
}

uint64_t tdf_message_unsigned(const TdfMessage *message, uint32_t field)
{
    return field < message->plan->field_count ? unsigned_of(field_value(message, field)) : 0;
}

double tdf_message_real(const TdfMessage *message, uint32_t field)
{
    bool is_real = tdf_message_class(message, field) == TDF_VALUE_REAL;
    return is_real ? field_value(message, field)->real : 0;
}

static const char *string_of(const Value *value, size_t *length)
{
    bool has_text = value && (value->value_class == TDF_VALUE_STRING ||
                              value->value_class == TDF_VALUE_CUT_STRING);
    *length = has_text ? value->length : 0;
    return has_text ? value->string : NULL;
}

const char *tdf_message_string(const TdfMessage *message, uint32_t field, size_t *length)
{
    return string_of(field < message->plan->field_count ? field_value(message, field) : NULL,
                     length);
}

uint64_t tdf_message_duration(const TdfMessage *message)
{
    return unsigned_of(prefix_of(message, PREFIX_DURATION));
}

const char *tdf_message_site_file(const TdfMessage *message, size_t *length)
{
    return string_of(prefix_of(message, PREFIX_SITE_FILE), length);
}

const char *tdf_message_site_function(const TdfMessage *message, size_t *length)
{
    return string_of(prefix_of(message, PREFIX_SITE_FUNCTION), length);
}

uint32_t tdf_message_site_line(const TdfMessage *message)
{
    return (uint32_t)unsigned_of(prefix_of(message, PREFIX_SITE_LINE));
}
