/* SpGEMM, as an operation of the harness. A call is the numeric phase, and the symbolic one is its
 * conversion. With `phases=both`, a call is a whole first product, from the patterns to a C in new
 * arrays. A CPU's results are judged by reference.h, and a GPU's by inner.h. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"
#include "harness/parallel.h"
#include "harness/workload.h"
#include "harness/workloads/spgemm/inner.h"
#include "harness/workloads/spgemm/operands.h"
#include "harness/workloads/spgemm/reference.h"
#include "kernels/operations/spgemm.h"
#include "runtime/selector/choose_instance.h"

/* The right values take at most this share of a GPU's memory, which leaves the rest to cuSPARSE. */
enum { EXPECTED_DIVISOR = 5 };

typedef struct product {
    spt_spgemm_factors factors;
    spt_matrix b; /* on the device, unless A stands for it */
    spt_matrix c;
    int prepared; /* how many variants now are */
    spt_inner_products inner;
    /* On the host, judging costs many calls' time, so a result with the digest of a right one is
     * right too. */
    uint64_t right_digest;
    spt_verdict right_verdict;
} product;

typedef struct prepared_product {
    spt_instance *instance;
    spt_matrix c; /* of the last first product */
    const spt_trial *trial;
} prepared_product;

static bool is_on_gpu(const spt_trial *trial) { return trial->problem.device->kind == SPT_CUDA; }

static bool times_both_phases(const spt_trial *trial) {
    return trial->problem.arguments.values[SPT_PHASES_ARGUMENT] != 0;
}

static const spt_matrix *b_of(const spt_trial *trial) {
    const product *p = trial->state;
    return p->b.row_ptr != NULL ? &p->b : &trial->problem.matrix;
}

static spt_status analyse(const spt_trial *trial, const spt_variant *variant,
                          spt_instance **instance) {
    spt_spgemm_problem posed = {trial->problem, *b_of(trial), 0};
    posed.problem.lends_pattern = true;
    return variant->kernel != &spt_auto_kernel
               ? spt_instance_create(instance, variant, &posed.problem)
               : spt_choose_instance(&posed.problem, NULL, NULL, &posed.problem.matrix, instance);
}

/* What does not fit beside other variants is tried again alone, and only then skipped. */
static spt_status skip_if_too_large(spt_status status, bool is_alone) {
    return status == SPT_ERROR_MEMORY && is_alone ? SPT_ERROR_DECLINED : status;
}

/* New arrays for the instance's result, as a user would get them, with its pattern. */
static spt_status take_result(const spt_trial *trial, const spt_instance *instance, bool has_values,
                              spt_matrix *c) {
    spt_device *device = trial->problem.device;
    *c = spt_spgemm_result(instance);
    c->values = NULL;
    if (is_on_gpu(trial)) {
        SPT_TRY(spt_device_alloc(device, (void **)&c->row_ptr, 4 * ((int64_t)c->rows + 1)));
        SPT_TRY(spt_device_alloc(device, (void **)&c->col_idx, 4 * (int64_t)c->nnz));
        SPT_TRY(has_values ? spt_device_alloc(device, &c->values, c->nnz * spt_value_bytes(c->type))
                           : SPT_OK);
    } else {
        SPT_TRY(spt_matrix_alloc(c, c->rows, c->cols, c->nnz, c->type));
    }
    return spt_spgemm_write_pattern(instance, c->row_ptr, c->col_idx, SPT_I32, 0, SPT_DEVICE);
}

static void free_result(const spt_trial *trial, spt_matrix *c) {
    if (is_on_gpu(trial)) {
        spt_matrix_release(trial->problem.device, c);
    } else {
        spt_matrix_free(c);
    }
}

/* Each step reads its two factors and writes its result, once. */
static spt_status count(spt_trial *trial, const spt_instance *instance) {
    const spt_spgemm_state *s = instance->op_state;
    const spt_value_type type = instance->types.storage;
    spt_counts *counts = &trial->counts;
    *counts = (spt_counts){.floor_bytes = spt_value_bytes(type) *
                                          ((int64_t)s->steps[0].a.nnz + s->steps[0].b.nnz +
                                           spt_spgemm_result(instance).nnz)};
    for (const spt_spgemm_step *m = s->steps; m < s->steps + s->count; m++) {
        int64_t terms = 0;
        SPT_TRY(spt_count_terms(&trial->memory, &m->a, &m->b, &terms));
        counts->flops += (spt_is_complex(type) ? 8 : 2) * terms;
        counts->moved_bytes +=
            spt_matrix_bytes(&m->a) + spt_matrix_bytes(&m->b) + spt_matrix_bytes(&m->c);
    }
    return SPT_OK;
}

