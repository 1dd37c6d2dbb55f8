// System calls for code that borrows another thread's TLS, and so must not touch errno or enter
// a sanitizer's interceptors. A failure is returned as the negated error number.
#pragma once

#include <sys/syscall.h>

#define WITHOUT_LIBC __attribute__((no_sanitize_address, no_sanitize_thread))

WITHOUT_LIBC static inline long raw_syscall(long number, long a, long b, long c, long d) {
#if defined(__x86_64__)
  register long r10 __asm__("r10") = d;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
#else
#error "cuwhy supports x86-64 and AArch64"
#endif
}
