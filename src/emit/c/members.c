/*
 * A field may have the name of one of libc's macros, such as st_mtime. So code that names such
 * members stands between a push_macro and an #undef for each, and a pop_macro. Where the macro is
 * in force, the user calls the member's setter.
 *
 * Other macros stay in force. One that only renames, as `#define free my_free` does, must reach the
 * member and the user's `event.free` alike, and the preprocessor cannot tell it from the rest.
 */
#include "emit/c/members.h"

#include "base/map.h"
#include "base/text.h"

/* How the macros of glibc, musl and the compilers start that neither are reserved nor only rename.
 */
static bool may_be_macro_of_libc(const char *name)
{
    static const char *const starts[] = {"arp_",    "dq_",
                                         "h_",      "icmp6_",
                                         "icmp_",   "ifa_",
                                         "ifc_",    "ifr_",
                                         "ip6_",    "mld_",
                                         "nd_",     "rip_",
                                         "rr_",     "s6_",
                                         "sa_",     "si_",
                                         "sigev_",  "ss_",
                                         "st_",     "th_",
                                         "tsp_",    "math_errhandling",
                                         "mips",    "no_argument",
                                         "nsaddr",  "optional_argument",
                                         "powerpc", "required_argument",
                                         "sparc",   "stats_ptr",
                                         "telcmds", "xEOF"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(name, starts[i]))
            return true;
    bool is_constant = to_lower(name[0]) != name[0] && to_upper(name[1]) == name[1];
    return is_constant && !starts_with(name, "TDF_") && !starts_with(name, "TDFRT_");
}

/* Whether libc would rename the member to the name of another. */
static bool is_alias_of_sibling(const char *name, Members members)
{
    static const char *const aliases[][2] = {
        {"d_fileno", "d_ino"}, {"direct", "dirent"}, {"rt_mss", "rt_mtu"}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        for (const Field *field = members.first;
             same_text(name, aliases[i][0]) && field < members.end; field = after(field))
            if (same_text(field->name.text, aliases[i][1]))
                return true;
    return false;
}

static void find_shielded(const Emitter *emitter, Members members, Map *seen, StringList *names)
{
    for (const Field *field = members.first; field < members.end; field = after(field)) {
        const char *name = member_name(emitter, field);
        if ((may_be_macro_of_libc(name) || is_alias_of_sibling(name, members)) &&
            map_mark(seen, name, strlen(name)))
            *ARRAY_ADD(emitter->arena, names) = name;
        find_shielded(emitter, members_of(field), seen, names);
    }
}

void emit_shielded(Emitter *emitter, void (*emit_code)(Emitter *emitter))
{
    Map seen = {.arena = emitter->arena};
    StringList names = {0};
    for (size_t i = 0; i < emitter->module->tracepoints.count; i++)
        find_shielded(emitter, fields_of(&emitter->module->tracepoints.items[i]), &seen, &names);
    if (names.count)
        emit(emitter,
             "\n/* Macros with the names of fields are set aside until the pop_macro. */\n");
    for (size_t i = 0; i < names.count; i++)
        emit(emitter, "#pragma push_macro(\"%s\")\n#undef %s\n", names.items[i], names.items[i]);
    emit_code(emitter);
    for (size_t i = 0; i < names.count; i++)
        emit(emitter, "%s#pragma pop_macro(\"%s\")\n", i ? "" : "\n", names.items[i]);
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
