/* The one list of operations. */
#include <stdio.h>
#include <string.h>

#include "kernels/operations/vector.h"

/* A new operation is its own files and one line here: its descriptors, and how many they are. */
// clang-format off
#define OPERATIONS(FAMILY)                                                                         \
    FAMILY(spt_spmv_operations, 1)                                                                 \
    FAMILY(spt_spmm_operations, 1)                                                                 \
    FAMILY(spt_sddmm_operations, 1)                                                                \
    FAMILY(spt_sptrsv_operations, 1)                                                               \
    FAMILY(spt_ilu0_operations, 1)                                                                 \
    FAMILY(spt_ic0_operations, 1)                                                                  \
    FAMILY(spt_solve_operations, 1)                                                                \
    FAMILY(spt_spgemm_operations, 1)                                                               \
    FAMILY(spt_assembly_operations, 1)                                                             \
    FAMILY(spt_vector_operations, SPT_VECTOR_TUNED)
// clang-format on

#define DECLARE(operations, count) extern const spt_operation operations[count];
OPERATIONS(DECLARE)

#define ENTRY(operations, count) {operations, count},
static const struct {
    const spt_operation *operations;
    int count;
} families[] = {OPERATIONS(ENTRY)};

spt_status spt_operation_parse(const char *name, const spt_operation **op) {
    char known[512] = "";
    for (int family = 0; family < SPT_COUNT(families); family++) {
        for (int at = 0; at < families[family].count; at++) {
            const spt_operation *each = &families[family].operations[at];
            if (strcmp(name, each->name) == 0) {
                *op = each;
                return SPT_OK;
            }
            const size_t used = strlen(known);
            (void)snprintf(known + used, sizeof known - used, "%s%s", used > 0 ? ", " : "",
                           each->name);
        }
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "unknown operation '%s'; use one of %s", name, known);
}
