// What Cython cannot spell: instruction-set variants, vector words and a few builtins.
#pragma once
#include <cstdint>

// One body, compiled once for each instruction set and chosen at run time.
#if defined(__x86_64__)
#define MCNF_TARGET(set) __attribute__((target(set), flatten, noinline))
static inline int mcnf_best_simd() {
  return __builtin_cpu_supports("avx512f") ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0;
}
#else
#define MCNF_TARGET(set)
static inline int mcnf_best_simd() { return 0; }
#endif

template <class Body> MCNF_TARGET("avx2") static void mcnf_avx2(Body body) { body(); }
template <class Body> MCNF_TARGET("avx512f") static void mcnf_avx512(Body body) { body(); }
template <class Body> static inline void mcnf_run(int simd, Body body) {
  simd == 2 ? mcnf_avx512(body) : simd == 1 ? mcnf_avx2(body) : body();
}
#define mcnf_dispatch(simd, function, argument) mcnf_run(simd, [&] { function(argument); })

// 512 bits with the operators of an unsigned integer, applied to each 64-bit word.
typedef uint64_t mcnf_lanes __attribute__((vector_size(64), aligned(8), may_alias));
#define mcnf_broadcast(word) (mcnf_lanes{} + uint64_t(word))

// The low word of a * b + c + *carry. The high word replaces *carry.
static inline uint64_t mcnf_multiply_add(uint64_t a, uint64_t b, uint64_t c, uint64_t *carry) {
  const unsigned __int128 sum = (unsigned __int128)a * b + c + *carry;
  *carry = sum >> 64;
  return sum;
}
