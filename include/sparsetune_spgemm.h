/* Sparse times sparse: C = A B, and the Galerkin product C = P^H A P. sparsetune.h includes this.
 *
 * C's pattern is structural: it has an entry wherever a term lands, even if the term is a stored
 * zero or the terms cancel. Its rows are sorted, and repeat no column. */
#ifndef SPARSETUNE_H
#include "sparsetune.h"
#endif

#ifndef SPARSETUNE_SPGEMM_H
#define SPARSETUNE_SPGEMM_H

#ifdef __cplusplus
extern "C" {
#endif

/* Start from SPT_SPGEMM_OPTIONS_INIT. The struct carries its own size, so that it can grow. */
typedef struct spt_spgemm_options {
    size_t size;
    int64_t expected_calls; /* of spt_spgemm_compute; 0 means very many */
    const char *variant;    /* forces a variant, such as "adaptive:dense=0" */
    /* Most bytes at any time for the object, its scratch memory and C's arrays with 32-bit indices,
     * together. With 0, only the memory at hand limits them. */
    int64_t memory_limit;
    /* The caller keeps both matrices' row_ptr and col_idx alive and unchanged as long as the
     * object, which may then use them in place. */
    int borrow;
    int reserved; /* 0 */
} spt_spgemm_options;

// clang-format off
#define SPT_SPGEMM_OPTIONS_INIT {sizeof(spt_spgemm_options), 0, NULL, 0, 0, 0}
// clang-format on

typedef struct spt_spgemm spt_spgemm;

/* The symbolic phase of C = A B. It reads only the patterns, so `values` may be NULL; both matrices
 * have one value_type. May synchronise. `options` may be NULL. A C that would not fit in memory or
 * in 32-bit positions is SPT_ERROR_MEMORY, with its size, before any of it is allocated.
 * On a GPU, the default options give the same bits from run to run; a product for up to 4 calls
 * does not. */
SPT_API spt_status spt_spgemm_create(spt_spgemm **product, spt_context *context, const spt_csr *a,
                                     const spt_csr *b, const spt_spgemm_options *options);

/* The same for C = P^H A P, where A is square. P takes B's place in spt_spgemm_compute. */
SPT_API spt_status spt_spgemm_create_galerkin(spt_spgemm **product, spt_context *context,
                                              const spt_csr *a, const spt_csr *p,
                                              const spt_spgemm_options *options);

/* C's sizes. Any of the three may be NULL. */
SPT_API spt_status spt_spgemm_size(const spt_spgemm *product, int64_t *rows, int64_t *cols,
                                   int64_t *nnz);

/* Writes C's pattern to arrays of rows + 1 and nnz indices, and waits. */
SPT_API spt_status spt_spgemm_read_pattern(const spt_spgemm *product, void *row_ptr, void *col_idx,
                                           spt_index_type index_type, int index_base,
                                           spt_location location);

/* The numeric phase: writes C's nnz values, from values laid out like those of the matrices that
 * the object was made from. All three live on the context's device, and C's overlap no others.
 * Ordered on the stream; allocates nothing and never synchronises. Runs of one object must not
 * overlap. */
SPT_API spt_status spt_spgemm_compute(spt_spgemm *product, const void *a_values,
                                      const void *b_values, void *c_values);

/* The variant that it runs. Valid as long as the object. */
SPT_API const char *spt_spgemm_variant(const spt_spgemm *product);

/* The memory that it keeps on its device, with all that spt_spgemm_compute works in. */
SPT_API int64_t spt_spgemm_bytes(const spt_spgemm *product);

/* Like a plan, it goes before its context. NULL is allowed. */
SPT_API void spt_spgemm_destroy(spt_spgemm *product);

#ifdef __cplusplus
}
#endif

#endif
