#include "base/checks.h"

#include "base/text.h"

const CheckInfo check_table[CHECK_COUNT] = {
#define X(id, name, class, summary) {name, summary, CLASS_##class},
    FOR_EACH_CHECK(X)
#undef X
};

Check check_named(const char *name)
{
    Check check = 0;
    while (check < CHECK_COUNT && !spells(name, name + strlen(name), check_table[check].name))
        check++;
    return check;
}

Severity usual_severity(Check check)
{
    return check_table[check].class >= CLASS_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING;
}

Severity default_severity(Check check)
{
    return check_table[check].class == CLASS_OPTIONAL ? SEVERITY_OFF : usual_severity(check);
}

const char *severity_name(Severity severity)
{
    static const char *const names[] = {"off", "warning", "error"};
    return names[severity];
}
