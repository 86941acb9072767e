// How a kernel that fuses writes y: see gpu_epilogue.h.
#ifndef SPT_KERNELS_COMMON_EPILOGUE_CUH
#define SPT_KERNELS_COMMON_EPILOGUE_CUH

#include "kernels/common/gpu_epilogue.h"
#include "kernels/common/product.cuh"
#include "kernels/vector/formulas.cuh"

namespace spt {

template <class T> struct Epilogue {
    T *y; // NULL in a plain product, which reads nothing further
    T *warp_dots;
    vector::Scalar<T> alpha, beta, gamma, delta;
    const T *b, *diagonal, *u, *v, *w;

    // Replaces each sum by its row's result, and gives the thread's share of the dot product.
    // Sum i is that of row first + i Step. All loads come before the first store.
    template <int64_t Step, int Rows, class Exists>
    __device__ T apply(int64_t first, T (&sums)[Rows], Exists exists) const {
        const T k[] = {alpha.get(), beta.get(), gamma.get(), delta.get()};
        T dot{};
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            const auto read = [&](const T *vector, bool is_wanted) {
                // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): only the predicate decides
                return load_if<Load::operand>(vector + first + i * Step, exists(i) && is_wanted,
                                              T{}, 0);
            };
            const T in[] = {read(b, !is_zero(k[1])), read(diagonal, diagonal != nullptr),
                            read(u, !is_zero(k[2])), read(v, !is_zero(k[3])),
                            read(w, w != nullptr && w != y)};
            const T inner = vector::term(k[0], sums[i]) + k[1] * in[0];
            sums[i] = (diagonal != nullptr ? in[1] * inner : inner) + k[2] * in[2] + k[3] * in[3];
            dot += exists(i) ? conjugate(w == y ? sums[i] : in[4]) * sums[i] : T{};
        }
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            if (exists(i)) {
                y[first + i * Step] = sums[i];
            }
        }
        return dot;
    }
};

// Writes rows as above. The whole warp calls it once, but for last lanes that have returned.
// `warp` is its place among the dots, which must not depend on the order in which warps run.
template <int64_t Step = 1, int Rows, class P, class Exists>
__device__ void write_rows(const P &p, const Epilogue<ValueOf<P>> &e, int32_t warp, int32_t first,
                           ValueOf<P> (&sums)[Rows], Exists exists) {
    using T = ValueOf<P>;
    if (IS_HALF<typename P::Vector> || e.y == nullptr) {
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            if (exists(i)) {
                p.epilogue(first + i * Step, sums[i]);
            }
        }
        return;
    }
    T dot = e.template apply<Step>(first, sums, exists);
    if (e.warp_dots != nullptr) {
        const unsigned above = lanes_where(true) >> lane_index();
#pragma unroll
        for (int distance = WARP / 2; distance > 0; distance /= 2) {
            const T further = from_above(dot, distance);
            dot += (above >> distance & 1) != 0 ? further : T{};
        }
        if (lane_index() == 0) {
            e.warp_dots[warp] = dot;
        }
    }
}

template <class P>
__device__ void write_row(const P &p, const Epilogue<ValueOf<P>> &e, int32_t warp, int32_t row,
                          ValueOf<P> sum, bool exists = true) {
    ValueOf<P> sums[] = {sum};
    write_rows(p, e, warp, row, sums, [=](int) { return exists; });
}

template <class T> Epilogue<T> typed_epilogue(const spt_gpu_epilogue &given) {
    const auto scalar = [&](const void *at, vector::Real<T> otherwise) {
        vector::Scalar<T> s{};
        memcpy(&s.value, &otherwise, sizeof otherwise);
        if (given.device_scalars) {
            s.on_device = static_cast<const T *>(at);
        } else if (at != nullptr) {
            memcpy(&s.value, at, sizeof(T));
        }
        return s;
    };
    const auto typed = [](const void *at) { return static_cast<const T *>(at); };
    const spt_epilogue &t = given.terms;
    return {static_cast<T *>(given.y),
            nullptr,
            scalar(given.alpha, 1),
            scalar(given.beta, 0),
            scalar(t.gamma, 0),
            scalar(t.delta, 0),
            typed(t.b != nullptr ? t.b : given.y),
            typed(t.diagonal),
            typed(t.u),
            typed(t.v),
            typed(t.w)};
}

// For a launch that computes p. It is plain unless it writes the y of a fused product.
template <class P>
Epilogue<ValueOf<P>> epilogue_of(const spt_instance *instance, const P &p, const Grid &grid) {
    using T = ValueOf<P>;
    auto *given = static_cast<spt_gpu_epilogue *>(
        static_cast<const spt_spmv_state *>(instance->op_state)->epilogue);
    if (given == nullptr || given->y != p.y) {
        return {};
    }
    Epilogue<T> e = typed_epilogue<T>(*given);
    const int64_t warps = grid.blocks * grid.threads / WARP;
    given->dots.count = e.w != nullptr && warps <= given->dots.count ? warps : 0;
    e.warp_dots = given->dots.count > 0 ? static_cast<T *>(given->dots.values) : nullptr;
    e.w = given->dots.count > 0 ? e.w : nullptr;
    return e;
}

// launch_product, for a kernel whose first parameters are a layout, a Product and its Epilogue.
template <class Kernel, class Layout, class P, class... Arguments>
spt_status launch_fusing(const spt_instance *instance, Kernel kernel, Grid grid, const Layout &a,
                         const P &p, Arguments... arguments) {
    return launch_product(instance, kernel, grid, a, p, epilogue_of(instance, p, grid),
                          arguments...);
}

} // namespace spt

#endif
