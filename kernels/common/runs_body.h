#include "kernels/common/packs.h"

#define PARTS (1 + IS_COMPLEX)
#if ISA != 0 && !IS_COMPLEX
#define EACH_HEIGHT(MACRO) MACRO(1) MACRO(2) MACRO(3)
#else
#define EACH_HEIGHT(MACRO) MACRO(1)
#endif

/* The sums of `count` columns of a row of C, from `y` on, wherever they lie. */
static inline void TYPED(write_sums)(const spt_run_list *list, const spt_operands *operands,
                                     value *y, int count, const value *sums) {
    TYPED(product) p = {*(const value *)operands->alpha, *(const value *)operands->beta, .y = y};
    const int64_t step = operands->dense.y.col;
    for (int j = 0; j < count; j++, p.y += step) {
        if (list->adds) {
            TYPED(add_atomically)(&p, 0, sums[j]);
        } else {
            TYPED(epilogue)(&p, 0, sums[j]);
        }
    }
}

/* A row-major B, in tiles of a few packs. A complex B is taken as twice as many real columns, and
 * the two parts of A as two rows, so that the loops need no shuffles. */

typedef struct TYPED(tile) {
    TYPED(pack) sums[SPT_MAX_RUN_HEIGHT][MAX_TILE_PACKS];
} TYPED(tile);

/* All but `last` are constants, so that the sums stay in registers. */
typedef struct TYPED(tile_shape) {
    int height;
    int packs;
    TYPED(prefix) last;
} TYPED(tile_shape);

VEC_INLINE void TYPED(add_slot)(const spt_run_list *list, int64_t slot, const value *x, int64_t ld,
                                TYPED(tile_shape) shape, TYPED(tile) * tile) {
    const TYPED(part) *b = (const void *)(x + list->col_idx[slot] * ld);
    const stored *values = (const stored *)list->values + slot * shape.height;
    UNROLLED
    for (int64_t j = 0; j < shape.packs; j++) {
        const TYPED(part) *from = b + j * TYPED(pack_parts);
        const TYPED(pack) elements = j == shape.packs - 1 && shape.packs < MAX_TILE_PACKS
                                         ? TYPED(load_prefix)(from, shape.last)
                                         : TYPED(load_pack)(from);
        UNROLLED
        for (int h = 0; h < shape.height * PARTS; h++) {
            const value a = value_at(values, h / PARTS);
            tile->sums[h][j] += (h % PARTS == 0 ? __real__ a : __imag__ a) * elements;
        }
    }
}

/* In a long run, a pack or two of sums would wait for their own additions, so every other slot
 * goes to a second set. Short runs overlap one another. */
VEC_INLINE void TYPED(sum_tile)(const spt_run_list *list, spt_run run, const value *x, int64_t ld,
                                TYPED(tile_shape) shape, TYPED(tile) * tile) {
    const int count = shape.height * PARTS * shape.packs;
    TYPED(tile) other;
    UNROLLED
    for (int at = 0; at < count; at++) {
        tile->sums[at / shape.packs][at % shape.packs] =
            other.sums[at / shape.packs][at % shape.packs] = (TYPED(pack)){0};
    }
    int64_t slot = run.first;
    const int64_t stride = shape.height > 1 ? 1 : list->stride;
    const int64_t end = slot + run.count * stride;
    if (count <= 2 && __builtin_expect(run.count >= MIN_PAIRED_SLOTS, 0)) {
        for (; slot + stride < end; slot += 2 * stride) {
            TYPED(add_slot)(list, slot, x, ld, shape, tile);
            TYPED(add_slot)(list, slot + stride, x, ld, shape, &other);
        }
        UNROLLED
        for (int at = 0; at < count; at++) {
            tile->sums[at / shape.packs][at % shape.packs] +=
                other.sums[at / shape.packs][at % shape.packs];
        }
    }
    for (; slot < end; slot += stride) {
        TYPED(add_slot)(list, slot, x, ld, shape, tile);
    }
}

