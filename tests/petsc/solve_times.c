/* Times whole solves of the matrices in the files -f a,b,... Each of -side0, -side1 and so on holds
 * the options of one way to solve, and the sides take -turns turns. Each turn prints: the file, the
 * side, the ms of the set-up and of the solve, the iterations, and |b - A x| / |b|. A side whose
 * turn has taken over -enough_ms gets no more for that file.
 *
 * A turn starts from a new, assembled matrix, which with a CUDA type is already on the device. */
#include <petscksp.h>

enum { MAX_FILES = 16, MAX_SIDES = 32, MAX_OPTIONS = 1024 };

static PetscErrorCode load(const char *file, Mat *a) {
    PetscViewer viewer = NULL;
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, file, FILE_MODE_READ, &viewer));
    PetscCall(MatCreate(PETSC_COMM_WORLD, a));
    PetscCall(MatSetFromOptions(*a));
    PetscCall(MatLoad(*a, viewer));
    return PetscViewerDestroy(&viewer);
}

/* Asking for a block's arrays takes them to the device. */
static PetscErrorCode copy_matrix(Mat given, Mat *a) {
    Mat blocks[2] = {NULL, NULL};
    PetscBool is_parallel = PETSC_FALSE;
    PetscCall(MatDuplicate(given, MAT_COPY_VALUES, a));
    PetscCall(MatSetOption(*a, MAT_SPD, PETSC_TRUE));
    PetscCall(PetscObjectBaseTypeCompare((PetscObject)*a, MATMPIAIJ, &is_parallel));
    blocks[0] = *a;
    PetscCall(is_parallel ? MatMPIAIJGetSeqAIJ(*a, &blocks[0], &blocks[1], NULL) : 0);
    for (int at = 0; at < 2 && blocks[at] != NULL; at++) {
        PetscCall(MatSeqAIJGetCSRAndMemType(blocks[at], NULL, NULL, NULL, NULL));
    }
    return 0;
}

/* b = A x, for an x in [-1, 1] that is the same on any number of ranks. */
static PetscErrorCode make_rhs(Mat a, Vec x, Vec b) {
    PetscInt first = 0;
    PetscInt end = 0;
    PetscScalar *values = NULL;
    PetscCall(VecGetOwnershipRange(x, &first, &end));
    PetscCall(VecGetArray(x, &values));
    for (PetscInt row = first; row < end; row++) {
        uint64_t bits = (uint64_t)(row + 1) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
        values[row - first] = (PetscReal)(bits >> 40) / (1 << 23) - 1;
    }
    PetscCall(VecRestoreArray(x, &values));
    return MatMult(a, x, b);
}

/* The norm waits for the GPU and for all ranks. */
static PetscErrorCode read_clock(Vec x, double *ms) {
    PetscReal norm = 0;
    PetscScalar dot = 0;
    PetscCall(VecDotNorm2(x, x, &dot, &norm));
    *ms = 1e3 * MPI_Wtime();
    return 0;
}

static PetscErrorCode time_turn(Mat given, Vec b, Vec x, double *total_ms) {
    Mat a = NULL;
    KSP ksp = NULL;
    Vec r = NULL;
    double ms[3] = {0};
    PetscInt iterations = 0;
    PetscReal norms[2];
    PetscCall(copy_matrix(given, &a));
    PetscCall(VecSet(x, 0));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetFromOptions(ksp));
    PetscCall(read_clock(x, &ms[0]));
    PetscCall(KSPSetUp(ksp));
    PetscCall(KSPSetUpOnBlocks(ksp));
    PetscCall(read_clock(x, &ms[1]));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(read_clock(x, &ms[2]));
    *total_ms = ms[2] - ms[0];
    PetscCallMPI(MPI_Bcast(total_ms, 1, MPI_DOUBLE, 0, PETSC_COMM_WORLD));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(VecDuplicate(b, &r));
    PetscCall(MatResidual(given, b, x, r));
    PetscCall(VecNorm(r, NORM_2, &norms[0]));
    PetscCall(VecNorm(b, NORM_2, &norms[1]));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %.3f %.3f %d %.3e\n", ms[1] - ms[0], ms[2] - ms[1],
                          (int)iterations, (double)(norms[0] / norms[1])));
    PetscCall(VecDestroy(&r));
    PetscCall(KSPDestroy(&ksp));
    return MatDestroy(&a);
}

/* A side sees only its own options, and has its own stage in -log_view. */
static PetscErrorCode run_side(const char *file, int side, Mat a, Vec b, Vec x, double *ms) {
    static PetscLogStage stages[MAX_SIDES];
    char name[16];
    char text[MAX_OPTIONS];
    PetscBool is_given = PETSC_FALSE;
    PetscOptions options = NULL;
    PetscCall(PetscSNPrintf(name, sizeof name, "-side%d", side));
    PetscCall(PetscOptionsGetString(NULL, NULL, name, text, sizeof text, &is_given));
    if (!is_given) {
        return 0;
    }
    PetscCall(stages[side] == 0 ? PetscLogStageRegister(name + 1, &stages[side]) : 0);
    PetscCall(PetscOptionsCreate(&options));
    PetscCall(PetscOptionsInsertString(options, text));
    PetscCall(PetscOptionsPush(options));
    PetscCall(PetscLogStagePush(stages[side]));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "turn %s %d", file, side));
    PetscCall(time_turn(a, b, x, ms));
    PetscCall(PetscLogStagePop());
    PetscCall(PetscOptionsPop());
    return PetscOptionsDestroy(&options);
}

static PetscErrorCode run_file(const char *file, PetscInt turns) {
    Mat a = NULL;
    Vec b = NULL;
    Vec x = NULL;
    double ms[MAX_SIDES] = {0};
    PetscReal enough_ms = PETSC_MAX_REAL;
    PetscCall(PetscOptionsGetReal(NULL, NULL, "-enough_ms", &enough_ms, NULL));
    PetscCall(load(file, &a));
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(make_rhs(a, x, b));
    for (int at = 0; at < turns * MAX_SIDES; at++) {
        const int side = at % MAX_SIDES;
        PetscCall(ms[side] <= enough_ms ? run_side(file, side, a, b, x, &ms[side]) : 0);
    }
    PetscCall(VecDestroy(&b));
    PetscCall(VecDestroy(&x));
    return MatDestroy(&a);
}

int main(int argc, char **argv) {
    char *files[MAX_FILES];
    PetscInt count = MAX_FILES;
    PetscInt turns = 3;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-f", files, &count, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-turns", &turns, NULL));
    for (PetscInt at = 0; at < count; at++) {
        PetscCall(run_file(files[at], turns));
        PetscCall(PetscFree(files[at]));
    }
    return PetscFinalize();
}
