/* libsparsetune: multiply by a sparse matrix with the fastest kernel for that matrix and device.
 *
 * Calls that can fail return spt_status, and spt_last_error then says why. The library never
 * prints, exits or aborts. Separate contexts work from separate threads. A forked child may go on
 * using the CPU; on a GPU that its parent has used, its calls are SPT_ERROR_DEVICE.
 *
 * Names and enum values never change, though an enum may gain values. Only a struct that carries
 * its size ever grows; new kinds of input get new structs. */
#ifndef SPARSETUNE_H
#define SPARSETUNE_H

#include <stddef.h>
#include <stdint.h>

#define SPT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef enum spt_status {
    SPT_OK = 0,
    SPT_ERROR_INVALID = 1,      /* a bad argument, matrix, path or file content */
    SPT_ERROR_DECLINED = 2,     /* the variant or the call does not apply to this matrix or plan */
    SPT_ERROR_MEMORY = 3,       /* host or device memory ran out */
    SPT_ERROR_DEVICE = 4,       /* the device is absent or failed */
    SPT_ERROR_IO = 5,           /* the disk failed, is full or is read-only */
    SPT_ERROR_NOT_CONVERGED = 6 /* an iterative solver fell short of its tolerance */
} spt_status;

/* Complex values are (real, imaginary) pairs: SPT_C64 of floats, SPT_C128 of doubles.
 *
 * The half types, IEEE's binary16 and bfloat16, are for spt_spmv, spt_spmm and spt_sddmm; other
 * operations are SPT_ERROR_DECLINED. The matrix and the dense operands have the half type. Sums,
 * alpha and beta are floats, and each result is rounded to the nearest. */
typedef enum spt_value_type {
    SPT_F32 = 1,
    SPT_F64 = 2,
    SPT_C64 = 3,
    SPT_C128 = 4,
    SPT_F16 = 5,
    SPT_BF16 = 6
} spt_value_type;

typedef enum spt_index_type {
    SPT_I32 = 0,    /* int32_t row_ptr and col_idx */
    SPT_I64 = 1,    /* int64_t row_ptr and col_idx */
    SPT_I64_I32 = 2 /* int64_t row_ptr, int32_t col_idx */
} spt_index_type;

/* Where arrays live. On a CPU context the two mean the same. */
typedef enum spt_location { SPT_HOST = 0, SPT_DEVICE = 1 } spt_location;

/* op(M): the matrix, its transpose, or that with conjugated values. */
typedef enum spt_transpose {
    SPT_NO_TRANSPOSE = 0,
    SPT_TRANSPOSE = 1,
    SPT_CONJUGATE_TRANSPOSE = 2
} spt_transpose;

/* Element (i, j) of a dense block is at i * ld + j, or at j * ld + i. */
typedef enum spt_order { SPT_ROW_MAJOR = 0, SPT_COL_MAJOR = 1 } spt_order;

/* A caller's matrix. A row's columns may be unsorted and may repeat; repeats add up. A decreasing
 * row_ptr, one that does not match nnz or index_base, a column out of range, a NULL or misaligned
 * array, and host memory given as SPT_DEVICE are SPT_ERROR_INVALID. */
typedef struct spt_csr {
    int64_t rows;
    int64_t cols;
    int64_t nnz;
    const void *row_ptr; /* rows + 1 indices */
    const void *col_idx; /* nnz indices */
    const void *values;  /* nnz values */
    spt_value_type value_type;
    spt_index_type index_type;
    int index_base; /* 0 or 1 */
    spt_location location;
} spt_csr;

/* The same as triplets, in any order. Repeats add up. */
typedef struct spt_coo {
    int64_t rows;
    int64_t cols;
    int64_t nnz;
    const void *row_idx; /* nnz indices */
    const void *col_idx; /* nnz indices */
    const void *values;  /* nnz values */
    spt_value_type value_type;
    spt_index_type index_type; /* SPT_I32 or SPT_I64 */
    int index_base;            /* 0 or 1 */
    spt_location location;
} spt_coo;

/* The same by diagonals: element (i, i + offsets[d]) is values[d * pitch + i]. Every such place
 * inside the matrix is an entry, even if it holds zero; the others are never read. */
typedef struct spt_dia {
    int64_t rows;
    int64_t cols;
    int64_t diagonals;
    int64_t pitch;       /* at least rows; 0 means rows rounded up to a multiple of 32 */
    const void *offsets; /* one for each diagonal, ascending: column minus row */
    const void *values;
    spt_value_type value_type;
    spt_index_type index_type; /* SPT_I32 or SPT_I64 */
    int index_base;            /* 0 or 1; offsets are the same in both */
    spt_location location;
} spt_dia;

