/* A symmetric or Hermitian matrix from one of its triangles. */
#include "runtime/api/import.h"
#include "runtime/api/import_triangle_loops.h"
#include "runtime/operators/transpose.h"

/* Leaves each entry's marks in lower_ptr and upper_ptr, and adds to `found`. */
static spt_status find_triangles(spt_workspace *memory, mirroring *m, spt_found_triangles *found) {
    int32_t here[2] = {0, 0};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, m->lower_ptr, m->given.nnz + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, m->upper_ptr, m->given.nnz + 1));
    SPT_TRY(spt_take_counters(memory, &m->found, SPT_COUNT(here)));
    SPT_TRY(spt_pattern_index(memory, &m->given));
    SPT_TRY(mark_triangle(memory->device, m, m->given.nnz));
    SPT_TRY(spt_device_read(memory->device, here, m->found, sizeof here));
    found->has_lower |= here[0];
    found->has_upper |= here[1];
    return SPT_OK;
}

static spt_status mirror(spt_workspace *memory, mirroring *m, spt_matrix *whole,
                         spt_input_part *part) {
    spt_device *device = memory->device;
    SPT_TRY(spt_take_pairs(memory, &m->list, whole->nnz));
    SPT_TRY(list_triangle(device, m, m->given.nnz));
    spt_give_back(memory, m->lower_ptr);
    spt_give_back(memory, m->upper_ptr);
    SPT_TRY(spt_sort(memory, &m->list, whole->nnz, spt_ceil_log2(whole->rows)));
    SPT_TRY(spt_compress_rows(memory, (const int32_t *)m->list.keys, whole));
    whole->col_idx = m->col_idx = (int32_t *)m->list.keys;
    SPT_TRY(find_mirrored_column(device, m, whole->nnz));
    const spt_origin origin = {
        .of_entry = m->list.items, .has_gaps = true, .conjugates_some = m->conjugates};
    SPT_TRY(spt_gather_values(memory, part->matrix.values, origin, whole));
    spt_give_back(memory, part->matrix.values);
    SPT_TRY(m->origin != NULL ? follow_origin(device, m, whole->nnz) : SPT_OK);
    *part = (spt_input_part){.matrix = *whole,
                             .origin = origin,
                             .first_value = part->first_value,
                             .value_count = part->value_count};
    return SPT_OK;
}

spt_status spt_mirror_part(spt_workspace *memory, const spt_input *input,
                           const spt_options *options, spt_found_triangles *found,
                           spt_input_part *part) {
    SPT_CHECK(input->rows == input->cols, SPT_ERROR_INVALID,
              "a symmetry is declared, but the matrix is %lld x %lld", (long long)input->rows,
              (long long)input->cols);
    if (part->matrix.nnz == 0) {
        return SPT_OK;
    }
    mirroring m = {.given = spt_pattern_of(&part->matrix),
                   .first_row = part->first_row,
                   .is_lower = options->triangle == SPT_LOWER_TRIANGLE,
                   .block_height = (int32_t)spt_max(input->block_height, 1),
                   .block_width = (int32_t)spt_max(input->block_width, 1),
                   .conjugates = options->symmetry == SPT_HERMITIAN && spt_is_complex(input->type),
                   .origin = part->origin.of_entry};
    int32_t lower = 0;
    int32_t upper = 0;
    SPT_TRY(find_triangles(memory, &m, found));
    if (options->triangle == SPT_BOTH_TRIANGLES) {
        spt_give_back(memory, m.lower_ptr);
        spt_give_back(memory, m.upper_ptr);
        return SPT_OK;
    }
    SPT_TRY(spt_scan(memory, m.lower_ptr, m.given.nnz, &lower));
    SPT_TRY(spt_scan(memory, m.upper_ptr, m.given.nnz, &upper));
    const int32_t images = m.is_lower ? lower : upper;
    const int32_t own = m.given.nnz - (m.is_lower ? upper : lower);
    SPT_TRY(spt_check_size("the number of entries in one diagonal and its mirror image",
                           (int64_t)own + images, SPT_MAX_SIZE));
    m.first_own = m.is_lower ? 0 : images;
    m.first_image = m.is_lower ? own : 0;
    spt_matrix whole = spt_part_of(input, own + images).matrix;
    return mirror(memory, &m, &whole, part);
}

spt_status spt_check_triangles(const spt_options *options, spt_found_triangles found) {
    const bool lacks_lower = !found.has_lower && options->triangle != SPT_UPPER_TRIANGLE;
    const bool lacks_upper = !found.has_upper && options->triangle != SPT_LOWER_TRIANGLE;
    SPT_CHECK(!(found.has_lower || found.has_upper) || !(lacks_lower || lacks_upper),
              SPT_ERROR_INVALID,
              "the matrix has entries only in its %s triangle; say so in the option `triangle`",
              lacks_lower ? "upper" : "lower");
    return SPT_OK;
}
