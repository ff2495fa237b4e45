# The code that grows and sweeps trees is written once, for a `Real`. In most modules that is a double.
# In the variants of `bundler` it is 8, 16 or 32 floats, or 16 doubles: one walk then serves as many sets of pins.
#
# A `Batch` is a vector with a value for each of the next BATCH links of a variable. Without lanes it is the floats
# of four links. With lanes it is the Real of one link.

cdef extern from "real.h" nogil:
    ctypedef double Real "mcnf_real"
    ctypedef double Lane "mcnf_lane"
    ctypedef double Batch "mcnf_batch"
    ctypedef float Mask "mcnf_mask"  # see pins.pxd
    enum:
        LANES "MCNF_LANES"
        BATCH "MCNF_BATCH"
        IS_DOUBLE "MCNF_IS_DOUBLE"

    Real if_less "mcnf_if_less"(Real a, Real b, Real yes, Real no)  # these three take batches too
    Real least "mcnf_least"(Real a, Real b)
    Real most "mcnf_most"(Real a, Real b)
    double total "mcnf_total"(Real)  # over the lanes
    Lane* lanes_of "reinterpret_cast<mcnf_lane*>"(Real*)

    Batch load "mcnf_load"(const float* values)
    Batch gather "mcnf_gather"(const Mask* values, const int* at)
    void store "mcnf_store"(float* values, Batch)
    void scatter "mcnf_scatter"(Mask* values, const int* at, Batch)
    Batch if_below "mcnf_if_below"(const int* values, int limit, Batch yes, Batch no)
    Real item "mcnf_item"(Batch, int link)
    Real none_of "mcnf_none"(Batch)  # the chance that none of the links' independent events happens
    Real greatest "mcnf_greatest"(Batch)

    const double DOWN "(MCNF_IS_DOUBLE ? 1 - 0x1p-50 : 1 - 0x1p-21)"  # 8 roundings
    const double UP "(MCNF_IS_DOUBLE ? 1 + 0x1p-50 : 1 + 0x1p-21)"
    const double TINY "(MCNF_IS_DOUBLE ? 0x1p-960 : 0x1p-100)"  # a product that ends above it never underflowed
