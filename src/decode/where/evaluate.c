#include "decode/bind/bound_record.h"

struct Condition {
    bool holds;
};

bool where_matches(const Condition *condition, const BoundRecord *bound, Buffer *scratch)
{
    (void)bound;
    (void)scratch;
    return condition->holds;
}
