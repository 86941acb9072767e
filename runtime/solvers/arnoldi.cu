// Gram-Schmidt for GMRES on a GPU, in three launches. The first projects the new column on the
// basis. The second subtracts that and projects again, while the rows are in the cache. The third
// subtracts again, or returns at once if those projections are negligible.
#define SPT_MEETS_HALVES 0
#include "runtime/solvers/steps.h"
#include "runtime/solvers/sums.cuh"

namespace spt {
namespace {

constexpr int THREADS = 256;
enum Pass : uint8_t { PROJECT, SUBTRACT_AND_PROJECT, SUBTRACT };

// Gives whether this is the last block to arrive, whose `sums` are then those of all.
template <class W>
__device__ bool join_sums(W *sums, int from, int count, const spt_arnoldi_step &s) {
    __shared__ bool is_last;
    W *partials = reinterpret_cast<W *>(s.partials);
    for (int j = from + static_cast<int>(threadIdx.x); j <= count; j += THREADS) {
        partials[j * gridDim.x + blockIdx.x] = sums[j];
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        is_last = atomicInc(s.arrivals, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    for (int j = from + warp_in_block(); is_last && j <= count; j += THREADS / WARP) {
        W sum{};
#pragma unroll 8
        for (unsigned block = lane_index(); block < gridDim.x; block += WARP) {
            sum += load_fresh(&partials[j * gridDim.x + block]);
        }
        sum = warp_sum(sum);
        if (lane_index() == 0) {
            sums[j] = sum;
        }
    }
    __syncthreads();
    return is_last;
}

template <spt_value_type Type>
__global__ void __launch_bounds__(THREADS, 4)
    orthogonalise(const spt_arnoldi_step s, spt_solver_scalars scalars, Pass pass) {
    using T = typename TypeOf<Type>::Type;
    __shared__ T w[THREADS];
    Wide<T> *sums = shared_array<Wide<T>>();
    T *h = reinterpret_cast<T *>(sums + s.column + 1);
    T *basis = static_cast<T *>(s.basis);
    const auto own = static_cast<int32_t>(threadIdx.x);
    const int from = pass == SUBTRACT ? s.column : 0;
    scalars.settings.type = Type;
    await_operands();
    if (pass == SUBTRACT && scalars.state->repeats == 0) {
        return;
    }
    const T *projections = static_cast<const T *>(pass == SUBTRACT ? scalars.gmres.passes[1]
                                                                   : scalars.gmres.passes[0]);
    for (int j = own; j <= s.column; j += THREADS) {
        sums[j] = {};
        h[j] = pass != PROJECT && j < s.column ? projections[j] : T{};
    }
    __syncthreads();
    const auto tiles = static_cast<int32_t>(spt_ceil_div(s.rows, THREADS));
    for (auto tile = static_cast<int32_t>(blockIdx.x); tile < tiles;
         tile += static_cast<int32_t>(gridDim.x)) {
        const int32_t first = (pass == SUBTRACT_AND_PROJECT ? tile : tiles - 1 - tile) * THREADS;
        const Basis<T> rows{basis + first, s.pitch, s.column, min(s.rows - first, THREADS)};
        T *element = basis + s.column * s.pitch + first + own;
        if (own < rows.rows) {
            w[own] = pass == PROJECT ? *element : *element = rows.subtracted(own, *element, h);
        }
        __syncthreads();
        rows.project(w, sums, from);
        __syncthreads();
    }
    if (!join_sums(sums, from, s.column, s)) {
        return;
    }
    const bool repeats = pass == SUBTRACT_AND_PROJECT && needs_second_pass<T>(sums, s.column);
    if (pass == PROJECT) {
        note_projections<T>(scalars, 0, sums, s.column, true);
        return;
    }
    if (pass == SUBTRACT_AND_PROJECT) {
        note_projections<T>(scalars, 1, sums, s.column, repeats);
    }
    if (own == 0) {
        scalars.state->repeats = repeats;
        if (!repeats) {
            note_norm(scalars, as_number(sums[s.column]).re);
            gmres_update_hessenberg_body(&scalars);
        }
    }
}

} // namespace
} // namespace spt

spt_status spt_orthogonalise_cuda(spt_device *device, const spt_solver_scalars *scalars,
                                  const spt_arnoldi_step *step) {
    using namespace spt;
    const Grid grid = {spt_min(spt_ceil_div(step->rows, THREADS), spt_arnoldi_blocks(device)),
                       THREADS, 2 * sizeof(spt_number) * (step->column + 1), true};
    return with_solver_type(scalars->settings.type, [&](auto type) {
        for (const Pass pass : {PROJECT, SUBTRACT_AND_PROJECT, SUBTRACT}) {
            SPT_TRY(launch(device, orthogonalise<type()>, grid, *step, *scalars, pass));
        }
        return SPT_OK;
    });
}
