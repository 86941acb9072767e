#include "kernels/operations/spgemm.h"

#include <string.h>

#include "kernels/common/cpu.h"
#include "kernels/common/pattern.h"
#include "kernels/common/transpose.h"
#include "kernels/operations/spgemm_loops.h"

/* Copying or gathering an entry costs about this share of multiplying by one. */
enum { COPIES_A_PRODUCT = 8 };

/* Up to this many indices, one launch is quicker than a GPU's two copies. */
enum { MAX_LAUNCHED_COPY = 1 << 21 };

/* Each thread reads all of B, and takes the entries of its own columns: first to count them, and
 * then to place them. row_ptr[j + 1] is in turn row j's length, its start and its end. */
static void deal_columns(const void *argument, int part, int parts) {
    const spt_spgemm_state *s = *(const spt_spgemm_state *const *)argument;
    const spt_matrix b = s->steps[0].b;
    const spt_matrix t = s->steps[1].a;
    const int32_t first = spt_even_share(b.cols, part, parts);
    const uint32_t count = (uint32_t)(spt_even_share(b.cols, part + 1, parts) - first);
    if (t.col_idx == NULL) {
        for (int32_t e = 0; e < b.nnz; e++) {
            if ((uint32_t)(b.col_idx[e] - first) < count) {
                t.row_ptr[b.col_idx[e] + 1]++;
            }
        }
        return;
    }
    for (int32_t row = 0, e = 0; row < b.rows; row++) {
        for (const int32_t end = b.row_ptr[row + 1]; e < end; e++) {
            if ((uint32_t)(b.col_idx[e] - first) < count) {
                const int32_t at = t.row_ptr[b.col_idx[e] + 1]++;
                t.col_idx[at] = row;
                s->origin[at] = e;
            }
        }
    }
}

static spt_status deal_b(spt_instance *instance) {
    spt_spgemm_state *s = instance->op_state;
    spt_workspace *memory = &instance->memory;
    const spt_matrix *b = &s->steps[0].b;
    spt_matrix *t = &s->steps[1].a;
    const int threads = spt_threads_for(instance->device, b->nnz / COPIES_A_PRODUCT);
    *t = (spt_matrix){.rows = b->cols, .cols = b->rows, .nnz = b->nnz, .type = b->type};
    SPT_TRY(spt_take_counters(memory, &t->row_ptr, t->rows + 2));
    spt_parallel(instance->device, threads, deal_columns, (const void *)&s, sizeof(void *));
    SPT_TRY(spt_scan(memory, t->row_ptr + 1, t->rows, NULL));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, t->col_idx, t->nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->origin, t->nnz));
    spt_parallel(instance->device, threads, deal_columns, (const void *)&s, sizeof(void *));
    return SPT_OK;
}

static spt_status transpose_b(spt_instance *instance) {
    spt_spgemm_state *s = instance->op_state;
    spt_workspace *memory = &instance->memory;
    spt_matrix *t = &s->steps[1].a;
    SPT_TRY(instance->device->kind == SPT_CPU
                ? deal_b(instance)
                : spt_transpose_pattern(memory, &s->steps[0].b, t, &s->origin));
    spt_keep(memory, t->row_ptr);
    spt_keep(memory, t->col_idx);
    spt_keep(memory, s->origin);
    return spt_take_bytes(memory, SPT_KEPT, &t->values, t->nnz * spt_value_bytes(t->type));
}

static spt_status start(spt_instance *instance, const spt_problem *problem) {
    const spt_spgemm_problem *posed = (const spt_spgemm_problem *)problem;
    const spt_matrix a = problem->matrix;
    const spt_matrix b = posed->b;
    const bool is_galerkin = problem->arguments.values[SPT_GALERKIN_ARGUMENT] != 0;
    const char *name = is_galerkin ? "P" : "B";
    SPT_CHECK(a.type == b.type, SPT_ERROR_INVALID, "A holds %s and %s holds %s; give both one type",
              spt_value_type_name(a.type), name, spt_value_type_name(b.type));
    SPT_CHECK(!is_galerkin || a.rows == a.cols, SPT_ERROR_INVALID,
              "A is %d x %d, but must be square", a.rows, a.cols);
    SPT_CHECK(a.cols == b.rows, SPT_ERROR_INVALID, "A is %d x %d, so %s needs %d rows, but has %d",
              a.rows, a.cols, name, a.cols, b.rows);
    spt_spgemm_state *s = instance->op_state;
    *s = (spt_spgemm_state){.count = is_galerkin ? 2 : 1, .cols = b.cols};
    s->steps[0] = (spt_spgemm_step){a, b, {.rows = a.rows, .cols = b.cols, .type = a.type}};
    s->steps[1].c = (spt_matrix){.rows = b.cols, .cols = b.cols, .type = a.type};
    instance->memory.limit = posed->memory_limit;
    return is_galerkin && a.nnz > 0 ? transpose_b(instance) : SPT_OK;
}

