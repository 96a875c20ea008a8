#include "runtime/path.h"

#include "base/digits.h"

#include <errno.h>
#include <unistd.h>

enum { SUFFIX_ROOM = 48 };

static void add_character(Path *path, char character)
{
    if (path->length < sizeof path->text - 1) {
        path->text[path->length] = character;
        cut_path(path, path->length + 1);
    }
}

void tdfrt__add_text(Path *path, const char *text)
{
    while (*text)
        add_character(path, *text++);
}

void tdfrt__add_number(Path *path, const char *prefix, uint64_t number)
{
    char digits[MAX_DIGITS + 1] = "";
    tdfrt__add_text(path, prefix);
    tdfrt__add_text(path, decimal_digits(digits + MAX_DIGITS, number));
}

bool tdfrt__leaves_room(const Path *path)
{
    if (path->length + SUFFIX_ROOM < sizeof path->text)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool tdfrt__make_absolute(Path *path, const char *name, bool is_pattern)
{
    static char directory[PATH_MAX];
    cut_path(path, 0);
    if (*name != '/') {
        if (!getcwd(directory, sizeof directory))
            return false;
        for (const char *c = directory; *c; c++) {
            add_character(path, *c);
            if (*c == '%' && is_pattern)
                add_character(path, '%');
        }
        add_character(path, '/');
    }
    tdfrt__add_text(path, name);
    return tdfrt__leaves_room(path);
}

void tdfrt__expand_pattern(Path *path, const char *pattern, bool own)
{
    cut_path(path, 0);
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            tdfrt__add_number(path, "", (uint64_t)getpid());
            own = false;
            pattern++;
        } else {
            pattern += pattern[0] == '%' && pattern[1] == '%';
            add_character(path, *pattern);
        }
    }
    if (own)
        tdfrt__add_number(path, ".pid", (uint64_t)getpid());
}