/* The library gives C's pattern, or its refusal. A wrong pattern would fail the check. */
static spt_status find_result(spt_trial *trial) {
    product *p = trial->state;
    spt_spgemm_problem posed = {trial->problem, *b_of(trial), 0};
    spt_instance *instance = NULL;
    posed.problem.lends_pattern = true;
    posed.problem.arguments.values[SPT_PHASES_ARGUMENT] = 1; /* so that it makes no lists */
    SPT_TRY(spt_choose_instance(&posed.problem, NULL, NULL, &posed.problem.matrix, &instance));
    spt_status status = count(trial, instance);
    status =
        status == SPT_OK ? take_result(trial, instance, !times_both_phases(trial), &p->c) : status;
    spt_instance_destroy(instance);
    (void)snprintf(trial->note, sizeof trial->note, "C has %d entries", p->c.nnz);
    return status;
}

static spt_status prepare_inner_products(spt_trial *trial) {
    product *p = trial->state;
    spt_device *device = trial->problem.device;
    p->inner = (spt_inner_products){.a = trial->problem.matrix, .b = *b_of(trial), .c = p->c};
    if (p->factors.count == 3) {
        SPT_TRY(spt_matrix_upload(device, p->factors.items, p->c.type, &p->inner.left));
    }
    return spt_inner_prepare(&trial->memory, &p->inner, device->memory_bytes / EXPECTED_DIVISOR);
}

static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    product *p = trial->state;
    const spt_value_type type = trial->task.type;
    trial->waits = times_both_phases(trial);
    SPT_TRY(spt_spgemm_factors_pose(
        host, type, trial->task.arguments.values[SPT_GALERKIN_ARGUMENT] != 0, &p->factors));
    const spt_matrix *a = &p->factors.items[p->factors.count - 2];
    SPT_TRY(spt_matrix_upload(trial->problem.device, a, type, &trial->problem.matrix));
    if (p->factors.count == 3 || a->rows != a->cols) {
        SPT_TRY(spt_matrix_upload(trial->problem.device, a + 1, type, &p->b));
    }
    SPT_TRY(skip_if_too_large(find_result(trial), true));
    return is_on_gpu(trial) ? skip_if_too_large(prepare_inner_products(trial), true) : SPT_OK;
}

static void destroy(void *object) {
    prepared_product *own = object;
    ((product *)own->trial->state)->prepared--;
    spt_instance_destroy(own->instance);
    free_result(own->trial, &own->c);
    free(own);
}

static spt_status create(const spt_trial *trial, const spt_variant *variant,
                         spt_prepared *prepared) {
    product *p = trial->state;
    spt_instance *instance = NULL;
    SPT_TRY(skip_if_too_large(analyse(trial, variant, &instance), p->prepared == 0));
    prepared_product *own = calloc(1, sizeof *own);
    if (own == NULL) {
        spt_instance_destroy(instance);
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for a product");
    }
    *own = (prepared_product){instance, .trial = trial};
    p->prepared++;
    *prepared = (spt_prepared){own, destroy, instance->variant, spt_instance_footprint(instance)};
    return SPT_OK;
}

/* A vendor's kernel allocates C itself. */
static spt_status start_afresh(const spt_trial *trial, const spt_variant *variant,
                               prepared_product *own) {
    spt_instance_destroy(own->instance);
    free_result(trial, &own->c);
    SPT_TRY(analyse(trial, variant, &own->instance));
    return (variant->kernel->flags & SPT_KERNEL_VENDOR) == 0
               ? take_result(trial, own->instance, true, &own->c)
               : SPT_OK;
}

static spt_status run(const spt_trial *trial, const spt_prepared *prepared) {
    const product *p = trial->state;
    prepared_product *own = prepared->object;
    const spt_matrix *c = times_both_phases(trial) ? &own->c : &p->c;
    spt_status status =
        times_both_phases(trial) ? start_afresh(trial, &prepared->variant, own) : SPT_OK;
    if (status == SPT_OK) {
        status =
            spt_spgemm_run(own->instance, &(spt_spgemm_operands){trial->problem.matrix.values,
                                                                 b_of(trial)->values, c->values});
    }
    return skip_if_too_large(status, p->prepared == 1);
}

