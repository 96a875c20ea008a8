#include "model/model.h"

#include "base/bounds.h"
#include "base/map.h"

Module *module_new(Arena *arena, Source *source, Origin origin)
{
    Module *module = ARENA_NEW(arena, Module, 1);
    module->name.location = whole_file(source);
    module->catalog_name = (Name){DEFAULT_CATALOG_NAME, whole_file(source)};
    module->origin = origin;
    return module;
}

Tracepoint *module_add_tracepoint(Arena *arena, Module *module, Name name, TdfKind kind)
{
    uint32_t number = (uint32_t)module->tracepoints.count;
    Tracepoint *tracepoint = ARRAY_ADD(arena, &module->tracepoints);
    *tracepoint =
        (Tracepoint){.name = name, .number = number, .kind = kind, .level = DEFAULT_LEVEL};
    if (kind == TDF_KIND_SPAN)
        tracepoint->flags = TDF_TRACEPOINT_TIMED;
    return tracepoint;
}

Field *tracepoint_add_field(Arena *arena, Tracepoint *tracepoint, Name name, TdfType type)
{
    static const Annotations none;
    Field *field = ARRAY_ADD(arena, &tracepoint->fields);
    *field = (Field){.name = name, .type = type, .annotations = &none};
    return field;
}

bool has_counted_string(const Tracepoint *tracepoint)
{
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        if (tracepoint->fields.items[i].type == TDF_TYPE_COUNTED_STRING)
            return true;
    return false;
}

static const char *default_field_name(Arena *arena, const Tracepoint *tracepoint)
{
    static const char *const of_assertion[] = {"file", "line", "condition"};
    static const char *const first_few[] = {"arg1", "arg2", "arg3", "arg4", "arg5", "arg6"};
    size_t index = tracepoint->fields.count;
    if (tracepoint->kind == TDF_KIND_ASSERT && index < COUNT_OF(of_assertion))
        return of_assertion[index];
    return index < COUNT_OF(first_few) ? first_few[index]
                                       : arena_format(arena, "arg%zu", index + 1);
}

static void set_specifier(Field *field, const char *template, const Piece *piece)
{
    field->specifier = piece->specifier;
    field->template_begin = (uint32_t)(piece->begin - template);
    field->template_end = (uint32_t)(piece->end - template);
}

bool tracepoint_add_template_fields(Arena *arena, Tracepoint *tracepoint)
{
    const char *template = tracepoint->template.text;
    size_t most = 0;
    for (const char *c = template; most < MAX_SPECIFIERS && (c = strchr(c, '%')); c++)
        most++;
    ARRAY_RESERVE(arena, &tracepoint->fields, most);
    for (Piece piece = tdf__template_piece(template); piece.kind != PIECE_END;
         piece = tdf__template_piece(piece.end)) {
        if (piece.kind == PIECE_TEXT)
            continue;
        if (piece.kind == PIECE_BAD || tracepoint->fields.count == MAX_SPECIFIERS)
            return false;
        Name name = {default_field_name(arena, tracepoint), tracepoint->name.location};
        Field *field = tracepoint_add_field(arena, tracepoint, name, piece.specifier.type);
        field->flags = specifier_field_flags(&piece.specifier);
        set_specifier(field, template, &piece);
    }
    return true;
}

static bool suits(const Specifier *specifier, const Field *field)
{
    unsigned stars = field->flags & (TDF_FIELD_STAR_WIDTH | TDF_FIELD_STAR_PRECISION);
    return specifier->type == field->type && specifier_field_flags(specifier) == stars;
}

bool tracepoint_bind_template(Tracepoint *tracepoint)
{
    const char *template = tracepoint->template.text;
    size_t bound = 0;
    for (Piece piece = tdf__template_piece(template); piece.kind != PIECE_END;
         piece = tdf__template_piece(piece.end)) {
        if (piece.kind == PIECE_TEXT)
            continue;
        if (piece.kind == PIECE_BAD || bound == tracepoint->fields.count ||
            bound == MAX_SPECIFIERS || !suits(&piece.specifier, &tracepoint->fields.items[bound]))
            return false;
        set_specifier(&tracepoint->fields.items[bound++], template, &piece);
    }
    return bound == tracepoint->fields.count;
}

Location template_location(const Tracepoint *tracepoint, size_t begin, size_t end)
{
    Location whole = tracepoint->template.location;
    if (!is_located(whole))
        return tracepoint->name.location;
    return (Location){whole.source, whole.begin + (uint32_t)begin, whole.begin + (uint32_t)end};
}

Location specifier_location(const Tracepoint *tracepoint, const Field *field)
{
    return template_location(tracepoint, field->template_begin, field->template_end);
}

const char *specifier_text(Arena *arena, const Tracepoint *tracepoint, const Field *field)
{
    return arena_copy(arena, tracepoint->template.text + field->template_begin,
                      field->template_end - field->template_begin);
}

static void add_type(TypeList *types, Map *seen, const Annotations *type)
{
    if (type->constants.count && type->type_name && !map_add(seen, type->type_name, type))
        *ARRAY_ADD(seen->arena, types) = type;
}

TypeList module_types(const Module *module, Arena *arena)
{
    Map seen = {.arena = arena};
    TypeList types = {0};
    for (size_t i = 0; i < module->declared_types.count; i++)
        add_type(&types, &seen, module->declared_types.items[i]);
    for (size_t i = 0; i < module->tracepoints.count; i++) {
        const Tracepoint *tracepoint = &module->tracepoints.items[i];
        for (size_t f = 0; f < tracepoint->fields.count; f++)
            add_type(&types, &seen, tracepoint->fields.items[f].annotations);
    }
    return types;
}

static int compare_modules(const void *a, const void *b)
{
    return strcmp((*(Module *const *)a)->name.text, (*(Module *const *)b)->name.text);
}

void sort_modules(ModuleList *modules)
{
    ARRAY_SORT(modules, compare_modules);
}
