#include "kernels/common/cpu.h"

#include <string.h>

/* Entries and rows that one thread gets through while a team starts and ends. */
enum { TEAM_WORK = 5000, MEMBER_WORK = 200 };

int spt_threads_for(const spt_device *device, int64_t entries) {
    const int threads = device->processors;
    return entries < TEAM_WORK + (int64_t)MEMBER_WORK * threads ? 1 : threads;
}

/* Vectors this short are the work of one thread, in our vector operations as in most programs. A
 * team must then fetch x from that thread's cache, and give y back, at every product. Each element
 * costs it the work of this many entries. */
enum { SERIAL_LENGTH = 16384, X_WORK = 2, Y_WORK = 1 };

int spt_cpu_threads(const spt_instance *instance) {
    const int64_t rows = instance->rows;
    const bool moves_vectors =
        instance->variant.kernel->op == SPT_SPMV && spt_max(rows, instance->cols) < SERIAL_LENGTH;
    const int64_t traffic = moves_vectors ? (int64_t)X_WORK * instance->cols + Y_WORK * rows : 0;
    return spt_threads_for(instance->device, instance->nnz + rows - traffic);
}

spt_status spt_cpu_threads_unless(const spt_instance *instance, bool serial, int *threads) {
    enum { MAX_SERIAL_ENTRIES = 400000 };
    SPT_CHECK(!serial || instance->nnz <= MAX_SERIAL_ENTRIES, SPT_ERROR_DECLINED,
              "serial=1 is for matrices of up to %d entries", MAX_SERIAL_ENTRIES);
    *threads = serial ? 1 : spt_cpu_threads(instance);
    return SPT_OK;
}

bool spt_stays_in_l2(const spt_instance *instance, int threads) {
    enum { VALUE_BYTES_EACH = 768 << 10 }; /* with columns and vectors, about an L2 */
    return instance->nnz * spt_value_bytes(instance->types.storage) <=
           (int64_t)threads * VALUE_BYTES_EACH;
}

int spt_lanes_of(spt_isa isa, spt_value_type type) {
    if (isa == SPT_ISA_AVX512 && type == SPT_F64) {
        return 8;
    }
    return isa == SPT_ISA_PLAIN ? 1 : (int)(32 / spt_value_bytes(type));
}

static void multiply_part(const void *argument, int part, int parts) {
    const spt_cpu_call *call = argument;
    (void)parts;
    call->multiply(call, part);
}

/* A product into another array is not yet the one that the epilogue follows. */
static const spt_row_epilogue *take_epilogue(const spt_instance *instance, const void *y,
                                             int parts) {
    spt_row_epilogue *epilogue = ((spt_spmv_state *)instance->op_state)->epilogue;
    if (epilogue == NULL || epilogue->y != y || parts > SPT_MAX_EPILOGUE_PARTS) {
        return NULL;
    }
    epilogue->parts = parts;
    return epilogue;
}

void spt_run_parts(const spt_instance *instance, const spt_operands *operands, int parts,
                   spt_part_product *multiply) {
    spt_cpu_call call = {.multiply = multiply,
                         .epilogue = take_epilogue(instance, operands->y, parts),
                         .layout = instance->state,
                         .values = instance->values.array,
                         .x = operands->x,
                         .y = operands->y,
                         .rows = instance->rows,
                         .cols = instance->cols,
                         .parts = parts};
    memcpy(&call.alpha, operands->alpha, (size_t)spt_value_bytes(instance->types.vector));
    memcpy(&call.beta, operands->beta, (size_t)spt_value_bytes(instance->types.vector));
    if (parts == 1) { /* the smallest products would feel the copies */
        multiply(&call, 0);
        return;
    }
    SPT_PARALLEL(instance->device, parts, multiply_part, call);
}

void spt_run_job(const spt_instance *instance, const spt_operands *operands, int parts,
                 spt_part_function *run) {
    const spt_cpu_job job = {instance, operands};
    SPT_PARALLEL(instance->device, parts, run, job);
}
