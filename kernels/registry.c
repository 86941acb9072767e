#include "kernels/registry.h"

#include "kernels/operations/vector.h"

/* A new kernel is its own folder and one line here. */
// clang-format off
#define CPU_KERNELS(KERNEL)                                                                        \
    KERNEL(spt_csr_cpu)                                                                            \
    KERNEL(spt_scatter_cpu)                                                                        \
    KERNEL(spt_scatter_spmm_cpu)                                                                   \
    KERNEL(spt_csr_simd_cpu)                                                                       \
    KERNEL(spt_slices_cpu)                                                                         \
    KERNEL(spt_pdia_cpu)                                                                           \
    KERNEL(spt_bcsr_cpu)                                                                           \
    KERNEL(spt_sbcsr_cpu)                                                                          \
    KERNEL(spt_panels_cpu)                                                                         \
    KERNEL(spt_csr5_cpu)                                                                           \
    KERNEL(spt_sellp_cpu)                                                                          \
    KERNEL(spt_ell_cpu)                                                                            \
    KERNEL(spt_dia_cpu)                                                                            \
    KERNEL(spt_coo_cpu)                                                                            \
    KERNEL(spt_coo_segmented_cpu)                                                                  \
    KERNEL(spt_coo_atomic_cpu)                                                                     \
    SPT_EACH_VECTOR_OP(SPT_VECTOR_ON_CPU, KERNEL)                                                  \
    KERNEL(spt_fronts_cpu)                                                                         \
    KERNEL(spt_per_front_cpu)                                                                      \
    KERNEL(spt_csr_sddmm_cpu)                                                                      \
    KERNEL(spt_csr_simd_sddmm_cpu)                                                                 \
    KERNEL(spt_csr_sptrsv_cpu)                                                                     \
    KERNEL(spt_levels_sptrsv_cpu)                                                                  \
    KERNEL(spt_syncfree_sptrsv_cpu)                                                                \
    KERNEL(spt_csr_ilu0_cpu)                                                                       \
    KERNEL(spt_syncfree_ilu0_cpu)                                                                  \
    KERNEL(spt_parilu_cpu)                                                                         \
    KERNEL(spt_csr_ic0_cpu)                                                                        \
    KERNEL(spt_syncfree_ic0_cpu)                                                                   \
    KERNEL(spt_paric_cpu)                                                                          \
    KERNEL(spt_csr_spgemm_cpu)                                                                      \
    KERNEL(spt_adaptive_spgemm_cpu)                                                                \
    KERNEL(spt_csr_spmm_cpu)                                                                       \
    KERNEL(spt_inodes_spmm_cpu)                                                                    \
    KERNEL(spt_sellp_spmm_cpu)                                                                     \
    KERNEL(spt_coo_spmm_cpu)

