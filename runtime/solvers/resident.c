#include "runtime/solvers/resident.h"

#include "kernels/common/pattern.h"
#include "runtime/solvers/steps.h"

/* Of shared memory, for the scalars and the reductions. */
enum { STATIC_BYTES = 10240 };

/* Entries and rows for a block. Twice or half as many are about as fast. */
enum { BLOCK_WORK = 1024 };

/* One lane's sum of more terms would take longer than the launches that are saved. */
enum { MAX_LANE_TERMS = 256, WARP_LANES = 32 };

static int64_t bytes_of(const spt_matrix *a, int64_t rows, int64_t nnz) {
    return spt_resident_bytes(spt_value_bytes(a->type), rows, nnz);
}

/* Blocks get equal shares of the bytes, give or take a row. Gives whether those fit. */
static bool lay_out(spt_resident *r, const spt_device *device, int32_t longest) {
    const spt_matrix *a = &r->a;
    const int64_t work = (int64_t)a->rows + a->nnz;
    const int64_t bytes = bytes_of(a, a->rows, a->nnz);
    const int64_t slack = bytes_of(a, 2, longest);
    const int64_t room = device->shared_bytes - STATIC_BYTES - slack;
    if (room <= 0 || longest > MAX_LANE_TERMS * WARP_LANES) {
        return false;
    }
    const int64_t wanted = spt_ceil_div(work, BLOCK_WORK);
    const int64_t blocks = spt_max(spt_min(wanted, device->processors), spt_ceil_div(bytes, room));
    const int64_t spare_lanes = spt_min(blocks * SPT_RESIDENT_THREADS, a->nnz / 2) / a->rows;
    const int64_t lanes = spt_max(spare_lanes / 2 + 1, spt_ceil_div(longest, MAX_LANE_TERMS));
    r->blocks = (int)blocks;
    r->shift = spt_ceil_log2(spt_min(lanes, WARP_LANES));
    r->shared_bytes = spt_ceil_div(bytes, blocks) + slack;
    return true;
}

spt_status spt_resident_plan(spt_resident *r, spt_workspace *memory, const spt_matrix *a,
                             const spt_solve_settings *settings) {
    const spt_device *device = memory->device;
    const spt_pattern pattern = spt_pattern_of(a);
    int32_t longest = 0;
    int most = 0;
    *r = (spt_resident){.a = *a};
    if (device->kind != SPT_CUDA || settings->method == SPT_LOBPCG || a->nnz == 0 ||
        spt_min(settings->restart, a->rows) > SPT_RESIDENT_RESTART ||
        bytes_of(a, a->rows, a->nnz) > device->processors * (device->shared_bytes - STATIC_BYTES)) {
        return SPT_OK;
    }
    SPT_TRY(spt_longest_row(memory, &pattern, &longest));
    SPT_TRY(lay_out(r, device, longest) ? SPT_ON_CUDA(spt_resident_allow_cuda(device, r, &most))
                                        : SPT_OK);
    r->blocks = r->blocks <= most ? r->blocks : 0;
    return SPT_OK;
}

/* A transposed piece is of no use, nor are several. */
static spt_status take_piece(void *argument, const spt_csr_piece *piece) {
    spt_resident *r = argument;
    r->blocks = piece->transpose == SPT_NO_TRANSPOSE && r->a.rows == 0 ? r->blocks : 0;
    r->a = piece->matrix;
    return SPT_OK;
}

spt_status spt_resident_read(spt_resident *r, const spt_operator *a) {
    r->a.rows = 0;
    return spt_operator_visit_csr(a, (spt_csr_visitor){take_piece, r});
}

spt_status spt_resident_open(spt_resident *r, spt_workspace *memory) {
    const int64_t words = spt_resident_post_words(r->blocks);
    const int64_t all =
        words + 2 + r->a.rows * spt_value_bytes(r->a.type) / (int64_t)sizeof(uint32_t);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, r->posts, all));
    SPT_TRY(SPT_FILL(memory->device, r->posts, 0, all));
    r->round = (uint32_t *)(r->posts + words);
    r->exchange = r->posts + words + 2;
    return SPT_OK;
}

spt_status spt_resident_iterate(spt_device *device, const spt_resident *resident,
                                const spt_resident_run *run) {
    return SPT_ON_CUDA(spt_resident_iterate_cuda(device, resident, run));
}
