#include "kernels/common/epilogue.cuh"
#include "kernels/hdia/packed.cuh"

namespace spt {
namespace {

constexpr int LINE_BYTES = 128;

// Groups with no more values than this spend their time waiting for one short read after another,
// unless all are prefetched. With more, a prefetched line may be evicted before it is used.
constexpr int64_t PREFETCHED_BYTES = 4096;

template <bool Prefetch, class P, int Batch = Prefetch ? 4 : 9>
__global__ void __launch_bounds__(DIA_MAX_THREADS)
    multiply_packed(spt_hdia_layout a, P p, Epilogue<ValueOf<P>> e) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const int32_t row = p.thread();
    const int32_t group = row / WARP;
    if (group >= a.groups) {
        return;
    }
    const int32_t first = __ldg(a.dia.group_ptr + group);
    const int32_t last = __ldg(a.dia.group_ptr + group + 1);
    const int32_t slot = __ldg(a.value_ptr + group);
    if (Prefetch) {
        constexpr int PER_LINE = LINE_BYTES / sizeof(T);
        const int32_t end = __ldg(a.value_ptr + group + 1);
        for (int32_t i = slot + lane_index() * PER_LINE; i < end; i += WARP * PER_LINE) {
            (p.values + i).prefetch();
        }
    }
    const T sum = sum_packed<Batch>(a, p, reader, row, first, last, slot);
    write_row(p, e, group, row, sum, row < p.rows);
}

} // namespace
} // namespace spt

spt_status spt_pdia_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        const auto &a = layout_of<spt_hdia_layout>(instance);
        const bool short_groups =
            instance->nnz * spt_value_bytes(instance->types.storage) <= PREFETCHED_BYTES * a.groups;
        p.resident = short_groups ? 1 : p.resident; // as the prefetched lines are anyway
        return launch_fusing(instance,
                             short_groups ? multiply_packed<true, P> : multiply_packed<false, P>,
                             grid_for_rows(instance), a, p);
    });
}
