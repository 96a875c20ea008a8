/*
 * A field may have the name of any macro, such as st_mtime, and which macros exist is known only
 * to the user's compiler. So code that names members stands between a push_macro and an #undef for
 * each name, and a pop_macro. Where the macro is in force, the user calls the member's setter.
 */
#include "emit/c/members.h"

#include "base/map.h"
#include "base/text.h"

/*
 * A macro of libc that only gives another identifier. It stays in force once its header has been
 * read, so that it renames the member and the user's `event.name` alike.
 */
typedef struct Alias {
    const char *name;
    const char *replacement;
    const char *header_guard;
} Alias;

static const Alias aliases[] = {
    {"basename", "__xpg_basename", "_LIBGEN_H"}, {"d_fileno", "d_ino", "_DIRENT_H"},
    {"direct", "dirent", "_SYS_DIR_H"},          {"msg_cbytes", "__msg_cbytes", "_SYS_MSG_H"},
    {"p_class", "__p_class", "_RESOLV_H_"},      {"p_option", "__p_option", "_RESOLV_H_"},
    {"p_query", "__p_query", "_RESOLV_H_"},      {"p_rcode", "__p_rcode", "_RESOLV_H_"},
    {"p_time", "__p_time", "_RESOLV_H_"},        {"p_type", "__p_type", "_RESOLV_H_"},
    {"rt_mss", "rt_mtu", "_NET_ROUTE_H"},
};

typedef struct ShieldedName {
    const char *text;
    const Alias *alias; /* that is left in force, or NULL */
} ShieldedName;

typedef struct Shield {
    Map by_text;
    ARRAY_OF(ShieldedName *) names;
} Shield;

static const Alias *alias_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (same_text(name, aliases[i].name))
            return &aliases[i];
    return NULL;
}

static bool has_member(Members members, const char *name)
{
    for (const Field *field = members.first; field < members.end; field = after(field))
        if (same_text(field->name.text, name))
            return true;
    return false;
}

static ShieldedName *add_name(Shield *shield, const char *text)
{
    Arena *arena = shield->by_text.arena;
    void **slot = map_slot(&shield->by_text, text, strlen(text));
    if (!*slot) {
        ShieldedName *name = ARENA_NEW(arena, ShieldedName, 1);
        *name = (ShieldedName){arena_copy(arena, text, strlen(text)), alias_named(text)};
        *slot = *ARRAY_ADD(arena, &shield->names) = name;
    }
    return *slot;
}

static void add_members(const Emitter *emitter, Members members, Shield *shield, Buffer *setter)
{
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        const char *member = member_name(emitter, field);
        if (!starts_with(member, "TDF_") && !starts_with(member, "TDFRT_")) {
            ShieldedName *name = add_name(shield, member);
            if (name->alias && has_member(members, name->alias->replacement))
                name->alias = NULL;
        }
        setter->length = 0;
        buffer_add_string(setter, "set_");
        buffer_add_string(setter, field->name.text);
        add_name(shield, buffer_string(setter));
        add_members(emitter, members_of(field), shield, setter);
    }
}

void emit_shielded(Emitter *emitter, void (*emit_code)(Emitter *emitter))
{
    Shield shield = {.by_text = {.arena = emitter->arena}};
    Buffer setter = {0};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++)
        add_members(emitter, fields_of(&emitter->module->tracepoints.items[i]), &shield, &setter);
    buffer_free(&setter);

    if (shield.names.count)
        emit(emitter,
             "\n/* Macros with the names of fields are set aside until the pop_macro. */\n");
    for (size_t i = 0; i < shield.names.count; i++) {
        const ShieldedName *name = shield.names.items[i];
        emit(emitter, "#pragma push_macro(\"%s\")\n#if defined(%s)", name->text, name->text);
        if (name->alias)
            emit(emitter, " && !defined(%s)", name->alias->header_guard);
        emit(emitter, "\n#undef %s\n#endif\n", name->text);
    }
    emit_code(emitter);
    for (size_t i = 0; i < shield.names.count; i++)
        emit(emitter, "%s#pragma pop_macro(\"%s\")\n", i ? "" : "\n", shield.names.items[i]->text);
}

void emit_type(Emitter *emitter, const Field *field)
{
    if (field->type == TDF_TYPE_STRUCT)
        emit(emitter, "$m_%s ", field->annotations->type_name);
    else
        emit(emitter, "%s%s", tdf__type(field->type)->c_type,
             is_string_type(field->type) ? "" : " ");
}

/* Marks a name of the header, less its M_. Returns whether it was free. */
static bool claim(Map *names, const char *name)
{
    return map_mark(names, name, strlen(name));
}

/* Those that a setter's could equal. */
static Map claim_other_names(const Emitter *emitter)
{
    static const char *const suffixes[] = {"",        "_is_enabled", "_begin", "_should_commit",
                                           "_commit", "_commit_at",  "_emit",  "_emit_at"};
    Arena *arena = emitter->arena;
    Map names = {.arena = arena};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *event = &emitter->module->tracepoints.items[i];
        for (size_t s = 0; s < COUNT_OF(suffixes) && strstr(event->name.text, "_set"); s++)
            claim(&names, arena_format(arena, "%s%s", event->name.text, suffixes[s]));
        for (size_t f = 0; f < event->fields.count; f++)
            if (event->fields.items[f].annotations->type_name)
                claim(&names, event->fields.items[f].annotations->type_name);
    }
    TypeList types = module_types(emitter->module, arena);
    for (size_t t = 0; t < types.count; t++)
        for (size_t i = 0; i < types.items[t]->constants.count; i++)
            claim(&names, arena_format(arena, "%s_%s", types.items[t]->type_name,
                                       types.items[t]->constants.items[i].name.text));
    return names;
}

static void emit_setters_of(Emitter *emitter, const char *owner, Members members, Map *names,
                            Map *structs)
{
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        const char *name = arena_format(emitter->arena, "%s_set_%s", owner, field->name.text);
        while (!claim(names, name))
            name = arena_format(emitter->arena, "%s_", name);
        emit(emitter, "TDFC_INLINE void $m_%s($m_%s *tdfc_object, ", name, owner);
        emit_type(emitter, field);
        emit(emitter, "tdfc_value) { tdfc_object->%s = tdfc_value; }\n",
             member_name(emitter, field));
        if (field->type == TDF_TYPE_STRUCT && claim(structs, field->annotations->type_name))
            emit_setters_of(emitter, field->annotations->type_name, members_of(field), names,
                            structs);
    }
}

void emit_c_setters(Emitter *emitter)
{
    Map names = claim_other_names(emitter);
    Map structs = {.arena = emitter->arena};
    emit(emitter, "\n");
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++) {
        const Tracepoint *event = &emitter->module->tracepoints.items[i];
        emit_setters_of(emitter, event->name.text, fields_of(event), &names, &structs);
    }
}