/* The same by dense blocks, all of one size: a CSR whose entries are blocks. Every place in a block
 * is an entry, even if it holds zero. A block's sides are at most 16,384. Error messages about
 * row_ptr and col_idx count blocks. */
typedef struct spt_bsr {
    int64_t block_rows;
    int64_t block_cols;
    int64_t blocks;
    int64_t block_height; /* so the matrix has block_rows * block_height rows */
    int64_t block_width;
    const void *row_ptr;   /* block_rows + 1 indices */
    const void *col_idx;   /* a block column for each block */
    const void *values;    /* block after block */
    spt_order block_order; /* of the values in a block */
    spt_value_type value_type;
    spt_index_type index_type;
    int index_base; /* 0 or 1 */
    spt_location location;
} spt_bsr;

/* A dense block on the context's device, of the plan's value type. */
typedef struct spt_dense {
    int64_t rows;
    int64_t cols;
    int64_t ld; /* at least cols if row-major, at least rows if column-major */
    void *values;
    spt_order order;
} spt_dense;

typedef enum spt_effort {
    SPT_EFFORT_PREDICT = 0, /* choose from the profile or the matrix's features */
    SPT_EFFORT_MEASURE = 1  /* where no profile knows the matrix, time the likeliest variants */
} spt_effort;

typedef enum spt_symmetry { SPT_GENERAL = 0, SPT_SYMMETRIC = 1, SPT_HERMITIAN = 2 } spt_symmetry;

/* Which part of a symmetric or Hermitian matrix is read. The diagonal always is. */
typedef enum spt_triangle {
    SPT_BOTH_TRIANGLES = 0,
    SPT_LOWER_TRIANGLE = 1,
    SPT_UPPER_TRIANGLE = 2
} spt_triangle;

/* What a matrix's values, or both parts of complex ones, are rounded to. A half type ignores it. */
typedef enum spt_storage {
    SPT_STORE_AS_GIVEN = 0,
    SPT_STORE_F32 = 1,
    SPT_STORE_BF16 = 2
} spt_storage;

/* Start from SPT_OPTIONS_INIT. The struct carries its own size, so that it can grow. A program
 * built with a newer header runs on an older library unless it sets a field that the library lacks.
 *
 * A forced variant is looked up among the kernels of the hinted operation first, SpMV or SpMM, and
 * then among the other's. One that is only for benchmarks, or that contradicts exclude_vendor or
 * deterministic, is SPT_ERROR_INVALID. */
typedef struct spt_options {
    size_t size;
    spt_effort effort;
    int64_t expected_calls; /* conversion must pay for itself within these; 0 means very many */
    const char *variant;    /* forces a variant, such as "sellp:blocksize=64,alignment=4" */
    int exclude_vendor;     /* never choose cuSPARSE */
    int deterministic;      /* bitwise equal results from run to run and from plan to plan */
    int64_t memory_limit;   /* most bytes that the plan may keep; 0 means no limit */
    /* The caller keeps row_ptr and col_idx alive and unchanged as long as the plan, which may then
     * use them in place. Values are always copied. A transposed copy borrows nothing. With more
     * than 2^30 entries, a 64-bit row_ptr does not prevent borrowing. */
    int borrow;
    spt_location scalar_location; /* of alpha and beta in every product */
    spt_transpose transpose;      /* the plan multiplies by op(A) */
    /* Hints of the blocks to come; 0 columns means only vectors. Every plan takes both, but with a
     * hint it has a kernel for each, and without one most plans take a block column by column. */
    spt_order dense_order;
    int64_t dense_cols;
    int readable; /* keep what spt_plan_read_csr needs, whatever the format */
    int reserved; /* 0 */
    /* With a hint of blocks: no vectors will come, so spend no time or memory on their kernel. */
    int blocks_only;
    /* No update will come, so drop the maps for one, and refuse it. See spt_spmm too. */
    int constant_values;
    /* With one triangle, the other is its mirror image. */
    spt_symmetry symmetry;
    spt_triangle triangle;
    spt_storage storage; /* vectors and sums keep the matrix's value_type */
    int reserved_2;      /* 0 */
} spt_options;

// clang-format off
#define SPT_OPTIONS_INIT                                                                           \
    {sizeof(spt_options), SPT_EFFORT_PREDICT, 0, NULL, 0, 0, 0, 0, SPT_HOST, SPT_NO_TRANSPOSE,     \
     SPT_ROW_MAJOR, 0, 0, 0, 0, 0, SPT_GENERAL, SPT_BOTH_TRIANGLES, SPT_STORE_AS_GIVEN, 0}