#define CUDA_KERNELS(KERNEL)                                                                       \
    KERNEL(spt_slices_cuda)                                                                        \
    KERNEL(spt_flat_slices_cuda)                                                                   \
    KERNEL(spt_dia_cuda)                                                                           \
    KERNEL(spt_pdia_cuda)                                                                          \
    KERNEL(spt_bcsr_cuda)                                                                          \
    KERNEL(spt_sbcsr_cuda)                                                                         \
    KERNEL(spt_panels_cuda)                                                                        \
    KERNEL(spt_hdia_cuda)                                                                          \
    KERNEL(spt_hyb_dia_cuda)                                                                       \
    KERNEL(spt_hyb_sell_cuda)                                                                      \
    KERNEL(spt_sellp_cuda)                                                                         \
    KERNEL(spt_ell_cuda)                                                                           \
    KERNEL(spt_csr_cuda)                                                                           \
    KERNEL(spt_csr_merge_cuda)                                                                     \
    KERNEL(spt_scatter_cuda)                                                                       \
    KERNEL(spt_scatter_spmm_cuda)                                                                  \
    KERNEL(spt_csr5_cuda)                                                                          \
    KERNEL(spt_coo_cuda)                                                                           \
    KERNEL(spt_coo_segmented_cuda)                                                                 \
    KERNEL(spt_coo_atomic_cuda)                                                                    \
    SPT_EACH_VECTOR_OP(SPT_VECTOR_ON_CUDA, KERNEL)                                                 \
    KERNEL(spt_fronts_cuda)                                                                        \
    KERNEL(spt_per_front_cuda)                                                                     \
    KERNEL(spt_csr_sddmm_cuda)                                                                     \
    KERNEL(spt_mma_sddmm_cuda)                                                                     \
    KERNEL(spt_levels_sptrsv_cuda)                                                                 \
    KERNEL(spt_syncfree_sptrsv_cuda)                                                               \
    KERNEL(spt_syncfree_ilu0_cuda)                                                                 \
    KERNEL(spt_parilu_cuda)                                                                        \
    KERNEL(spt_syncfree_ic0_cuda)                                                                  \
    KERNEL(spt_paric_cuda)                                                                         \
    KERNEL(spt_binned_spgemm_cuda)                                                                 \
    KERNEL(spt_dia_spmm_cuda)                                                                      \
    KERNEL(spt_bcsr_spmm_cuda)                                                                     \
    KERNEL(spt_csr_merge_spmm_cuda)                                                                \
    KERNEL(spt_csr_binned_spmm_cuda)                                                               \
    KERNEL(spt_segments_spmm_cuda)                                                                 \
    KERNEL(spt_mma_spmm_cuda)                                                                      \
    KERNEL(spt_sellp_spmm_cuda)                                                                    \
    KERNEL(spt_csr_spmm_cuda)                                                                      \
    KERNEL(spt_coo_spmm_cuda)                                                                      \
    KERNEL(spt_coo_segmented_spmm_cuda)                                                            \
    KERNEL(spt_coo_atomic_spmm_cuda)                                                               \
    KERNEL(spt_cusparse_csr_alg1)                                                                  \
    KERNEL(spt_cusparse_csr_alg2)                                                                  \
    KERNEL(spt_cusparse_csr_scatter)                                                               \
    KERNEL(spt_cusparse_coo_alg1)                                                                  \
    KERNEL(spt_cusparse_coo_alg2)                                                                  \
    KERNEL(spt_cusparse_sell)                                                                      \
    KERNEL(spt_cusparse_bsr)                                                                       \
    KERNEL(spt_cusparse_op_alg1)                                                                   \
    KERNEL(spt_cusparse_op_alg2)                                                                   \
    KERNEL(spt_cusparse_sddmm)                                                                     \
    KERNEL(spt_cusparse_spsv)                                                                      \
    KERNEL(spt_cusparse_ilu0)                                                                      \
    KERNEL(spt_cusparse_ic0)                                                                       \
    KERNEL(spt_cusparse_spmm_csr)                                                                  \
    KERNEL(spt_cusparse_spmm_csr_alg1)                                                             \
    KERNEL(spt_cusparse_spmm_csr_alg2)                                                             \
    KERNEL(spt_cusparse_spmm_csr_alg3)                                                             \
    KERNEL(spt_cusparse_spmm_csr_scatter)                                                          \
    KERNEL(spt_cusparse_spmm_coo_alg1)                                                             \
    KERNEL(spt_cusparse_spmm_coo_alg2)                                                             \
    KERNEL(spt_cusparse_spmm_coo_alg3)                                                             \
    KERNEL(spt_cusparse_spmm_coo_alg4)                                                             \
    KERNEL(spt_cusparse_spmm_bsr)
// clang-format on

#define DECLARE(kernel) extern const spt_kernel kernel;
CPU_KERNELS(DECLARE)
CUDA_KERNELS(DECLARE)

#define ADDRESS(kernel) &(kernel),
const spt_kernel *const spt_described_kernels[] = {CPU_KERNELS(ADDRESS) CUDA_KERNELS(ADDRESS) NULL};

const spt_kernel *spt_kernel_with_flag(spt_device_kind device, const spt_operation *op,
                                       unsigned flag) {
    const spt_kernel *const *kernel = spt_described_kernels;
    while (*kernel != NULL &&
           ((*kernel)->device != device || (*kernel)->op != op || ((*kernel)->flags & flag) == 0)) {
        kernel++;
    }
    return *kernel;
}

#if SPT_HAVE_CUDA
const spt_kernel *const spt_kernels[] = {CPU_KERNELS(ADDRESS) CUDA_KERNELS(ADDRESS) NULL};
#else
const spt_kernel *const spt_kernels[] = {CPU_KERNELS(ADDRESS) NULL};

void spt_vendor_version(spt_device *device, char *text, size_t size) {
    (void)device;
    (void)size;
    text[0] = '\0';
}
#endif
