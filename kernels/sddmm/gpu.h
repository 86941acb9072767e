/* SDDMM on a GPU. A group of lanes takes a segment of a row, four entries at a time, each lane
 * across some of the dense columns. */
#ifndef SPT_KERNELS_SDDMM_GPU_H
#define SPT_KERNELS_SDDMM_GPU_H

#include "kernels/operations/sddmm.h"
#include "kernels/segments/segments.h"

SPT_BEGIN_C

/* For an instance whose state starts with an spt_segments that keeps its CSR. A group has up to
 * `lanes` lanes. */
spt_status spt_sample_segments(spt_instance *instance, const spt_sddmm_operands *operands,
                               int lanes);

SPT_END_C

#endif
