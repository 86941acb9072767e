/* Multiplies, changes the matrix in one of PETSc's many ways, and multiplies again. After each
 * round it prints a line: the change, the number of products that the plug-in has served, and a
 * weighted sum of each kind of product. Where it can, a change is of a few entries, which a sample
 * of the values would miss. */
#include <petsc/private/petscimpl.h>

#include "tests/petsc/band.h"

enum { ROW = 777, KINDS = 7 };

typedef struct subject {
    Mat a;
    Mat source; /* what `a` is made from, if anything */
    PetscScalar *values;
    PetscInt count;
} subject;

typedef PetscErrorCode step(subject *);

static PetscErrorCode weigh(Vec y, PetscScalar *sum) {
    Vec weights = NULL;
    PetscCall(VecDuplicate(y, &weights));
    PetscCall(fill(weights, 3));
    PetscCall(VecDot(y, weights, sum));
    return VecDestroy(&weights);
}

/* The product, that added to another vector, and that added in place. */
static PetscErrorCode multiply(Mat a, PetscBool transposes, PetscScalar *sums) {
    Vec x = NULL;
    Vec y = NULL;
    Vec z = NULL;
    PetscCall(MatCreateVecs(a, transposes ? &y : &x, transposes ? &x : &y));
    PetscCall(VecDuplicate(y, &z));
    PetscCall(fill(x, 1));
    PetscCall(fill(y, 2));
    PetscCall(fill(z, 5));
    PetscCall((transposes ? MatMultTranspose : MatMult)(a, x, z));
    PetscCall(weigh(z, &sums[0]));
    PetscCall((transposes ? MatMultTransposeAdd : MatMultAdd)(a, x, y, z));
    PetscCall(weigh(z, &sums[1]));
    PetscCall((transposes ? MatMultTransposeAdd : MatMultAdd)(a, x, y, y));
    PetscCall(weigh(y, &sums[2]));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
    return VecDestroy(&z);
}

static PetscErrorCode count_served(int *served) {
    const char *const names[] = {"SptMult", "SptMultTranspose"};
    for (int at = 0; at < 2; at++) {
        PetscLogEvent event = 0;
        PetscEventPerfInfo info;
        PetscCall(PetscLogEventRegister(names[at], MAT_CLASSID, &event));
        PetscCall(PetscLogEventGetPerfInfo(0, event, &info));
        *served += info.count;
    }
    return 0;
}

static PetscErrorCode report(const char *name, Mat a) {
    PetscScalar sums[KINDS + 2];
    Mat block = NULL;
    int served = 0;
    PetscCall(multiply(a, PETSC_FALSE, &sums[0]));
    PetscCall(multiply(a, PETSC_TRUE, &sums[3]));
    PetscCall(MatGetDiagonalBlock(a, &block));
    PetscCall(multiply(block, PETSC_FALSE, &sums[6]));
    PetscCall(count_served(&served));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s %d", name, served));
    for (int at = 0; at < KINDS; at++) {
        PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %.17e %.17e", (double)PetscRealPart(sums[at]),
                              (double)PetscImaginaryPart(sums[at])));
    }
    return PetscPrintf(PETSC_COMM_WORLD, "\n");
}

static PetscErrorCode scale(subject *s) { return MatScale(s->a, 3); }

static PetscErrorCode shift(subject *s) { return MatShift(s->a, 3); }

static PetscErrorCode zero_entries(subject *s) { return MatZeroEntries(s->a); }

static PetscErrorCode set_value(subject *s) { return add_to_entry(s->a, ROW, ROW + ROWS / 2); }

static PetscErrorCode new_entry(subject *s) { return add_to_entry(s->a, ROW, ROW + 7); }

static PetscErrorCode new_far_entry(subject *s) { return add_to_entry(s->a, ROW + 1, ROWS - 99); }

static PetscErrorCode keep_pattern(subject *s) {
    return MatSetOption(s->a, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE);
}

static PetscErrorCode zero_rows(subject *s) {
    return MatZeroRows(s->a, 1, &(PetscInt){ROW}, 1000, NULL, NULL);
}

static PetscErrorCode zero_rows_columns(subject *s) {
    return MatZeroRowsColumns(s->a, 1, &(PetscInt){ROW}, 1000, NULL, NULL);
}

