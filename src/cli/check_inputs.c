#include "cli/check_inputs.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/revision.h"

typedef struct Choice {
    Scope *scope;
    const StringList *checked;
    FileRole role;
    bool has_left_out;
} Choice;

static bool has_role(void *context, const char *path)
{
    Choice *choice = context;
    bool has = role_of(choice->scope, choice->checked, path) == choice->role;
    choice->has_left_out |= !has;
    return has;
}

bool load_checked(CheckInputs *inputs)
{
    Choice choice = {inputs->scope, inputs->paths, FILE_CHECKED, false};
    Loader loader = {.diagnostics = inputs->diagnostics,
                     .xml_module = inputs->xml_module,
                     .wants = has_role,
                     .context = &choice};
    for (size_t i = 0; i < inputs->paths->count; i++)
        load_input(&loader, inputs->paths->items[i]);
    inputs->checked = loader.modules;
    inputs->has_left_out = choice.has_left_out;
    /* A hook may be given only files that are excluded. */
    if (inputs->paths->count && !choice.has_left_out)
        require_modules(&loader, inputs->paths);
    return loader.modules.count > 0 || inputs->scope->context.count > 0;
}

/* Definitions come first, since a catalog beside them may be stale. */
void load_context(CheckInputs *inputs)
{
    Arena *arena = inputs->diagnostics->arena;
    Diagnostics own = diagnostics_new(arena, &terminal);
    Choice choice = {inputs->scope, inputs->paths, FILE_OF_CONTEXT, false};
    Loader loader = {.diagnostics = &own, .wants = has_role, .context = &choice};
    for (size_t i = 0; i < inputs->scope->context.count; i++)
        if (!is_source_file(inputs->scope->context.items[i]))
            load_input(&loader, inputs->scope->context.items[i]);
    inputs->diagnostics->io_failed |= own.io_failed;

    Map names = {.arena = arena};
    for (size_t i = 0; i < inputs->checked.count; i++)
        map_add(&names, inputs->checked.items[i]->name.text, inputs->checked.items[i]);
    for (Origin origin = ORIGIN_DEFINITIONS; origin <= ORIGIN_TEXT_CATALOG; origin++) {
        for (size_t i = 0; i < loader.modules.count; i++) {
            Module *module = loader.modules.items[i];
            if (module->origin == origin && !map_add(&names, module->name.text, module))
                *ARRAY_ADD(arena, &inputs->context) = module;
        }
    }
}

ModuleList known_modules(const CheckInputs *inputs)
{
    ModuleList all = {0};
    for (size_t i = 0; i < inputs->checked.count + inputs->context.count; i++)
        *ARRAY_ADD(inputs->diagnostics->arena, &all) =
            i < inputs->checked.count ? inputs->checked.items[i]
                                      : inputs->context.items[i - inputs->checked.count];
    return all;
}

bool is_revision(const char *release)
{
    return starts_with(release, REVISION_PREFIX);
}

static bool has_known_numbers(const Loader *loader)
{
    const Diagnostics *own = loader->diagnostics;
    bool known = !own->io_failed;
    for (size_t i = 0; i < loader->modules.count; i++)
        known &= !loader->modules.items[i]->numbering_in_doubt;
    for (size_t i = 0; i < own->found.count; i++) {
        Check check = own->found.items[i].check;
        known &= check != CHECK_BAD_CATALOG && check != CHECK_ENCODING && check != CHECK_LIMIT;
    }
    return known;
}

ModuleList load_release(const CheckInputs *inputs, const char *release)
{
    Diagnostics own = diagnostics_new(inputs->diagnostics->arena, &terminal);
    Choice choice = {inputs->scope, inputs->paths, FILE_CHECKED, false};
    Loader loader = {.diagnostics = &own, .xml_module = inputs->xml_module, .context = &choice};
    bool is_usable = true;
    if (is_revision(release)) {
        loader.wants = has_role;
        load_revision(&loader, release + strlen(REVISION_PREFIX), &inputs->checked, inputs->paths);
    } else {
        /* One XML file is another's release whatever its name, and a pipe has no name at all. */
        if (!loader.xml_module && inputs->checked.count == 1 && !is_directory(release))
            loader.xml_module = inputs->checked.items[0]->name.text;
        is_usable = load_paths(&loader, &(StringList){&release, 1, 1});
    }
    if (!is_usable || !has_known_numbers(&loader))
        diagnostics_adopt(inputs->diagnostics, &own);
    return loader.modules;
}
