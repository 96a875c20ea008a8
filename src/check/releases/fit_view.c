#include "check/releases/fit_view.h"

#include "base/text.h"
#include "model/signature.h"

static const Tracepoint *tracepoint_at(const void *source, uint32_t number)
{
    return &((const Module *)source)->tracepoints.items[number];
}

static uint64_t fingerprint_of(const void *source, uint32_t count)
{
    uint64_t fingerprint = fingerprint_start(source);
    for (uint32_t i = 0; i < count; i++)
        fingerprint = fingerprint_add(fingerprint, tracepoint_at(source, i));
    return fingerprint;
}

static const char *name_at(const void *source, uint32_t number)
{
    return tracepoint_at(source, number)->name.text;
}

static FitUse use_at(const void *source, uint32_t number)
{
    if (!is_live(tracepoint_at(source, number)))
        return FIT_USE_OBSOLETE;
    return ((const Module *)source)->flags & TDF_MODULE_FROM_TEXT ? FIT_USE_UNKNOWN : FIT_USE_LIVE;
}

static uint64_t storage_at(const void *source, uint32_t number)
{
    return fingerprint_add(0, tracepoint_at(source, number));
}

static uint64_t add_words(uint64_t digest, const char *text)
{
    return text ? tdf__fit_add_words(digest, text, strlen(text)) : digest;
}

static uint64_t template_wording(const char *template)
{
    uint64_t digest = 0;
    for (Piece piece = tdf__template_piece(template);
         piece.kind == PIECE_TEXT || piece.kind == PIECE_SPECIFIER;
         piece = tdf__template_piece(piece.end))
        if (piece.kind == PIECE_TEXT)
            digest = tdf__fit_add_words(digest, piece.text, piece.length);
    return digest;
}

/* An event's words are its label and its fields' names, and an assertion's are its condition. */
static FitWording wording_at(const void *source, uint32_t number)
{
    const Tracepoint *tracepoint = tracepoint_at(source, number);
    if (((const Module *)source)->flags & TDF_MODULE_EVENTS) {
        uint64_t digest = add_words(0, tracepoint->label);
        for (size_t i = 0; i < tracepoint->fields.count; i++)
            digest = add_words(digest, tracepoint->fields.items[i].name.text);
        return (FitWording){FIT_WORDS_EVENT, digest};
    }
    if (tracepoint->kind == TDF_KIND_ASSERT) {
        const char *condition = tracepoint->condition.text;
        return (FitWording){condition ? FIT_WORDS_MESSAGE : FIT_WORDS_UNKNOWN,
                            add_words(0, condition)};
    }
    if (!tracepoint->template.text)
        return (FitWording){FIT_WORDS_NONE, 0};
    return (FitWording){FIT_WORDS_MESSAGE, template_wording(tracepoint->template.text)};
}

static uint32_t field_count_at(const void *source, uint32_t number)
{
    return (uint32_t)tracepoint_at(source, number)->fields.count;
}

/* Without Args=, as in every text catalog, arguments are called arg1, arg2 and so on. */
static bool is_default_name(const char *name, uint32_t index)
{
    uint64_t number;
    return starts_with(name, "arg") && parse_number(name + strlen("arg"), UINT32_MAX, &number) &&
           number == (uint64_t)index + 1;
}

static FitField field_at(const void *source, uint32_t number, uint32_t index)
{
    const Tracepoint *tracepoint = tracepoint_at(source, number);
    const Field *field = &tracepoint->fields.items[index];
    bool is_unnamed = tracepoint->template.text && is_default_name(field->name.text, index);
    return (FitField){.name = is_unnamed ? NULL : field->name.text,
                      .unit = field->unit,
                      .meaning = field_meaning(field),
                      .type_name = field->annotations->type_name,
                      .is_struct = field->type == TDF_TYPE_STRUCT,
                      .member_count = field->member_count,
                      .constant_count = (uint32_t)field->annotations->constants.count};
}

static FitConstant constant_at(const void *source, uint32_t number, uint32_t field, uint32_t index)
{
    const Annotations *annotations = tracepoint_at(source, number)->fields.items[field].annotations;
    const Constant *constant = &annotations->constants.items[index];
    return (FitConstant){constant->name.text, constant->value};
}

FitModule fit_view(const Module *module)
{
    return (FitModule){.source = module,
                       .count = (uint32_t)module->tracepoints.count,
                       .fingerprint = fingerprint_of,
                       .name = name_at,
                       .use = use_at,
                       .storage = storage_at,
                       .wording = wording_at,
                       .field_count = field_count_at,
                       .field = field_at,
                       .constant = constant_at};
}
