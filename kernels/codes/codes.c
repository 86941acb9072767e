#include "kernels/codes/codes.h"

#include "kernels/codes/sample.h"

/* One thread's stretch of an encoding. */
typedef struct encoding {
    const spt_codes *codes;
    const void *values;
    int64_t first;
    int64_t end;
    bool skips_fill;
    int32_t first_exception; /* -1 to count them only */
} encoding;

#define SPT_BODY "kernels/codes/cpu_body.h"
#include "kernels/common/each_isa.h"

typedef struct encoding_job {
    const spt_instance *instance;
    spt_codes *codes;
    bool skips_fill;
    bool lists; /* the exceptions, which a pass without this has counted */
} encoding_job;

static void encode_part(const void *argument, int part, int parts) {
    const encoding_job *job = argument;
    const spt_values *plain = &job->instance->values;
    int32_t *part_ptr = job->codes->part_ptr;
    const encoding stretch = {job->codes,
                              plain->array,
                              spt_even_share((int32_t)plain->slots, part, parts),
                              spt_even_share((int32_t)plain->slots, part + 1, parts),
                              job->skips_fill,
                              job->lists ? part_ptr[part] : -1};
    if (!job->lists) {
        part_ptr[part + 1] = SPT_BEST(encode, job->instance)(&stretch);
    } else if (part_ptr[part + 1] > part_ptr[part]) {
        (void)SPT_BEST(encode, job->instance)(&stretch);
    }
}

static bool encode(const spt_instance *instance, spt_codes *codes) {
    const spt_number first = spt_value_get(instance->types.storage, codes->dictionary.values, 0);
    encoding_job job = {instance, codes,
                        codes->masks_fill && isfinite(first.re) && isfinite(first.im), false};
    SPT_PARALLEL(instance->device, codes->parts, encode_part, job);
    codes->part_ptr[0] = 0;
    for (int part = 0; part < codes->parts; part++) {
        codes->part_ptr[part + 1] += codes->part_ptr[part];
    }
    codes->exceptions = codes->part_ptr[codes->parts];
    if (codes->exceptions > codes->max_exceptions) {
        return false;
    }
    job.lists = true;
    SPT_PARALLEL(instance->device, codes->parts, encode_part, job);
    /* The last window reads on past the slots, and every code there must be in the dictionary. */
    const int64_t bytes = spt_code_bytes(codes->coding, instance->types.storage);
    memset((char *)codes->codes + instance->values.slots * bytes, 0,
           (size_t)(SPT_WINDOW_SLOTS * bytes));
    codes->stream = (spt_value_stream){codes->codes, bytes};
    return true;
}

static bool compress(spt_instance *instance, void *state) {
    spt_codes *codes = state;
    const spt_value_list list = {instance->types.storage, instance->values.array,
                                 instance->values.slots,
                                 codes->masks_fill ? SPT_FILL_IS_MASKED : SPT_FILL_IS_READ};
    /* A coding whose exceptions outgrow their room leaves the turn to the next. */
    spt_codings left = codes->allowed;
    do {
        codes->coding = spt_choose_coding(&list, left, &codes->dictionary).coding;
        left &= ~(1U << codes->coding);
    } while (codes->coding != SPT_NOT_CODED && !encode(instance, codes));
    return codes->coding != SPT_NOT_CODED;
}

static bool compress_to_factors(spt_instance *instance, void *state) {
    spt_codes *codes = state;
    int32_t coding = SPT_NOT_CODED;
    /* This cannot fail on a CPU. */
    (void)spt_factors_update(instance, &codes->factors, &coding, codes->dictionary.values);
    codes->stream = (spt_value_stream){codes->codes, 0};
    codes->coding = (spt_coding)coding;
    return coding != SPT_NOT_CODED;
}

/* What decoding a value costs, as the bytes that a core could have read from memory meanwhile. */
static int64_t decoding_bytes(const spt_instance *instance, spt_coding coding) {
    enum { BY_VECTORS = 3, BY_LOOK_UP = 8 };
    const bool permutes = coding == SPT_FEW_VALUES && instance->device->isa == SPT_ISA_AVX512 &&
                          !spt_is_complex(instance->types.storage);
    return coding == SPT_ONE_VALUE                   ? 0
           : permutes || spt_code_count(coding) == 0 ? BY_VECTORS
                                                     : BY_LOOK_UP;
}

static spt_codings codings_within(const spt_instance *instance, spt_coded coded,
                                  int64_t max_bytes) {
    const spt_value_type type = instance->types.storage;
    spt_codings allowed = 0;
    for (spt_coding coding = SPT_ONE_VALUE; coding < SPT_CODINGS; coding++) {
        const int64_t bytes = spt_code_bytes(coding, type);
        const bool pays = bytes + decoding_bytes(instance, coding) < spt_value_bytes(type);
        allowed |= (spt_codings)(bytes <= max_bytes && (pays || coded == SPT_ANYHOW_CODED))
                   << coding;
    }
    return allowed;
}

