/*
 * A line is copied if there is one, and else made up from the model. What it had from Defaults, and
 * what it must not take from those at its new place, is spelt out after its name. Some defaults
 * cannot be refused on a line, so they are ended before it and given again after it.
 */
#include "check/releases/tdf_lines.h"

#include "base/text.h"
#include "check/check.h"
#include "check/edits.h"
#include "model/later_version.h"

static const Tracepoint no_defaults = {.level = DEFAULT_LEVEL};

static const Tracepoint *defaults_at(const Module *module, uint32_t offset)
{
    size_t low = 0;
    for (size_t high = module->defaults.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (module->defaults.items[middle].name.location.begin < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &module->defaults.items[low - 1] : &no_defaults;
}

static unsigned flags_from(const Tracepoint *defaults, const Tracepoint *tracepoint)
{
    return defaults->flags &
           ~(tracepoint->kind == TDF_KIND_ASSERT ? (unsigned)TDF_TRACEPOINT_STACK : 0U);
}

static bool can_override(const Tracepoint *tracepoint, const Tracepoint *defaults)
{
    unsigned unwanted = flags_from(defaults, tracepoint) & ~tracepoint->flags;
    return !(unwanted & ~(unsigned)TDF_TRACEPOINT_NO_ENV) &&
           (tracepoint->groups.count || !defaults->groups.count);
}

static void add_missing_fields(Buffer *out, const Tracepoint *tracepoint,
                               const Tracepoint *defaults)
{
    static const struct {
        unsigned flag;
        const char *keyword;
    } flags[] = {{TDF_TRACEPOINT_OBSOLETE, "Obsolete"},
                 {TDF_TRACEPOINT_NO_ENV, "NoEnv"},
                 {TDF_TRACEPOINT_TEST, "Test"},
                 {TDF_TRACEPOINT_STACK, "Stack"}};
    OwnFields own = tracepoint->own;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].flag & tracepoint->flags & ~own.flags & ~defaults->flags)
            buffer_format(out, " %s", flags[i].keyword);
    if (!own.env && takes_thread(tracepoint) && !takes_thread(defaults))
        buffer_add_string(out, " Env");
    if (!own.overhead && tracepoint->overhead != defaults->overhead)
        buffer_format(out, " Overhead=%u", tracepoint->overhead);
    if (!own.level && tracepoint->level != defaults->level)
        buffer_format(out, " Level=%u", tracepoint->level);
    if (!own.groups && !same_names(&tracepoint->groups, &defaults->groups))
        for (size_t i = 0; i < tracepoint->groups.count; i++)
            buffer_format(out, "%s%s", i ? "," : " Group=", tracepoint->groups.items[i].text);
}

static void add_line(Destination *destination, Line line)
{
    buffer_add(&destination->text, line.begin, (size_t)(line.end - line.begin));
    buffer_add_string(&destination->text, destination->line_end);
}

static Line line_of(const Tracepoint *tracepoint)
{
    return line_at(tracepoint->name.location.source, tracepoint->name.location.begin);
}

/* With whatever comes before it from `begin` on. */
static void copy_line(Destination *destination, const Tracepoint *tracepoint, const char *begin,
                      const Tracepoint *defaults)
{
    const char *name_end = tracepoint->name.location.source->text + tracepoint->name.location.end;
    buffer_add(&destination->text, begin, (size_t)(name_end - begin));
    add_missing_fields(&destination->text, tracepoint, defaults);
    add_line(destination, (Line){name_end, line_of(tracepoint).end});
}

void write_moved_line(Destination *destination, const Tracepoint *tracepoint, const char *above)
{
    const Tracepoint *defaults = defaults_at(destination->module, destination->offset);
    if (can_override(tracepoint, defaults)) {
        copy_line(destination, tracepoint, above, defaults);
        return;
    }
    buffer_format(&destination->text, "Defaults%s", destination->line_end);
    copy_line(destination, tracepoint, above, &no_defaults);
    add_line(destination, line_of(defaults));
}

static bool lacks_type(const Destination *destination, const Field *field)
{
    const char *name = field->annotations->type_name;
    return name && !map_get(destination->types, name);
}

