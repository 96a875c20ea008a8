/* Parsing of the command line. */
#include "base/bounds.h"
#include "base/spelling.h"
#include "base/text.h"
#include "cli/cli.h"

#include <inttypes.h>
#include <stdio.h>

Status usage_error(const char *command, const char *format, ...)
{
    Buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    complain("%s", buffer_string(&message));
    buffer_free(&message);
    fprintf(stderr, "Try 'tdfc %s%s--help'.\n", command ? command : "", command ? " " : "");
    return STATUS_FAILURE;
}

static void report_bad_option(char **argv, int problem, const struct option *options, Arena *arena)
{
    const char *word = argv[optind - 1];
    if (problem == ':') {
        usage_error(argv[0], "%s needs a value", word);
    } else if (!starts_with(word, "--")) {
        usage_error(argv[0], "unknown option -%c", optopt);
    } else {
        Speller speller = speller_for(arena_copy(arena, word, strcspn(word, "=")));
        for (; options->name; options++)
            speller_consider(&speller, arena_format(arena, "--%s", options->name));
        usage_error(argv[0], "unknown option %s%s", word, speller_hint(&speller, arena));
    }
}

bool parse_options(int argc, char **argv, const char *letters, const struct option *options,
                   OptionHandler *handle, void *settings, Arena *arena, StringList *operands)
{
    letters = arena_format(arena, ":%s", letters);
    for (int option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (option == ':' || option == '?') {
            report_bad_option(argv, option, options, arena);
            return false;
        }
        if (optarg && !*optarg) {
            usage_error(argv[0], "an option has an empty value");
            return false;
        }
        if (!handle(settings, option, optarg))
            return false;
    }
    for (int i = optind; i < argc; i++)
        *ARRAY_ADD(arena, operands) = same_text(argv[i], "-") ? "/dev/stdin" : argv[i];
    if (operands->count == 0)
        usage_error(argv[0], "no input given");
    return operands->count > 0;
}

bool parse_choice(const char *option, const char *value, const char *const *choices, int *choice)
{
    Buffer list = {0};
    for (*choice = 0; choices[*choice] && !spells(value, value + strlen(value), choices[*choice]);
         ++*choice)
        buffer_format(&list, "%s%s",
                      *choice == 0           ? ""
                      : choices[*choice + 1] ? ", "
                                             : " or ",
                      choices[*choice]);
    if (!choices[*choice])
        complain("%s takes %s, not '%s'", option, buffer_string(&list), value);
    buffer_free(&list);
    return choices[*choice] != NULL;
}

bool parse_count(const char *option, const char *value, uint64_t most, uint64_t *count)
{
    if (parse_number(value, most, count))
        return true;
    complain("%s takes a whole number from 0 to %" PRIu64 ", not '%s'", option, most, value);
    return false;
}

bool parse_target(const char *value, Target *target)
{
    int choice;
    bool known = parse_choice("--target", value, (const char *[]){"native", "omr", NULL}, &choice);
    *target = (Target)choice;
    return known;
}

bool parse_module_name(const char *value, const char **name)
{
    *name = value;
    if (is_identifier(value) && strlen(value) <= MAX_NAME_LENGTH)
        return true;
    complain("--module takes a C identifier, not '%s'", value);
    return false;
}

static bool skip_prefix(const char **text, const char *prefix)
{
    bool present = starts_with(*text, prefix);
    *text += present ? strlen(prefix) : 0;
    return present;
}

bool parse_warning_flag(WarningFlags *flags, const char *value)
{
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
        complain("there is no check named '%s'%s", value,
                 speller_hint(&speller, diagnostics->arena));
        return false;
    }
    flags->exempt[check] = as_error && negated;
    Severity *severity = &diagnostics->severities[check];
    if (!as_error)
        *severity = negated ? SEVERITY_OFF : default_severity(check);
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