// clang-format on

typedef struct spt_context spt_context;
typedef struct spt_plan spt_plan;

/* The library's version, as "major.minor.patch". */
SPT_API const char *spt_version(void);

/* Why this thread's last failed call failed. Calls that succeed leave it as it is. */
SPT_API const char *spt_last_error(void);

/* `device` is "cpu", "cuda", "cuda:N", or NULL for the first GPU, else the CPU.
 * Loads the profile that SPARSETUNE_PROFILE names, if it is set, and fails if that fails.
 * If SPARSETUNE_DUMP names a folder, the context writes there each matrix that it plans for. If
 * that write fails, so does the plan. */
SPT_API spt_status spt_context_create(spt_context **context, const char *device);

/* "cpu" or "cuda:N": where the context's vectors must live. Valid as long as the context. */
SPT_API const char *spt_context_device(const spt_context *context);

/* Later calls are ordered on `stream`, a cudaStream_t. NULL is CUDA's default stream, which a
 * new context uses. Ordering the new stream after the old one is up to the caller. */
SPT_API spt_status spt_context_set_stream(spt_context *context, void *stream);

/* The threads of a CPU context's conversions, products and vector operations: up to 1024, or 0 for
 * OpenMP's setting, which a new context has. While other work keeps them from their cores, the
 * calling thread does their shares, with the same results. Fails while the context has plans.
 * A GPU context ignores the number. */
SPT_API spt_status spt_context_set_threads(spt_context *context, int threads);

/* Replaces the context's profile. After a failure the context keeps the one it had. */
SPT_API spt_status spt_context_load_profile(spt_context *context, const char *path);

/* Gives `bytes` of the context's device, aligned to 256 and ready for work on `stream`; or NULL.
 * `bytes` is a multiple of 256. */
typedef void *spt_allocate_function(void *user, size_t bytes, void *stream);

/* Takes it back. Work already on `stream` may still use the memory, as with cudaFreeAsync. */
typedef void spt_release_function(void *user, void *memory, void *stream);

/* Plans then take their arrays and their scratch memory from these functions; two NULLs bring back
 * the library's own. Fails while the context has plans. Small host records still come from malloc.
 * spt_plan_destroy releases once the GPU is idle, and passes a stream of the library's own. Neither
 * function is called after spt_context_destroy, so memory that a graph capture kept from being
 * freed by then stays with the caller. */
SPT_API spt_status spt_context_set_allocator(spt_context *context, spt_allocate_function *allocate,
                                             spt_release_function *release, void *user);

/* A context outlives its plans. Waits for the GPU if it has run a reduction. NULL is allowed. Where
 * a graph capture forbids the wait, the memory is freed when another context on that GPU next makes
 * or destroys a plan. */
SPT_API void spt_context_destroy(spt_context *context);

/* Chooses a variant and converts the matrix. May synchronise. `options` may be NULL.
 * Unless it may borrow, the plan does not depend on the caller's arrays afterwards. */
SPT_API spt_status spt_plan_create(spt_plan **plan, spt_context *context, const spt_csr *matrix,
                                   const spt_options *options);

/* The same from other forms. These never borrow. */
SPT_API spt_status spt_plan_create_coo(spt_plan **plan, spt_context *context, const spt_coo *matrix,
                                       const spt_options *options);
SPT_API spt_status spt_plan_create_dia(spt_plan **plan, spt_context *context, const spt_dia *matrix,
                                       const spt_options *options);
SPT_API spt_status spt_plan_create_bsr(spt_plan **plan, spt_context *context, const spt_bsr *matrix,
                                       const spt_options *options);

/* y = alpha op(A) x + beta y. The scalars have the plan's type, or are floats if that is a half
 * type. They are read on the host at the call, or on the device in stream order if the plan's
 * options say so; x and y live on the context's device and do not overlap. With beta = 0, y is not
 * read; with alpha = 0, A and x are not. Allocates nothing, never synchronises, and can be captured
 * in a CUDA graph. On a GPU, a complex x and y are aligned to a whole value. Runs of one plan must
 * not overlap. On a CPU, x and y need only a real part's alignment. Alignment and overlap are
 * checked, but not where the vectors live. An alpha of 0 on the device hides Inf and NaN in A and
 * x, but saves no time. */
SPT_API spt_status spt_spmv(spt_plan *plan, const void *alpha, const void *x, const void *beta,
                            void *y);

/* What follows a product. Start from SPT_EPILOGUE_INIT, and leave NULL what is not wanted. Vectors
 * are as long as y, and on the device. Scalars and `dot` live where alpha and beta do. */
