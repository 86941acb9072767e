/* cuSPARSE, opened when first wanted, so that nothing else needs it to be installed. */
#ifndef SPT_KERNELS_CUSPARSE_LIBRARY_H
#define SPT_KERNELS_CUSPARSE_LIBRARY_H

#include "core/device.h"
#include "kernels/cusparse/recent.h"

/* Those of cuSPARSE 12.0. */
#define SPT_CUSPARSE_FUNCTIONS(F)                                                                  \
    F(Create)                                                                                      \
    F(Destroy)                                                                                     \
    F(GetErrorString)                                                                              \
    F(GetProperty)                                                                                 \
    F(SetStream)                                                                                   \
    F(CreateCsr)                                                                                   \
    F(CreateCoo)                                                                                   \
    F(DestroySpMat)                                                                                \
    F(CreateDnVec)                                                                                 \
    F(DnVecSetValues)                                                                              \
    F(DestroyDnVec)                                                                                \
    F(CreateSpVec)                                                                                 \
    F(DestroySpVec)                                                                                \
    F(Gather)                                                                                      \
    F(Scatter)                                                                                     \
    F(CreateDnMat)                                                                                 \
    F(DnMatSetValues)                                                                              \
    F(DestroyDnMat)                                                                                \
    F(SpMM_bufferSize)                                                                             \
    F(SpMM_preprocess)                                                                             \
    F(SpMM)                                                                                        \
    F(SpMV_bufferSize)                                                                             \
    F(SpMV)

/* One device's handle, and the functions. A recent one is NULL if the library lacks it. */
typedef struct spt_cusparse {
    void *module;
    cusparseHandle_t handle;
    void *stream;  /* the handle's */
    int version;   /* as SPT_CUSPARSE_VERSION gives it */
    char name[48]; /* such as "cuSPARSE 12.6.3" */
#define SPT_DECLARE(name) __typeof__(cusparse##name) *(name);
    SPT_CUSPARSE_FUNCTIONS(SPT_DECLARE)
#undef SPT_DECLARE
#define SPT_DECLARE(type, name) type name;
    SPT_CUSPARSE_RECENT_FUNCTIONS(SPT_DECLARE)
#undef SPT_DECLARE
} spt_cusparse;

/* The device's cuSPARSE, on the device's present stream. Declines if it is not installed. */
spt_status spt_cusparse_of(spt_device *device, spt_cusparse **library);

/* Unless `has`, declines with "cuSPARSE 12.6.3 lacks FEATURE". Reports look for that form. */
spt_status spt_cusparse_require(const spt_cusparse *library, bool has, const char *feature);

/* SPT_OK, or a failure that names `what`. What cuSPARSE does not support is declined. */
spt_status spt_cusparse_status(const spt_cusparse *library, cusparseStatus_t status,
                               const char *what);

#define SPT_CUSPARSE(library, name, ...)                                                           \
    spt_cusparse_status(library, (library)->name(__VA_ARGS__), "cusparse" #name)

#endif
