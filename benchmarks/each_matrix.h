/* What the benchmarks share: going through the matrices. */
#ifndef SPT_BENCHMARKS_EACH_MATRIX_H
#define SPT_BENCHMARKS_EACH_MATRIX_H

#include "datasets/source.h"

typedef spt_status matrix_measurer(spt_context *context, const char *name,
                                   const spt_matrix *matrix);

/* Measures the real matrices that one argument names, unless they have no entries. */
static inline spt_status measure_each(spt_context *context, const char *argument,
                                      matrix_measurer *measure) {
    const spt_warnings quiet = {NULL, NULL};
    spt_source_list list = {NULL, 0};
    SPT_TRY(spt_sources_add(&list, argument, quiet));
    for (int m = 0; m < list.count; m++) {
        spt_matrix matrix;
        SPT_TRY(spt_source_load(&list.sources[m], quiet, &matrix));
        if (!spt_is_complex(matrix.type) && matrix.nnz > 0) {
            SPT_TRY(measure(context, list.sources[m].name, &matrix));
        }
        spt_matrix_free(&matrix);
    }
    spt_sources_free(&list);
    return SPT_OK;
}

#endif
