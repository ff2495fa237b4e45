// 512 bits with the operators of an unsigned integer, applied to each 64-bit word. See replicas.pxd.
#pragma once
#include "intrinsics.h"

#define MCNF_EACH_WORD(value) MCNF_EACH_PART(mcnf_lanes, value)
#define MCNF_WORDWISE(op)                                                                             \
  mcnf_lanes operator op(const mcnf_lanes &other) const { MCNF_EACH_WORD(part[i] op other.part[i]); } \
  mcnf_lanes operator op(uint64_t word) const { MCNF_EACH_WORD(part[i] op word); }

namespace {
// In parts of the register's width, because GCC moves a wider vector through memory, a word at a time.
struct alignas(64) mcnf_lanes {
  typedef uint64_t Part __attribute__((vector_size(MCNF_VECTOR_BYTES), may_alias));
  Part part[64 / MCNF_VECTOR_BYTES];

  MCNF_WORDWISE(+) MCNF_WORDWISE(&) MCNF_WORDWISE(|) MCNF_WORDWISE(^) MCNF_WORDWISE(<<) MCNF_WORDWISE(>>)
  mcnf_lanes operator~() const { MCNF_EACH_WORD(~part[i]); }
};
}  // namespace

static inline mcnf_lanes mcnf_broadcast(uint64_t word) { MCNF_EACH_WORD(mcnf_lanes::Part{} + word); }
