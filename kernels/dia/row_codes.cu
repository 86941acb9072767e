#include "kernels/common/epilogue.cuh"
#include "kernels/dia/gpu.h"
#include "kernels/dia/sum.cuh"

namespace spt {
namespace {

template <class T> struct Rows {
    spt_dia_layout a;
    const T *values;

    __device__ T at(int32_t row, int64_t d) const { return values[d * a.pitch + row]; }
    __device__ spt_bits bits(int32_t row, int64_t d) const {
        const T value = at(row, d);
        return spt_bits_at(&value, 0, sizeof value);
    }

    __device__ uint32_t hash(int32_t row) const {
        uint64_t mixed = 0;
        for (int32_t d = 0; d < a.diagonals; d++) {
            mixed = spt_mix(mixed + spt_hash_bits(bits(row, d)));
        }
        return static_cast<uint32_t>(mixed);
    }

    __device__ bool are_same(int32_t row, int32_t other) const {
        int differences = 0;
        for (int32_t d = 0; d < a.diagonals; d++) {
            differences += spt_same_bits(bits(row, d), bits(other, d)) ? 0 : 1;
        }
        return differences == 0;
    }
};

template <class T>
__global__ void code_rows(Rows<T> rows, int32_t count, const __grid_constant__ spt_dia_row_codes c,
                          int32_t *mode) {
    const auto row = static_cast<int32_t>(thread_index());
    if (row >= count || load_fresh(mode) == 0) {
        return;
    }
    const uint32_t hash = rows.hash(row);
    for (int32_t probe = 0; probe < c.places; probe++) {
        const size_t place = (hash + probe) & (c.places - 1);
        int32_t first = load_fresh(&c.first_row[place]);
        first = first < 0 ? atomicCAS(&c.first_row[place], -1, row) : first;
        for (int32_t d = 0; first < 0 && d < c.width; d++) {
            static_cast<T *>(c.table)[place * c.width + d] =
                d < rows.a.diagonals ? rows.at(row, d) : T{};
        }
        if (first < 0 && atomicAdd(&c.first_row[c.places], 1) + 1 >= c.places / 2) {
            atomicExch(mode, 0);
        }
        if (first < 0 || rows.are_same(row, first)) {
            c.codes[row] = static_cast<uint16_t>(place);
            return;
        }
        if (load_fresh(mode) == 0) {
            return;
        }
    }
}

// Over `Count` diagonals from d. Padding reads no x, which also keeps the columns in range.
template <int Count, class P, class T = ValueOf<P>>
__device__ void add_coded(T &sum, const spt_dia_row_codes &c, const P &p, int32_t row,
                          const T *my_values, int32_t d) {
    int4 pieces[Count * sizeof(T) / sizeof(int4)];
    T values[Count];
    T x[Count];
#pragma unroll
    for (size_t i = 0; i < sizeof pieces / sizeof(int4); i++) {
        pieces[i] = __ldg(reinterpret_cast<const int4 *>(my_values + d) + i);
    }
    memcpy(values, pieces, sizeof values);
#pragma unroll
    for (int i = 0; i < Count; i++) {
        x[i] = p.gather(row + c.offsets[d + i], !is_fill(values[i]));
    }
#pragma unroll
    for (int i = 0; i < Count; i++) {
        sum += values[i] * x[i];
    }
}

template <class P, class T = ValueOf<P>>
__global__ void __launch_bounds__(DIA_MAX_THREADS)
    multiply_row_codes(spt_dia_layout a, P p, Epilogue<T> e,
                       const __grid_constant__ spt_dia_row_codes c, const int32_t *mode) {
    constexpr int BATCH = 2 * SPT_DIA_ROW_MULTIPLE;
    const Reader reader = p.begin();
    const int32_t row = p.thread();
    if (row >= p.rows) {
        return;
    }
    const uint32_t code = reader.once(c.codes + row);
    if (__ldg(mode) == 0) {
        write_row(p, e, row / WARP, row,
                  sum_diagonals<7>(a, p, reader, row, p.values + row, 0, a.diagonals));
        return;
    }
    const T *my_values = static_cast<const T *>(c.table) + static_cast<size_t>(code * c.width);
    T sum{};
    int32_t d = 0;
    await_operands();
#pragma unroll 1
    for (; d + BATCH <= c.width; d += BATCH) {
        add_coded<BATCH>(sum, c, p, row, my_values, d);
    }
    if (d < c.width) {
        add_coded<SPT_DIA_ROW_MULTIPLE>(sum, c, p, row, my_values, d);
    }
    write_row(p, e, row / WARP, row, sum);
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_dia_code_rows_cuda(spt_instance *instance, void *state) {
    const auto &c = *static_cast<const spt_dia_row_codes *>(state);
    SPT_TRY(SPT_FILL(instance->device, instance->compression.mode, 0xff, 1));
    SPT_TRY(SPT_FILL(instance->device, c.first_row, 0xff, c.places + 1));
    return with_value_type(instance->types.storage, [&](auto zero) {
        using T = decltype(zero);
        const Rows<T> rows{layout_of<spt_dia_layout>(instance),
                           static_cast<const T *>(instance->values.array)};
        return launch(instance->device, code_rows<T>, grid_for(instance->rows, 256), rows,
                      instance->rows, c, instance->compression.mode);
    });
}

spt_status spt_dia_run_row_codes_cuda(spt_instance *instance, const spt_operands *operands) {
    return with_product(instance, operands, [&](auto p) {
        return launch_fusing(instance, multiply_row_codes<decltype(p)>, grid_for_rows(instance),
                             layout_of<spt_dia_layout>(instance), p,
                             *static_cast<const spt_dia_row_codes *>(instance->compression.state),
                             instance->compression.mode);
    });
}
