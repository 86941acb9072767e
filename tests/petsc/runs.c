/* Multiplies in runs of the lengths in -runs, and changes the values after each. It does so for
 * -matrices matrices in turn. */
#include "tests/petsc/band.h"

enum { MAX_RUNS = 1000 };

static PetscErrorCode multiply_in_runs(const PetscInt *runs, PetscInt count) {
    Mat a = NULL;
    Vec x = NULL;
    Vec y = NULL;
    PetscCall(make_band(&a));
    PetscCall(MatCreateVecs(a, &x, &y));
    PetscCall(fill(x, 1));
    for (PetscInt run = 0; run < count; run++) {
        for (PetscInt product = 0; product < runs[run]; product++) {
            PetscCall(MatMult(a, x, y));
        }
        PetscCall(MatScale(a, -1));
    }
    PetscCall(MatViewFromOptions(a, NULL, "-last_view"));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&y));
    return MatDestroy(&a);
}

int main(int argc, char **argv) {
    PetscInt runs[MAX_RUNS];
    PetscInt count = MAX_RUNS;
    PetscInt matrices = 1;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-runs", runs, &count, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-matrices", &matrices, NULL));
    for (PetscInt at = 0; at < matrices; at++) {
        PetscCall(multiply_in_runs(runs, count));
    }
    return PetscFinalize();
}
