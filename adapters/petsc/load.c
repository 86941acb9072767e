/* The entry point that -dll_append calls. The plug-in reads PETSc's structs, so it first makes sure
 * that the program's PETSc lays them out as its own did. */
#include <string.h>

#include "adapters/petsc/factor.h"
#include "adapters/petsc/ksp.h"
#include "adapters/petsc/mpiaij.h"
#include "adapters/petsc/pc.h"
#include "adapters/petsc/seqaij.h"
#include "adapters/petsc/types.h"

#define REFUSE_UNLESS(condition, ...)                                                              \
    PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_SUP, "libsparsetune_petsc.so " __VA_ARGS__)
#define REBUILD "; build it against the program's PETSc"

static PetscErrorCode check_version(void) {
    /* With room for wider indices than ours. */
    PetscInt major[2] = {0};
    PetscInt minor[2] = {0};
    PetscCall(PetscGetVersionNumber(major, minor, NULL, NULL));
    REFUSE_UNLESS(major[0] == PETSC_VERSION_MAJOR && minor[0] == PETSC_VERSION_MINOR,
                  "is for PETSc %d.%d, not %d.%d" REBUILD, PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR,
                  (int)major[0], (int)minor[0]);
    return PETSC_SUCCESS;
}

static PetscErrorCode check_type(const char *name, size_t own_bytes) {
    PetscDataType type = PETSC_DATATYPE_UNKNOWN;
    PetscBool is_found = PETSC_FALSE;
    size_t bytes = 0;
    PetscCall(PetscDataTypeFromString(name, &type, &is_found));
    PetscCall(PetscDataTypeGetSize(type, &bytes));
    REFUSE_UNLESS(bytes == own_bytes, "is for a Petsc%s of %zu bytes, not %zu" REBUILD, name,
                  own_bytes, bytes);
    return PETSC_SUCCESS;
}

/* Each of these adds fields to a matrix, or changes a communicator's type. */
static PetscErrorCode check_packages(void) {
    const char *const packages[] = {"mpi", "cuda", "hip", "sycl", "kokkos", "viennacl", "saws"};
    for (size_t at = 0; at < PETSC_STATIC_ARRAY_LENGTH(packages); at++) {
        char listed[16];
        PetscBool has = PETSC_FALSE;
        PetscCall(PetscSNPrintf(listed, sizeof listed, ":%s:", packages[at]));
        PetscCall(PetscHasExternalPackage(packages[at], &has));
        REFUSE_UNLESS((bool)has == (strstr(PETSC_HAVE_PACKAGES, listed) != NULL),
                      "is for a PETSc %s %s" REBUILD, has ? "without" : "with", packages[at]);
    }
    return PETSC_SUCCESS;
}

SPT_API PetscErrorCode PetscDLLibraryRegister_sparsetune_petsc(void);

PetscErrorCode PetscDLLibraryRegister_sparsetune_petsc(void) {
    PetscCall(check_version());
    PetscCall(check_type("Int", sizeof(PetscInt)));
    PetscCall(check_type("Real", sizeof(PetscReal)));
    PetscCall(check_type("Scalar", sizeof(PetscScalar)));
    PetscCall(check_packages());
    REFUSE_UNLESS(SPT_PETSC_VALUE_TYPE != 0, "serves only single and double precision");
    REFUSE_UNLESS(!PetscDefined(HAVE_THREADSAFETY),
                  "cannot serve a PETSc whose objects are used from several threads");
    PetscCall(spt_petsc_start());
    PetscCall(spt_petsc_register_seqaij());
    PetscCall(spt_petsc_register_mpiaij());
    PetscCall(spt_petsc_register_types());
    PetscCall(spt_petsc_register_factor());
    PetscCall(spt_petsc_register_pc());
    return spt_petsc_register_ksp();
}
