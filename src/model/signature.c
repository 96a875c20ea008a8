#include "model/signature.h"

#include "base/hash.h"
#include "base/text.h"

void template_arguments(const Tracepoint *tracepoint, Arguments *arguments)
{
    arguments->count = 0;
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const Field *field = &tracepoint->fields.items[i];
        if (field->specifier.width == AMOUNT_STAR)
            arguments->items[arguments->count++] = (Argument){field, ROLE_WIDTH};
        if (field->specifier.precision == AMOUNT_STAR)
            arguments->items[arguments->count++] = (Argument){field, ROLE_PRECISION};
        arguments->items[arguments->count++] = (Argument){field, ROLE_VALUE};
    }
}

const char *skip_comment_or_literal(const char *text)
{
    if (starts_with(text, "/*")) {
        const char *end = strstr(text + 2, "*/");
        return end ? end + 1 : NULL;
    }
    if (*text != '"' && *text != '\'')
        return text;
    for (const char *c = text + 1; *c; c++) {
        if (*c == *text)
            return c;
        c += *c == '\\' && c[1];
    }
    return NULL;
}

ConditionParameters condition_parameters(const char *condition)
{
    ConditionParameters found = {0};
    for (const char *c = condition; c && *c;) {
        const char *word = c;
        while (is_word_char(*c))
            c++;
        if (c == word) {
            c = skip_comment_or_literal(c);
            c = c ? c + 1 : NULL;
            continue;
        }
        const char *digits = word + 1;
        uint64_t n;
        if (*word != 'P' || *digits == '0' || !scan_number(&digits, UINT32_MAX, &n) || digits != c)
            continue;
        if (n >= 1 && n <= MAX_SPECIFIERS) {
            found.used |= UINT64_C(1) << (n - 1);
            found.count = n > found.count ? n : found.count;
        } else {
            found.past_limit = true;
        }
    }
    return found;
}

size_t macro_arity(const Tracepoint *tracepoint)
{
    if (tracepoint->condition.text)
        return takes_thread(tracepoint) + condition_parameters(tracepoint->condition.text).count;
    Arguments arguments;
    template_arguments(tracepoint, &arguments);
    size_t span = tracepoint->kind == TDF_KIND_SPAN;
    return takes_thread(tracepoint) + span + arguments.count;
}

const char *macro_suffix(Macro macro)
{
    static const char *const suffixes[MACRO_COUNT] = {"", "_begin", "_scope"};
    return suffixes[macro];
}

void record_storage(const Tracepoint *tracepoint, Storage *storage)
{
    char *letter = storage->letters;
    for (PrefixIndex i = 0; i < PREFIX_COUNT; i++)
        if ((tracepoint->flags & prefix_value(i)->flag) && prefix_value(i)->letter)
            *letter++ = prefix_value(i)->letter;
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const Field *field = &tracepoint->fields.items[i];
        if (field->flags & TDF_FIELD_STAR_WIDTH)
            *letter++ = '*';
        if (field->flags & TDF_FIELD_STAR_PRECISION)
            *letter++ = '.';
        if (field->type != TDF_TYPE_STRUCT)
            *letter++ = tdf__type(field->type)->storage;
    }
    *letter = '\0';
    storage->length = (size_t)(letter - storage->letters);
}

bool same_storage(const Tracepoint *a, const Tracepoint *b)
{
    Storage first;
    Storage second;
    record_storage(a, &first);
    record_storage(b, &second);
    return same_text(first.letters, second.letters);
}

uint64_t fingerprint_start(const Module *module)
{
    return XXH64(module->name.text, strlen(module->name.text), 0);
}

uint64_t fingerprint_add(uint64_t fingerprint, const Tracepoint *tracepoint)
{
    Storage storage;
    record_storage(tracepoint, &storage);
    return XXH64(storage.letters, storage.length, fingerprint);
}

uint64_t module_fingerprint(const Module *module)
{
    uint64_t fingerprint = fingerprint_start(module);
    for (size_t i = 0; i < module->tracepoints.count; i++)
        fingerprint = fingerprint_add(fingerprint, &module->tracepoints.items[i]);
    return module->tracepoints.count ? fingerprint : 0;
}

const char *describe_arguments(Arena *arena, const Tracepoint *tracepoint)
{
    Buffer list = {0};
    if (tracepoint->flags & TDF_TRACEPOINT_TIMED)
        buffer_add_string(&list, ", duration");
    if (tracepoint->flags & TDF_TRACEPOINT_STACK_TRACE)
        buffer_add_string(&list, ", call site");
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const Field *field = &tracepoint->fields.items[i];
        buffer_format(&list, ", %s",
                      tracepoint->template.text ? specifier_text(arena, tracepoint, field)
                                                : tdf_type_name(field->type));
    }
    const char *text = buffer_finish(&list, arena);
    return *text ? text + strlen(", ") : text;
}

bool has_known_arguments(const Tracepoint *tracepoint)
{
    return !tracepoint->broken || tracepoint->template_intact;
}