static void add_features(const spt_arguments *arguments, spt_features *features) {
    memcpy(features->of_operation, arguments->values, sizeof arguments->values);
}

const spt_operation spt_spgemm_operations[1] = {
    {.name = "spgemm",
     .family = "spgemm",
     .arguments = {{"product", (const char *const[]){"plain", "galerkin", NULL}, false},
                   {"phases", (const char *const[]){"numeric", "both", NULL}, false}},
     .has_matrix = true,
     .offers_go_by_size = true,
     .state_bytes = sizeof(spt_spgemm_state),
     .start = start,
     .features = {"is_galerkin", "counts_both_phases"},
     .add_features = add_features}};

#define SPT_BODY "kernels/operations/spgemm_body.h"
#include "kernels/common/each_type.h"

spt_status spt_spgemm_run(spt_instance *instance, const spt_spgemm_operands *operands) {
    spt_spgemm_function *run = (spt_spgemm_function *)instance->variant.kernel->run;
    spt_spgemm_state *s = instance->op_state;
    s->steps[0].a.values = (void *)operands->a;
    s->steps[0].b.values = (void *)operands->b;
    s->steps[s->count - 1].c.values = operands->c;
    if (instance->nnz == 0) {
        return SPT_OK;
    }
    SPT_TRY(run(instance, 0));
    if (s->count == 1) {
        return SPT_OK;
    }
    if (instance->device->kind == SPT_CPU) {
        spt_parallel(instance->device,
                     spt_threads_for(instance->device, s->steps[0].b.nnz / COPIES_A_PRODUCT),
                     SPT_TYPED_COPY(gather_adjoint, instance->types), (const void *)&s,
                     sizeof(void *));
    } else {
        SPT_TRY(gather_adjoint_entry(instance->device, s, s->steps[0].b.nnz));
    }
    s->steps[1].b = s->steps[0].c;
    return run(instance, 1);
}

spt_matrix spt_spgemm_result(const spt_instance *instance) {
    const spt_spgemm_state *s = instance->op_state;
    const spt_matrix *c = &s->steps[s->count - 1].c;
    return (spt_matrix){c->rows, s->cols, c->nnz, c->type, .values = c->values};
}

static void copy_indices(const void *argument, int part, int parts) {
    const index_copy x = *(const index_copy *)argument;
    const int32_t end = spt_even_share(x.count, part + 1, parts);
    for (int32_t at = spt_even_share(x.count, part, parts); at < end; at++) {
        spell_index(&x, at);
    }
}

/* Other spellings reach the host a piece at a time, so that the scratch array is small. */
static spt_status copy_from_gpu(spt_device *device, index_copy x, spt_location location) {
    enum { PIECE = 1 << 20 };
    const int64_t each = x.is_wide ? 8 : 4;
    if (x.from != NULL && x.base == 0 && !x.is_wide) {
        return spt_device_copy(device, x.to, x.from, x.count * each);
    }
    if (location == SPT_DEVICE) {
        return copy_spelt_index(device, &(index_copies){.first = x}, x.count);
    }
    char *to = x.to;
    spt_status status = spt_device_alloc_scratch(device, &x.to, spt_min(x.count, PIECE) * each);
    for (int64_t done = 0; status == SPT_OK && done < x.count; done += PIECE) {
        const int64_t count = spt_min(x.count - done, PIECE);
        index_copy piece = x;
        piece.from = x.from != NULL ? x.from + done : NULL;
        status = copy_spelt_index(device, &(index_copies){.first = piece}, count);
        status = status == SPT_OK ? spt_device_copy(device, to + done * each, x.to, count * each)
                                  : status;
    }
    spt_device_free(device, x.to);
    return status;
}

/* If A has no entries, no kernel has made row_ptr, and its elements are all 0. */
spt_status spt_spgemm_write_pattern(const spt_instance *instance, void *row_ptr, void *col_idx,
                                    spt_index_type type, int base, spt_location location) {
    const spt_spgemm_state *s = instance->op_state;
    const spt_matrix *c = &s->steps[s->count - 1].c;
    spt_device *device = instance->device;
    const index_copy copies[] = {{row_ptr, c->row_ptr, NULL, c->rows + 1, base, type != SPT_I32},
                                 {col_idx, c->col_idx, s->labels, c->nnz, base, type == SPT_I64}};
    const int64_t longer = spt_max(copies[0].count, copies[1].count);
    if (device->kind == SPT_CUDA && location == SPT_DEVICE && longer <= MAX_LAUNCHED_COPY) {
        return copy_spelt_index(device, &(index_copies){copies[0], copies[1]}, longer);
    }
    for (int at = 0; at < SPT_COUNT(copies); at++) {
        if (device->kind == SPT_CPU) {
            const int threads = spt_threads_for(device, copies[at].count / COPIES_A_PRODUCT);
            SPT_PARALLEL(device, threads, copy_indices, copies[at]);
        } else {
            SPT_TRY(copy_from_gpu(device, copies[at], location));
        }
    }
    return SPT_OK;
}
