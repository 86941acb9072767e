/* SDDMM on a GPU. A group of lanes takes a segment of a row, four entries at a time, each lane
 * across some of the dense columns. */
#ifndef SPT_KERNELS_SDDMM_GPU_H
#define SPT_KERNELS_SDDMM_GPU_H

#include "kernels/operations/sddmm.h"
#include "kernels/segments/segments.h"

SPT_BEGIN_C

enum { SPT_SDDMM_LANES, SPT_SDDMM_LENGTH };

spt_status spt_sddmm_run_cuda(spt_instance *instance, const spt_sddmm_operands *operands);

SPT_END_C

#endif
