/* SpGEMM, as an operation of the harness. A call is the numeric phase, and the symbolic one is its
 * conversion. With `phases=both`, a call is a whole first product, from the patterns to a C in new
 * arrays. It has kernels only on a CPU, so C is on the host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"
#include "harness/parallel.h"
#include "harness/workload.h"
#include "harness/workloads/spgemm/operands.h"
#include "harness/workloads/spgemm/reference.h"
#include "kernels/operations/spgemm.h"
#include "runtime/selector/choose_instance.h"

typedef struct product {
    spt_spgemm_factors factors;
    spt_matrix b; /* on the device, unless A stands for it */
    spt_matrix c;
    /* Judging costs many calls' time, so a result with the digest of a right one is right too. */
    uint64_t right_digest;
    spt_verdict right_verdict;
} product;

typedef struct prepared_product {
    spt_instance *instance;
    spt_matrix c; /* of the last first product */
} prepared_product;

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

static int64_t terms_of(const spt_matrix *a, const spt_matrix *b) {
    int64_t terms = 0;
    for (int32_t e = 0; e < a->nnz; e++) {
        terms += b->row_ptr[a->col_idx[e] + 1] - b->row_ptr[a->col_idx[e]];
    }
    return terms;
}

/* Each step reads its two factors and writes its result, once. */
static spt_counts counts_of(const spt_instance *instance) {
    const spt_spgemm_state *s = instance->op_state;
    const spt_value_type type = instance->types.storage;
    spt_counts counts = {.floor_bytes = spt_value_bytes(type) *
                                        ((int64_t)s->steps[0].a.nnz + s->steps[0].b.nnz +
                                         spt_spgemm_result(instance).nnz)};
    for (const spt_spgemm_step *m = s->steps; m < s->steps + s->count; m++) {
        counts.flops += (spt_is_complex(type) ? 8 : 2) * terms_of(&m->a, &m->b);
        counts.moved_bytes +=
            spt_matrix_bytes(&m->a) + spt_matrix_bytes(&m->b) + spt_matrix_bytes(&m->c);
    }
    return counts;
}

/* The library gives C's size, or its refusal. A wrong size would fail the check. */
static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    product *p = trial->state;
    const spt_value_type type = trial->task.type;
    SPT_TRY(spt_spgemm_factors_pose(
        host, type, trial->task.arguments.values[SPT_GALERKIN_ARGUMENT] != 0, &p->factors));
    const spt_matrix *a = &p->factors.items[p->factors.count - 2];
    SPT_TRY(spt_matrix_upload(trial->problem.device, a, type, &trial->problem.matrix));
    if (p->factors.count == 3 || a->rows != a->cols) {
        SPT_TRY(spt_matrix_upload(trial->problem.device, a + 1, type, &p->b));
    }
    spt_instance *instance = NULL;
    const spt_status status = analyse(trial, &(spt_variant){.kernel = &spt_auto_kernel}, &instance);
    SPT_TRY(status == SPT_ERROR_MEMORY ? SPT_ERROR_DECLINED : status);
    const spt_matrix c = spt_spgemm_result(instance);
    trial->counts = counts_of(instance);
    spt_instance_destroy(instance);
    (void)snprintf(trial->note, sizeof trial->note, "C has %d entries", c.nnz);
    return spt_matrix_alloc(&p->c, c.rows, c.cols, c.nnz, type);
}

static void destroy(void *object) {
    prepared_product *own = object;
    spt_instance_destroy(own->instance);
    spt_matrix_free(&own->c);
    free(own);
}

static spt_status create(const spt_trial *trial, const spt_variant *variant,
                         spt_prepared *prepared) {
    spt_instance *instance = NULL;
    SPT_TRY(analyse(trial, variant, &instance));
    prepared_product *own = calloc(1, sizeof *own);
    if (own == NULL) {
        spt_instance_destroy(instance);
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for a product");
    }
    own->instance = instance;
    *prepared = (spt_prepared){own, destroy, instance->variant, spt_instance_footprint(instance)};
    return SPT_OK;
}

/* A vendor's kernel allocates C itself. */
static spt_status start_afresh(const spt_trial *trial, const spt_variant *variant,
                               prepared_product *own) {
    spt_instance_destroy(own->instance);
    spt_matrix_free(&own->c);
    SPT_TRY(analyse(trial, variant, &own->instance));
    if ((variant->kernel->flags & SPT_KERNEL_VENDOR) == 0) {
        const spt_matrix c = spt_spgemm_result(own->instance);
        SPT_TRY(spt_matrix_alloc(&own->c, c.rows, c.cols, c.nnz, c.type));
        spt_spgemm_write_pattern(own->instance, own->c.row_ptr, own->c.col_idx, SPT_I32, 0);
    }
    return SPT_OK;
}

static spt_status run(const spt_trial *trial, const spt_prepared *prepared) {
    const product *p = trial->state;
    prepared_product *own = prepared->object;
    SPT_TRY(times_both_phases(trial) ? start_afresh(trial, &prepared->variant, own) : SPT_OK);
    const spt_matrix *c = times_both_phases(trial) ? &own->c : &p->c;
    return spt_spgemm_run(own->instance, &(spt_spgemm_operands){trial->problem.matrix.values,
                                                                b_of(trial)->values, c->values});
}

static spt_status poison(spt_trial *trial) {
    const spt_matrix *c = &((const product *)trial->state)->c;
    return spt_device_fill(trial->problem.device, c->values, 0xff,
                           c->nnz * spt_value_bytes(c->type));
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
    c.row_ptr = p->c.row_ptr;
    c.col_idx = p->c.col_idx;
    spt_spgemm_write_pattern(instance, c.row_ptr, c.col_idx, SPT_I32, 0);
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
    spt_matrix_free(&p->c);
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
