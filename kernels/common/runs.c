#include "kernels/common/runs.h"

/* Where B is column-major, each of its columns is a stream of its own, and more than a few would
 * evict each other. */
enum { STRIDED_TILE = 8 };

/* A tile's sums fill at most 12 of the 16 vector registers that AVX2 has. */
enum { MAX_TILE_PACKS = 8, TALL_TILE_PACKS = 4 };

enum { MIN_PAIRED_SLOTS = 16, SLOTS_PER_ROW = 2 };

#define UNROLLED _Pragma("GCC unroll 16")

#define SPT_BODY "kernels/common/runs_body.h"
#include "kernels/common/each_isa.h"

int spt_max_run_height(const spt_instance *instance) {
    return instance->device->isa == SPT_ISA_PLAIN || spt_is_complex(instance->types.vector)
               ? 1
               : SPT_MAX_RUN_HEIGHT;
}

/* A vector that is wider than a row of B would cross more lines than the row does. */
void spt_multiply_runs(const spt_instance *instance, const spt_operands *operands,
                       const spt_run_list *list) {
    enum { AVX2_BYTES = 32 };
    const bool is_narrow =
        operands->dense.columns <= AVX2_BYTES / spt_value_bytes(instance->types.vector);
    const spt_isa isa = instance->device->isa;
    SPT_BEST_COPY(multiply, is_narrow && isa == SPT_ISA_AVX512 ? SPT_ISA_AVX2 : isa,
                  instance->types)(list, operands);
}

void spt_runs_flush(spt_runs *runs) {
    const spt_run_list list = {runs->items,
                               runs->count,
                               .height = 1,
                               runs->stride,
                               runs->adds,
                               runs->col_idx,
                               runs->instance->values.array};
    spt_multiply_runs(runs->instance, runs->operands, &list);
    runs->count = 0;
}

int spt_runs_threads(const spt_instance *instance, const spt_operands *operands) {
    const int64_t work = (int64_t)instance->nnz + instance->rows;
    return spt_threads_for(instance->device, work * spt_min(operands->dense.columns, INT32_MAX));
}

int32_t spt_runs_share(const int32_t *offsets, int32_t count, int32_t rows, int part, int parts) {
    const int64_t each = (int64_t)rows * SLOTS_PER_ROW;
    const int64_t wanted = (offsets[count] + each * count) * part / parts;
    int32_t first = 0;
    for (int32_t last = count; first < last;) {
        const int32_t middle = first + (last - first) / 2;
        if (offsets[middle] + each * middle < wanted) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}
