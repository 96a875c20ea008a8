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

uint64_t condition_parameters(const char *condition)
{
    uint64_t used = 0;
    while (*condition) {
        const char *word = condition;
        while (is_word_char(*condition))
            condition++;
        if (condition == word) {
            const char *comment_end = starts_with(word, "/*") ? strstr(word + 2, "*/") : NULL;
            condition = comment_end ? comment_end : word + 1;
            continue;
        }
        const char *digits = word + 1;
        uint64_t n;
        if (*word == 'P' && *digits != '0' && scan_number(&digits, UINT32_MAX, &n) &&
            digits == condition)
            used |= UINT64_C(1) << ((n < MAX_SPECIFIERS ? n : MAX_SPECIFIERS) - 1);
    }
    return used;
}

size_t condition_arity(const char *condition)
{
    uint64_t used = condition_parameters(condition);
    return used ? 64 - (size_t)__builtin_clzll(used) : 0;
}

size_t macro_arity(const Tracepoint *tracepoint)
{
    if (tracepoint->condition.text)
        return takes_thread(tracepoint) + condition_arity(tracepoint->condition.text);
    Arguments arguments;
    template_arguments(tracepoint, &arguments);
    return takes_thread(tracepoint) + arguments.count;
}

void record_storage(const Tracepoint *tracepoint, Storage *storage)
{
    char *letter = storage->letters;
    if (tracepoint->flags & TDF_TRACEPOINT_TIMED)
        *letter++ = 'T';
    if (tracepoint->flags & TDF_TRACEPOINT_STACK_TRACE)
        *letter++ = 'S';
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
    return XXH64(storage.letters, strlen(storage.letters), fingerprint);
}

uint64_t module_fingerprint(const Module *module)
{
    uint64_t fingerprint = fingerprint_start(module);
    for (size_t i = 0; i < module->tracepoints.count; i++)
        fingerprint = fingerprint_add(fingerprint, &module->tracepoints.items[i]);
    return module->tracepoints.count ? fingerprint : 0;
}
