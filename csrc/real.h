// The numbers that trees are grown in. See real.pxd.
#pragma once
#include "intrinsics.h"

#ifdef MCNF_LANES
#define MCNF_BATCH 1
typedef MCNF_LANE mcnf_lane, mcnf_entry;
#else
#define MCNF_LANES 1
#define MCNF_BATCH 4
typedef double mcnf_lane;
typedef float mcnf_entry;  // of a batch
#endif

#define MCNF_IS_DOUBLE (sizeof(mcnf_lane) == sizeof(double))
#define MCNF_BYTES ((int)sizeof(mcnf_entry) * MCNF_LANES * MCNF_BATCH)
#define MCNF_PARTS (MCNF_BYTES / MCNF_VECTOR_BYTES)
#define MCNF_EACH(value) MCNF_EACH_PART(mcnf_batch, value)
#define MCNF_OPERATOR(op) \
  friend mcnf_batch operator op(const mcnf_batch &a, const mcnf_batch &b) { MCNF_EACH(a.part[i] op b.part[i]); }

typedef float mcnf_four __attribute__((vector_size(16), aligned(4)));

namespace {
// In parts of the register's width, because GCC compares a wider vector one float at a time.
struct alignas(MCNF_BYTES < 64 ? MCNF_BYTES : 64) mcnf_batch {
  typedef mcnf_entry Part __attribute__((vector_size(MCNF_VECTOR_BYTES)));
  Part part[MCNF_PARTS];

  mcnf_batch() = default;
  mcnf_batch(double value) {
    _Pragma("GCC unroll 8") for (Part &each : part) each = mcnf_entry(value) - Part{};
  }
  MCNF_OPERATOR(+) MCNF_OPERATOR(-) MCNF_OPERATOR(*) MCNF_OPERATOR(/)
};
}  // namespace

static inline mcnf_batch mcnf_if_less(mcnf_batch a, mcnf_batch b, mcnf_batch yes, mcnf_batch no) {
  MCNF_EACH(a.part[i] < b.part[i] ? yes.part[i] : no.part[i]);
}

// Hides that a value is constant, or GCC would take its minimum with another by a comparison and a blend.
template <class T> static inline T mcnf_hide(T value) {
#ifdef __x86_64__
  asm("" : "+v"(value));
#endif
  return value;
}
template <class T> static inline T mcnf_min(T a, T b) { return b = mcnf_hide(b), a < b ? a : b; }
template <class T> static inline T mcnf_max(T a, T b) { return b = mcnf_hide(b), b < a ? a : b; }
static inline mcnf_batch mcnf_least(mcnf_batch a, mcnf_batch b) { MCNF_EACH(mcnf_min(a.part[i], b.part[i])); }
static inline mcnf_batch mcnf_most(mcnf_batch a, mcnf_batch b) { MCNF_EACH(mcnf_max(a.part[i], b.part[i])); }

#if MCNF_LANES == 1
typedef double mcnf_real;
typedef float mcnf_mask;
typedef int mcnf_four_ints __attribute__((vector_size(16), aligned(4)));

static inline double mcnf_if_less(double a, double b, double yes, double no) { return a < b ? yes : no; }
static inline double mcnf_least(double a, double b) { return mcnf_min(a, b); }
static inline double mcnf_most(double a, double b) { return mcnf_max(a, b); }
static inline double mcnf_total(double a) { return a; }

static inline mcnf_batch mcnf_load(const float *values) { MCNF_EACH(*(const mcnf_four *)values); }
static inline mcnf_batch mcnf_gather(const float *values, const int *at) {
  MCNF_EACH((mcnf_four{values[at[0]], values[at[1]], values[at[2]], values[at[3]]}));
}
static inline void mcnf_store(float *values, mcnf_batch a) { *(mcnf_four *)values = a.part[0]; }
static inline void mcnf_scatter(float *values, const int *at, mcnf_batch a) {
  for (int i = 0; i < 4; i++) values[at[i]] = a.part[0][i];
}
static inline mcnf_batch mcnf_if_below(const int *values, int limit, mcnf_batch yes, mcnf_batch no) {
  MCNF_EACH(*(const mcnf_four_ints *)values < limit ? yes.part[i] : no.part[i]);
}
static inline double mcnf_item(mcnf_batch a, int i) { return a.part[0][i]; }
static inline double mcnf_none(mcnf_batch a) {
  typedef double Two __attribute__((vector_size(16)));
  const mcnf_four four = a.part[0];
  const Two two = (1 - Two{four[0], four[1]}) * (1 - Two{four[2], four[3]});
  return two[0] * two[1];
}
static inline double mcnf_greatest(mcnf_batch a) {
  const mcnf_four four = a.part[0], upper = mcnf_four{four[2], four[3], four[2], four[3]};
  const mcnf_four two = four > upper ? four : upper;
  return two[0] > two[1] ? two[0] : two[1];
}

#else
typedef mcnf_batch mcnf_real;
typedef int mcnf_mask;

// Adds the upper half to the lower until one is left, so the order is the same for every width.
static inline double mcnf_total(mcnf_real a) {
  _Pragma("GCC unroll 4") for (int half = MCNF_PARTS / 2; half; half /= 2)
    _Pragma("GCC unroll 4") for (int i = 0; i < half; i++) a.part[i] += a.part[half + i];
  typedef mcnf_lane Piece __attribute__((vector_size(16)));
  Piece piece[MCNF_VECTOR_BYTES / 16];
  __builtin_memcpy(piece, &a, sizeof piece);
  for (int half = MCNF_VECTOR_BYTES / 32; half; half /= 2)
    for (int i = 0; i < half; i++) piece[i] += piece[half + i];
  mcnf_lane lane[16 / sizeof(mcnf_lane)];
  __builtin_memcpy(lane, piece, sizeof lane);
  for (int half = 8 / sizeof(mcnf_lane); half; half /= 2)
    for (int i = 0; i < half; i++) lane[i] += lane[half + i];
  return lane[0];
}

#define mcnf_load(values) mcnf_batch(*(values))
#define mcnf_gather(values, at) mcnf_batch()
#define mcnf_store(values, a)
#define mcnf_scatter(values, at, a)
#define mcnf_if_below(values, limit, yes, no) (*(values) < (limit) ? mcnf_batch(yes) : mcnf_batch(no))
#define mcnf_item(a, i) (a)
#define mcnf_none(a) (1 - (a))
#define mcnf_greatest(a) (a)
#endif
