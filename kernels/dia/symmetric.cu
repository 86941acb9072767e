#define SPT_MEETS_HALVES 0
#include "kernels/common/epilogue.cuh"
#include "kernels/common/symmetry.cuh"
#include "kernels/dia/gpu.h"
#include "kernels/dia/sum.cuh"

namespace spt {
namespace {

// Upper diagonal d, from row 0, must mirror the last but d from its first row.
__global__ void check_diagonals(MirrorCheck check, spt_dia_layout a, int32_t rows) {
    const int64_t row = thread_index();
    for (int64_t d = a.diagonals / 2; d < a.diagonals && row < rows; d++) {
        const int64_t lower = a.diagonals - 1 - d;
        const int32_t offset = a.offsets[d];
        if (a.offsets[lower] != -offset) {
            check.allow_only(0);
        } else if (offset > 0 && row + offset < rows) {
            check.compare(d * a.pitch + row, lower * a.pitch + row + offset);
        }
    }
}

// Takes each upper diagonal together with its image.
template <int Batch, class P, class T = ValueOf<P>>
__device__ T sum_mirrored(const spt_dia_layout &a, const P &p, const Reader &reader, int32_t row,
                          const T *upper, bool conjugates) {
    const auto rows = static_cast<uint32_t>(p.rows);
    T sum{};
    upper += row;
    for (int32_t d = a.diagonals / 2; d < a.diagonals; d += Batch) {
        uint32_t offsets[Batch];
        T values[Batch][2];
        T x[Batch][2];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            offsets[i] = reader.cached(a.offsets + d + i, d + i < a.diagonals, INT32_MAX);
            values[i][0] = reader.cached(upper + ptrdiff_t{i} * a.pitch, d + i < a.diagonals);
        }
        const auto has_image = [&](int i) { return offsets[i] - 1 < static_cast<uint32_t>(row); };
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            values[i][1] = reader.cached(upper + ptrdiff_t{i} * a.pitch - offsets[i], has_image(i));
        }
        if (d == a.diagonals / 2) {
            await_operands();
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            x[i][0] = p.gather(static_cast<int32_t>(row + offsets[i]), row + offsets[i] < rows);
            x[i][1] = p.gather(static_cast<int32_t>(row - offsets[i]), has_image(i));
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            if (!is_fill(values[i][0])) {
                sum += values[i][0] * x[i][0];
            }
            if (!is_fill(values[i][1])) {
                sum += (conjugates ? conjugate(values[i][1]) : values[i][1]) * x[i][1];
            }
        }
        upper += ptrdiff_t{Batch} * a.pitch;
    }
    return sum;
}

template <int Batch, class P, class T = ValueOf<P>>
__global__ void __launch_bounds__(DIA_MAX_THREADS)
    multiply_symmetric(spt_dia_layout a, P p, Epilogue<T> e, const T *upper, const int32_t *mode) {
    const int32_t mirrorings = __ldg(mode);
    p.resident = mirrorings != 0 ? 1 : p.resident; // until it is read again
    const Reader reader = p.begin();
    const int32_t row = p.thread();
    if (row < p.rows) {
        write_row(
            p, e, row / WARP, row,
            mirrorings != 0
                ? sum_mirrored<Batch>(a, p, reader, row, upper, images_are_conjugates(mirrorings))
                : sum_diagonals<2 * Batch - 1>(a, p, reader, row, p.values + row, 0, a.diagonals));
    }
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_dia_check_symmetry_cuda(spt_instance *instance, void *state) {
    return check_mirrors(instance, static_cast<spt_triangle_values *>(state), check_diagonals,
                         instance->rows, layout_of<spt_dia_layout>(instance), instance->rows);
}

spt_status spt_dia_run_symmetric_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto *upper = static_cast<const spt_triangle_values *>(instance->compression.state);
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        return launch_fusing(
            instance,
            has_few_diagonals(instance) ? multiply_symmetric<3, P> : multiply_symmetric<5, P>,
            grid_for_rows(instance), layout_of<spt_dia_layout>(instance), p,
            static_cast<const ValueOf<P> *>(upper->values), instance->compression.mode);
    });
}
