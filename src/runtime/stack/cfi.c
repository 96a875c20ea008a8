/*
 * A binary search of .eh_frame_hdr finds the function's *description* (FDE), which leads to the
 * *common entry* (CIE) that it shares with others. Each holds a small program, whose instructions
 * advance through the function and change the rules. Running both as far as the address gives the
 * rules that hold there. DWARF 5, section 6.4, and the LSB's chapter on exception frames define it.
 */
#include "runtime/stack/cfi.h"

enum {
    ENCODING_ABSOLUTE = 0x00,
    ENCODING_ULEB = 0x01,
    ENCODING_SIGNED = 0x08,
    ENCODING_FORMAT = 0x07,
    ENCODING_FROM_HERE = 0x10,
    ENCODING_BASE = 0x70,
    ENCODING_OF_INDEX = 0x3B, /* four signed bytes from the start of the index */
    MOST_REMEMBERED = 2,
};

typedef enum Opcode {
    OP_NOP,
    OP_ADVANCE_1 = 0x02,
    OP_ADVANCE_2,
    OP_ADVANCE_4,
    OP_OFFSET_EXTENDED,
    OP_RESTORE_EXTENDED,
    OP_UNDEFINED,
    OP_SAME_VALUE,
    OP_REGISTER,
    OP_REMEMBER,
    OP_RECALL,
    OP_ADDRESS,
    OP_ADDRESS_REGISTER,
    OP_ADDRESS_OFFSET,
    OP_ADDRESS_EXPRESSION,
    OP_EXPRESSION,
    OP_OFFSET_SIGNED,
    OP_ADDRESS_SIGNED,
    OP_ADDRESS_OFFSET_SIGNED,
    OP_VALUE_OFFSET,
    OP_VALUE_OFFSET_SIGNED,
    OP_VALUE_EXPRESSION,
    OP_SIGNS_WITH_PC = 0x2C,
    OP_SIGNS_RETURN_ADDRESS,
    OP_ARGUMENTS_SIZE,
    /* These have an operand in their low six bits. */
    OP_ADVANCE = 0x40,
    OP_OFFSET = 0x80,
    OP_RESTORE = 0xC0,
} Opcode;

typedef struct CommonEntry {
    Cursor program;
    uint64_t code_unit;
    int64_t data_unit;
    uint8_t address_encoding;
    bool has_extras; /* each description has a block before its program */
} CommonEntry;

typedef struct Machine {
    FrameInfo *info;
    CommonEntry common;
    uintptr_t location;
    FrameRules initial; /* as the common entry left them */
    FrameRules remembered[MOST_REMEMBERED];
    unsigned depth;
} Machine;

static uintptr_t take_encoded(Cursor *cursor, uint8_t encoding)
{
    uintptr_t base = (encoding & ENCODING_BASE) == ENCODING_FROM_HERE ? cursor_address(*cursor) : 0;
    unsigned format = encoding & ENCODING_FORMAT;
    bool is_signed = encoding & ENCODING_SIGNED;
    if (format == ENCODING_ULEB)
        return base + (is_signed ? (uintptr_t)take_sleb(cursor) : (uintptr_t)take_uleb(cursor));
    size_t size =
        format == ENCODING_ABSOLUTE || format > 4 ? sizeof base : (size_t)1 << (format - 1);
    return base + (uintptr_t)take_fixed(cursor, size, is_signed);
}

static Cursor indexed(Cursor index, Cursor field)
{
    return moved_by(index, (size_t)take_fixed(&field, sizeof(int32_t), true));
}

