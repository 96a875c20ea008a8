/* Turns JFR definitions of either dialect into a module of events. */
#include "front/jfr.h"

#include "base/bounds.h"
#include "base/files.h"
#include "base/spelling.h"
#include "base/text.h"
#include "front/constants.h"
#include "front/front.h"

#include <strings.h>

bool jfr_first_blame(JfrReader *reader, Location location)
{
    uint64_t key[] = {(uintptr_t)location.source, location.begin};
    return map_mark(&reader->reported, key, sizeof key);
}

bool jfr_refuse(JfrReader *reader, Check check, Location location, const char *message)
{
    if (jfr_first_blame(reader, location))
        diagnose(reader->diagnostics, check, location, "%s", message);
    return false;
}

bool jfr_unknown(JfrReader *reader, const Element *element, const char *name, Space space,
                 const char *const *built_in)
{
    enum { MOST_CANDIDATES = 500 };
    Location location = attribute_location(element, name);
    if (!jfr_first_blame(reader, location))
        return false;
    Speller speller = speller_for(attribute(element, name));
    for (size_t i = 0; i < reader->names[space].count && i < MOST_CANDIDATES; i++)
        speller_consider(&speller, reader->names[space].items[i]);
    for (; built_in && *built_in; built_in++)
        speller_consider(&speller, *built_in);
    diagnose(reader->diagnostics, CHECK_UNKNOWN_TYPE, location, "unknown %s '%s'%s", name,
             speller.typed, speller.best ? speller_hint(&speller, reader->arena) : "; define it");
    return false;
}

bool jfr_flag(JfrReader *reader, const Element *element, const char *name, bool absent)
{
    const char *value = attribute(element, name);
    if (!value)
        return absent;
    if (strcasecmp(value, "true") == 0 || same_text(value, "1"))
        return true;
    if (strcasecmp(value, "false") != 0 && !same_text(value, "0"))
        jfr_refuse(reader, CHECK_SYNTAX, attribute_location(element, name),
                   "expected true or false");
    return false;
}

void jfr_add_groups(JfrReader *reader, Tracepoint *event, const char *path, size_t length,
                    char separator)
{
    for (const char *end = path + length; path < end;) {
        const char *next = memchr(path, separator, (size_t)(end - path));
        Line segment = trim_line((Line){path, next ? next : end});
        if (segment.begin != segment.end)
            *ARRAY_ADD(reader->arena, &event->groups) = (Name){
                arena_copy(reader->arena, segment.begin, (size_t)(segment.end - segment.begin)),
                event->name.location};
        path = next ? next + 1 : end;
    }
}

bool jfr_is_named_handle(const char *type)
{
    static const char *const handles[] = {"Class",  "ClassLoader", "Method",
                                          "Module", "Package",     "Symbol"};
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        if (strcasecmp(type, handles[i]) == 0)
            return true;
    return false;
}

static const ElementRule *rule_of(const JfrReader *reader, const Element *element)
{
    const ElementRule *rule = reader->dialect->rules;
    while (rule->name && !element_is(element, rule->name))
        rule++;
    return rule->name ? rule : NULL;
}

static const char *next_word(Arena *arena, const char **list)
{
    const char *word = *list + 1;
    *list = strchr(word, ' ');
    return *list ? arena_copy(arena, word, (size_t)(*list - word)) : NULL;
}

/* The text is NULL if the element lacks the attribute that names it. */
static Name name_of(JfrReader *reader, const Element *element)
{
    const char *list = rule_of(reader, element)->attributes;
    const char *key = next_word(reader->arena, &list);
    Name name = {attribute(element, key), attribute_location(element, key)};
    if (!name.text)
        jfr_refuse(reader, CHECK_SYNTAX, element->location,
                   arena_format(reader->arena, "<%s> needs the attribute %s", element->name, key));
    return name;
}