static void add_argument(Destination *destination, const Field *field)
{
    Buffer *out = &destination->text;
    TdfMeaning meaning = field_meaning(field);
    buffer_add_string(out, field->name.text);
    if (field->annotations->type_name && !lacks_type(destination, field))
        buffer_format(out, ":%s", field->annotations->type_name);
    else if (meaning >= TDF_MEANING_ERRNO)
        buffer_format(out, ":%s", tdf_meaning_name(meaning));
    else if (field->unit != TDF_UNIT_NONE && is_known_unit(field->unit))
        buffer_format(out, ":%s", tdf_unit_name(field->unit));
    buffer_add_string(out, field->flags & TDF_FIELD_KEY ? ":key" : "");
    buffer_add_string(out, field->flags & TDF_FIELD_SECRET ? ":secret" : "");
}

static bool has_named_arguments(const Tracepoint *tracepoint)
{
    bool named = false;
    for (size_t i = 0; i < tracepoint->fields.count; i++) {
        const char *name = tracepoint->fields.items[i].name.text;
        uint64_t number;
        if (!name || !is_identifier(name))
            return false;
        named |=
            !starts_with(name, "arg") || !parse_number(name + strlen("arg"), UINT32_MAX, &number);
    }
    return named;
}

/* Escapes stay as they are. A catalog's text may hold what would end the string or the line. */
static void add_string_field(Buffer *out, const char *keyword, const char *text)
{
    buffer_format(out, " %s=\"", keyword);
    for (; *text; text++) {
        if (*text == '\\' && text[1] && !is_line_end(text[1]))
            buffer_add_char(out, *text++);
        else if (*text == '"' || *text == '\\' || is_line_end(*text))
            buffer_add_char(out, '\\');
        buffer_add_char(out, (char)(is_line_end(*text) ? 'n' : *text));
    }
    buffer_add_char(out, '"');
}

static void make_up_line(Destination *destination, Tracepoint *tracepoint,
                         const Tracepoint *defaults)
{
    Buffer *out = &destination->text;
    tracepoint->own = (OwnFields){0};
    buffer_format(out, "%s=%s", tdf__kind(tracepoint->kind)->keyword, tracepoint->name.text);
    add_missing_fields(out, tracepoint, defaults);
    if (tracepoint->kind == TDF_KIND_ASSERT) {
        if (tracepoint->condition.text)
            add_string_field(out, "Assert", tracepoint->condition.text);
    } else if (tracepoint->template.text) {
        size_t named = has_named_arguments(tracepoint) ? tracepoint->fields.count : 0;
        for (size_t i = 0; i < named; i++) {
            buffer_add_string(out, i ? "," : " Args=");
            add_argument(destination, &tracepoint->fields.items[i]);
        }
        add_string_field(out, "Template", tracepoint->template.text);
    }
    buffer_add_string(out, destination->line_end);
}

bool can_write_line(const Module *module, const Tracepoint *tracepoint)
{
    bool plain = is_known_kind(tracepoint->kind) && is_identifier(tracepoint->name.text);
    for (size_t i = 0; i < tracepoint->groups.count && !is_tdf(module); i++)
        plain &= !strpbrk(tracepoint->groups.items[i].text, " \t\r\n\"");
    return plain && (!tracepoint->broken || tracepoint->template_intact) &&
           (is_tdf(module) || template_gives_fields(module, tracepoint));
}

void write_obsolete_line(Destination *destination, const Module *from, const Tracepoint *tracepoint)
{
    Tracepoint retired = *tracepoint;
    retired.flags |= TDF_TRACEPOINT_OBSOLETE;
    /* It records no more, so a default that it cannot refuse does no harm. */
    const Tracepoint *defaults = defaults_at(destination->module, destination->offset);
    bool verbatim = is_tdf(from) && !tracepoint->broken;
    for (size_t i = 0; i < tracepoint->fields.count; i++)
        verbatim &= !lacks_type(destination, &tracepoint->fields.items[i]);
    if (verbatim)
        copy_line(destination, &retired, line_of(tracepoint).begin, defaults);
    else
        make_up_line(destination, &retired, defaults);
}
