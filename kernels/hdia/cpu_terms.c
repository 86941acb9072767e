#include "kernels/hdia/cpu_terms.h"

enum {
    SAMPLED_GROUPS = 256,
    MAX_SAMPLED_TERMS = SPT_HDIA_MAX_DIAGONALS,
    /* The lists that a thread remembers. A grid's repeat after as many groups as a line has nodes,
     * at most, and a few times that near its faces. */
    MAX_KNOWN_LISTS = 4096
};

/* Compressing. */

typedef struct term_list {
    spt_masked_diagonal *masked; /* NULL to count them only */
    char *values;
    int64_t count;
    uint64_t hash;
    bool is_finite;
} term_list;

static inline void add_term(term_list *list, spt_masked_diagonal term, spt_bits value,
                            spt_value_type type, int64_t bytes) {
    if (list->masked != NULL) {
        list->masked[list->count] = term;
        memcpy(list->values + list->count * bytes, &value, (size_t)bytes);
        const spt_number number = spt_value_get(type, list->values, list->count);
        list->is_finite = list->is_finite && isfinite(number.re) && isfinite(number.im);
        list->hash = spt_mix(list->hash + spt_hash_bits(value) +
                             ((uint64_t)term.mask << 32 | (uint32_t)term.offset));
    }
    list->count++;
}

/* The bits of `packed`, moved to the places of the bits of `mask`. */
static inline uint32_t spread_bits(uint32_t packed, uint32_t mask) {
    uint32_t spread = 0;
    for (; mask != 0; mask &= mask - 1, packed >>= 1) {
        spread |= mask & -mask & -(packed & 1);
    }
    return spread;
}

/* One term for each distinct value. No branch depends on a single value, as none could be
 * predicted. */
static inline void split_diagonal(term_list *list, spt_masked_diagonal diagonal, const void *values,
                                  spt_value_type type, int64_t bytes) {
    const int count = spt_count_bits(diagonal.mask);
    if (memcmp(values, (const char *)values + bytes, (size_t)((count - 1) * bytes)) == 0) {
        add_term(list, diagonal, spt_bits_at(values, 0, bytes), type, bytes);
        return;
    }
    for (uint32_t left = UINT32_MAX >> (SPT_GROUP_ROWS - count); left != 0;) {
        const spt_bits value = spt_bits_at(values, __builtin_ctz(left), bytes);
        uint32_t alike = 0;
        for (int at = 0; at < count; at++) {
            alike |= (uint32_t)spt_same_bits(value, spt_bits_at(values, at, bytes)) << at;
        }
        left &= ~alike;
        const uint32_t mask = list->masked != NULL ? spread_bits(alike, diagonal.mask) : 0;
        add_term(list, (spt_masked_diagonal){diagonal.offset, mask}, value, type, bytes);
    }
}

static void split_group(const spt_instance *instance, int32_t group, term_list *list) {
    const spt_pdia_cpu_layout *a = instance->state;
    const int64_t bytes = spt_value_bytes(instance->types.storage);
    const char *values = (const char *)instance->values.array + a->value_ptr[group] * bytes;
    for (int32_t d = a->group_ptr[group]; d < a->group_ptr[group + 1]; d++) {
        split_diagonal(list, a->masked[d], values, instance->types.storage, bytes);
        values += spt_count_bits(a->masked[d].mask) * bytes;
    }
}

static void count_part(const void *argument, int part, int parts) {
    const spt_instance *instance = ((const spt_cpu_job *)argument)->instance;
    const spt_pdia_cpu_layout *a = instance->state;
    term_list list = {.masked = NULL};
    (void)parts;
    for (int32_t group = a->part_ptr[part];
         group < a->part_ptr[part + 1] && list.count <= a->terms.capacity; group++) {
        split_group(instance, group, &list);
    }
    a->terms.part_ptr[part + 1] = (int32_t)list.count;
}

