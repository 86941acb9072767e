/* The matrix and the vectors of the tests' programs. */
#ifndef SPT_TESTS_PETSC_BAND_H
#define SPT_TESTS_PETSC_BAND_H

#include <petscksp.h>

enum { ROWS = 3000, MAX_ROW = 6 };

static inline PetscScalar number(PetscInt seed) {
    const PetscReal real = (PetscReal)(1 + seed * 37 % 101) / 101;
#ifdef PETSC_USE_COMPLEX
    return PetscCMPLX(real, (PetscReal)(seed % 7) / 20);
#else
    return real;
#endif
}

/* Unsymmetric, and dominated by its diagonal. Every third row also reaches another rank. */
static inline PetscInt band_row(PetscInt row, PetscInt *cols, PetscScalar *values) {
    const PetscInt offsets[MAX_ROW] = {0, -1, 1, -30, 30, ROWS / 2};
    const PetscInt count = MAX_ROW - (row % 3 != 0);
    for (PetscInt at = 0; at < count; at++) {
        cols[at] = (row + offsets[at] + ROWS) % ROWS;
        values[at] = at == 0 ? 5 + number(row) : -number(row * MAX_ROW + at);
    }
    return count;
}

static inline PetscErrorCode assemble(Mat a) {
    PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY);
}

/* Of -mat_type, and then converted to -convert_to. */
static inline PetscErrorCode make_band(Mat *a) {
    PetscInt first = 0;
    PetscInt end = 0;
    char type[64] = "same";
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetSizes(*a, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatSeqAIJSetPreallocation(*a, MAX_ROW, NULL));
    PetscCall(MatMPIAIJSetPreallocation(*a, MAX_ROW, NULL, MAX_ROW, NULL));
    PetscCall(MatSetOption(*a, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(MatGetOwnershipRange(*a, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscInt cols[MAX_ROW];
        PetscScalar values[MAX_ROW];
        const PetscInt count = band_row(row, cols, values);
        PetscCall(MatSetValues(*a, 1, &row, count, cols, values, INSERT_VALUES));
    }
    PetscCall(assemble(*a));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-convert_to", type, sizeof type, NULL));
    return MatConvert(*a, type, MAT_INPLACE_MATRIX, a);
}

static inline PetscErrorCode fill(Vec x, PetscInt seed) {
    PetscInt first = 0;
    PetscInt end = 0;
    PetscScalar *values = NULL;
    PetscCall(VecGetOwnershipRange(x, &first, &end));
    PetscCall(VecGetArray(x, &values));
    for (PetscInt row = first; row < end; row++) {
        values[row - first] = number(row * seed + seed);
    }
    return VecRestoreArray(x, &values);
}

static inline PetscErrorCode add_to_entry(Mat a, PetscInt row, PetscInt col) {
    PetscCall(MatSetValue(a, row, col, 1000, ADD_VALUES));
    return assemble(a);
}

#endif