typedef struct spt_epilogue {
    size_t size;
    const void *b; /* NULL means y */
    const void *diagonal;
    const void *gamma;
    const void *u;
    const void *delta;
    const void *v;
    const void *w;
    void *dot;
} spt_epilogue;

// clang-format off
#define SPT_EPILOGUE_INIT {sizeof(spt_epilogue), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL}
// clang-format on

/* y = diagonal (alpha op(A) x + beta b) + gamma u + delta v, and then *dot = dotc(w, y).
 * Only b and w may be y itself, and nothing else overlaps it. A vector whose scalar is 0 is not
 * read. It has the promises of spt_spmv, and with `dot` those of a vector reduction. */
SPT_API spt_status spt_spmv_fused(spt_plan *plan, const void *alpha, const void *x,
                                  const void *beta, void *y, const spt_epilogue *epilogue);

/* C = alpha op(A) op(B) + beta C, with the promises of spt_spmv. `b` describes B as it is stored,
 * before op. B and C may differ in order. Nothing between C's rows or columns is touched.
 * One exception: a plan with `constant_values` and no `dense_cols` may take one x and one y as
 * scratch memory, in stream order. Without room, that is SPT_ERROR_MEMORY and C is as it was.
 * During a capture, the scratch vectors become the graph's memory nodes: CUDA then allows one
 * instance of the graph at a time, restricts cloning and nesting it, and holds the memory until
 * cudaDeviceGraphMemTrim. On a GPU without memory pools, or with the caller's allocator, the plan
 * keeps both vectors instead; with scalars on the device it keeps y.
 *
 * B and C must not overlap, but with equal leading dimensions they may interleave, as two sets of
 * one array's columns do. */
SPT_API spt_status spt_spmm(spt_plan *plan, const void *alpha, spt_transpose op_b,
                            const spt_dense *b, const void *beta, const spt_dense *c);

/* New values for the same pattern, laid out like those that the plan was made from. Ordered
 * on the stream and written in place, so captured graphs stay valid. Values on the host may be
 * reused on return, since that case waits for the stream. With `constant_values` it is
 * SPT_ERROR_DECLINED. */
SPT_API spt_status spt_plan_update_values(spt_plan *plan, const void *values,
                                          spt_location location);

/* The sizes of op(A). Any of the three may be NULL. */
SPT_API spt_status spt_plan_size(const spt_plan *plan, int64_t *rows, int64_t *cols, int64_t *nnz);

/* Writes op(A) with its present values to arrays of rows + 1, nnz and nnz elements, and waits.
 * Repeats and stored zeros come back as they were given. A plan that is not in plain CSR is
 * SPT_ERROR_DECLINED unless its options said `readable`. Columns keep the order of a given CSR;
 * from triplets, diagonals or a transpose they ascend. With more than 2^30 entries, that order
 * holds within each part. */
SPT_API spt_status spt_plan_read_csr(const spt_plan *plan, void *row_ptr, void *col_idx,
                                     void *values, spt_index_type index_type, int index_base,
                                     spt_location location);

/* The variant that the plan runs; with a hint of blocks, on those. Valid as long as the plan. */
SPT_API const char *spt_plan_variant(const spt_plan *plan);

/* The same for vectors. */
SPT_API const char *spt_plan_vector_variant(const spt_plan *plan);

/* Where the choice came from: "forced", "profile", "model", "rule" or "measured". */
SPT_API const char *spt_plan_source(const spt_plan *plan);

/* Adds the times of a plan whose source is "measured" to the profile at `path`, which need not
 * exist; any other plan is SPT_ERROR_DECLINED. The file changes whole or not at all, and several
 * threads and processes may save to it at once. They take turns by flock on PATH.lock, which exists
 * only during a save. An entry for the same pattern, device, precision and problem is replaced, and
 * all others are kept. A damaged file is refused and left as it is. */
SPT_API spt_status spt_plan_save_profile(const spt_plan *plan, const char *path);

/* The memory that the plan keeps on its device. */
SPT_API int64_t spt_plan_bytes(const spt_plan *plan);

/* Waits for the GPU, as cudaFree does. Where a graph capture forbids that, the memory is freed when
 * the context next makes or destroys a plan, or is destroyed. NULL is allowed. It may delay another
 * thread's SPT_EFFORT_MEASURE, which then has time for fewer candidates. */
SPT_API void spt_plan_destroy(spt_plan *plan);

#ifdef __cplusplus
}
#endif

#include "sparsetune_sddmm.h"
#include "sparsetune_solver.h"
#include "sparsetune_spgemm.h"
#include "sparsetune_triangular.h"
#include "sparsetune_vector.h"

#endif