static bool are_alike(const spt_terms *terms, spt_term_range a, spt_term_range b, int64_t bytes) {
    const size_t count = (size_t)(a.end - a.first);
    const char *values = terms->values;
    return a.end - a.first == b.end - b.first &&
           memcmp(terms->masked + a.first, terms->masked + b.first,
                  count * sizeof *terms->masked) == 0 &&
           memcmp(values + a.first * bytes, values + b.first * bytes, count * (size_t)bytes) == 0;
}

/* Each group's list goes at the end, and is taken back if an earlier one is the same. */
static void list_part(const void *argument, int part, int parts) {
    const spt_instance *instance = ((const spt_cpu_job *)argument)->instance;
    spt_pdia_cpu_layout *a = instance->state;
    spt_terms *terms = &a->terms;
    spt_term_range *known = terms->known + (int64_t)part * terms->known_each;
    memset(known, 0, (size_t)terms->known_each * sizeof *known);
    term_list list = {terms->masked, terms->values, terms->part_ptr[part], 0, true};
    (void)parts;
    for (int32_t group = a->part_ptr[part]; group < a->part_ptr[part + 1]; group++) {
        const int32_t first = (int32_t)list.count;
        list.hash = 0;
        split_group(instance, group, &list);
        const spt_term_range range = {first, (int32_t)list.count};
        spt_term_range *earlier = &known[list.hash % (uint64_t)terms->known_each];
        if (are_alike(terms, *earlier, range, spt_value_bytes(instance->types.storage))) {
            list.count = first;
        } else {
            *earlier = range;
        }
        terms->of_group[group] = *earlier;
    }
    if (!list.is_finite) {
        __atomic_store_n(&terms->are_current, false, __ATOMIC_RELAXED);
    }
}

static bool compress(spt_instance *instance, void *state) {
    spt_pdia_cpu_layout *a = state;
    spt_terms *terms = &a->terms;
    spt_run_job(instance, NULL, a->parts, count_part);
    terms->part_ptr[0] = 0;
    for (int part = 0; part < a->parts; part++) {
        terms->part_ptr[part + 1] += terms->part_ptr[part];
    }
    terms->are_current = terms->part_ptr[a->parts] <= terms->capacity;
    if (terms->are_current) {
        spt_run_job(instance, NULL, a->parts, list_part);
    }
    if (!terms->are_current) {
        spt_keep(&instance->memory, a->masked);
    }
    return terms->are_current;
}

/* Analysing. */

/* A group's distinct (offset, value) pairs, which a hash of each stands for. */
static int32_t count_pairs(const spt_matrix *matrix, int32_t top, spt_dictionary *pairs) {
    spt_dictionary_clear(pairs);
    for (int32_t row = top; row < spt_min(top + SPT_GROUP_ROWS, matrix->rows); row++) {
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            const spt_bits value = spt_bits_at(matrix->values, e, spt_value_bytes(matrix->type));
            const uint64_t hash = spt_hash_bits(value) + (uint64_t)(matrix->col_idx[e] - row);
            if (spt_dictionary_add(pairs, (spt_bits){{hash, 0}}) &&
                pairs->count == pairs->capacity) {
                return INT32_MAX;
            }
        }
    }
    return pairs->count;
}

/* Samples groups by their entries, since a few long rows may have most of those. Gives the terms
 * for each entry, and stops once that is surely over the limit. */