/* The last one that starts at or before the address. */
static bool find_description(Cursor index, uintptr_t pc, Cursor *description)
{
    enum { ROW = 2 * sizeof(int32_t) };
    Cursor rows = index;
    uint8_t version = take_byte(&rows);
    uint8_t start_encoding = take_byte(&rows);
    uint8_t count_encoding = take_byte(&rows);
    if (version != 1 || take_byte(&rows) != ENCODING_OF_INDEX)
        return false;
    take_encoded(&rows, start_encoding);
    size_t low = 0;
    for (size_t high = take_encoded(&rows, count_encoding); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (cursor_address(indexed(index, moved_by(rows, middle * ROW))) <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    *description = indexed(index, moved_by(rows, low * ROW - sizeof(int32_t)));
    return low > 0;
}

/* No linker writes the long form of a length. */
static Cursor entry_at(Cursor cursor)
{
    uint64_t length = take_fixed(&cursor, sizeof(uint32_t), false);
    return take_part(&cursor, length == UINT32_MAX ? 0 : length);
}

/* Each letter says what the next of the extras is. */
static void read_extras(Cursor letters, Cursor extras, CommonEntry *common, FrameInfo *info)
{
    for (uint8_t letter; (letter = take_byte(&letters));) {
        uint8_t encoding = letter == 'R' || letter == 'P' || letter == 'L' ? take_byte(&extras) : 0;
        if (letter == 'R')
            common->address_encoding = encoding;
        else if (letter == 'P')
            take_encoded(&extras, encoding);
        info->is_signal_frame |= letter == 'S';
    }
}

static bool read_common_entry(Cursor cursor, CommonEntry *common, FrameInfo *info)
{
    take_part(&cursor, sizeof(uint32_t));
    uint8_t version = take_byte(&cursor);
    Cursor letters = cursor;
    uint8_t first = take_byte(&letters);
    while (take_byte(&cursor))
        continue;
    common->code_unit = take_uleb(&cursor);
    common->data_unit = take_sleb(&cursor);
    info->return_register = version == 1 ? take_byte(&cursor) : (uint32_t)take_uleb(&cursor);
    info->is_signal_frame = false;
    common->address_encoding = ENCODING_ABSOLUTE;
    common->has_extras = first == 'z';
    if (common->has_extras)
        read_extras(letters, take_block(&cursor), common, info);
    common->program = cursor;
    return (version == 1 || version == 3) && (common->has_extras || !first) &&
           info->return_register < REGISTER_COUNT;
}

/* Rules for the registers that no frame's address depends on, such as vectors, are dropped. */
static void set_rule(FrameRules *rules, uint64_t number, RuleKind kind, int64_t operand)
{
    if (number >= REGISTER_COUNT)
        return;
    rules->changed |= UINT64_C(1) << number;
    rules->kinds[number] = (uint8_t)kind;
    rules->operands[number] = (int32_t)operand;
}

static void clear_rule(FrameRules *rules, uint64_t number)
{
    if (number < REGISTER_COUNT)
        rules->changed &= ~(UINT64_C(1) << number);
}

static void restore_rule(Machine *machine, uint64_t number)
{
    const FrameRules *initial = &machine->initial;
    if (number < REGISTER_COUNT && (initial->changed >> number & 1))
        set_rule(&machine->info->rules, number, initial->kinds[number], initial->operands[number]);
    else
        clear_rule(&machine->info->rules, number);
}

static int32_t take_expression(const Machine *machine, Cursor *cursor)
{
    size_t distance = cursor->at - machine->info->base.at;
    take_block(cursor);
    return (int32_t)distance;
}

static int64_t take_offset(const Machine *machine, Cursor *cursor, bool is_signed)
{
    uint64_t units = is_signed ? (uint64_t)take_sleb(cursor) : take_uleb(cursor);
    return (int64_t)(units * (uint64_t)machine->common.data_unit);
}

/* Those whose first operand numbers the register that they are about. */
static bool run_register_instruction(Machine *machine, Opcode opcode, Cursor *cursor)
{
    FrameRules *rules = &machine->info->rules;
    uint64_t number = take_uleb(cursor);
    switch (opcode) {
    case OP_OFFSET_EXTENDED:
    case OP_OFFSET_SIGNED:
        set_rule(rules, number, RULE_SAVED,
                 take_offset(machine, cursor, opcode == OP_OFFSET_SIGNED));
        return true;
    case OP_VALUE_OFFSET:
    case OP_VALUE_OFFSET_SIGNED:
        set_rule(rules, number, RULE_VALUE,
                 take_offset(machine, cursor, opcode == OP_VALUE_OFFSET_SIGNED));
        return true;
    case OP_EXPRESSION:
    case OP_VALUE_EXPRESSION:
        set_rule(rules, number,
                 opcode == OP_EXPRESSION ? RULE_SAVED_AT_EXPRESSION : RULE_EXPRESSION,
                 take_expression(machine, cursor));
        return true;
    case OP_REGISTER:
        set_rule(rules, number, RULE_REGISTER, (int64_t)take_uleb(cursor));
        return true;
    case OP_UNDEFINED:
        set_rule(rules, number, RULE_UNDEFINED, 0);
        return true;
    case OP_SAME_VALUE:
        clear_rule(rules, number);
        return true;
    case OP_RESTORE_EXTENDED:
        restore_rule(machine, number);
        return true;
    default:
        return false;
    }
}

static bool run_instruction(Machine *machine, Opcode opcode, Cursor *cursor)
{
    FrameRules *rules = &machine->info->rules;
    switch (opcode) {
    case OP_NOP:
    case OP_SIGNS_WITH_PC:
    case OP_SIGNS_RETURN_ADDRESS: /* every return address has its signature taken off */
        return true;
    case OP_ARGUMENTS_SIZE:
        take_uleb(cursor);
        return true;
    case OP_ADVANCE_1:
    case OP_ADVANCE_2:
    case OP_ADVANCE_4:
        machine->location +=
            (uintptr_t)(take_fixed(cursor, (size_t)1 << (opcode - OP_ADVANCE_1), false) *
                        machine->common.code_unit);
        return true;
    case OP_REMEMBER:
        if (machine->depth == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->depth++] = *rules;
        return true;
    case OP_RECALL:
        if (machine->depth == 0)
            return false;
        *rules = machine->remembered[--machine->depth];
        return true;
    case OP_ADDRESS:
    case OP_ADDRESS_SIGNED:
    case OP_ADDRESS_REGISTER:
        rules->address_register = (uint32_t)take_uleb(cursor);
        rules->address_expression = 0;
        if (opcode != OP_ADDRESS_REGISTER)
            rules->address_offset = opcode == OP_ADDRESS
                                        ? (int32_t)take_uleb(cursor)
                                        : (int32_t)take_offset(machine, cursor, true);
        return true;
    case OP_ADDRESS_OFFSET:
        rules->address_offset = (int32_t)take_uleb(cursor);
        return true;
    case OP_ADDRESS_OFFSET_SIGNED:
        rules->address_offset = (int32_t)take_offset(machine, cursor, true);
        return true;
    case OP_ADDRESS_EXPRESSION:
        rules->address_expression = take_expression(machine, cursor);
        return true;
    default:
        return run_register_instruction(machine, opcode, cursor);
    }
}

static bool run_program(Machine *machine, Cursor cursor, uintptr_t pc)
{
    while (has_more(&cursor) && machine->location <= pc) {
        unsigned byte = take_byte(&cursor);
        unsigned opcode = byte & OP_RESTORE;
        unsigned operand = byte - opcode;
        if (opcode == OP_ADVANCE)
            machine->location += (uintptr_t)(operand * machine->common.code_unit);
        else if (opcode == OP_OFFSET)
            set_rule(&machine->info->rules, operand, RULE_SAVED,
                     take_offset(machine, &cursor, false));
        else if (opcode == OP_RESTORE)
            restore_rule(machine, operand);
        else if (!run_instruction(machine, (Opcode)operand, &cursor))
            return false;
    }
    return true;
}

bool tdfrt__find_frame_info(Cursor index, uintptr_t pc, FrameInfo *info)
{
    if (!find_description(index, pc, &info->base))
        return false;
    Machine machine;
    Cursor cursor = entry_at(info->base);
    Cursor common = index;
    common.at = cursor.at;
    common.at -= (size_t)take_fixed(&cursor, sizeof(uint32_t), false);
    if (!has_more(&cursor) || !read_common_entry(entry_at(common), &machine.common, info))
        return false;
    machine.location = take_encoded(&cursor, machine.common.address_encoding);
    if (pc - machine.location >=
        take_encoded(&cursor, machine.common.address_encoding & ENCODING_FORMAT))
        return false;
    if (machine.common.has_extras)
        take_block(&cursor);

    machine.info = info;
    machine.depth = 0;
    machine.initial.changed = 0;
    info->rules = (FrameRules){.address_register = REGISTER_COUNT};
    if (!run_program(&machine, machine.common.program, pc))
        return false;
    machine.initial = info->rules;
    return run_program(&machine, cursor, pc);
}
