/* CPU times of P^T A P on the levels that GAMG makes for the matrix in the file -f. The algorithms
 * run in turns, and each one's least time counts. With the plug-in, "default" is ours. */
#include <petscksp.h>
#include <time.h>

enum { ALGORITHMS = 3 };

static const char *const algorithms[ALGORITHMS] = {"default", "scalable", "rap"};

static double cpu_ms(void) { return 1e3 * (double)clock() / CLOCKS_PER_SEC; }

static PetscErrorCode time_once(Mat a, Mat p, const char *algorithm, double *first_ms,
                                double *reuse_ms) {
    Mat c = NULL;
    const double start = cpu_ms();
    PetscCall(MatProductCreate(a, p, NULL, &c));
    PetscCall(MatProductSetType(c, MATPRODUCT_PtAP));
    PetscCall(MatProductSetAlgorithm(c, algorithm));
    PetscCall(MatProductSetFromOptions(c));
    PetscCall(MatProductSymbolic(c));
    PetscCall(MatProductNumeric(c));
    const double middle = cpu_ms();
    PetscCall(MatPtAP(a, p, MAT_REUSE_MATRIX, PETSC_DEFAULT, &c));
    const double end = cpu_ms();
    *first_ms = PetscMin(*first_ms, middle - start);
    *reuse_ms = PetscMin(*reuse_ms, end - middle);
    return MatDestroy(&c);
}

static PetscErrorCode time_level(Mat a, Mat p, PetscInt turns) {
    double first_ms[ALGORITHMS] = {INFINITY, INFINITY, INFINITY};
    double reuse_ms[ALGORITHMS] = {INFINITY, INFINITY, INFINITY};
    MatInfo info;
    for (PetscInt at = 0; at < turns * ALGORITHMS; at++) {
        const PetscInt k = at % ALGORITHMS;
        PetscCall(time_once(a, p, algorithms[k], &first_ms[k], &reuse_ms[k]));
    }
    PetscCall(MatGetInfo(a, MAT_LOCAL, &info));
    printf("%9.0f entries; first and reuse in ms:", info.nz_used);
    for (int k = 0; k < ALGORITHMS; k++) {
        printf("  %s %.3f %.3f", algorithms[k], first_ms[k], reuse_ms[k]);
    }
    puts("");
    return 0;
}

static PetscErrorCode load(Mat *a) {
    char file[PETSC_MAX_PATH_LEN] = "";
    PetscViewer viewer = NULL;
    PetscCall(PetscOptionsGetString(NULL, NULL, "-f", file, sizeof file, NULL));
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_SELF, file, FILE_MODE_READ, &viewer));
    PetscCall(MatCreate(PETSC_COMM_SELF, a));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatLoad(*a, viewer));
    return PetscViewerDestroy(&viewer);
}

int main(int argc, char **argv) {
    Mat a = NULL;
    PC pc = NULL;
    PetscInt levels = 0;
    PetscInt turns = 5;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-turns", &turns, NULL));
    PetscCall(load(&a));
    PetscCall(PCCreate(PETSC_COMM_SELF, &pc));
    PetscCall(PCSetType(pc, PCGAMG));
    PetscCall(PCSetOperators(pc, a, a));
    PetscCall(PCSetFromOptions(pc));
    PetscCall(PCSetUp(pc));
    PetscCall(PCMGGetLevels(pc, &levels));
    for (PetscInt level = levels - 1; level > 0; level--) {
        KSP smoother = NULL;
        Mat fine = NULL;
        Mat p = NULL;
        PetscCall(PCMGGetSmoother(pc, level, &smoother));
        PetscCall(KSPGetOperators(smoother, NULL, &fine));
        PetscCall(PCMGGetInterpolation(pc, level, &p));
        PetscCall(time_level(fine, p, turns));
    }
    PetscCall(PCDestroy(&pc));
    PetscCall(MatDestroy(&a));
    return PetscFinalize();
}