static double sample_terms(const spt_matrix *matrix, double limit, spt_dictionary *pairs) {
    enum { MIN_GROUPS = 8, MIN_SAMPLES = 32, GROUPS_A_SAMPLE = 8 };
    enum { STRIDE = 353 }; /* a prime above the count, so that the first samples lie apart */
    const spt_pattern pattern = spt_pattern_of(matrix);
    const int64_t groups = spt_ceil_div(matrix->rows, SPT_GROUP_ROWS);
    const int64_t wanted = spt_min(spt_max(groups / GROUPS_A_SAMPLE, MIN_SAMPLES), SAMPLED_GROUPS);
    const int32_t samples = (int32_t)spt_min(spt_min(matrix->nnz, groups), wanted);
    double sum = 0;
    int32_t taken = 0;
    while (taken < samples && (taken < MIN_GROUPS || sum < 2 * limit * taken)) {
        const int64_t e = spt_sampled_entry(&pattern, taken++ * STRIDE % samples, samples);
        const int32_t top =
            spt_range_of(matrix->row_ptr, matrix->rows, e) / SPT_GROUP_ROWS * SPT_GROUP_ROWS;
        const int32_t entries =
            matrix->row_ptr[spt_min(top + SPT_GROUP_ROWS, matrix->rows)] - matrix->row_ptr[top];
        sum += (double)spt_min(count_pairs(matrix, top, pairs), entries) / entries;
    }
    return sum / taken;
}

static bool seems_to_have_one_value(const spt_matrix *matrix) {
    const spt_pattern pattern = spt_pattern_of(matrix);
    const int64_t samples = spt_min(matrix->nnz, SAMPLED_GROUPS);
    const int64_t bytes = spt_value_bytes(matrix->type);
    int64_t alike = 0;
    while (alike < samples &&
           spt_same_bits(
               spt_bits_at(matrix->values, 0, bytes),
               spt_bits_at(matrix->values, spt_sampled_entry(&pattern, alike, samples), bytes))) {
        alike++;
    }
    return alike == samples;
}

/* How many entries a term must have. It costs all of a group's multiplications, however few rows it
 * has, and that matters less where other formats would wait for memory.
 *
 * One value throughout is often a placeholder, and its update would leave a plan with plain values
 * on sparse diagonals. So it needs terms that would be full enough for those. */
static int min_entries(const spt_instance *instance, const spt_matrix *matrix) {
    enum { FROM_MEMORY = 9, WITH_AVX512 = 12, WITHOUT = 20, NEARLY_FULL = 24 };
    const spt_pdia_cpu_layout *a = instance->state;
    if (spt_is_complex(matrix->type) ||
        (!instance->constant_values && seems_to_have_one_value(matrix))) {
        return NEARLY_FULL;
    }
    return a->streams && matrix->type == SPT_F64     ? FROM_MEMORY
           : instance->device->isa == SPT_ISA_AVX512 ? WITH_AVX512
                                                     : WITHOUT;
}

spt_status spt_terms_analyse(spt_instance *instance, const spt_matrix *matrix,
                             spt_pdia_cpu_layout *a) {
    /* Room for a sample that missed the rarer groups, and for updates. */
    static const double spare_factor = 1.25;
    static const double spare_share = 0.01;
    spt_workspace *memory = &instance->memory;
    spt_terms *terms = &a->terms;
    const int needed = min_entries(instance, matrix);
    spt_dictionary pairs;
    SPT_TRY(spt_dictionary_take(memory, SPT_SCRATCH, sizeof(uint64_t), MAX_SAMPLED_TERMS, &pairs));
    const double share = sample_terms(matrix, 1.0 / needed, &pairs);
    spt_dictionary_give_back(memory, &pairs);
    SPT_CHECK(share * needed <= 1, SPT_ERROR_DECLINED,
              "%d neighbouring rows have only %.1f entries with the same offset and value, not %d",
              SPT_GROUP_ROWS, 1 / share, needed);
    terms->capacity =
        (int32_t)((spare_factor * share + spare_share) * matrix->nnz) + SPT_GROUP_ROWS;
    terms->known_each = (int32_t)spt_min(spt_ceil_div(a->groups, a->parts), MAX_KNOWN_LISTS);
    instance->compression = (spt_compression){compress, .state = a};
    SPT_TRY(SPT_RESERVE(memory, SPT_RECORD, terms->part_ptr, a->parts + 1));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), terms->known,
                        (int64_t)a->parts * terms->known_each));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, terms->of_group, a->groups));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, terms->masked, terms->capacity));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&terms->values,
                             terms->capacity * spt_value_bytes(matrix->type));
}
