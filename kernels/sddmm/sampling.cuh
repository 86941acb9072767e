// One SDDMM launch's typed operands.
#ifndef SPT_KERNELS_SDDMM_SAMPLING_CUH
#define SPT_KERNELS_SDDMM_SAMPLING_CUH

#include "kernels/common/dense.cuh"
#include "kernels/sddmm/gpu.h"

namespace spt {

// Neighbouring elements of a dense row, which one instruction loads, or zeros.
template <class Types, int Run>
__device__ auto load_piece(const typename Types::Vector *from, bool exists) {
    using Words = std::conditional_t<Run == 1, typename Types::Vector, int4>;
    typename Strip<Types, Run, 1>::Gathered piece;
    uint32_t words[sizeof piece / sizeof(uint32_t)] = {};
    load_words_if<Load::operand>(words, reinterpret_cast<const Words *>(from), exists, 0);
    memcpy(&piece, words, sizeof piece);
    return piece;
}

template <class Types> struct Sampling {
    using T = typename Types::Compute;
    using V = typename Types::Vector;

    T alpha;
    T beta;
    const V *x;
    const V *y;
    V *c;
    spt_strides x_strides;
    spt_strides y_strides;
    int64_t columns;

    // c[e] = alpha dot + beta c[e], without reading c if beta is 0
    __device__ void epilogue(int32_t e, T dot) const {
        c[e] = narrow<V>(is_zero(beta) ? alpha * dot : alpha * dot + beta * widen(c[e]));
    }
};

template <class Types> Sampling<Types> sampling_of(const spt_sddmm_operands &o) {
    using V = typename Types::Vector;
    Sampling<Types> p{};
    memcpy(&p.alpha, &o.alpha, sizeof p.alpha);
    memcpy(&p.beta, &o.beta, sizeof p.beta);
    p.x = static_cast<const V *>(o.x);
    p.y = static_cast<const V *>(o.y);
    p.c = static_cast<V *>(o.c);
    p.x_strides = o.x_strides;
    p.y_strides = o.y_strides;
    p.columns = o.columns;
    return p;
}

inline bool has_pieces(const spt_sddmm_operands &o, int run) {
    return has_pieces(o.x, o.x_strides, o.columns, run) &&
           has_pieces(o.y, o.y_strides, o.columns, run);
}

} // namespace spt

#endif
