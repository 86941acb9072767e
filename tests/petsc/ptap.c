/* Makes C = P^T A P, changes something, and makes it again. For each case it prints, after each of
 * the two, how C differs from the product by PETSc's own algorithm on the host. */
#include "tests/petsc/band.h"

enum { COARSE = 1000, BLOCK = 2 };

typedef struct operands {
    Mat a, p, c;
} operands;

/* The last two columns are empty, and so is every seventh row. */
static PetscErrorCode make_p(const char *prefix, MatType type, Mat *p) {
    PetscCall(MatCreate(PETSC_COMM_SELF, p));
    PetscCall(MatSetOptionsPrefix(*p, prefix));
    PetscCall(MatSetSizes(*p, ROWS, COARSE + BLOCK, ROWS, COARSE + BLOCK));
    PetscCall(MatSetBlockSizes(*p, 1, BLOCK));
    PetscCall(MatSetType(*p, type));
    PetscCall(MatSetFromOptions(*p));
    PetscCall(MatSeqAIJSetPreallocation(*p, 3, NULL));
    PetscCall(MatSetOption(*p, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    for (PetscInt row = 0; row < ROWS; row++) {
        for (PetscInt at = 0; row % 7 != 0 && at < 3; at++) {
            const PetscInt col = (row / 3 + at * at) % COARSE;
            PetscCall(MatSetValue(*p, row, col, number(3 * row + at), INSERT_VALUES));
        }
    }
    return assemble(*p);
}

/* An algorithm may be named before the options are read, or after. */
static PetscErrorCode multiply(Mat c, const char *before, const char *after) {
    PetscCall(MatProductSetType(c, MATPRODUCT_PtAP));
    PetscCall(MatProductSetAlgorithm(c, before));
    PetscCall(MatProductSetFromOptions(c));
    PetscCall(after != NULL ? MatProductSetAlgorithm(c, after) : 0);
    PetscCall(MatProductSymbolic(c));
    return MatProductNumeric(c);
}

static PetscErrorCode make_anew(operands *x, const char *before, const char *after) {
    PetscCall(MatDestroy(&x->c));
    PetscCall(MatProductCreate(x->a, x->p, NULL, &x->c));
    return multiply(x->c, before, after);
}

static PetscErrorCode reuse(operands *x) {
    return MatPtAP(x->a, x->p, MAT_REUSE_MATRIX, PETSC_DEFAULT, &x->c);
}

static PetscErrorCode new_values(operands *x) {
    PetscCall(MatShift(x->a, 3));
    PetscCall(MatScale(x->p, number(5)));
    return reuse(x);
}

static PetscErrorCode other_matrices(operands *x) {
    PetscCall(MatDestroy(&x->a));
    PetscCall(MatDestroy(&x->p));
    PetscCall(make_band(&x->a));
    PetscCall(make_p(NULL, MATSEQAIJ, &x->p));
    return new_values(x);
}

static PetscErrorCode entry_in_a(operands *x) {
    PetscCall(add_to_entry(x->a, 1, 701));
    return reuse(x);
}

static PetscErrorCode entry_in_p(operands *x) {
    PetscCall(add_to_entry(x->p, 7, 500));
    return reuse(x);
}

/* Too many for a limit of 4 MiB, though C stays as it is. */
static PetscErrorCode many_entries_in_a(operands *x) {
    enum { COUNT = (ROWS + 6) / 7 };
    static const PetscScalar zeros[COUNT];
    PetscInt cols[COUNT];
    Mat wider = NULL;
    for (PetscInt at = 0; at < COUNT; at++) {
        cols[at] = 7 * at;
    }
    PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, ROWS, ROWS, COUNT + MAX_ROW, NULL, &wider));
    for (PetscInt row = 0; row < ROWS; row++) {
        PetscInt band[MAX_ROW];
        PetscScalar values[MAX_ROW];
        PetscCall(MatSetValues(wider, 1, &row, COUNT, cols, zeros, ADD_VALUES));
        const PetscInt count = band_row(row, band, values);
        PetscCall(MatSetValues(wider, 1, &row, count, band, values, ADD_VALUES));
    }
    PetscCall(assemble(wider));
    PetscCall(MatDestroy(&x->a));
    x->a = wider;
    return new_values(x);
}

