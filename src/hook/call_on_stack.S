// void call_on_stack(void *argument, void (*function)(void *), void *top)
// Unlike swapcontext, this leaves a frame through which the unwinder reaches the old stack.

  .text
  .globl call_on_stack
  .hidden call_on_stack
  .type call_on_stack, %function
call_on_stack:
  .cfi_startproc
#if defined(__x86_64__)
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbp, 0
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
#else
  stp x29, x30, [sp, -16]!
  .cfi_adjust_cfa_offset 16
  .cfi_rel_offset x29, 0
  .cfi_rel_offset x30, 8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
#endif
  ret
  .cfi_endproc
  .size call_on_stack, . - call_on_stack

  .section .note.GNU-stack, "", %progbits
