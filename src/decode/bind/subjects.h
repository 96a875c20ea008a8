/* Tracepoints as a selection sees them. */
#ifndef DECODE_BIND_SUBJECTS_H
#define DECODE_BIND_SUBJECTS_H

#include "decode/bind/points.h"

Subject point_subject(const Point *point, Arena *arena);

/* Whether the selection has a word in brackets that is neither a level nor a kind. */
bool may_name_group(const char *selection);

/*
 * A text catalog has no groups, so any of its tracepoints may be in a group that the selection asks
 * for. Returns those groups, each after a comma, and warns of each item that goes by one.
 */
const char *assume_groups(const Points *points, Candidate catalog);

/* Warns of each item of the selection that has matched none of the points. */
void review_selection(const Points *points);

#endif