/* As large as any of the codings can use, unless that would outweigh what it saves. */
static spt_status take_dictionary(spt_instance *instance, spt_lifetime lifetime,
                                  spt_codings allowed, spt_dictionary *dictionary) {
    enum { ENTRIES_FOR_EACH_CODE = 16 };
    int64_t capacity = 0;
    for (spt_coding coding = SPT_ONE_VALUE; coding < SPT_CODINGS; coding++) {
        capacity =
            (allowed >> coding & 1) != 0 ? spt_max(capacity, spt_code_count(coding)) : capacity;
    }
    capacity = spt_max(spt_min(capacity, instance->nnz / ENTRIES_FOR_EACH_CODE), SPT_FEW_CODES);
    return spt_dictionary_take(&instance->memory, lifetime,
                               spt_value_bytes(instance->types.storage), (int32_t)capacity,
                               dictionary);
}

spt_status spt_codes_analyse(spt_instance *instance, const spt_matrix *matrix, spt_coded coded,
                             bool masks_fill, spt_codes *codes) {
    if (coded == SPT_UNCODED) {
        return SPT_OK;
    }
    const spt_value_list list = {matrix->type, matrix->values, matrix->nnz,
                                 masks_fill ? SPT_FILL_IS_READ : SPT_FILL_IS_TO_COME};
    const spt_codings allowed = codings_within(instance, coded, spt_value_bytes(matrix->type) / 2);
    spt_dictionary trial;
    SPT_TRY(take_dictionary(instance, SPT_SCRATCH, allowed, &trial));
    spt_coding_choice choice = spt_choose_coding(&list, allowed, &trial);
    spt_dictionary_give_back(&instance->memory, &trial);
    if (masks_fill && choice.coding != SPT_ONE_VALUE && choice.coding != SPT_FEW_VALUES) {
        spt_value_features found;
        SPT_TRY(spt_sample_values(&instance->memory, matrix, SPT_ASK_FACTORS, &found));
        SPT_TRY(spt_factors_analyse(instance, matrix, &found, &codes->factors));
    }
    if (codes->factors.lines > 0) {
        choice = (spt_coding_choice){SPT_ONE_VALUE, 0};
    }
    SPT_CHECK(choice.coding != SPT_NOT_CODED, SPT_ERROR_DECLINED,
              "the values are too many for a dictionary%s, and too precise for a narrower type",
              coded == SPT_CHEAPLY_CODED ? " that is cheap to read" : "");
    codes->decode = SPT_BEST(decode, instance);
    codes->code_bytes = spt_code_bytes(choice.coding, matrix->type);
    codes->allowed = codings_within(instance, coded, codes->code_bytes);
    codes->max_exceptions = spt_exception_room(choice.exception_share, matrix->nnz);
    codes->masks_fill = masks_fill;
    codes->parts = spt_cpu_threads(instance);
    instance->compression = (spt_compression){
        codes->factors.lines > 0 ? compress_to_factors : compress, .state = codes};
    return SPT_OK;
}

spt_status spt_codes_reserve(spt_instance *instance, int64_t slots, spt_value_order order,
                             spt_codes *codes) {
    SPT_TRY(spt_reserve_values(instance, slots, order));
    if (codes->allowed == 0) {
        return SPT_OK;
    }
    spt_workspace *memory = &instance->memory;
    SPT_TRY(take_dictionary(instance, SPT_KEPT, codes->allowed, &codes->dictionary));
    SPT_TRY(SPT_RESERVE(memory, SPT_RECORD, codes->part_ptr, codes->parts + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, codes->exception_slots, codes->max_exceptions));
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&codes->exception_values,
                              codes->max_exceptions * codes->dictionary.value_bytes));
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&codes->codes,
                              spt_max((slots + SPT_WINDOW_SLOTS) * codes->code_bytes, 1)));
    return spt_factors_reserve(instance, &codes->factors);
}

void spt_reader_move(spt_value_reader *reader, int64_t slot) {
    const spt_codes *codes = reader->codes;
    reader->first = slot - slot % SPT_WINDOW_ALIGNMENT;
    reader->end = reader->first + SPT_WINDOW_SLOTS;
    if (!reader->holds_one_value) {
        codes->decode(codes, reader->first, reader->window);
    }
    reader->holds_one_value = codes->coding == SPT_ONE_VALUE;
    const int32_t *slots = codes->exception_slots;
    int32_t e = reader->next_exception >= 0
                    ? reader->next_exception
                    : spt_lower_bound(slots, 0, codes->exceptions, reader->first);
    while (e < codes->exceptions && slots[e] < reader->first) {
        e++;
    }
    reader->next_exception = e; /* the next window may overlap this one */
    const int64_t bytes = codes->dictionary.value_bytes;
    for (; e < codes->exceptions && slots[e] < reader->end; e++) {
        memcpy((char *)reader->window + (slots[e] - reader->first) * bytes,
               (const char *)codes->exception_values + e * bytes, (size_t)bytes);
        reader->holds_one_value = false;
    }
}
