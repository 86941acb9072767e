// Packed DIA with one value for each term.
#include "kernels/codes/dictionary.h"
#include "kernels/common/epilogue.cuh"
#include "kernels/hdia/packed.cuh"

namespace spt {
namespace {

// A warp's terms in shared memory, which broadcasts them in half of the steps that shuffles take.
template <class T> struct alignas(16) Terms {
    static constexpr int COUNT = 2 * WARP;

    T values[COUNT];
    spt_masked_diagonal masked[COUNT];
};

template <class T> __global__ void take_terms(spt_hdia_layout a, const T *values, int32_t *mode) {
    const int64_t group = thread_index() / WARP;
    if (group >= a.groups) {
        return;
    }
    int32_t slot = a.value_ptr[group];
    bool are_even = true;
    for (int32_t d = a.dia.group_ptr[group]; d < a.dia.group_ptr[group + 1]; d++) {
        const int count = __popc(a.masked[d].mask);
        const T first = values[slot];
        const T mine = values[slot + min(lane_index(), count - 1)];
        are_even &=
            spt_same_bits(spt_bits_at(&first, 0, sizeof(T)), spt_bits_at(&mine, 0, sizeof(T)));
        if (lane_index() == 0) {
            static_cast<T *>(a.term_values)[d] = first;
        }
        slot += count;
    }
    if (!are_even) {
        *mode = 0;
    }
}

// Awaits the operands.
template <class P, class T = ValueOf<P>>
__device__ T sum_terms(const spt_hdia_layout &a, const P &p, const Reader &reader, int32_t row,
                       int32_t first, int32_t last) {
    constexpr int BATCH = 8;
    Terms<T> &terms = shared_array<Terms<T>>()[warp_in_block()];
    const unsigned my_bit = 1U << lane_index();
    T sum{};
    int32_t d = first;
    do {
        uint32_t words[2][2] = {};
        T values[2];
#pragma unroll
        for (int i = 0, at = d + lane_index(); i < 2; i++, at += WARP) {
            reader.once_into(words[i], a.masked + at, at < last);
            values[i] = reader.once(static_cast<const T *>(a.term_values) + at, at < last);
        }
        __syncwarp();
#pragma unroll
        for (int i = 0, at = lane_index(); i < 2; i++, at += WARP) {
            terms.masked[at] = {static_cast<int32_t>(words[i][0]), words[i][1]};
            terms.values[at] = values[i];
        }
        __syncwarp();
        if (d == first) {
            await_operands();
        }
#pragma unroll 1
        for (int done = 0; done < min(last - d, Terms<T>::COUNT); done += BATCH) {
            spt_masked_diagonal masked[BATCH];
            T x[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                masked[i] = terms.masked[done + i];
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                x[i] = p.gather(row + masked[i].offset, (masked[i].mask & my_bit) != 0);
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const T value = terms.values[done + i];
                if ((masked[i].mask & my_bit) != 0) {
                    sum += value * x[i];
                }
            }
        }
        d += Terms<T>::COUNT;
    } while (d < last);
    return sum;
}

template <class P>
__global__ void __launch_bounds__(DIA_MAX_THREADS)
    multiply_pairs(spt_hdia_layout a, P p, Epilogue<ValueOf<P>> e, const int32_t *mode) {
    const Reader reader = p.begin();
    const int32_t row = p.thread();
    const int32_t group = warp_of(row);
    if (group >= a.groups) {
        return;
    }
    const int32_t first = __ldg(a.dia.group_ptr + group);
    const int32_t last = __ldg(a.dia.group_ptr + group + 1);
    const auto sum = __ldg(mode) != 0 ? sum_terms(a, p, reader, row, first, last)
                                      : sum_packed<5>(a, p, reader, row, first, last,
                                                      __ldg(a.value_ptr + group));
    write_row(p, e, group, row, sum, row < p.rows);
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_pdia_take_terms_cuda(spt_instance *instance, void *state) {
    const auto &a = *static_cast<const spt_hdia_layout *>(state);
    SPT_TRY(SPT_FILL(instance->device, instance->compression.mode, 0xff, 1));
    return with_value_type(instance->types.storage, [&](auto zero) {
        using T = decltype(zero);
        return launch(instance->device, take_terms<T>, grid_for(int64_t{a.groups} * WARP, 256), a,
                      static_cast<const T *>(instance->values.array), instance->compression.mode);
    });
}

spt_status spt_pdia_run_pairs_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &a = layout_of<spt_hdia_layout>(instance);
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        Grid grid = grid_for_rows(instance);
        grid.shared_bytes = grid.threads / WARP * sizeof(Terms<ValueOf<P>>);
        return launch_fusing(instance, multiply_pairs<P>, grid, a, p, instance->compression.mode);
    });
}
