// dlsym decides what RTLD_NEXT and RTLD_DEFAULT mean by its return address, so whatever
// lookup_intercept does not answer is forwarded by a jump, which C cannot guarantee.

  .text
  .globl dlsym
  .type dlsym, %function
  .hidden lookup_intercept
dlsym:
  .cfi_startproc
#if defined(__x86_64__)
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, 8(%rsp)
  mov %rsi, 16(%rsp)
  mov 24(%rsp), %rdx // the caller
  mov %rsp, %rcx     // where an answer goes
  call lookup_intercept
  mov (%rsp), %rdx
  mov 8(%rsp), %rdi
  mov 16(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  test %rax, %rax
  jz 1f
  jmp *%rax
1:
  mov %rdx, %rax
  ret
#elif defined(__aarch64__)
  hint 34 // bti c
  stp x29, x30, [sp, -48]!
  .cfi_adjust_cfa_offset 48
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  stp x0, x1, [sp, 16]
  mov x2, x30    // the caller
  add x3, sp, 32 // where an answer goes
  bl lookup_intercept
  mov x16, x0
  ldr x2, [sp, 32]
  ldp x0, x1, [sp, 16]
  ldp x29, x30, [sp], 48
  .cfi_adjust_cfa_offset -48
  .cfi_restore x29
  .cfi_restore x30
  cbz x16, 1f
  br x16
1:
  mov x0, x2
  ret
#else
#error "cuwhy supports x86-64 and AArch64"
#endif
  .cfi_endproc
  .size dlsym, . - dlsym

  .section .note.GNU-stack, "", %progbits
