#include "runtime/stack/shortcuts.h"

#include "runtime/pool.h"

enum { INDEX_BITS = 11, LARGEST_OFFSET = 1 << 24 };

/* A torn entry fails its check, so any thread may write one at any time. */
typedef struct Entry {
    Atomic64 word;
    Atomic64 check;
} Entry;

static Entry entries[1 << INDEX_BITS];

static Entry *entry_for(uint64_t key)
{
    return &entries[scramble(0, key) >> (64 - INDEX_BITS)];
}

bool tdfrt__find_shortcut(uint64_t key, Shortcut *shortcut)
{
    const Entry *entry = entry_for(key);
    shortcut->word = LOAD(&entry->word);
    return LOAD(&entry->check) == (key ^ scramble(0, shortcut->word));
}

static bool has_rule(const FrameRules *rules, uint32_t number)
{
    return number < REGISTER_COUNT && rules->changed >> number & 1;
}

static bool is_saved_near(const FrameRules *rules, uint32_t number, int16_t *offset)
{
    *offset = (int16_t)rules->operands[number];
    return rules->kinds[number] == RULE_SAVED && *offset && *offset == rules->operands[number];
}

void tdfrt__keep_shortcut(uint64_t key, const FrameInfo *info)
{
    const FrameRules *rules = &info->rules;
    bool is_from_frame = rules->address_register == REGISTER_FRAME;
    if (info->is_signal_frame || rules->address_expression ||
        (!is_from_frame && rules->address_register != REGISTER_STACK) ||
        (uint32_t)rules->address_offset >= LARGEST_OFFSET || has_rule(rules, REGISTER_STACK) ||
        !has_rule(rules, info->return_register))
        return;
    Shortcut shortcut = {
        .rule = {.address_offset = rules->address_offset & (LARGEST_OFFSET - 1),
                 .address_register = is_from_frame ? REGISTER_FRAME : REGISTER_STACK}};
    if (rules->kinds[info->return_register] != RULE_UNDEFINED &&
        !is_saved_near(rules, info->return_register, &shortcut.rule.return_offset))
        return;
    if (has_rule(rules, REGISTER_FRAME) &&
        !is_saved_near(rules, REGISTER_FRAME, &shortcut.rule.pointer_offset))
        return;
    Entry *entry = entry_for(key);
    STORE(&entry->word, shortcut.word);
    STORE(&entry->check, key ^ scramble(0, shortcut.word));
}
