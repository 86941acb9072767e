#define SPT_MEETS_HALVES 0
#include "kernels/common/sums.cuh"
#include "kernels/common/symmetry.cuh"
#include "kernels/sbcsr/tiles_loops.h"

namespace spt {
namespace {

constexpr int MAX_THREADS = 512;

__global__ void check_blocks(MirrorCheck check, spt_sbcsr_tiles a) {
    const int64_t slot = thread_index();
    const auto step = static_cast<uint32_t>(slot) / (WARP * a.edge * a.edge);
    if (slot < a.upper.count && (a.columns[step * WARP + lane_index()] & SPT_TILE_NO_IMAGE) == 0) {
        check.compare(slot, slot + a.upper.count);
    }
}

// A tile's x and sums in shared memory, by element of its block columns.
template <int Edge, class T> struct Tile {
    SharedSums<T> sums;
    T *x;
    int32_t top;
    int32_t height;
    const int32_t *halo;
    int32_t elements;

    __device__ Tile(const spt_sbcsr_tiles &a, int32_t index)
        : sums(a.widest * Edge), x(shared_array<T>() + ptrdiff_t{a.widest} * Edge),
          top(index * a.height), height(a.height), halo(a.halo + __ldg(a.halo_ptr + index)),
          elements((height + __ldg(a.halo_ptr + index + 1) - __ldg(a.halo_ptr + index)) * Edge) {}

    // The whole block calls `use(element, column)` for every element, a few at a time, and with a
    // column of -1 for what lies outside the tile or the matrix.
    template <class Use> __device__ void for_elements(int32_t cols, int shift, Use use) const {
        constexpr int AT_ONCE = 4;
        const auto threads = static_cast<int32_t>(blockDim.x);
        for (auto first = static_cast<int32_t>(threadIdx.x); first < elements;
             first += AT_ONCE * threads) {
            int32_t at[AT_ONCE];
            int32_t col[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                at[i] = first + i * threads;
                const int32_t local = at[i] / Edge;
                col[i] = load_if<Load::operand>(
                    halo + (local - height), local >= height && at[i] < elements, top + local, 0);
            }
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                const uint32_t column = static_cast<uint32_t>(col[i]) * Edge + at[i] % Edge - shift;
                col[i] = at[i] < elements && column < static_cast<uint32_t>(cols)
                             ? static_cast<int32_t>(column)
                             : -1;
            }
            use(at, col);
        }
    }
};

// What one pass over a slice's values adds to.
struct Pass {
    bool to_rows;
    bool to_columns;
    bool conjugates;
};

// A lane's work is a run of block columns, taken Batch at a time.
template <int Batch, int Edge, class T>
__device__ void add_slice(const spt_sbcsr_tiles &a, const Reader &reader, const Tile<Edge, T> &tile,
                          int32_t slice, const T *values, Pass pass) {
    constexpr bool WHOLE_BLOCKS = Batch % Edge == 0; // or else each column reads its own index
    constexpr int INDICES = WHOLE_BLOCKS ? Batch / Edge : Batch;
    constexpr int SHARING = Batch / INDICES;
    const int32_t first_step = __ldg(a.step_ptr + slice);
    const int count = (__ldg(a.step_ptr + slice + 1) - first_step) * Edge;
    const uint32_t word = reader.once(a.lanes + (slice * WARP + lane_index()));
    const uint16_t *columns = a.columns + (first_step * WARP + lane_index());
    values += first_step * (Edge * Edge * WARP) + lane_index();
    T sum[Edge] = {};
    for (int done = 0; done < count; done += Batch, values += ptrdiff_t{Batch} * Edge * WARP) {
        uint32_t codes[INDICES];
        T block[Batch][Edge];
#pragma unroll
        for (int i = 0; i < INDICES; i++) {
            const ptrdiff_t step = WHOLE_BLOCKS ? done / Edge + ptrdiff_t{i} : (done + i) / Edge;
            codes[i] =
                reader.cached(columns + step * WARP, done + i * SHARING < count, SPT_TILE_NO_IMAGE);
        }
#pragma unroll
        for (int i = 0; i < Batch * Edge; i++) {
            block[i / Edge][i % Edge] =
                reader.once(values + ptrdiff_t{i} * WARP, done + i / Edge < count);
        }
        T own_x[Edge];
#pragma unroll
        for (int r = 0; r < Edge; r++) {
            own_x[r] = tile.x[(word & (tile.height - 1)) * Edge + r];
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const uint32_t code = codes[i / SHARING];
            const uint32_t at =
                code % SPT_TILE_NO_IMAGE * Edge + (WHOLE_BLOCKS ? i : done + i) % Edge;
            const T x = tile.x[at];
            T image{};
#pragma unroll
            for (int r = 0; r < Edge; r++) {
                const T value = block[i][r];
                if (!is_fill(value)) {
                    sum[r] += value * x;
                    image += (pass.conjugates ? conjugate(value) : value) * own_x[r];
                }
            }
            if (pass.to_columns && code < SPT_TILE_NO_IMAGE) {
                tile.sums.add(at, image);
            }
        }
    }
#pragma unroll
    for (int r = 0; r < Edge; r++) {
        if (pass.to_rows && word != SPT_SLICE_NOTHING) {
            tile.sums.add((word & (tile.height - 1)) * Edge + r, sum[r]);
        }
    }
}

template <int Batch, int Edge, class P, class T = ValueOf<P>>
__global__ void __launch_bounds__(MAX_THREADS)
    multiply_tiles(spt_sbcsr_tiles a, P p, const int32_t *mode) {
    const Reader reader = p.begin();
    const auto index = static_cast<int32_t>(p.thread() / blockDim.x);
    const int32_t mirrorings = __ldg(mode);
    const int32_t first = __ldg(a.first_lane + index) / WARP + warp_in_block();
    const int32_t last = __ldg(a.first_lane + index + 1) / WARP;
    const auto *upper = static_cast<const T *>(a.upper.values);
    const Tile<Edge, T> tile(a, index);
    tile.sums.clear();
    await_operands();
    tile.for_elements(p.cols, a.shift, [&](const auto &at, const auto &cols) {
        constexpr int COUNT = sizeof at / sizeof *at;
        T x[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            x[i] = p.gather(cols[i]);
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            if (at[i] < tile.elements) {
                tile.x[at[i]] = x[i];
            }
        }
    });
    __syncthreads();
#pragma unroll 1
    for (int turn = 0; turn < (mirrorings != 0 ? 1 : 2); turn++) {
        const Pass pass{turn == 0, turn == 1 || mirrorings != 0, images_are_conjugates(mirrorings)};
        for (int32_t slice = first; slice < last; slice += warps_per_block()) {
            add_slice<Batch>(a, reader, tile, slice, upper + turn * a.upper.count, pass);
        }
    }
    __syncthreads();
    tile.for_elements(p.cols, a.shift, [&](const auto &at, const auto &cols) {
#pragma unroll
        for (size_t i = 0; i < sizeof at / sizeof *at; i++) {
            if (cols[i] >= 0) {
                p.add_shared(cols[i], tile.sums.take(at[i]));
            }
        }
    });
}

// Each edge's batch keeps 9 to 18 values of a lane in flight.
template <class P> auto *kernel_for(int edge) {
    switch (edge) {
    case 2:
        return multiply_tiles<6, 2, P>;
    case 3:
        return multiply_tiles<3, 3, P>;
    case 4:
        return multiply_tiles<4, 4, P>;
    case 5:
        return multiply_tiles<3, 5, P>;
    case 6:
        return multiply_tiles<3, 6, P>;
    case 7:
        return multiply_tiles<2, 7, P>;
    default:
        return multiply_tiles<2, 8, P>;
    }
}

template <class P> __global__ void scale_rows(P p) {
    await_operands();
    if (thread_index() < p.rows) {
        p.scale(thread_index());
    }
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_sbcsr_tiles_allow_cuda(const spt_instance *instance) {
    return with_types(instance->types, [&](auto types) {
        return allow_all_shared_memory(
            instance->device,
            kernel_for<Product<decltype(types)>>(layout_of<spt_sbcsr_tiles>(instance).edge));
    });
}

spt_status spt_sbcsr_tiles_check_symmetry_cuda(spt_instance *instance, void *state) {
    auto *a = static_cast<spt_sbcsr_tiles *>(state);
    return check_mirrors(instance, &a->upper, check_blocks, a->upper.count, *a);
}

spt_status spt_sbcsr_tiles_run_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &a = layout_of<spt_sbcsr_tiles>(instance);
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        SPT_TRY(launch_product(instance, scale_rows<P>, grid_for(p.rows, MAX_THREADS), p));
        const Grid grid{a.count, a.threads, 2 * sizeof(ValueOf<P>) * a.widest * a.edge};
        return launch_product(instance, kernel_for<P>(a.edge), grid, a, p,
                              instance->compression.mode);
    });
}
