/* From a caller's arrays to checked 32-bit matrices on the device.
 *
 * Kernels count entries in 32 bits, so a larger matrix is cut into parts, each a stretch of the
 * caller's values. A part is a matrix with some of the rows and all of the columns; the whole is
 * their sum. */
#ifndef SPT_RUNTIME_API_IMPORT_H
#define SPT_RUNTIME_API_IMPORT_H

#include "runtime/operators/operator.h"

SPT_BEGIN_C

/* Half of SPT_MAX_SIZE, which leaves a format room to pad. */
enum { SPT_PART_ENTRIES = 1 << 30 };

typedef struct spt_input_part {
    spt_matrix matrix;
    spt_origin origin;
    int32_t first_row;
    int64_t first_value; /* its stretch of the caller's values */
    int64_t value_count;
    bool shares_row_ptr; /* with the caller */
    bool shares_col_idx;
} spt_input_part;

typedef struct spt_input spt_input;

/* Arrays that are already right are shared with the caller, and must only be read. The others are
 * scratch in `memory`, which the caller frees either way. */
typedef spt_status spt_import_function(spt_workspace *memory, const spt_input *input, int64_t first,
                                       int64_t count, spt_input_part *part);

struct spt_input {
    const void *description; /* the caller's struct */
    int64_t rows;
    int64_t cols;
    spt_value_type type;
    int64_t units;      /* what parts are made of: entries, diagonals or blocks */
    int64_t unit_slots; /* the values in each */
    const void *index;  /* row_ptr or offsets, checked and on the device */
    spt_import_function *import;
    int32_t block_height; /* 0 unless it has blocks */
    int32_t block_width;
    bool is_checked; /* its indices are in range, on the device, 32-bit and from 0 */
};

/* Each checks the description, and what all parts depend on. `memory` outlasts the parts. */
spt_status spt_open_csr(spt_workspace *memory, const void *description, spt_input *input);
spt_status spt_open_coo(spt_workspace *memory, const void *description, spt_input *input);
spt_status spt_open_dia(spt_workspace *memory, const void *description, spt_input *input);
spt_status spt_open_bsr(spt_workspace *memory, const void *description, spt_input *input);

/* For spt_matrix_as_csr of what an import gave, which needs no more checks. */
spt_status spt_open_checked_csr(spt_workspace *memory, const void *description, spt_input *input);

/* Which triangles have entries, in any part so far. A block that meets the diagonal is in neither.
 */
typedef struct spt_found_triangles {
    int32_t has_lower;
    int32_t has_upper;
} spt_found_triangles;

/* For a declared symmetry: notes a part's triangles, and if one triangle is given, replaces the
 * part by one with all of the input's rows, that triangle and its mirror image. */
spt_status spt_mirror_part(spt_workspace *memory, const spt_input *input,
                           const spt_options *options, spt_found_triangles *found,
                           spt_input_part *part);

/* After the last part: refuses a matrix that lacks a triangle which the options say is given. */
spt_status spt_check_triangles(const spt_options *options, spt_found_triangles found);

/* Checks values[first, first + count), and copies them to scratch unless they are on the device. */
spt_status spt_import_values(spt_workspace *memory, const void *values, int64_t first,
                             int64_t count, spt_value_type type, spt_location location,
                             const void **on_device);

/* What the forms of input share. */

/* A part with all of the input's rows, still without arrays. */
static inline spt_input_part spt_part_of(const spt_input *input, int64_t nnz) {
    return (spt_input_part){.matrix = {.rows = (int32_t)input->rows,
                                       .cols = (int32_t)input->cols,
                                       .nnz = (int32_t)nnz,
                                       .type = input->type}};
}

/* An spt_import_function for a CSR's pattern alone. */
spt_status spt_import_csr_pattern(spt_workspace *memory, const spt_input *input, int64_t first,
                                  int64_t count, spt_input_part *part);

typedef struct spt_caller_array {
    const char *name;
    const void *start;
    int64_t first; /* the elements that are wanted */
    int64_t count;
    int64_t element_bytes;
    int64_t alignment;
    spt_location location;
} spt_caller_array;

spt_caller_array spt_index_array(const char *name, const void *start, int64_t first, int64_t count,
                                 bool wide, spt_location location);
spt_caller_array spt_value_array(const void *start, int64_t first, int64_t count,
                                 spt_value_type type, spt_location location);

spt_status spt_check_array(spt_device *device, spt_caller_array array);

/* Checks it, and gives the wanted elements on the device. */
spt_status spt_bring_array(spt_workspace *memory, spt_caller_array array, const void **on_device);

spt_status spt_check_size(const char *name, int64_t size, int64_t max);
spt_status spt_check_indexing(spt_index_type type, bool may_mix, int base);

/* The input's rows, columns and value type. */
spt_status spt_check_shape(const spt_input *input);

/* A count of values beyond any machine's memory, whose bytes still fit 64 bits. */
#define SPT_MAX_VALUES ((int64_t)1 << 48)

struct index_import;
typedef spt_status spt_index_loop(spt_device *device, const struct index_import *import,
                                  int64_t count);

/* Runs a checking loop over indices on the device. If one is bad, gives its place and value;
 * else *at is -1. */
spt_status spt_find_bad_index(spt_workspace *memory, spt_index_loop *loop,
                              struct index_import *import, int64_t *at, int64_t *index);

/* Row or column indices, checked against `limit`, 32 bits wide and counted from 0. `what` is "row"
 * or "column". */
spt_status spt_import_indices(spt_workspace *memory, spt_caller_array array, const char *what,
                              int64_t limit, int base, int32_t **indices);

SPT_END_C

#endif
