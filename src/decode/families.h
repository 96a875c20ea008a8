/*
 * Which exits can end which entries.
 *
 * Definitions do not say, so names decide. A *family* is the tracepoints of a module that share a
 * *stem*: Trc_open_Entry, Trc_open_Exit1 and so on. Entries and exits whose names match nothing
 * form one more family.
 */
#ifndef DECODE_FAMILIES_H
#define DECODE_FAMILIES_H

#include "decode/bind/bound_record.h"

typedef struct Family {
    uint32_t number; /* small, and the same in every run */
    bool has_entry;
    bool has_exit;
    /* The fewest keys of an entry that has any, and the same of its exits. */
    uint32_t entry_keys;
    uint32_t exit_keys;
} Family;

/* What tells the calls of one family apart. */
typedef enum Identity {
    IDENTITY_NONE,
    IDENTITY_KEY,
    IDENTITY_METHOD, /* of Java, which the first arguments name */
} Identity;

enum { MOST_KEYS = 8 }; /* any more do not count */

/* A point's part in the pairing. */
typedef struct Member {
    const Family *family; /* NULL if it pairs with nothing */
    bool is_known;
    Identity identity;
    uint8_t field_count; /* of those that make up the identity */
    uint8_t fields[MOST_KEYS];
} Member;

/* Zero-initialise it, except for the arena of `by_stem`. */
typedef struct Families {
    Map by_stem;              /* module and stem -> Family */
    ARRAY_OF(Member) members; /* by the index of a point */
    /* What the trace recorded. If it is set, an entry whose exits were all off has no family. */
    const char *recorded;
} Families;

const Member *families_enrol(Families *families, const Point *point);

/* NULL if the point pairs with nothing. It is valid until the next call. */
static inline const Member *member_of(Families *families, const Point *point)
{
    if (!is_entry_kind(point->kind) && !is_exit_kind(point->kind))
        return NULL;
    bool is_known =
        point->index < families->members.count && families->members.items[point->index].is_known;
    const Member *member =
        is_known ? &families->members.items[point->index] : families_enrol(families, point);
    return member->family ? member : NULL;
}

static inline bool may_pair_by_key(Families *families, const Point *point)
{
    const Member *member = member_of(families, point);
    return member && member->family->entry_keys && member->family->exit_keys;
}

/*
 * Steps through the entries and exits of a point's family. `relative` starts with a NULL module.
 * It gets what a catalog knows of a point, but no plan and no index.
 */
bool next_relative(Families *families, const Point *point, Point *relative);

/* For any point that has a plan: all its keys, if it has any, without regard to a family. */
Member member_by_keys(const Point *point);

/* Reduces a record's identity to a number. Returns false if its values lack a part of it. */
bool identify(const Member *member, const TdfMessage *values, uint64_t *identity);

#endif