static void check_attributes(JfrReader *reader, const Element *element, const ElementRule *rule)
{
    for (const char **pair = element->attributes; *pair; pair += 2) {
        char key[64] = " ";
        strncat(key, *pair, sizeof key - 3);
        key[strlen(key)] = ' ';
        const char *listed = rule->attributes;
        while (*listed && strncasecmp(listed, key, strlen(key)) != 0)
            listed++;
        if (strchr(key, ':') || starts_with(key, " xmlns") || *listed)
            continue;
        Speller speller = speller_for(*pair);
        const char *list = rule->attributes;
        for (const char *known; (known = next_word(reader->arena, &list));)
            speller_consider(&speller, known);
        diagnose(reader->diagnostics, CHECK_IGNORED_FIELD, element->location,
                 "<%s> has no attribute '%s'%s", element->name, *pair,
                 speller_hint(&speller, reader->arena));
    }
}

static void define(JfrReader *reader, const Element *element, Space space)
{
    Name name = name_of(reader, element);
    const Element *first =
        name.text ? map_add(&reader->definitions[space], name.text, element) : NULL;
    if (first)
        add_note(diagnose(reader->diagnostics, CHECK_DUPLICATE_NAME, name.location,
                          "'%s' is already defined; rename one", name.text),
                 first->location, "first defined here");
    else if (name.text)
        *ARRAY_ADD(reader->arena, &reader->names[space]) = name.text;
}

static bool may_hold(Role parent, Role child)
{
    if (child == ROLE_FIELD)
        return parent == ROLE_EVENT || parent == ROLE_DEFINITION;
    return parent == (child == ROLE_CONSTANT ? ROLE_DEFINITION : ROLE_CONTAINER);
}

static void report_misplaced(JfrReader *reader, const Element *element, Role parent)
{
    Speller speller = speller_for(element->name);
    for (const ElementRule *rule = reader->dialect->rules; rule->name; rule++)
        if (may_hold(parent, rule->role))
            speller_consider(&speller, rule->name);
    diagnose(reader->diagnostics, CHECK_UNKNOWN_KEYWORD, element->location,
             "<%s> does not belong here%s", element->name, speller_hint(&speller, reader->arena));
    reader->module->numbering_in_doubt = true;
}

/* The first pass. Nearly all references point forwards, so they wait for the second. */
static void survey(JfrReader *reader, const Element *element, Role parent)
{
    const ElementRule *rule = rule_of(reader, element);
    if (!rule || !may_hold(parent, rule->role)) {
        report_misplaced(reader, element, parent);
        return;
    }
    check_attributes(reader, element, rule);
    if (rule->role == ROLE_DEFINITION)
        define(reader, element, rule->space);
    else if (rule->role == ROLE_EVENT)
        *ARRAY_ADD(reader->arena, &reader->events) = element;
    for (size_t i = 0; i < element->children.count; i++)
        survey(reader, element->children.items[i], rule->role);
}

static bool has_role(const JfrReader *reader, const Element *element, Role role)
{
    const ElementRule *rule = rule_of(reader, element);
    return rule && rule->role == role;
}

/* As in C, a constant without a value follows the one before. */
static void read_constants(JfrReader *reader, const Element *type, ConstantList *constants)
{
    uint64_t value = 0;
    for (size_t i = 0; i < type->children.count; i++) {
        const Element *element = type->children.items[i];
        if (!has_role(reader, element, ROLE_CONSTANT))
            continue;
        Name name = name_of(reader, element);
        const char *text = attribute(element, "value");
        if (text ? !parse_number(text, INT32_MAX, &value) : value > INT32_MAX)
            jfr_refuse(reader, CHECK_BAD_NUMBER, attribute_location(element, "value"),
                       "a constant must be a whole number from 0 to 2147483647");
        if (name.text)
            *ARRAY_ADD(reader->arena, constants) = (Constant){name, (int64_t)value++};
    }
    settle_constants(constants, CHECK_DUPLICATE_NAME, reader->diagnostics);
}

static ConstantList constants_of(JfrReader *reader, const Element *type)
{
    uintptr_t key = (uintptr_t)type;
    ConstantList *constants = map_find(&reader->constants, &key, sizeof key);
    if (!constants) {
        constants = ARENA_NEW(reader->arena, ConstantList, 1);
        read_constants(reader, type, constants);
        *map_slot(&reader->constants, &key, sizeof key) = constants;
    }
    return *constants;
}

