/* Solves a series of systems with one KSP. For each it prints a line: its name, the reason, the
 * iterations, and |b - op(A) x| / |b|. */
#include <math.h>

#include "tests/petsc/band.h"

static PetscErrorCode solve(const char *name, KSP ksp, Vec b, Vec x, PetscBool transposes) {
    Mat a = NULL;
    Vec r = NULL;
    PetscReal residual = 0;
    PetscReal norm = 0;
    PetscInt iterations = 0;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscCall(KSPGetOperators(ksp, &a, NULL));
    PetscCall(KSPSetOperators(ksp, a, a)); /* or PETSc would remember a failed set-up */
    PetscCall((transposes ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(VecDuplicate(b, &r));
    PetscCall((transposes ? MatMultTranspose : MatMult)(a, x, r));
    PetscCall(VecAXPY(r, -1, b));
    PetscCall(VecNorm(r, NORM_2, &residual));
    PetscCall(VecNorm(b, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s %s %d %e\n", name, KSPConvergedReasons[reason],
                          (int)iterations, (double)(norm > 0 ? residual / norm : residual)));
    return VecDestroy(&r);
}

static PetscErrorCode solve_series(KSP ksp, Mat a, Vec b, Vec x) {
    PetscCall(solve("first", ksp, b, x, PETSC_FALSE));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
    PetscCall(VecScale(x, (PetscReal)1.01));
    PetscCall(solve("guess", ksp, b, x, PETSC_FALSE));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_FALSE));
    PetscCall(MatShift(a, 1));
    PetscCall(solve("new_values", ksp, b, x, PETSC_FALSE));
    PetscCall(MatSetValue(a, 7, 700, 2, INSERT_VALUES));
    PetscCall(assemble(a));
    PetscCall(solve("new_pattern", ksp, b, x, PETSC_FALSE));
    PetscCall(solve("transposed", ksp, b, x, PETSC_TRUE));
    PetscCall(MatShift(a, 5));
    PetscCall(solve("transposed_new_values", ksp, b, x, PETSC_TRUE));
    PetscCall(VecSet(b, 0));
    PetscCall(solve("zero", ksp, b, x, PETSC_FALSE));
    PetscCall(fill(b, 1));
    PetscCall(MatZeroRows(a, 1, &(PetscInt){9}, 0, NULL, NULL));
    PetscCall(MatSetValue(a, 9, 9, 0, INSERT_VALUES));
    PetscCall(assemble(a));
    PetscCall(KSPSetTolerances(ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, 3));
    PetscCall(solve("singular", ksp, b, x, PETSC_FALSE));
    PetscCall(MatShift(a, 5));
    PetscCall(KSPSetTolerances(ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, 100));
    PetscCall(solve("mended", ksp, b, x, PETSC_FALSE));
    PetscCall(VecSet(b, INFINITY));
    return solve("infinite", ksp, b, x, PETSC_FALSE);
}

/* Only getting the array raises the state, and the change is too small for a sample to see. */
static PetscErrorCode rewrite_entry(KSP ksp, Mat a, Vec b, Vec x, PetscScalar value) {
    PetscScalar *values = NULL;
    PetscCall(MatSeqAIJGetArrayWrite(a, &values));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(MatMult(a, b, x));
    values[100] = value;
    return MatSeqAIJRestoreArrayWrite(a, &values);
}

/* The solver and the product each get to be the first to meet a change. */
static PetscErrorCode solve_rewritten(KSP ksp, Mat a, Vec b, Vec x) {
    PetscCall(rewrite_entry(ksp, a, b, x, 2));
    PetscCall(solve("solved_first", ksp, b, x, PETSC_FALSE));
    PetscCall(rewrite_entry(ksp, a, b, x, -2));
    PetscCall(MatMult(a, b, x));
    return solve("multiplied_first", ksp, b, x, PETSC_FALSE);
}

int main(int argc, char **argv) {
    Mat a = NULL;
    Vec b = NULL;
    Vec x = NULL;
    KSP ksp = NULL;
    PetscBool rewrites = PETSC_FALSE;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(make_band(&a));
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(fill(b, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(PetscOptionsHasName(NULL, NULL, "-rewrite", &rewrites));
    PetscCall((rewrites ? solve_rewritten : solve_series)(ksp, a, b, x));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
    PetscCall(MatDestroy(&a));
    return PetscFinalize();
}
