/* Coded values on a CPU: a format's value slots, in fewer bytes and without loss.
 *
 *     slots        4  -1  -1  0.3  4  -1      dictionary  -1 4
 *     codes        1   0   0   0   1   0      exceptions  slot 3 is 0.3
 *
 * A kernel takes its values from a reader, in rising order. That gives it the plain array, or else
 * decodes a window of slots at a time into L1. So no kernel has a copy for each coding, and its
 * results keep their bits. */
#ifndef SPT_KERNELS_CODES_CODES_H
#define SPT_KERNELS_CODES_CODES_H

#include "kernels/codes/coding.h"
#include "kernels/codes/factors.h"
#include "kernels/common/cpu.h"
#include "kernels/common/values.h"

/* Look-ups in a dictionary cost about what reading x does, so only the last of these
 * allows those that save little more than that. */
typedef enum spt_coded { SPT_UNCODED, SPT_CHEAPLY_CODED, SPT_ANYHOW_CODED } spt_coded;
#define SPT_CODED_AXIS                                                                             \
    SPT_AXIS("coded", SPT_UNCODED, SPT_UNCODED, SPT_CHEAPLY_CODED, SPT_ANYHOW_CODED)

enum { SPT_WINDOW_SLOTS = 512, SPT_WINDOW_ALIGNMENT = 8 };

/* Where the slots come from in memory. A kernel prefetches that as it goes: if the reader did so
 * for a whole window, nothing would be on its way while the kernel works. */
typedef struct spt_value_stream {
    const char *start;
    int64_t slot_bytes;
} spt_value_stream;

static inline void spt_prefetch_values(spt_value_stream stream, int64_t slot) {
    spt_prefetch_ahead(stream.start + slot * stream.slot_bytes);
}

typedef struct spt_codes spt_codes;
typedef void spt_decoder(const spt_codes *codes, int64_t first_slot, void *window);

/* Zeroed, it stands for plain values. */
struct spt_codes {
    spt_coding coding; /* of the present values */
    spt_decoder *decode;
    void *codes; /* for each slot, and for a window beyond */
    spt_value_stream stream;
    spt_dictionary dictionary;
    int32_t exceptions;
    int32_t *exception_slots; /* ascending */
    void *exception_values;
    spt_factors factors;

    /* What new values must fit in. */
    spt_codings allowed; /* none for an uncoded variant */
    int64_t code_bytes;
    int32_t max_exceptions;
    bool masks_fill;
    int parts;
    int32_t *part_ptr; /* each encoding thread's first exception */
};

/* A kernel calls the next four, which add nothing to an uncoded variant.
 *
 * In `analyse`, before the pattern is looked at: declines values that no coding suits. With
 * `masks_fill`, the kernel multiplies its padding by zeros only. */
spt_status spt_codes_analyse(spt_instance *instance, const spt_matrix *matrix, spt_coded coded,
                             bool masks_fill, spt_codes *codes);

/* In place of spt_reserve_values. */
spt_status spt_codes_reserve(spt_instance *instance, int64_t slots, spt_value_order order,
                             spt_codes *codes);

/* These two are needed only with `masks_fill`, which allows factors. In `prepare`, once slot_of is
 * filled: */
static inline spt_status spt_codes_prepare(const spt_instance *instance, const spt_codes *codes) {
    return spt_factors_prepare(instance, &codes->factors);
}

/* As `run`, around the product itself. */
static inline spt_status spt_codes_run(spt_instance *instance, const spt_operands *operands,
                                       const spt_codes *codes, spt_product_function *multiply) {
    return codes->factors.lines > 0 && codes->coding != SPT_NOT_CODED
               ? spt_factors_multiply(instance, operands, &codes->factors, multiply)
               : multiply(instance, operands);
}

/* One thread's. */
typedef struct spt_value_reader {
    const spt_codes *codes;
    const char *values; /* of slots first to end */
    int64_t first;
    int64_t end;
    spt_value_stream stream;
    int32_t next_exception;
    bool holds_one_value;
    _Alignas(SPT_LINE_BYTES) spt_scalar window[SPT_WINDOW_SLOTS];
} spt_value_reader;

static inline void spt_reader_start(spt_value_reader *reader, const spt_codes *codes,
                                    const void *plain, int64_t value_bytes) {
    const bool is_coded = codes->coding != SPT_NOT_CODED;
    reader->codes = codes;
    reader->values = is_coded ? (const char *)reader->window : plain;
    reader->first = 0;
    reader->end = is_coded ? 0 : INT64_MAX;
    reader->stream = is_coded ? codes->stream : (spt_value_stream){plain, value_bytes};
    reader->next_exception = -1;
    reader->holds_one_value = false;
}

void spt_reader_move(spt_value_reader *reader, int64_t slot);

/* The values from `slot` to reader->end. There are at least `count`, which must be well below a
 * window. They last until the next call, whose slot must not be lower. */
static inline const void *spt_read_values(spt_value_reader *reader, int64_t slot, int64_t count,
                                          int64_t value_bytes) {
    if (__builtin_expect(slot + count > reader->end, 0)) {
        spt_reader_move(reader, slot);
    }
    return reader->values + (slot - reader->first) * value_bytes;
}

#endif
