#include "model/c_names.h"

#include "base/bounds.h"
#include "base/text.h"

#include <stdlib.h>

/* In the order of strcmp. */
static const char *const reserved[] = {
    "EOF",
    "NULL",
    "alignas",
    "alignof",
    "and",
    "and_eq",
    "asm",
    "auto",
    "bitand",
    "bitor",
    "bool",
    "break",
    "case",
    "catch",
    "char",
    "class",
    "co_await",
    "co_return",
    "co_yield",
    "compl",
    "complex",
    "concept",
    "const",
    "const_cast",
    "consteval",
    "constexpr",
    "constinit",
    "continue",
    "decltype",
    "default",
    "defined",
    "delete",
    "do",
    "double",
    "dynamic_cast",
    "else",
    "enum",
    "errno",
    "explicit",
    "export",
    "extern",
    "false",
    "float",
    "for",
    "friend",
    "goto",
    "i386",
    "if",
    "inline",
    "int",
    "linux",
    "long",
    "mutable",
    "namespace",
    "new",
    "noexcept",
    "noreturn",
    "not",
    "not_eq",
    "nullptr",
    "operator",
    "or",
    "or_eq",
    "private",
    "protected",
    "public",
    "register",
    "reinterpret_cast",
    "requires",
    "restrict",
    "return",
    "short",
    "signed",
    "sizeof",
    "static",
    "static_assert",
    "static_cast",
    "stderr",
    "stdin",
    "stdout",
    "struct",
    "switch",
    "template",
    "this",
    "thread_local",
    "throw",
    "true",
    "try",
    "typedef",
    "typeid",
    "typename",
    "typeof",
    "typeof_unqual",
    "union",
    "unix",
    "unsigned",
    "using",
    "virtual",
    "void",
    "volatile",
    "while",
    "xor",
    "xor_eq",
};

static int compare_word(const void *name, const void *word)
{
    return strcmp(name, *(const char *const *)word);
}

bool is_reserved_in_c(const char *name)
{
    if (name[0] == '_' && (name[1] == '_' || name[1] != to_lower(name[1])))
        return true;
    return bsearch(name, reserved, COUNT_OF(reserved), sizeof *reserved, compare_word) != NULL;
}

static bool is_taken(const char *name)
{
    static const char *const prefixes[] = {"_", "ut_", "UT_", "tdfc_", "TDFC_", "tdfrt_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(name, prefixes[i]))
            return true;
    return is_reserved_in_c(name) || ends_with_any_case(name, "_t");
}

const char *c_name(Arena *arena, const char *name)
{
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '_')
        length--;
    const char *stem = name[length] ? arena_copy(arena, name, length) : name;
    return is_taken(stem) ? arena_format(arena, "%s_", name) : name;
}

void require_identifier(Name name, const char *role, Diagnostics *diagnostics)
{
    if (!is_identifier(name.text))
        diagnose(diagnostics, CHECK_BAD_NAME, name.location,
                 "'%s' cannot name %s; use a C identifier: letters, digits and underscores, "
                 "with no digit first",
                 name.text, role);
    else if (strlen(name.text) > MAX_NAME_LENGTH)
        diagnose(diagnostics, CHECK_LIMIT, name.location,
                 "the name is longer than the limit of %d characters", MAX_NAME_LENGTH);
}
