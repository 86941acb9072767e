// The pass that applies the factors. While the values have none, it applies 1.
#include "kernels/codes/factors.h"
#include "kernels/common/epilogue.cuh"

namespace spt {
namespace {

constexpr int THREADS = 256;
constexpr int PER_THREAD = 4;

template <class P> __global__ void scale_lines(spt_factors f, P p, Epilogue<ValueOf<P>> e) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const int64_t first = int64_t{blockIdx.x} * THREADS * PER_THREAD + threadIdx.x;
    const double unit = f.check->unit;
    T factors[PER_THREAD];
    T elements[PER_THREAD];
    T *scaled = static_cast<T *>(f.scaled);
#pragma unroll
    for (int64_t i = 0, line = first; i < PER_THREAD; i++, line += THREADS) {
        factors[i] = reader.once(static_cast<const T *>(f.factors) + line, line < f.lines);
    }
    await_operands();
#pragma unroll
    for (int64_t i = 0, line = first; i < PER_THREAD; i++, line += THREADS) {
        elements[i] =
            load_if<Load::operand>((f.of_rows ? scaled : p.x) + line, line < f.lines, T{}, 0);
    }
    const double per_unit = 1 / unit;
#pragma unroll
    for (int64_t i = 0, line = first; i < PER_THREAD; i++, line += THREADS) {
        const T factor = by_parts(
            factors[i], [=](auto part) { return part * static_cast<decltype(part)>(per_unit); });
        elements[i] = unit != 0 ? factor * elements[i] : elements[i];
        if (line < f.lines && !f.of_rows) {
            scaled[line] = elements[i];
        }
    }
    if (f.of_rows) {
        write_rows<THREADS>(p, e, static_cast<int32_t>(thread_index() / WARP),
                            static_cast<int32_t>(first), elements,
                            [&](int i) { return first + int64_t{i} * THREADS < f.lines; });
    }
}

} // namespace
} // namespace spt

spt_status spt_factors_scale_cuda(const spt_instance *instance, const spt_operands *operands,
                                  const spt_factors *factors) {
    using namespace spt;
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        const Grid grid = grid_for(spt_ceil_div(factors->lines, PER_THREAD), THREADS);
        return launch_product(instance, scale_lines<P>, grid, *factors, p,
                              factors->of_rows ? epilogue_of(instance, p, grid)
                                               : Epilogue<ValueOf<P>>{});
    });
}
