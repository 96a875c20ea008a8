#include "cli/selection_option.h"

#include "cli/cli.h"
#include "format/selection.h"

bool take_selection(void *target, const char *value, Arena *arena)
{
    SelectionError error = tdfrt__parse_selection(value, NULL, NULL);
    if (error.message) {
        complain("--select: %s, at %s%s%s", error.message, *error.at ? "'" : "the end", error.at,
                 *error.at ? "'" : "");
        return false;
    }
    const char **selection = target;
    *selection = *selection ? arena_format(arena, "%s,%s", *selection, value) : value;
    return true;
}