static PetscErrorCode make_spike(Mat a, PetscScalar elsewhere, Vec *spike) {
    PetscCall(MatCreateVecs(a, spike, NULL));
    PetscCall(VecSet(*spike, elsewhere));
    PetscCall(VecSetValue(*spike, ROW, 1000, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(*spike));
    return VecAssemblyEnd(*spike);
}

static PetscErrorCode diagonal_scale(subject *s) {
    Vec spike = NULL;
    PetscCall(make_spike(s->a, 1, &spike));
    PetscCall(MatDiagonalScale(s->a, spike, spike));
    return VecDestroy(&spike);
}

static PetscErrorCode diagonal_set(subject *s) {
    Vec spike = NULL;
    PetscCall(make_spike(s->a, 0, &spike));
    PetscCall(MatDiagonalSet(s->a, spike, ADD_VALUES));
    return VecDestroy(&spike);
}

static PetscErrorCode make_zero_source(subject *s) {
    return MatDuplicate(s->a, MAT_DO_NOT_COPY_VALUES, &s->source);
}

static PetscErrorCode axpy(subject *s, PetscInt col, MatStructure structure) {
    PetscCall(MatSetOption(s->source, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(add_to_entry(s->source, ROW, col));
    return MatAXPY(s->a, 2, s->source, structure);
}

static PetscErrorCode axpy_same(subject *s) {
    return axpy(s, ROW + ROWS / 2, SAME_NONZERO_PATTERN);
}

static PetscErrorCode axpy_subset(subject *s) { return axpy(s, ROW, SUBSET_NONZERO_PATTERN); }

static PetscErrorCode axpy_other(subject *s) { return axpy(s, 5, DIFFERENT_NONZERO_PATTERN); }

static PetscErrorCode copy(subject *s) {
    PetscCall(MatDuplicate(s->a, MAT_COPY_VALUES, &s->source));
    PetscCall(add_to_entry(s->source, ROW, ROW + ROWS / 2));
    return MatCopy(s->source, s->a, SAME_NONZERO_PATTERN);
}

static PetscErrorCode duplicate(subject *s) {
    s->source = s->a;
    PetscCall(MatDuplicate(s->source, MAT_COPY_VALUES, &s->a));
    PetscCall(MatScale(s->source, 2));
    return set_value(s);
}

static PetscErrorCode transpose_in_place(subject *s) {
    return MatTranspose(s->a, MAT_INPLACE_MATRIX, &s->a);
}

static PetscErrorCode store_values(subject *s) {
    PetscCall(MatSetOption(s->a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    PetscCall(MatStoreValues(s->a));
    return set_value(s);
}

static PetscErrorCode retrieve_values(subject *s) { return MatRetrieveValues(s->a); }

static PetscErrorCode get_array(subject *s) {
    Mat block = NULL;
    PetscScalar *values = NULL;
    PetscCall(MatGetDiagonalBlock(s->a, &block));
    PetscCall(MatSeqAIJGetArray(block, &values));
    values[ROW] += 1000;
    return MatSeqAIJRestoreArray(block, &values);
}

/* Raises no state. On a GPU, MatAXPY then takes the values to the device before any product. */
static PetscErrorCode get_array_write(subject *s) {
    Mat block = NULL;
    Mat sum = NULL;
    MatInfo info;
    PetscScalar *values = NULL;
    PetscCall(MatGetDiagonalBlock(s->a, &block));
    PetscCall(MatGetInfo(block, MAT_LOCAL, &info));
    PetscCall(MatDuplicate(block, MAT_COPY_VALUES, &sum));
    PetscCall(MatSeqAIJGetArrayWrite(block, &values));
    for (PetscInt at = 0; at < (PetscInt)info.nz_used; at++) {
        values[at] = number(at);
    }
    PetscCall(MatSeqAIJRestoreArrayWrite(block, &values));
    PetscCall(MatAXPY(sum, 1, block, SAME_NONZERO_PATTERN));
    return MatDestroy(&sum);
}

/* Through the array that a program shares with PETSc, on the host or the device. */
static PetscErrorCode add_silently(subject *s, PetscInt first, PetscInt count) {
    Mat block = NULL;
    Vec part = NULL;
    PetscScalar *values = NULL;
    PetscMemType memory = PETSC_MEMTYPE_HOST;
    PetscCall(MatGetDiagonalBlock(s->a, &block));
    PetscCall(MatSeqAIJGetCSRAndMemType(block, NULL, NULL, &values, &memory));
    if (memory == PETSC_MEMTYPE_HOST) {
        PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, count, values + first, &part));
    }
#ifdef PETSC_HAVE_CUDA
    if (memory != PETSC_MEMTYPE_HOST) {
        PetscCall(VecCreateSeqCUDAWithArray(PETSC_COMM_SELF, 1, count, values + first, &part));
    }
#endif
    PetscCall(VecShift(part, 1000));
    return VecDestroy(&part);
}

static PetscErrorCode write_one_silently(subject *s) { return add_silently(s, ROW, 1); }

static PetscErrorCode raise_parent_state(subject *s) {
    PetscCall(write_one_silently(s));
    return PetscObjectStateIncrease((PetscObject)s->a);
}

static PetscErrorCode write_and_assemble(subject *s) {
    PetscCall(write_one_silently(s));
    return assemble(s->a);
}

static PetscErrorCode write_many_silently(subject *s) { return add_silently(s, 0, 2 * ROWS); }

static PetscErrorCode bind_to_cpu(subject *s) {
    PetscCall(MatScale(s->a, 2));
    PetscCall(MatBindToCPU(s->a, PETSC_TRUE));
    return set_value(s);
}

static PetscErrorCode unbind(subject *s) {
    PetscCall(set_value(s));
    return MatBindToCPU(s->a, PETSC_FALSE);
}

static PetscErrorCode change_while_bound(subject *s) {
    PetscCall(MatBindToCPU(s->a, PETSC_TRUE));
    return unbind(s);
}

/* The same number of entries in each row, and `reach` columns further on. */
static PetscErrorCode preallocate_coo(subject *s, PetscInt reach) {
    PetscInt first = 0;
    PetscInt end = 0;
    PetscInt *rows = NULL;
    PetscInt *cols = NULL;
    PetscCall(MatGetOwnershipRange(s->a, &first, &end));
    PetscCall(PetscFree(s->values));
    PetscCall(PetscMalloc1((size_t)ROWS * MAX_ROW, &s->values));
    PetscCall(PetscMalloc2((size_t)ROWS * MAX_ROW, &rows, (size_t)ROWS * MAX_ROW, &cols));
    s->count = 0;
    for (PetscInt row = first; row < end; row++) {
        for (PetscInt left = band_row(row, &cols[s->count], &s->values[s->count]); left > 0;
             left--) {
            cols[s->count] += row == ROW ? reach : 0;
            rows[s->count++] = row;
        }
    }
    PetscCall(MatSetPreallocationCOO(s->a, s->count, rows, cols));
    PetscCall(PetscFree2(rows, cols));
    return MatSetValuesCOO(s->a, s->values, INSERT_VALUES);
}

static PetscErrorCode use_coo(subject *s) { return preallocate_coo(s, 0); }

static PetscErrorCode other_coo_pattern(subject *s) { return preallocate_coo(s, 11); }

static PetscErrorCode set_values_coo(subject *s) {
    s->values[ROW] += 1000;
    return MatSetValuesCOO(s->a, s->values, INSERT_VALUES);
}

static PetscErrorCode triple_product(subject *s, MatReuse reuse) {
    return MatPtAP(s->source, s->source, reuse, PETSC_DEFAULT, &s->a);
}

static PetscErrorCode first_triple_product(subject *s) {
    s->source = s->a;
    return triple_product(s, MAT_INITIAL_MATRIX);
}

static PetscErrorCode reuse_triple_product(subject *s) {
    PetscCall(add_to_entry(s->source, ROW, ROW));
    return triple_product(s, MAT_REUSE_MATRIX);
}

static PetscErrorCode first_transpose(subject *s) {
    s->source = s->a;
    return MatTranspose(s->source, MAT_INITIAL_MATRIX, &s->a);
}

static PetscErrorCode reuse_transpose(subject *s) {
    PetscCall(add_to_entry(s->source, ROW, ROW + ROWS / 2));
    return MatTranspose(s->source, MAT_REUSE_MATRIX, &s->a);
}

/* Every third row. On one rank, two of the columns may change places. */
static PetscErrorCode submatrix(subject *s, MatReuse reuse) {
    PetscInt first = 0;
    PetscInt end = 0;
    PetscInt order[ROWS];
    IS rows = NULL;
    IS cols = NULL;
    PetscCall(MatGetOwnershipRange(s->source, &first, &end));
    for (PetscInt col = first; col < end; col++) {
        order[col - first] = col;
    }
    if (reuse == MAT_REUSE_MATRIX && end - first == ROWS) {
        order[ROW] = 5;
        order[5] = ROW;
    }
    PetscCall(ISCreateStride(PETSC_COMM_WORLD, (end - first) / 3, first, 3, &rows));
    PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, end - first, order, PETSC_COPY_VALUES, &cols));
    PetscCall(MatCreateSubMatrix(s->source, rows, cols, reuse, &s->a));
    PetscCall(ISDestroy(&rows));
    return ISDestroy(&cols);
}

static PetscErrorCode first_submatrix(subject *s) {
    s->source = s->a;
    return submatrix(s, MAT_INITIAL_MATRIX);
}

static PetscErrorCode reuse_submatrix(subject *s) {
    PetscCall(add_to_entry(s->source, ROW, ROW));
    return submatrix(s, MAT_REUSE_MATRIX);
}

/* As PETSc's GPU types do, this one keeps the operations that it has not replaced. */
static PetscErrorCode become_subtype(subject *s) {
    PetscCall(MatConvert(s->a, MATAIJPERM, MAT_INPLACE_MATRIX, &s->a));
    return set_value(s);
}

typedef struct change {
    const char *name;
    step *make;
    step *prepare;
} change;

#define CHANGE(step, ...) {.name = #step, .make = step, __VA_ARGS__}

static const change changes[] = {
    CHANGE(scale),
    CHANGE(shift),
    CHANGE(zero_entries),
    CHANGE(set_value),
    CHANGE(new_entry),
    CHANGE(new_far_entry),
    CHANGE(zero_rows),
    {"zero_rows_in_pattern", zero_rows, keep_pattern},
    CHANGE(zero_rows_columns),
    CHANGE(diagonal_scale),
    CHANGE(diagonal_set),
    CHANGE(axpy_same, make_zero_source),
    CHANGE(axpy_subset, make_zero_source),
    CHANGE(axpy_other, make_zero_source),
    CHANGE(copy),
    CHANGE(duplicate),
    CHANGE(transpose_in_place),
    CHANGE(retrieve_values, store_values),
    CHANGE(get_array),
    CHANGE(raise_parent_state),
    CHANGE(get_array_write),
    CHANGE(write_and_assemble),
    CHANGE(write_many_silently),
    CHANGE(write_one_silently),
    CHANGE(bind_to_cpu),
    CHANGE(unbind, bind_to_cpu),
    CHANGE(change_while_bound),
    CHANGE(set_values_coo, use_coo),
    CHANGE(other_coo_pattern, use_coo),
    CHANGE(reuse_triple_product, first_triple_product),
    CHANGE(reuse_transpose, first_transpose),
    CHANGE(reuse_submatrix, first_submatrix),
    CHANGE(become_subtype),
};

static PetscErrorCode try_change(const change *c) {
    subject s = {0};
    PetscCall(make_band(&s.a));
    if (c->prepare != NULL) {
        PetscCall(c->prepare(&s));
    }
    PetscCall(report(c->name, s.a));
    PetscCall(c->make(&s));
    PetscCall(report(c->name, s.a));
    PetscCall(MatDestroy(&s.a));
    PetscCall(MatDestroy(&s.source));
    return PetscFree(s.values);
}

int main(int argc, char **argv) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogDefaultBegin());
    char skipped[1024] = "";
    int failures = 0;
    PetscCall(PetscOptionsGetString(NULL, NULL, "-skip", skipped, sizeof skipped, NULL));
    for (size_t at = 0; at < PETSC_STATIC_ARRAY_LENGTH(changes); at++) {
        failures += strstr(skipped, changes[at].name) == NULL && try_change(&changes[at]) != 0;
    }
    PetscCall(PetscFinalize());
    return failures;
}