static const Annotations *annotate(JfrReader *reader, const Element *element, Resolved resolved)
{
    Annotations *annotations = ARENA_NEW(reader->arena, Annotations, 1);
    annotations->label = attribute(element, "label");
    annotations->description = attribute(element, "description");
    const char *relation = attribute(element, "relation");
    if (relation && map_get(&reader->definitions[SPACE_RELATION], relation))
        annotations->relation = relation;
    else if (relation && !same_text(relation, "NOT_AVAILABLE"))
        jfr_unknown(reader, element, "relation", SPACE_RELATION, NULL);
    if (resolved.definition)
        annotations->type_name = name_of(reader, resolved.definition).text;
    if (resolved.definition && resolved.type != TDF_TYPE_STRUCT)
        annotations->constants = constants_of(reader, resolved.definition);
    return annotations;
}

/* Each use of a struct or an enum copies it, so a small file could ask for a huge catalog. */
static bool within_limits(JfrReader *reader, const Tracepoint *event, const Element *element,
                          const Annotations *annotations)
{
    enum { BYTES_PER_ENTRY = 64 };
    reader->expansion +=
        BYTES_PER_ENTRY + (annotations->type_name ? strlen(annotations->type_name) : 0);
    for (const char **text = element->attributes; *text; text++)
        reader->expansion += strlen(*text);
    for (size_t i = 0; i < annotations->constants.count; i++)
        reader->expansion += BYTES_PER_ENTRY + strlen(annotations->constants.items[i].name.text);
    if (reader->expansion > MAX_FILE_SIZE)
        return false;
    return event->fields.count < MAX_EVENT_FIELDS ||
           jfr_refuse(reader, CHECK_LIMIT, event->name.location,
                      "with its structs, this is past the limit of 255 fields");
}

/* The structs being read, innermost first. */
typedef struct Nesting {
    const Element *holder;
    const struct Nesting *outer;
} Nesting;

static bool add_fields(JfrReader *reader, Tracepoint *event, const Nesting *nesting);

static bool add_members(JfrReader *reader, Tracepoint *event, const Element *element,
                        const Nesting *nesting)
{
    for (const Nesting *outer = nesting->outer; outer; outer = outer->outer)
        if (outer->holder == nesting->holder)
            return jfr_refuse(reader, CHECK_CYCLE, attribute_location(element, "type"),
                              "this makes the struct contain itself; embed it only by reference");
    size_t index = event->fields.count - 1;
    bool complete = add_fields(reader, event, nesting);
    event->fields.items[index].member_count = (uint32_t)(event->fields.count - 1 - index);
    return complete && (event->fields.items[index].member_count ||
                        jfr_refuse(reader, CHECK_SYNTAX, nesting->holder->location,
                                   "a struct needs at least one field"));
}

static bool add_field(JfrReader *reader, Tracepoint *event, const Element *element,
                      const Nesting *nesting)
{
    Name name = name_of(reader, element);
    Resolved resolved = {0};
    if (!name.text)
        return false;
    if (!attribute(element, "type"))
        return jfr_refuse(reader, CHECK_SYNTAX, element->location, "the field needs a type");
    if (!reader->dialect->resolve(reader, element, &resolved))
        return false;
    const Annotations *annotations = annotate(reader, element, resolved);
    if (!within_limits(reader, event, element, annotations))
        return false;
    Field *field = tracepoint_add_field(reader->arena, event, name, resolved.type);
    field->unit = resolved.unit;
    field->annotations = annotations;
    field->flags = jfr_flag(reader, element, "experimental", false) ? TDF_FIELD_EXPERIMENTAL : 0;
    if (!resolved.definition || resolved.type != TDF_TYPE_STRUCT)
        return true;
    return add_members(reader, event, element, &(Nesting){resolved.definition, nesting});
}

/* An event's own faults are all reported. A struct is left at its first, since it may be huge. */
static bool add_fields(JfrReader *reader, Tracepoint *event, const Nesting *nesting)
{
    const Element *holder = nesting->holder;
    bool complete = true;
    for (size_t i = 0; i < holder->children.count && reader->expansion <= MAX_FILE_SIZE; i++) {
        reader->expansion++;
        if (has_role(reader, holder->children.items[i], ROLE_FIELD))
            complete &= add_field(reader, event, holder->children.items[i], nesting);
        if (!complete && nesting->outer)
            break;
    }
    return complete;
}