static PetscErrorCode empty_first_rows(Mat a, PetscInt count) {
    IS rows = NULL;
    PetscCall(ISCreateStride(PETSC_COMM_SELF, count, 0, 1, &rows));
    PetscCall(MatZeroRowsIS(a, rows, 0, NULL, NULL));
    return ISDestroy(&rows);
}

static PetscErrorCode fewer_entries_in_a(operands *x) {
    PetscCall(empty_first_rows(x->a, 100));
    return reuse(x);
}

static PetscErrorCode small_a(operands *x) {
    PetscCall(empty_first_rows(x->a, 2000));
    return make_anew(x, "default", NULL);
}

static PetscErrorCode thin_p(operands *x) {
    PetscCall(empty_first_rows(x->p, 2000));
    return make_anew(x, "default", NULL);
}

static PetscErrorCode entry_in_c(operands *x) {
    PetscCall(add_to_entry(x->c, 0, COARSE));
    return new_values(x);
}

static PetscErrorCode a_becomes_subtype(operands *x) {
    PetscCall(MatConvert(x->a, MATSEQAIJPERM, MAT_INPLACE_MATRIX, &x->a));
    return new_values(x);
}

/* The prefix keeps the command line's type from it. */
static PetscErrorCode plain_p(operands *x) {
    PetscCall(MatDestroy(&x->p));
    PetscCall(make_p("plain_", MATSEQAIJ, &x->p));
    return make_anew(x, "default", NULL);
}

/* PETSc has A P for this pair only if the two have one function for their products. */
static PetscErrorCode p_of_subtype(operands *x) {
    Mat ap = NULL;
    PetscCall(MatDestroy(&x->p));
    PetscCall(make_p("plain_", MATSEQAIJPERM, &x->p));
    PetscCall(MatMatMult(x->a, x->p, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &ap));
    PetscCall(MatDestroy(&ap));
    return new_values(x);
}

static PetscErrorCode named_before(operands *x) { return make_anew(x, "rap", NULL); }

static PetscErrorCode named_after(operands *x) { return make_anew(x, "default", "rap"); }

static PetscErrorCode into_given_matrix(operands *x) {
    PetscCall(add_to_entry(x->a, 1, 701));
    PetscCall(MatProductCreateWithMat(x->a, x->p, NULL, x->c));
    return multiply(x->c, "default", NULL);
}

static PetscErrorCode cleared(operands *x) {
    PetscLogDouble before = 0;
    PetscLogDouble after = 0;
    PetscCall(PetscMallocGetCurrentUsage(&before));
    PetscCall(MatProductClear(x->c));
    PetscCall(PetscMallocGetCurrentUsage(&after));
    printf("freed %.0f\n", before - after);
    return 0;
}

static PetscErrorCode compare_products(Mat c, Mat expected) {
    Vec x[3];
    PetscReal norms[2];
    PetscCall(MatCreateVecs(c, &x[0], &x[1]));
    PetscCall(VecDuplicate(x[0], &x[2]));
    PetscCall(fill(x[0], 1));
    PetscCall(MatMult(c, x[0], x[1]));
    PetscCall(MatMult(expected, x[0], x[2]));
    PetscCall(VecAXPY(x[1], -1, x[2]));
    PetscCall(VecNorm(x[1], NORM_INFINITY, &norms[0]));
    PetscCall(VecNorm(x[2], NORM_INFINITY, &norms[1]));
    printf(" %g", (double)(norms[0] / norms[1]));
    for (int at = 0; at < 3; at++) {
        PetscCall(VecDestroy(&x[at]));
    }
    return 0;
}

