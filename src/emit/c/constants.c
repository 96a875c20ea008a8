/* Defines the constants of a module's enums and flags, and what holds them against a program's. */
#include "emit/c/emitter.h"

#include <inttypes.h>

static bool fits_int(int64_t value)
{
    return value >= INT32_MIN && value <= INT32_MAX;
}

/* Of the narrowest type, so that it passes the check of any specifier that can hold it. */
static const char *literal_of(Arena *arena, int64_t value)
{
    if (value == INT32_MIN)
        return "(-2147483647 - 1)";
    if (fits_int(value))
        return arena_format(arena, "%" PRId64, value);
    if (value > 0)
        return arena_format(arena, "UINT%d_C(0x%" PRIx64 ")", value <= UINT32_MAX ? 32 : 64,
                            (uint64_t)value);
    return arena_format(arena, "(-INT64_C(%" PRId64 ") - 1)", -(value + 1));
}

/* C's enumerators are ints, so wider constants are macros. */
static void emit_definitions(Emitter *emitter, const Annotations *type)
{
    const ConstantList *constants = &type->constants;
    bool is_enum = fits_int(constants->items[0].value) &&
                   fits_int(constants->items[constants->count - 1].value);
    /* In XML, an event may have the name of a type, and its struct has that tag. */
    if (is_enum && (emitter->module->flags & TDF_MODULE_EVENTS))
        emit(emitter, "enum {\n");
    else if (is_enum)
        emit(emitter, "enum $m_%s {\n", type->type_name);
    for (size_t i = 0; i < constants->count; i++) {
        const char *name = constants->items[i].name.text;
        const char *value = literal_of(emitter->arena, constants->items[i].value);
        if (is_enum)
            emit(emitter, "    $m_%s_%s = %s%s\n", type->type_name, name, value,
                 i + 1 < constants->count ? "," : "\n};");
        else
            emit(emitter, "#define $m_%s_%s (%s)\n", type->type_name, name, value);
    }
}

/* `pick` only pastes a name, so one that is also a macro is not expanded too early. */
static void emit_match_list(Emitter *emitter, const Annotations *type)
{
    emit(emitter, "#define ut_$m_knows_%s ~, ut_$m_match_%s\n", type->type_name, type->type_name);
    emit(emitter, "#define ut_$m_match_%s(pick, prefix, why)", type->type_name);
    for (size_t i = 0; i < type->constants.count; i++) {
        const char *name = type->constants.items[i].name.text;
        emit(emitter, "%s \\\n    pick($m_%s_%s, prefix, %s, %s)", i ? ";" : "", type->type_name,
             name, name, in_capitals(emitter->arena, name));
    }
    emit(emitter, "\n");
}

void emit_constants(Emitter *emitter)
{
    static const char *const matches_h[] = {
#include "src/emit/c/support/matches.inc"
        NULL,
    };
    TypeList types = module_types(emitter->module, emitter->arena);
    if (types.count == 0)
        return;
    emit(emitter, "\n/* The constants. */\n#include <stdint.h>\n");
    emit_quiet_mark(emitter);
    for (size_t i = 0; i < types.count; i++) {
        emit_definitions(emitter, types.items[i]);
        emit_match_list(emitter, types.items[i]);
        emit(emitter, "\n");
    }
    emit_lines(emitter, matches_h);
    emit(emitter,
         "#define ut_$m_as_typed(ours, prefix, name, upper) TDFC_MATCH(ours, prefix##name)\n"
         "#define ut_$m_in_capitals(ours, prefix, name, upper) TDFC_MATCH(ours, prefix##upper)\n"
         "#define ut_$m_in_scope(ours, scope, name, upper) TDFC_MATCH(ours, scope::name)\n"
         "#define ut_$m_unknown(type) \"module $m has no enum or flags named \" type\n");
    static const char *const forms[][2] = {
        {"", "as_typed"}, {"_UPPER", "in_capitals"}, {"_SCOPED", "in_scope"}};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        emit(emitter,
             "#define UT_$M_MATCH%s(type, prefix) \\\n"
             "    TDFC_MATCHER(ut_$m_knows_##type, TDFC_NO_MATCH)(ut_$m_%s, prefix, "
             "ut_$m_unknown(#type))\n",
             forms[i][0], forms[i][1]);
}
