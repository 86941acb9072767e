#include "kernels/spgemm/steps.h"

#include "core/primitives.h"

/* B may have this many columns for each entry, and these besides, before a sort renumbers them. */
enum { COLUMNS_AN_ENTRY = 4, FREE_COLUMNS = 1 << 16 };

static spt_status keep_indices(spt_workspace *memory, int32_t **indices, int64_t count) {
    const int32_t *given = *indices;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, *indices, count));
    return SPT_COPY(memory->device, *indices, given, count);
}

/* The new numbers are in the order of the old, so sorted rows stay sorted. */
static spt_status renumber_columns(spt_workspace *memory, spt_spgemm_state *s) {
    spt_matrix *b = &s->steps[0].b;
    spt_pairs pairs;
    SPT_TRY(spt_take_pairs(memory, &pairs, b->nnz));
    for (int32_t e = 0; e < b->nnz; e++) {
        pairs.keys[e] = (uint32_t)b->col_idx[e];
        pairs.items[e] = e;
    }
    SPT_TRY(spt_sort(memory, &pairs, b->nnz, spt_ceil_log2(b->cols)));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, b->col_idx, b->nnz));
    s->labels = (int32_t *)pairs.keys;
    b->cols = 0;
    for (int32_t at = 0; at < b->nnz; at++) {
        if (at == 0 || s->labels[at] != s->labels[b->cols - 1]) {
            s->labels[b->cols++] = s->labels[at];
        }
        b->col_idx[pairs.items[at]] = b->cols - 1;
    }
    spt_keep(memory, s->labels);
    spt_give_back(memory, pairs.items);
    return SPT_OK;
}

static spt_status keep_patterns(spt_instance *instance) {
    spt_spgemm_state *s = instance->op_state;
    spt_workspace *memory = &instance->memory;
    spt_matrix *a = &s->steps[0].a;
    spt_matrix *b = &s->steps[0].b;
    const bool is_same = a->row_ptr == b->row_ptr && a->col_idx == b->col_idx && a->rows == b->rows;
    if (instance->device->kind == SPT_CPU &&
        b->cols > (int64_t)COLUMNS_AN_ENTRY * b->nnz + FREE_COLUMNS) {
        SPT_TRY(renumber_columns(memory, s));
    }
    if (instance->borrows_pattern) {
        return SPT_OK;
    }
    SPT_TRY(keep_indices(memory, &a->row_ptr, a->rows + 1));
    SPT_TRY(keep_indices(memory, &a->col_idx, a->nnz));
    if (is_same && s->labels == NULL) {
        b->row_ptr = a->row_ptr;
        b->col_idx = a->col_idx;
        return SPT_OK;
    }
    SPT_TRY(keep_indices(memory, &b->row_ptr, b->rows + 1));
    return s->labels == NULL ? keep_indices(memory, &b->col_idx, b->nnz) : SPT_OK;
}

spt_status spt_spgemm_analyse(spt_instance *instance, spt_symbolic_function *symbolic) {
    spt_spgemm_state *s = instance->op_state;
    SPT_TRY(keep_patterns(instance));
    for (int step = 0; step < s->count; step++) {
        s->steps[step].b = step == 0 ? s->steps[0].b : s->steps[step - 1].c;
        s->steps[step].c.cols = s->steps[step].b.cols;
        SPT_TRY(symbolic(instance, step));
    }
    return SPT_OK;
}

static bool is_last(const spt_instance *instance, int step) {
    return step == spt_spgemm_state_of(instance)->count - 1;
}

/* The caller has a copy of the last step's columns. */
static int64_t entry_bytes(const spt_instance *instance, int step) {
    return spt_value_bytes(instance->types.storage) +
           (is_last(instance, step) ? 2 : 1) * (int64_t)sizeof(int32_t);
}

static spt_room room_for(const spt_instance *instance, int step, int64_t wanted) {
    const spt_workspace *memory = &instance->memory;
    const int64_t rows = spt_spgemm_state_of(instance)->steps[step].c.rows;
    const int64_t left = memory->limit - memory->bytes - (rows + 1) * (int64_t)sizeof(int32_t);
    const spt_room room = spt_device_room(instance->device, wanted);
    return memory->limit > 0 && left < room.bytes ? (spt_room){spt_max(left, 0), "memory_limit"}
                                                  : room;
}

bool spt_spgemm_has_room(const spt_instance *instance, int step, int64_t entries, int64_t bytes) {
    const int64_t wanted = spt_min(entries, INT32_MAX) * entry_bytes(instance, step) + bytes;
    return entries <= SPT_MAX_SIZE && wanted <= room_for(instance, step, wanted).bytes;
}

int64_t spt_spgemm_max_entries(const spt_instance *instance, int step, int64_t wanted) {
    const int64_t each = entry_bytes(instance, step);
    return spt_min(room_for(instance, step, spt_min(wanted, INT32_MAX) * each).bytes / each,
                   SPT_MAX_SIZE);
}

spt_status spt_spgemm_refuse(const spt_instance *instance, int step, const char *how,
                             int64_t entries) {
    const double mib = (double)entries * (double)entry_bytes(instance, step) / (1 << 20);
    const char *name = is_last(instance, step) ? "the product" : "A P, on the way to the product,";
    SPT_CHECK(entries <= SPT_MAX_SIZE, SPT_ERROR_MEMORY,
              "%s would have %s%lld entries (%.1f MiB), but 32-bit positions reach only %d; "
              "multiply fewer rows at a time",
              name, how, (long long)entries, mib, SPT_MAX_SIZE);
    const spt_room room = room_for(instance, step, entries * entry_bytes(instance, step));
    return SPT_FAIL(SPT_ERROR_MEMORY,
                    "%s would have %s%lld entries (%.1f MiB), but only %.1f MiB are at hand (the "
                    "limit is %s)",
                    name, how, (long long)entries, mib, (double)room.bytes / (1 << 20), room.limit);
}

spt_status spt_spgemm_take_result(spt_instance *instance, int step, int64_t entries) {
    spt_matrix *c = &spt_spgemm_state_of(instance)->steps[step].c;
    spt_workspace *memory = &instance->memory;
    if (!spt_spgemm_has_room(instance, step, entries, 0)) {
        return spt_spgemm_refuse(instance, step, "", entries);
    }
    c->nnz = (int32_t)entries;
    const spt_status status = SPT_TAKE(memory, SPT_KEPT, c->col_idx, entries);
    SPT_CHECK(status == SPT_OK, status, "a result of %lld entries does not fit: %s",
              (long long)entries, spt_last_error());
    if (!is_last(instance, step)) {
        return spt_take_bytes(memory, SPT_KEPT, &c->values, entries * spt_value_bytes(c->type));
    }
    if (memory->limit > 0) {
        memory->limit = spt_max(memory->limit - spt_matrix_bytes(c), 1);
    }
    return SPT_OK;
}
