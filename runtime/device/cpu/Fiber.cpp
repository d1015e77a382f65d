#include "runtime/device/cpu/Fiber.h"

namespace wis::device::cpu {

// This convention passes `from` in r12 and `to` in r13, and preserves only rbp.
// A jump resumes the fiber because a `ret` would be predicted to go where the
// suspended fiber came from, which is one barrier further on.
[[gnu::naked, clang::preserve_none]] uint64_t switchFiber(Fiber *from,
                                                          Fiber *to) {
  asm(R"(
    popq 16(%r12)
    movq %rsp, 0(%r12)
    movq %rbp, 8(%r12)
    movq 0(%r13), %rsp
    movq 8(%r13), %rbp
    movq 24(%r13), %rax
    movq %rax, %r12
    jmpq *16(%r13)
  )");
}

} // namespace wis::device::cpu
