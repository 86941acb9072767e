/* The conversion that all kernels on whole diagonals share. Their state starts with a dia_build. */
#ifndef SPT_KERNELS_DIA_BUILD_H
#define SPT_KERNELS_DIA_BUILD_H

#include "kernels/common/symmetry.h"
#include "kernels/dia/loops.h"

spt_status spt_dia_analyse(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_dia_prepare(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_dia_update_values(spt_instance *instance, const void *values);

/* The main diagonal and those above it. Follows spt_dia_analyse. */
spt_status spt_dia_reserve_upper(spt_instance *instance, spt_triangle_values *upper);

/* On a GPU. */
spt_status spt_dia_check_safe(const spt_variant *variant, const spt_features *f);

#define SPT_DIA_KERNEL                                                                             \
    .op = SPT_SPMV, .name = "dia", .format = "dia", .summary = "whole diagonals, with no columns", \
    .update_values = spt_dia_update_values

#endif
