// What Cython cannot spell: the best instruction set, and a few builtins.
#pragma once
#include <sys/mman.h>

#include <cstdint>
#include <vector>

#ifndef MCNF_VECTOR_BYTES
#define MCNF_VECTOR_BYTES 16
#endif

// Returns a value that is made of several vectors, each of which is `value` for its own i.
#define MCNF_EACH_PART(Type, value)                                                           \
  Type result;                                                                                \
  _Pragma("GCC unroll 8") for (size_t i = 0; i < sizeof result.part / MCNF_VECTOR_BYTES; i++) \
    result.part[i] = value;                                                                   \
  return result

static inline int mcnf_best_simd() {
#if defined(__x86_64__)
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
  return avx512 ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0;
#else
  return 0;
#endif
}

// Adds a * b to a number of three words.
struct mcnf_column { unsigned __int128 low; uint64_t high; };
static inline void mcnf_accumulate(mcnf_column *sum, uint64_t a, uint64_t b) {
  const unsigned __int128 product = (unsigned __int128)a * b;
  sum->low += product;
  sum->high += sum->low < product;
}
// Takes its lowest word off.
static inline uint64_t mcnf_shift_out(mcnf_column *sum) {
  const uint64_t lowest = sum->low;
  *sum = {sum->low >> 64 | (unsigned __int128)sum->high << 64, 0};
  return lowest;
}

// Reserves room, and asks for huge pages if it is large. That is for arrays that are read many times over:
// in a virtual machine, their first use can cost six times as much.
template <class T> static inline int mcnf_allot(std::vector<T> &buffer, size_t count) {
  if (count <= buffer.capacity()) return 0;
  std::vector<T> larger;
  larger.reserve(count);
#ifdef MADV_HUGEPAGE
  const size_t size = count * sizeof(T);
  if (size >= 1 << 22) madvise((void *)((uintptr_t(larger.data()) + 4095) & ~4095ul), size - 4096, MADV_HUGEPAGE);
#endif
  larger.assign(buffer.begin(), buffer.end());
  buffer.swap(larger);
  return 0;
}

// Makes an array longer by a step that takes little time, however long it is.
template <class T> __attribute__((noinline)) static int mcnf_lengthen(std::vector<T> &buffer) {
  const size_t size = buffer.size() + (buffer.size() < 1024 ? buffer.size() : 1024);
  if (size > buffer.capacity()) buffer.reserve(2 * buffer.size());
  buffer.resize(size);
  return 0;
}

// The empty statement keeps GCC from deleting a loop that does nothing but prefetch.
static inline void mcnf_prefetch(const void *address) {
  __builtin_prefetch(address);
  asm volatile("");
}