static spt_status spoil(const spt_trial *trial, const spt_matrix *c) {
    return spt_device_fill(trial->problem.device, c->values, 0xff,
                           c->values != NULL ? c->nnz * spt_value_bytes(c->type) : 0);
}

static spt_status poison(spt_trial *trial) {
    return spoil(trial, &((const product *)trial->state)->c);
}

static uint64_t digest_of(const spt_matrix *c) {
    uint64_t digest = 0;
#pragma omp parallel for reduction(+ : digest) if (c->nnz > SPT_MAX_SERIAL_WORK)
    for (int64_t at = 0; at < spt_max(c->nnz, c->rows + 1); at++) {
        uint64_t bits[2] = {0, 0};
        uint64_t indices = at <= c->rows ? (uint64_t)c->row_ptr[at] << 32 : 0;
        if (at < c->nnz) {
            const spt_number x = spt_value_get(c->type, c->values, at);
            memcpy(bits, &x, sizeof bits);
            indices |= (uint32_t)c->col_idx[at];
        }
        digest += spt_mix(spt_mix(spt_mix(spt_mix((uint64_t)at) ^ indices) ^ bits[0]) ^ bits[1]);
    }
    return digest;
}

/* A first product's new arrays may be an earlier one's memory, so no right values are left there.
 */
static spt_status check_on_gpu(spt_trial *trial, const prepared_product *own,
                               spt_verdict *verdict) {
    const spt_spgemm_state *s = own->instance->op_state;
    SPT_TRY(spt_inner_judge(&trial->memory, &((const product *)trial->state)->inner,
                            own->c.row_ptr != NULL ? &own->c : &s->steps[s->count - 1].c, verdict));
    return spoil(trial, &own->c);
}

static spt_status check(spt_trial *trial, spt_verdict *verdict) {
    product *p = trial->state;
    const spt_instance *instance = ((const prepared_product *)trial->checked->object)->instance;
    spt_matrix c = spt_spgemm_result(instance);
    if (c.rows != p->c.rows || c.nnz != p->c.nnz) {
        *verdict = (spt_verdict){.error = INFINITY};
        (void)snprintf(verdict->fault, sizeof verdict->fault, "C has %d entries, not %d", c.nnz,
                       p->c.nnz);
        return SPT_OK;
    }
    if (is_on_gpu(trial)) {
        return check_on_gpu(trial, trial->checked->object, verdict);
    }
    c.row_ptr = p->c.row_ptr;
    c.col_idx = p->c.col_idx;
    SPT_TRY(spt_spgemm_write_pattern(instance, c.row_ptr, c.col_idx, SPT_I32, 0, SPT_HOST));
    const uint64_t digest = digest_of(&c);
    if (!p->right_verdict.right || digest != p->right_digest) {
        p->right_digest = digest;
        p->right_verdict.right = false;
        SPT_TRY(spt_spgemm_judge(p->factors.items, p->factors.count, &c, verdict));
        p->right_verdict = *verdict;
    }
    *verdict = p->right_verdict;
    return SPT_OK;
}

static void free_product(spt_trial *trial) {
    product *p = trial->state;
    spt_spgemm_factors_free(&p->factors);
    spt_matrix_release(trial->problem.device, &p->b);
    spt_matrix_release(trial->problem.device, &p->inner.left);
    free_result(trial, &p->c);
}

static const spt_task_option products = {
    "product", "for spgemm: a list of plain (A A or A A', the default) and galerkin", NULL, NULL};
static const spt_task_option phases = {
    "phases", "for spgemm: a list of numeric (default) and both, for a first product", NULL, NULL};

const spt_workload spt_spgemm_workloads[1] = {{
    .op = SPT_SPGEMM,
    .options = {[SPT_GALERKIN_ARGUMENT] = &products, [SPT_PHASES_ARGUMENT] = &phases},
    .open_ended_step = "the symbolic phase",
    .has_auto = true,
    .state_bytes = sizeof(product),
    .prepare = prepare,
    .create = create,
    .run = run,
    .poison = poison,
    .check = check,
    .free = free_product,
}};
