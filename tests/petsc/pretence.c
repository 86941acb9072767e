/* Preloaded, this makes PETSc describe itself as another build, in the way that PRETEND names. */
#include <dlfcn.h>
#include <petscsys.h>
#include <stdlib.h>
#include <string.h>

#define VISIBLE __attribute__((visibility("default")))
#define PETSCS(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int pretends(const char *what) {
    const char *pretence = getenv("PRETEND");
    return pretence != NULL && strcmp(pretence, what) == 0;
}

VISIBLE PetscErrorCode PetscGetVersionNumber(PetscInt *major, PetscInt *minor, PetscInt *subminor,
                                             PetscInt *release) {
    PetscCall(PETSCS(PetscGetVersionNumber)(major, minor, subminor, release));
    if (minor != NULL && pretends("version")) {
        ++*minor;
    }
    return 0;
}

VISIBLE PetscErrorCode PetscDataTypeGetSize(PetscDataType type, size_t *size) {
    PetscCall(PETSCS(PetscDataTypeGetSize)(type, size));
    *size *= pretends(PetscDataTypes[type]) ? 2 : 1;
    return 0;
}

VISIBLE PetscErrorCode PetscHasExternalPackage(const char *package, PetscBool *has) {
    PetscCall(PETSCS(PetscHasExternalPackage)(package, has));
    *has = (PetscBool)(pretends(package) ? !*has : *has);
    return 0;
}
