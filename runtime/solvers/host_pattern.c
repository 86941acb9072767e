#include "runtime/solvers/host_pattern.h"

/* Replaces the pattern by a copy in `to`. */
static spt_status move(spt_device *gpu, spt_workspace *to, spt_matrix *a) {
    const spt_matrix from = *a;
    SPT_TRY(SPT_TAKE(to, SPT_SCRATCH, a->row_ptr, a->rows + 1));
    SPT_TRY(SPT_TAKE(to, SPT_SCRATCH, a->col_idx, a->nnz));
    SPT_TRY(SPT_COPY(gpu, a->row_ptr, from.row_ptr, a->rows + 1));
    SPT_TRY(SPT_COPY(gpu, a->col_idx, from.col_idx, a->nnz));
    return spt_device_sync(gpu);
}

spt_status spt_host_pattern_open(spt_host_pattern *host, spt_workspace *outer,
                                 const spt_matrix *a) {
    *host = (spt_host_pattern){.a = *a, .memory = outer, .outer = outer};
    if (outer->device->kind == SPT_CPU) {
        return SPT_OK;
    }
    SPT_TRY(spt_device_open(&host->own.device, "cpu"));
    host->memory = &host->own;
    return move(outer->device, host->memory, &host->a);
}

spt_status spt_host_pattern_close(spt_host_pattern *host, spt_status status, spt_matrix *made) {
    if (host->memory != host->outer) {
        status = status == SPT_OK && made != NULL ? move(host->outer->device, host->outer, made)
                                                  : status;
        spt_workspace_free(&host->own);
        spt_device_close(host->own.device);
    }
    return status;
}
