/* Taking new values in another order than the CSR's, and conjugating or rounding them on the way.
 * Where it can, the permutation folds into the map that the format has anyway, and then costs no
 * memory. */
#include "runtime/operators/loops.h"
#include "runtime/operators/wrappers.h"

typedef struct permuted {
    spt_operator op;
    spt_origin origin; /* without of_entry if the format's map goes by the given order */
    bool folds;
} permuted;

static spt_status prepare(spt_operator *op, const spt_operator_spec *spec) {
    permuted *p = (permuted *)op;
    const spt_values *to = op->inner->values;
    const int32_t *given = spec->origin.of_entry;
    int32_t *own = (int32_t *)p->origin.of_entry;
    if (!p->folds) {
        return given != NULL ? SPT_COPY(op->device, own, given, op->nnz) : SPT_OK;
    }
    if (to->gathered) {
        return rename_entry(op->device, &(entry_renaming){to->entry_of, given}, to->slots);
    }
    const index_move fold = {.from = own, .to = to->slot_of, .to_at = given};
    SPT_TRY(SPT_COPY(op->device, own, to->slot_of, op->nnz));
    SPT_TRY(move_index(op->device, &fold, op->nnz));
    spt_give_back(&op->memory, own);
    p->origin.of_entry = NULL;
    return SPT_OK;
}

static spt_status update_values(spt_operator *op, const void *values) {
    const permuted *p = (permuted *)op;
    const spt_values *to = op->inner->values;
    if (to->gathered && !spt_changes_values(p->origin)) {
        return spt_operator_update_values(op->inner, values);
    }
    const value_move move = {op->types.storage, p->origin, values, *to};
    SPT_TRY(move_value(op->device, &move, to->gathered ? to->slots : op->nnz));
    return spt_operator_update_values(op->inner, NULL);
}

/* slot_of has one slot for each given value. In entry_of, ~0 already means fill. */
static bool can_fold(const spt_values *to, spt_origin origin) {
    return to->gathered ? !origin.conjugates_some : to->mapped && !origin.has_gaps;
}

spt_status spt_wrap_permuted(spt_operator **op, spt_origin origin) {
    static const spt_operator_methods methods = {.prepare = prepare,
                                                 .update_values = update_values};
    const spt_values *to = (*op)->values;
    SPT_TRY(spt_wrap(op, &methods, sizeof(permuted)));
    permuted *p = (permuted *)*op;
    p->op.values = NULL;
    p->origin = origin;
    p->origin.of_entry = NULL;
    p->folds = origin.of_entry != NULL && can_fold(to, origin);
    if (origin.of_entry == NULL || (p->folds && to->gathered)) {
        return SPT_OK;
    }
    return SPT_RESERVE(&p->op.memory, p->folds ? SPT_SCRATCH : SPT_KEPT, p->origin.of_entry,
                       p->op.nnz);
}
