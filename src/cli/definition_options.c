#include "cli/definition_options.h"

#include "base/bounds.h"
#include "base/spelling.h"
#include "base/text.h"

bool take_module_name(void *target, const char *value, Arena *arena)
{
    (void)arena;
    *(const char **)target = value;
    if (is_identifier(value) && strlen(value) <= MAX_NAME_LENGTH)
        return true;
    complain("--module takes a C identifier, not '%s'", value);
    return false;
}

const Option loader_options[] = {
    {"--module", "NAME", "name the module of a JFR .xml (default: the file's name)",
     CALLS(take_module_name, Loader, xml_module, const char *)},
    {0},
};

static bool skip_prefix(const char **text, const char *prefix)
{
    bool present = starts_with(*text, prefix);
    *text += present ? strlen(prefix) : 0;
    return present;
}

/* Takes what follows -W. */
static bool take_warning_flag(void *target, const char *value, Arena *arena)
{
    WarningFlags *flags = target;
    Diagnostics *diagnostics = flags->diagnostics;
    bool negated = skip_prefix(&value, "no-");
    if (same_text(value, "error")) {
        flags->all_errors = !negated;
        return true;
    }
    bool as_error = skip_prefix(&value, "error=");
    Check check = check_named(value);
    if (check == CHECK_COUNT) {
        Speller speller = speller_for(value);
        for (check = 0; check < CHECK_COUNT; check++)
            speller_consider(&speller, check_table[check].name);
        complain("there is no check named '%s'%s", value, speller_hint(&speller, arena));
        return false;
    }
    flags->exempt[check] = as_error && negated;
    Severity *severity = &diagnostics->severities[check];
    if (!as_error)
        *severity = negated ? SEVERITY_OFF : usual_severity(check);
    else if (!negated)
        *severity = SEVERITY_ERROR;
    else if (*severity == SEVERITY_ERROR)
        *severity = SEVERITY_WARNING;
    return true;
}

void settle_warning_flags(WarningFlags *flags)
{
    for (Check check = 0; check < CHECK_COUNT && flags->all_errors; check++)
        if (flags->diagnostics->severities[check] == SEVERITY_WARNING && !flags->exempt[check])
            flags->diagnostics->severities[check] = SEVERITY_ERROR;
}

const Option warning_options[] = {
    {.letter = 'W',
     .label = "-WCHECK, -Wno-CHECK",
     .help = "switch a check on or off; 'tdfc check --help' lists them",
     .type = OPTION_CALLBACK,
     .callback = take_warning_flag},
    {.label = "-Werror", .help = "make every warning an error", .type = OPTION_FORM},
    {.label = "-Werror=CHECK, -Wno-error=CHECK",
     .help = "make one check an error, or keep it from being one",
     .type = OPTION_FORM},
    {0},
};