/* Prints: how many more entries C has than PETSc's, how many of PETSc's it lacks, C's block size,
 * and the relative differences of the entries and of products by the two. */
static PetscErrorCode report(const char *name, const operands *x) {
    operands own = {0};
    MatInfo info[3];
    PetscReal norms[2];
    PetscInt block = 0;
    Mat difference = NULL;
    PetscCall(MatConvert(x->a, MATSEQAIJ, MAT_INITIAL_MATRIX, &own.a));
    PetscCall(MatConvert(x->p, MATSEQAIJ, MAT_INITIAL_MATRIX, &own.p));
    PetscCall(make_anew(&own, "scalable", NULL));
    PetscCall(MatConvert(x->c, MATSEQAIJ, MAT_INITIAL_MATRIX, &difference));
    PetscCall(MatAXPY(difference, -1, own.c, DIFFERENT_NONZERO_PATTERN));
    PetscCall(MatGetInfo(own.c, MAT_LOCAL, &info[0]));
    PetscCall(MatGetInfo(x->c, MAT_LOCAL, &info[1]));
    PetscCall(MatGetInfo(difference, MAT_LOCAL, &info[2]));
    PetscCall(MatNorm(difference, NORM_INFINITY, &norms[0]));
    PetscCall(MatNorm(own.c, NORM_INFINITY, &norms[1]));
    PetscCall(MatGetBlockSize(x->c, &block));
    printf("%s %.0f %.0f %d %g", name, info[1].nz_used - info[0].nz_used,
           info[2].nz_used - info[1].nz_used, (int)block, (double)(norms[0] / norms[1]));
    PetscCall(compare_products(x->c, own.c));
    PetscCall(MatDestroy(&difference));
    PetscCall(MatDestroy(&own.a));
    PetscCall(MatDestroy(&own.p));
    return MatDestroy(&own.c);
}

static PetscErrorCode print_calls(const char *event_name, int *so_far) {
    PetscLogEvent event = 0;
    PetscEventPerfInfo info;
    PetscCall(PetscLogEventRegister(event_name, MAT_CLASSID, &event));
    PetscCall(PetscLogEventGetPerfInfo(0, event, &info));
    printf(" %d", info.count - *so_far);
    *so_far = info.count;
    return 0;
}

/* Ends a line with the plug-in's symbolic and numeric phases since the last line. */
static PetscErrorCode end_line(void) {
    static int calls[2];
    PetscCall(print_calls("SptPtAPSymbolic", &calls[0]));
    PetscCall(print_calls("SptPtAPNumeric", &calls[1]));
    puts("");
    return 0;
}

static PetscErrorCode run(const char *name, PetscErrorCode (*change)(operands *)) {
    operands x = {0};
    char only[256] = "";
    PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof only, NULL));
    if (only[0] != '\0' && strstr(only, name) == NULL) {
        return 0;
    }
    PetscCall(make_band(&x.a));
    PetscCall(make_p(NULL, MATSEQAIJ, &x.p));
    PetscCall(MatPtAP(x.a, x.p, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &x.c));
    PetscCall(report(name, &x));
    PetscCall(end_line());
    PetscCall(change(&x));
    PetscCall(report(name, &x));
    PetscCall(end_line());
    PetscCall(MatDestroy(&x.a));
    PetscCall(MatDestroy(&x.p));
    return MatDestroy(&x.c);
}

#define RUN(change) PetscCall(run(#change, change))

int main(int argc, char **argv) {
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscLogDefaultBegin());
    RUN(new_values);
    RUN(other_matrices);
    RUN(entry_in_a);
    RUN(entry_in_p);
    RUN(many_entries_in_a);
    RUN(fewer_entries_in_a);
    RUN(small_a);
    RUN(thin_p);
    RUN(entry_in_c);
    RUN(a_becomes_subtype);
    RUN(plain_p);
    RUN(p_of_subtype);
    RUN(named_before);
    RUN(named_after);
    RUN(into_given_matrix);
    RUN(cleared);
    return PetscFinalize();
}
