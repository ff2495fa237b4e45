// The number that trees are grown in: a double, unless the build asks for MCNF_LANES floats.
#pragma once

#ifndef MCNF_LANES
#define MCNF_LANES 1
typedef double mcnf_lane, mcnf_real;
static inline double mcnf_if_less(double a, double b, double yes, double no) { return a < b ? yes : no; }
static inline double mcnf_total(double a) { return a; }

#else
#define MCNF_PARTS (4 * MCNF_LANES / MCNF_VECTOR_BYTES)
#define MCNF_EACH(value)                                                                \
  mcnf_real result;                                                                     \
  _Pragma("GCC unroll 8") for (int i = 0; i < MCNF_PARTS; i++) result.part[i] = value; \
  return result
#define MCNF_OPERATOR(op) \
  friend mcnf_real operator op(const mcnf_real &a, const mcnf_real &b) { MCNF_EACH(a.part[i] op b.part[i]); }

typedef float mcnf_lane;

namespace {
// In parts of the register's width, because GCC compares a wider vector one float at a time.
struct alignas(64) mcnf_real {
  typedef float Part __attribute__((vector_size(MCNF_VECTOR_BYTES)));
  Part part[MCNF_PARTS];

  mcnf_real() = default;
  mcnf_real(double value) {
    _Pragma("GCC unroll 8") for (Part &each : part) each = float(value) - Part{};
  }
  MCNF_OPERATOR(+) MCNF_OPERATOR(-) MCNF_OPERATOR(*) MCNF_OPERATOR(/)
};
}  // namespace

static inline mcnf_real mcnf_if_less(mcnf_real a, mcnf_real b, mcnf_real yes, mcnf_real no) {
  MCNF_EACH(a.part[i] < b.part[i] ? yes.part[i] : no.part[i]);
}

// Adds the upper half to the lower until one is left, so the order is the same for every width.
static inline double mcnf_total(mcnf_real a) {
  typedef float Four __attribute__((vector_size(16)));
  constexpr int per_sixteen = 64 / MCNF_VECTOR_BYTES;
  _Pragma("GCC unroll 4") for (int i = per_sixteen; i < MCNF_PARTS; i++) a.part[i - per_sixteen] += a.part[i];
  Four four[4];
  __builtin_memcpy(four, &a, sizeof four);
  const Four sum = (four[0] + four[2]) + (four[1] + four[3]);
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}
#endif
