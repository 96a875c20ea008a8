/*
 * What unwinding needs to know of each machine. Registers have the numbers that DWARF gives them.
 */
#ifndef RUNTIME_STACK_REGISTERS_H
#define RUNTIME_STACK_REGISTERS_H

#include "base/bytes.h"

#include <ucontext.h>

#if defined(__x86_64__) && !defined(__ILP32__)
#define CAN_UNWIND 1
enum { REGISTER_FRAME = 6, REGISTER_STACK = 7, REGISTER_COUNT = 17 };
#define CONTEXT_ORDER                                                                              \
    REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,        \
        REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP
#define READ_POINTERS "mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
#elif defined(__i386__)
#define CAN_UNWIND 1
enum { REGISTER_STACK = 4, REGISTER_FRAME = 5, REGISTER_COUNT = 9 };
#define CONTEXT_ORDER                                                                              \
    REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI, REG_EIP
#define READ_POINTERS "mov %%ebp, %2; mov %%esp, %1; call 1f; 1: pop %0"
#elif defined(__aarch64__)
#define CAN_UNWIND 1
enum { REGISTER_FRAME = 29, REGISTER_LINK = 30, REGISTER_STACK = 31, REGISTER_COUNT = 32 };
#define READ_POINTERS "mov %2, x29; mov %1, sp; adr %0, ."
#else
#define CAN_UNWIND 0
enum { REGISTER_FRAME, REGISTER_STACK, REGISTER_COUNT };
#endif

/* Where the code that returns from a signal handler has no tables, it is known by its bytes. */
#if defined(__aarch64__)
#define HANDLER_RETURN_CODE                                                                        \
    0x68, 0x11, 0x80, 0xD2, 0x01, 0x00, 0x00, 0xD4 /* mov x8, 139; svc 0                           \
                                                    */
#define HANDLER_CONTEXT_OFFSET sizeof(siginfo_t)   /* from the stack pointer */
#define HANDLER_CONTEXT_PC uc_mcontext.pc
#elif defined(__x86_64__) && CAN_UNWIND && !defined(__GLIBC__)
#define HANDLER_RETURN_CODE                                                                        \
    0x48, 0xC7, 0xC0, 0x0F, 0, 0, 0, 0x0F, 0x05 /* mov $15, %rax; syscall                          \
                                                 */
#define HANDLER_CONTEXT_OFFSET 0
#define HANDLER_CONTEXT_PC uc_mcontext.gregs[REG_RIP]
#define SEARCHES_FOR_CALLERS /* the rest of musl has none either */
#endif

typedef struct Registers {
    uintptr_t pc;
    uint64_t known; /* a bit for each of the values */
    uintptr_t values[REGISTER_COUNT];
} Registers;

/* Those of the function that this becomes part of, which must not return while they are used. */
__attribute__((always_inline)) static inline void read_own_registers(Registers *registers)
{
    uintptr_t pc = 0;
    uintptr_t stack = 0;
    uintptr_t frame = 0;
#if CAN_UNWIND
    __asm__ __volatile__(READ_POINTERS : "=r"(pc), "=r"(stack), "=r"(frame));
#endif
    registers->pc = pc;
    registers->known = UINT64_C(1) << REGISTER_STACK | UINT64_C(1) << REGISTER_FRAME;
    registers->values[REGISTER_STACK] = stack;
    registers->values[REGISTER_FRAME] = frame;
}

/* Those of the code that a signal interrupted. The pc is 0 on a machine that is not known here. */
static inline void read_context(Registers *registers, const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    registers->known = CAN_UNWIND ? (UINT64_C(1) << REGISTER_COUNT) - 1 : 0;
#if defined(CONTEXT_ORDER)
    static const uint8_t order[REGISTER_COUNT] = {CONTEXT_ORDER};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers->values[i] = (uintptr_t)machine->gregs[order[i]];
    registers->pc = registers->values[REGISTER_COUNT - 1];
#elif defined(__aarch64__)
    memcpy(registers->values, machine->regs, sizeof machine->regs);
    registers->values[REGISTER_STACK] = machine->sp;
    registers->pc = machine->pc;
#elif defined(__s390x__)
    registers->pc = machine->psw.addr;
#else
    (void)machine;
    registers->pc = 0;
#endif
}

static inline uintptr_t without_signature(uintptr_t return_address)
{
#if defined(__aarch64__)
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which does nothing where there are no signatures */
    return link;
#else
    return return_address;
#endif
}

#endif