/* For what write_packs cannot do: a complex, strided or atomic result. */
static __attribute__((noinline)) void TYPED(write_parts)(const spt_run_list *list,
                                                         const spt_operands *operands, value *y,
                                                         int count, TYPED(part) * parts) {
#if IS_COMPLEX
    const TYPED(part) *by_imaginary = parts + (int64_t)MAX_TILE_PACKS * TYPED(pack_parts);
    const TYPED(part) sign = operands->dense.conjugates_x ? -1 : 1;
    for (int j = 0; j < 2 * count; j += 2) {
        parts[j] -= sign * by_imaginary[j + 1];
        parts[j + 1] = sign * parts[j + 1] + by_imaginary[j];
    }
#endif
    value sums[MAX_TILE_PACKS * TYPED(pack_parts) / PARTS];
    memcpy(sums, parts, (size_t)count * sizeof *sums);
    TYPED(write_sums)(list, operands, y, count, sums);
}

VEC_INLINE void TYPED(write_packs)(TYPED(part) alpha, TYPED(part) beta, TYPED(part) * y,
                                   TYPED(tile_shape) shape, const TYPED(pack) * sums) {
    UNROLLED
    for (int j = 0; j < shape.packs; j++, y += TYPED(pack_parts)) {
        const bool is_whole = j < shape.packs - 1 || shape.packs == MAX_TILE_PACKS;
        TYPED(pack) result = alpha * sums[j];
        if (beta != 0) {
            result += beta * (is_whole ? TYPED(load_pack)(y) : TYPED(load_prefix)(y, shape.last));
        }
        if (is_whole) {
            TYPED(store_pack)(y, result);
        } else {
            TYPED(store_prefix)(y, shape.last, result);
        }
    }
}

/* Each run in turn takes the tiles of `width` columns from `first` to `end`. So B is read along
 * its rows: passes over a part of each would defeat the prefetcher and crowd a few cache sets. */
VEC_INLINE void TYPED(multiply_tiles)(const spt_run_list *given, const spt_operands *operands,
                                      int64_t first, int64_t end, int width, int height,
                                      int packs) {
    const spt_run_list list = *given; /* copies, which a store to C cannot alias */
    const spt_dense_shape dense = operands->dense;
    const TYPED(product) p = {*(const value *)operands->alpha, *(const value *)operands->beta,
                              .x = operands->x, .y = operands->y};
    const TYPED(tile_shape)
        shape = {height, packs, TYPED(prefix_of)(width * PARTS - (packs - 1) * TYPED(pack_parts))};
    const bool writes_packs = !IS_COMPLEX && dense.y.col == 1 && !list.adds;
    for (const spt_run *run = list.items; run < list.items + list.count; run++) {
        int64_t column = first;
        do {
            TYPED(tile) tile;
            TYPED(sum_tile)(&list, *run, p.x + column, dense.x.row, shape, &tile);
            UNROLLED
            for (int64_t h = 0; h < height; h++) {
                value *y = p.y + (run->row + h) * dense.y.row;
                if (writes_packs) {
                    TYPED(write_packs)(__real__ p.alpha, __real__ p.beta, (void *)(y + column),
                                       shape, tile.sums[h]);
                    continue;
                }
                TYPED(part) parts[PARTS][MAX_TILE_PACKS][TYPED(pack_parts)];
                UNROLLED
                for (int j = 0; j < packs * PARTS; j++) {
                    TYPED(store_pack)(parts[j / packs][j % packs],
                                      tile.sums[h + j / packs][j % packs]);
                }
                TYPED(write_parts)(given, operands, y + column * dense.y.col, width, (void *)parts);
            }
        } while (packs >= TALL_TILE_PACKS && (column += width) < end);
    }
}

/* A function for each shape, or the compiler would run out of registers. */
#define TILES(height, packs)                                                                       \
    static __attribute__((noinline)) void TYPED(tiles_##height##_##packs)(                         \
        const spt_run_list *list, const spt_operands *operands, int64_t first, int64_t end,        \
        int width) {                                                                               \
        TYPED(multiply_tiles)(list, operands, first, end, width, height, packs);                   \
    }