static void add_event(JfrReader *reader, const Element *element)
{
    Name name = name_of(reader, element);
    if (!name.text || !require_room(reader->module, name.location, reader->diagnostics)) {
        reader->module->numbering_in_doubt = true;
        return;
    }
    /* Events and types share the prefix of their C names. */
    const Element *type = map_get(&reader->definitions[SPACE_COMPOSITE], name.text);
    if (type)
        add_note(diagnose(reader->diagnostics, CHECK_DUPLICATE_NAME, name.location,
                          "'%s' also names a type; rename one", name.text),
                 type->location, "the type");
    Tracepoint *event = module_add_tracepoint(reader->arena, reader->module, name, TDF_KIND_EVENT);
    event->label = attribute(element, "label");
    event->description = attribute(element, "description");
    event->flags = TDF_TRACEPOINT_NO_ENV;
    if (jfr_flag(reader, element, "experimental", false))
        event->flags |= TDF_TRACEPOINT_EXPERIMENTAL;
    reader->dialect->read_event(reader, element, event);
    event->broken = !add_fields(reader, event, &(Nesting){element, NULL});
    if (event->broken)
        event->fields.count = 0;
}

static bool has_broken_event(const Module *module)
{
    for (size_t i = 0; i < module->tracepoints.count; i++)
        if (module->tracepoints.items[i].broken)
            return true;
    return false;
}

/* Reads each type as if it were an event, to find the faults of those that no event embeds. */
static void check_types(JfrReader *reader)
{
    /* A lookup table may have arrays, since only its key is recorded. */
    Severity *ignored = &reader->diagnostics->severities[CHECK_IGNORED_FIELD];
    Severity usual = *ignored;
    *ignored = SEVERITY_OFF;
    Tracepoint scratch = {0};
    const StringList *names = &reader->names[SPACE_COMPOSITE];
    for (size_t i = 0; i < names->count; i++) {
        const Element *type = map_get(&reader->definitions[SPACE_COMPOSITE], names->items[i]);
        scratch.name = name_of(reader, type);
        scratch.fields.count = 0;
        constants_of(reader, type);
        add_fields(reader, &scratch, &(Nesting){type, NULL});
    }
    *ignored = usual;
}

static const char *name_from_path(Arena *arena, const char *path)
{
    const char *file = path_name(path);
    char *name = arena_copy(arena, file, strcspn(file, "."));
    for (char *c = name; *c; c++)
        if (!is_word_char(*c))
            *c = '_';
    return is_identifier(name) ? name : "events";
}

void read_jfr_xml(Source *source, const char *name, Diagnostics *diagnostics, ModuleList *modules)
{
    Arena *arena = diagnostics->arena;
    Module *module = module_new(arena, source, ORIGIN_DEFINITIONS);
    module->name.text = name ? name : name_from_path(arena, source->path);
    module->flags = TDF_MODULE_EVENTS;
    const Element *root = read_xml_tree(source, diagnostics, &module->includes);
    if (!root)
        return;
    JfrReader reader = {
        .dialect = element_is(root, "Metadata") ? &modern_dialect : &legacy_dialect,
        .diagnostics = diagnostics,
        .arena = arena,
        .module = module,
        .constants = {.arena = arena},
        .reported = {.arena = arena},
    };
    if (!has_role(&reader, root, ROLE_CONTAINER)) {
        diagnose(diagnostics, CHECK_UNKNOWN_KEYWORD, root->location,
                 "the root of JFR definitions is <Metadata> or <trace>, not <%s>", root->name);
        return;
    }
    for (Space space = 0; space < SPACE_COUNT; space++)
        reader.definitions[space].arena = arena;
    survey(&reader, root, ROLE_CONTAINER);
    for (size_t i = 0; i < reader.events.count; i++)
        add_event(&reader, reader.events.items[i]);
    if (!has_broken_event(module))
        check_types(&reader);
    if (reader.expansion > MAX_FILE_SIZE)
        diagnose(diagnostics, CHECK_LIMIT, whole_file(source),
                 "with their structs and enums, the events are past the limit of %d MiB",
                 MAX_FILE_SIZE >> 20);
    *ARRAY_ADD(arena, modules) = module;
}

bool looks_like_jfr_xml(const Source *source)
{
    return xml_root_is(source, (const char *const[]){"Metadata", "trace", NULL});
}
