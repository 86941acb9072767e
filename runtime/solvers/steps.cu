// The kernels of steps.h.
#define SPT_MEETS_HALVES 0
#include "runtime/solvers/steps.h"

#include "kernels/vector/join.cuh"
#include "runtime/solvers/sums.cuh"

namespace spt {
namespace {

constexpr int THREADS = 256;

template <class T> __device__ T one() {
    if constexpr (IS_COMPLEX<T>) {
        return {1, 0};
    } else {
        return 1;
    }
}

// One element of each of a step's vectors.
template <class T> struct Elements {
    T d, u, v, w, y, z, b;
};

template <spt_step_kind Kind> struct Formula {
    static constexpr bool IS_END = Kind == SPT_STEP_BICG_END;
    static constexpr bool READS_D = Kind != SPT_STEP_DOT && !IS_END;
    static constexpr bool WRITES_W = Kind == SPT_STEP_CG_DIRECTION || IS_END;
    static constexpr bool READS_W = WRITES_W || Kind == SPT_STEP_BICG_DIRECTION;
    static constexpr bool WRITES_Z =
        Kind == SPT_STEP_BICG_DIRECTION || Kind == SPT_STEP_BICG_HALF || Kind == SPT_STEP_NORMALISE;
    static constexpr bool SUMS = Kind == SPT_STEP_DOT || Kind == SPT_STEP_CG_RESIDUAL ||
                                 Kind == SPT_STEP_BICG_HALF || IS_END;

    template <class T> static __device__ void apply(Elements<T> &e, const T *k, Sums<T> &sums) {
        if constexpr (Kind == SPT_STEP_DOT) {
            sums.add_product(e.u, e.v);
        } else if constexpr (Kind == SPT_STEP_CG_RESIDUAL) {
            e.v = moved(e.v, k[1], e.u);
            sums.add_product(e.v, e.d * e.v);
        } else if constexpr (Kind == SPT_STEP_CG_DIRECTION) {
            e.w = moved(e.w, k[0], e.v);
            e.v = moved(e.d * e.u, k[2], e.v);
        } else if constexpr (Kind == SPT_STEP_BICG_DIRECTION) {
            e.v = moved(moved(e.u, k[0], e.v), k[1], e.w);
        } else if constexpr (Kind == SPT_STEP_BICG_HALF) {
            e.v = moved(e.v, k[0], e.u);
        } else if constexpr (IS_END) {
            e.w = moved(moved(e.w, k[0], e.y), k[1], e.z);
            e.v = moved(e.v, k[2], e.u);
            sums.add_product(e.b, e.v);
        } else {
            e.v = moved(T{}, k[0], e.v);
        }
        sums.add_square(e.v);
    }
};

// A thread has at least 64 bytes in flight.
template <spt_step_kind Kind, class T>
constexpr int DEPTH = sizeof(T) > 8 || Kind == SPT_STEP_BICG_END ? 2 : 4;

template <spt_step_kind Kind, class T>
__device__ void run_tile(const spt_step &s, int64_t first, int64_t end, const T *k, T m_factor,
                         Sums<T> &sums) {
    using F = Formula<Kind>;
    Elements<T> elements[DEPTH<Kind, T>];
    int64_t i = first;
#pragma unroll
    for (Elements<T> &e : elements) {
        const auto read = [&](bool is_used, const void *vector, T otherwise = {}) {
            // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): only the predicate decides
            return is_used ? load_if<Load::operand>(static_cast<const T *>(vector) + i,
                                                    vector != nullptr && i < end, otherwise, 0)
                           : otherwise;
        };
        e = {read(F::READS_D, s.d, one<T>()),
             read(Kind != SPT_STEP_NORMALISE, s.u, Kind == SPT_STEP_DOT ? one<T>() : T{}),
             read(true, s.v),
             read(F::READS_W, s.w),
             read(F::IS_END, s.y),
             read(F::IS_END, s.z),
             read(F::IS_END, s.b)};
        i += THREADS;
    }
    i = first;
#pragma unroll
    for (Elements<T> &e : elements) {
        e.d = m_factor * e.d;
        if (i < end) {
            F::apply(e, k, sums);
            if (Kind != SPT_STEP_DOT) {
                static_cast<T *>(s.v)[i] = e.v;
            }
            if (F::WRITES_W) {
                static_cast<T *>(s.w)[i] = e.w;
            }
            if (F::WRITES_Z && s.d != nullptr) {
                static_cast<T *>(s.z)[i] = e.d * e.v;
            }
        }
        i += THREADS;
    }
}

template <spt_step_kind Kind>
__device__ void update(const spt_solver_scalars *s, spt_step_update then) {
    constexpr bool IS_DOT = Kind == SPT_STEP_DOT;
    if (IS_DOT && then == SPT_THEN_CG_ALPHA) {
        cg_alpha_body(s);
    } else if ((IS_DOT || Kind == SPT_STEP_CG_RESIDUAL) && then == SPT_THEN_CG_BETA) {
        cg_beta_body(s);
    } else if (IS_DOT && then == SPT_THEN_BICGSTAB_ALPHA) {
        bicgstab_alpha_body(s);
    } else if (IS_DOT && then == SPT_THEN_BICGSTAB_OMEGA) {
        bicgstab_omega_body(s);
    } else if (Kind == SPT_STEP_BICG_END) {
        bicgstab_beta_body(s);
    }
}

// Each block has `share` neighbouring elements. Its place in the sums does not depend on the
// direction.
template <spt_step_kind Kind, spt_value_type Type>
__global__ void __launch_bounds__(THREADS)
    run_step(const spt_step s, int64_t share, spt_solver_scalars scalars,
             spt_vector_scratch *scratch) {
    using T = typename TypeOf<Type>::Type;
    const unsigned block = s.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const int64_t end = spt_min((block + 1) * share, s.length);
    const spt_scalar *given = scalars.state->coefficients;
    Sums<T> sums;
    await_operands();
    const T k[] = {scalar_at<T>(given[0]), scalar_at<T>(given[1]), scalar_at<T>(given[2])};
    const T m_factor = s.d != nullptr ? scalar_at<T>(scalars.state->m_factor) : one<T>();
#pragma unroll 1
    for (int64_t first = block * share + threadIdx.x; first < end;
         first += int64_t{DEPTH<Kind, T>} * THREADS) {
        run_tile<Kind>(s, first, end, k, m_factor, sums);
    }
    if constexpr (Formula<Kind>::SUMS) {
        if (vector::join_grid<vector::Adding<Sums<T>::PARTS>>(sums.parts, scratch, 0, block,
                                                              gridDim.x)) {
            scalars.settings.type = Type;
            sums.note_dots(scalars);
            if (Kind != SPT_STEP_DOT) {
                note_norm(scalars, sums.parts[0]);
            }
            update<Kind>(&scalars, s.then);
        }
    }
}

// A reduction has no more blocks than run at once, since each ends with a fence and an atomic.
template <spt_step_kind Kind>
spt_status launch_step(spt_device *device, const spt_solver_scalars *scalars, const spt_step *step,
                       spt_vector_scratch *scratch) {
    constexpr int BLOCKS_FOR_A_PROCESSOR = 4;
    return with_solver_type(scalars->settings.type, [&](auto type) {
        constexpr int TILE = DEPTH<Kind, typename TypeOf<type()>::Type> * THREADS;
        const int64_t most =
            Formula<Kind>::SUMS
                ? spt_min(int64_t{BLOCKS_FOR_A_PROCESSOR} * device->processors, SPT_VECTOR_BLOCKS)
                : INT32_MAX;
        const int64_t share = spt_round_up(spt_ceil_div(step->length, most), TILE);
        return launch(device, run_step<Kind, type()>,
                      {spt_ceil_div(step->length, share), THREADS, 0, true}, *step, share, *scalars,
                      scratch);
    });
}

} // namespace
} // namespace spt

spt_status spt_run_step_cuda(spt_device *device, const spt_solver_scalars *scalars,
                             const spt_step *step, spt_vector_scratch *scratch) {
    using namespace spt;
    static constexpr decltype(&launch_step<SPT_STEP_DOT>) in_order_of_kinds[] = {
        launch_step<SPT_STEP_DOT>,          launch_step<SPT_STEP_CG_RESIDUAL>,
        launch_step<SPT_STEP_CG_DIRECTION>, launch_step<SPT_STEP_BICG_DIRECTION>,
        launch_step<SPT_STEP_BICG_HALF>,    launch_step<SPT_STEP_BICG_END>,
        launch_step<SPT_STEP_NORMALISE>};
    return in_order_of_kinds[step->kind](device, scalars, step, scratch);
}