#define TILES_OF_HEIGHT(height) TILES(height, 1) TILES(height, 2) TILES(height, 3) TILES(height, 4)
#define NAMES_OF_HEIGHT(height)                                                                    \
    {TYPED(tiles_##height##_1), TYPED(tiles_##height##_2), TYPED(tiles_##height##_3),              \
     TYPED(tiles_##height##_4)},

// clang-format off
EACH_HEIGHT(TILES_OF_HEIGHT)
TILES(1, 8)
// clang-format on

static void TYPED(multiply_by_rows)(const spt_run_list *list, const spt_operands *operands) {
    static void (*const tiles[][TALL_TILE_PACKS])(const spt_run_list *, const spt_operands *,
                                                  int64_t, int64_t,
                                                  int) = {EACH_HEIGHT(NAMES_OF_HEIGHT)};
    enum { PACK_COLUMNS = TYPED(pack_parts) / PARTS, WIDEST = MAX_TILE_PACKS * PACK_COLUMNS };
    const int64_t columns = operands->dense.columns;
    int64_t column = 0;
    if (!IS_COMPLEX && list->height == 1 && columns >= WIDEST) {
        column = columns - columns % WIDEST;
        TYPED(tiles_1_8)(list, operands, 0, column, WIDEST);
    }
    while (column < columns) {
        const int width = (int)spt_min(columns - column, (int64_t)TALL_TILE_PACKS * PACK_COLUMNS);
        const int64_t end = columns - (columns - column) % width;
        tiles[list->height - 1][(width - 1) / PACK_COLUMNS](list, operands, column, end, width);
        column = end;
    }
}

/* Any other B, an element at a time. `width` is a constant. */
VEC_INLINE void TYPED(multiply_strided)(const spt_run_list *list, const spt_operands *operands,
                                        int64_t column, int width) {
    const spt_dense_shape dense = operands->dense;
    const value *x = (const value *)operands->x + column * dense.x.col;
    for (const spt_run *run = list->items; run < list->items + list->count; run++) {
        for (int64_t h = 0; h < list->height; h++) {
            value sums[STRIDED_TILE] = {0};
            for (int64_t k = 0, slot = run->first; k < run->count; k++, slot += list->stride) {
                const value a = value_at((const stored *)list->values, slot * list->height + h);
                const value *b = x + list->col_idx[slot] * dense.x.row;
                UNROLLED
                for (int j = 0; j < width; j++) {
#if IS_COMPLEX
                    sums[j] += a * (dense.conjugates_x ? ~b[j * dense.x.col] : b[j * dense.x.col]);
#else
                    sums[j] += a * b[j * dense.x.col];
#endif
                }
            }
            TYPED(write_sums)(list, operands,
                              (value *)operands->y + (run->row + h) * dense.y.row +
                                  column * dense.y.col,
                              width, sums);
        }
    }
}

static void TYPED(multiply_by_columns)(const spt_run_list *list, const spt_operands *operands) {
    const int64_t columns = operands->dense.columns;
    int64_t column = 0;
    for (; column + STRIDED_TILE <= columns; column += STRIDED_TILE) {
        TYPED(multiply_strided)(list, operands, column, STRIDED_TILE);
    }
    if (column + 4 <= columns) {
        TYPED(multiply_strided)(list, operands, column, 4);
        column += 4;
    }
    if (column + 2 <= columns) {
        TYPED(multiply_strided)(list, operands, column, 2);
        column += 2;
    }
    if (column < columns) {
        TYPED(multiply_strided)(list, operands, column, 1);
    }
}

static void TYPED(multiply)(const spt_run_list *list, const spt_operands *operands) {
    if (operands->dense.x.col != 1 || operands->dense.columns == 1) {
        TYPED(multiply_by_columns)(list, operands);
    } else {
        TYPED(multiply_by_rows)(list, operands);
    }
}

#undef NAMES_OF_HEIGHT
#undef TILES_OF_HEIGHT
#undef TILES
#undef EACH_HEIGHT
#undef PARTS
