/*
 * The tables of options, from which come parsing, --help, completion and the man page.
 *
 * A group is an array of options that ends with {0}, and fills one struct. A command lists its
 * groups, each with the member of its settings that the group fills, so commands can share one.
 */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum OptionType {
    OPTION_END,
    OPTION_FLAG,
    OPTION_STRING,
    OPTION_LIST,
    OPTION_COUNT,
    OPTION_CHOICE,
    OPTION_CALLBACK,
    OPTION_FORM, /* only for the help: more that the option before it takes */
} OptionType;

/* `target` is the member that CALLS names. Returns false after a complaint. */
typedef bool OptionCallback(void *target, const char *value, Arena *arena);

typedef struct Option {
    const char *name; /* with its dashes; NULL if it has only a letter */
    /* What the help calls the value. FILE, PATH, OLD and DIR tell completion to offer paths. */
    const char *value;
    const char *help;
    char letter;
    const char *label;   /* for the help, in place of the name, the letter and the value */
    const char *implied; /* in SYNTAX_TRACEFORMAT: the value if none is given, or NULL */

    /* The macros below set the rest. */
    OptionType type;
    size_t offset;
    uint64_t most;
    const char *const *choices;
    OptionCallback *callback;
} Option;

/* clang-format off */
/* Does not compile unless the member has that type. */
#define TYPED_OFFSET(Struct, member, Type) \
    _Generic(((Struct *)0)->member, Type: offsetof(Struct, member))
/* clang-format on */

#define SETS_FLAG(Struct, member) .type = OPTION_FLAG, .offset = TYPED_OFFSET(Struct, member, bool)
#define SETS_STRING(Struct, member)                                                                \
    .type = OPTION_STRING, .offset = TYPED_OFFSET(Struct, member, const char *)
#define ADDS_TO_LIST(Struct, member)                                                               \
    .type = OPTION_LIST, .offset = TYPED_OFFSET(Struct, member, StringList)
#define SETS_COUNT(Struct, member, limit)                                                          \
    .type = OPTION_COUNT, .offset = TYPED_OFFSET(Struct, member, uint64_t), .most = (limit)
/* The member is an enum, and the words name its values in their order. */
#define SETS_CHOICE(Struct, member, ...)                                                           \
    .type = OPTION_CHOICE, .offset = TYPED_OFFSET(Struct, member, unsigned),                       \
    .choices = (const char *const[])                                                               \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }
/* `Type` is what the function takes its target for. */
#define CALLS(function, Struct, member, Type)                                                      \
    .type = OPTION_CALLBACK, .offset = TYPED_OFFSET(Struct, member, Type), .callback = (function)

typedef struct OptionGroup {
    const Option *options;
    size_t offset; /* of the struct that it fills, in the command's settings */
    bool unlisted; /* accepted, but left out of the help */
} OptionGroup;

typedef enum OptionSyntax {
    SYNTAX_GNU,         /* --name=VALUE, any unambiguous abbreviation, and operands */
    SYNTAX_OMR,         /* -name VALUE, in any letter case and with any ending, and no operands */
    SYNTAX_TRACEFORMAT, /* -name=VALUE, spelt in full, and operands; a flag takes yes or no too */
} OptionSyntax;

struct Command;

/*
 * Stores each option in `settings`, which already holds the defaults, and collects the operands if
 * the command's syntax has any. argv[argc] is NULL. Returns false after a complaint.
 */
bool parse_options(const struct Command *command, int argc, char **argv, void *settings,
                   Arena *arena, StringList *operands);

/* Whether a word is the option, with or without =VALUE, and in full. */
bool names_option(const char *word, const Option *option);
/* In SYNTAX_GNU: whether the word after this one is its value. */
bool takes_next_word(const struct Command *command, const char *word);

/* Returns false after a complaint that names the option. */
bool parse_count(const char *option, const char *value, uint64_t most, uint64_t *count);

#endif
