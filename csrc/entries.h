// As many entries of a table as a register holds. See blocks.pyx.
#pragma once
#include "intrinsics.h"

#define MCNF_ENTRIES (MCNF_VECTOR_BYTES / 8)

typedef double mcnf_entries __attribute__((vector_size(MCNF_VECTOR_BYTES), aligned(8), may_alias));
typedef int64_t mcnf_picks __attribute__((vector_size(MCNF_VECTOR_BYTES)));

static inline mcnf_entries mcnf_pick(const double *window, mcnf_picks picks) {
#if MCNF_ENTRIES > 2 && !defined(__clang__)
  return __builtin_shuffle(*(const mcnf_entries *)window, picks);
#else
  mcnf_entries result;
  for (int i = 0; i < MCNF_ENTRIES; i++) result[i] = window[picks[i]];
  return result;
#endif
}

// Compares halves, since the oldest vectors cannot compare words.
static inline mcnf_entries mcnf_replace(mcnf_entries entries, uint64_t bits, double value) {
  typedef int32_t Halves __attribute__((vector_size(MCNF_VECTOR_BYTES)));
  Halves each;
  for (int i = 0; i < 2 * MCNF_ENTRIES; i++) each[i] = 1 << i / 2;
  return (mcnf_entries)((each & int32_t(bits)) == 0 ? (Halves)entries : (Halves)(value - mcnf_entries{}));
}
