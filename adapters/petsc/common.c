#include "adapters/petsc/common.h"

#include <petsc/private/matimpl.h>
#include <stdlib.h>
#include <unistd.h>

#define CACHE_VARIABLE "SPARSETUNE_L3_MIB"

/* About what a server's last-level cache has for each of its cores. */
enum { CORE_CACHE_MIB = 4, MAX_CACHE_MIB = 1024 };

spt_petsc_shared spt_petsc;

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value != NULL && value[0] != '\0';
}

static PetscErrorCode read_ptap_limit(void) {
    PetscInt mib = 0;
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-sparsetune_ptap_mib", &mib, NULL));
    PetscCheck(mib >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
               "-sparsetune_ptap_mib is %" PetscInt_FMT ", but must be 0 or more", mib);
    spt_petsc.ptap_bytes = (int64_t)PetscMin(mib, INT32_MAX) << 20;
    return PETSC_SUCCESS;
}

static PetscErrorCode read_options(PetscInt *threads) {
    PetscCall(read_ptap_limit());
    spt_petsc.check_values = PETSC_FALSE;
    spt_petsc.variant[0] = '\0';
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-sparsetune_threads", threads, NULL));
    PetscCall(
        PetscOptionsGetBool(NULL, NULL, "-sparsetune_check_values", &spt_petsc.check_values, NULL));
    return PetscOptionsGetString(NULL, NULL, "-sparsetune_variant", spt_petsc.variant,
                                 sizeof spt_petsc.variant, NULL);
}

static PetscErrorCode register_events(void) {
    PetscCall(MatInitializePackage());
    PetscCall(PetscLogEventRegister("SptPlan", MAT_CLASSID, &spt_petsc.plan_event));
    PetscCall(PetscLogEventRegister("SptUpdate", MAT_CLASSID, &spt_petsc.update_event));
    PetscCall(PetscLogEventRegister("SptMult", MAT_CLASSID, &spt_petsc.mult_event));
    PetscCall(PetscLogEventRegister("SptMultTranspose", MAT_CLASSID, &spt_petsc.transpose_event));
    PetscCall(PetscLogEventRegister("SptPtAPSymbolic", MAT_CLASSID, &spt_petsc.symbolic_event));
    PetscCall(PetscLogEventRegister("SptPtAPNumeric", MAT_CLASSID, &spt_petsc.numeric_event));
    return PetscLogEventRegister("SptSolve", MAT_CLASSID, &spt_petsc.solve_event);
}

/* The library takes the whole last-level cache for its own, and would then choose formats for a
 * matrix that fits in it. Where ranks fill the machine, it is told of one rank's share. */
static PetscErrorCode set_threads(int threads) {
    PetscMPIInt ranks = 0;
    char mib[16];
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    const bool shares = ranks > 1 &&
                        (int64_t)ranks * threads * 2 >= sysconf(_SC_NPROCESSORS_ONLN) &&
                        !is_set(CACHE_VARIABLE);
    if (shares) {
        const int share = PetscMin(threads, MAX_CACHE_MIB / CORE_CACHE_MIB) * CORE_CACHE_MIB;
        PetscCall(PetscSNPrintf(mib, sizeof mib, "%d", share));
        (void)setenv(CACHE_VARIABLE, mib, 1);
    }
    const spt_status status = spt_context_set_threads(spt_petsc.context, threads);
    if (shares) {
        (void)unsetenv(CACHE_VARIABLE);
    }
    SPT_PETSC_TRY(status);
    return PETSC_SUCCESS;
}

/* The context lasts as long as the process, since PetscFinalize may destroy matrices last. */
PetscErrorCode spt_petsc_start(void) {
    PetscInt threads = 1;
    PetscCall(read_options(&threads));
    PetscCall(PetscObjectComposedDataRegister(&spt_petsc.uploads_id));
    if (spt_petsc.context == NULL) {
        SPT_PETSC_TRY(spt_context_create(&spt_petsc.context, "cpu"));
        PetscCall(set_threads((int)PetscClipInterval(threads, -1, INT_MAX)));
        spt_petsc.has_profile = is_set("SPARSETUNE_PROFILE");
        spt_petsc.dumps = is_set("SPARSETUNE_DUMP");
    }
    return register_events();
}

PetscErrorCode spt_petsc_wrap_type(MatType type, PetscErrorCode (*create)(Mat),
                                   PetscErrorCode (**replaced)(Mat)) {
    PetscErrorCode (*registered)(Mat) = NULL;
    PetscCall(PetscFunctionListFind(MatList, type, &registered));
    if (registered != create) { /* the plug-in may be named twice */
        *replaced = registered;
    }
    return MatRegister(type, create);
}

/* From a new matrix, since a program may have replaced those of its own. Making that one comes back
 * here, and replaces nothing while host_ops is NULL. The prefix keeps -mat_seqaij_type from it. */
PetscErrorCode spt_petsc_learn_host_ops(void) {
    static struct _MatOps host_ops;
    static bool has_begun;
    if (!has_begun) {
        has_begun = true;
        Mat plain = NULL;
        PetscCall(MatCreate(PETSC_COMM_SELF, &plain));
        PetscCall(MatSetOptionsPrefix(plain, "sparsetune_plain_"));
        PetscCall(MatSetType(plain, MATSEQAIJ));
        host_ops = *plain->ops;
        spt_petsc.host_ops = &host_ops;
        PetscCall(MatDestroy(&plain));
    }
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_wants_summary(PetscViewer viewer, bool *wants) {
    PetscBool is_text = PETSC_FALSE;
    PetscViewerFormat format = PETSC_VIEWER_DEFAULT;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    PetscCall(PetscViewerGetFormat(viewer, &format));
    *wants =
        is_text && (format == PETSC_VIEWER_ASCII_INFO || format == PETSC_VIEWER_ASCII_INFO_DETAIL);
    return PETSC_SUCCESS;
}
