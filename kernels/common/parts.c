#include "kernels/common/parts.h"

#include <stdlib.h>

#include "kernels/common/values.h"

enum {
    ROW_WORK = 2,    /* what a row costs, in entries */
    LONG_ROW = 2048, /* a shorter one upsets the balance by less than a carry costs */
    LINE_ROWS = 8,   /* of y, in doubles */
    LINE_WORK = 200, /* the imbalance that is worth not sharing a line */
};

/* Ends a part where the work before it reaches `work`, give or take `slack`. */
static void end_part(const spt_pattern *pattern, int edge, int64_t work, int64_t slack,
                     spt_part *part) {
    const int32_t *row_ptr = pattern->row_ptr;
    int32_t row = 0;
    for (int32_t last = pattern->rows; row < last;) {
        const int32_t middle = last - (last - row) / 2;
        if (row_ptr[middle] + (int64_t)ROW_WORK * middle <= work) {
            row = middle;
        } else {
            last = middle - 1;
        }
    }
    /* Two threads that write one line of y would pass it to and fro. */
    const int32_t aligned =
        (int32_t)spt_min(spt_round_up(row - LINE_ROWS / 2 + 1, LINE_ROWS), pattern->rows);
    if (row < pattern->rows && row_ptr[aligned] >= part->first_entry &&
        aligned >= part->first_row &&
        llabs(row_ptr[aligned] + (int64_t)ROW_WORK * aligned - work) <= slack) {
        part->end_row = aligned;
        part->open_entry = part->end_entry = row_ptr[aligned];
        return;
    }
    part->end_row = row;
    part->end_entry = row_ptr[row];
    if (row < pattern->rows && spt_row_length(pattern, row) >= LONG_ROW / (edge * edge)) {
        part->end_entry = (int32_t)spt_min(work - (int64_t)ROW_WORK * row, row_ptr[row + 1]);
    }
    part->open_entry = spt_part_start(part, row_ptr, row);
}

spt_status spt_parts_cut(spt_instance *instance, const spt_pattern *pattern, int count, int edge,
                         spt_parts *parts) {
    *parts = (spt_parts){.count = count, .edge = edge};
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_RECORD, parts->each, count));
    const int64_t work = pattern->nnz + (int64_t)ROW_WORK * pattern->rows;
    spt_part part = {0};
    for (int at = 0; at < count; at++) {
        part = (spt_part){.first_row = part.end_row, .first_entry = part.end_entry};
        end_part(pattern, edge, work * (at + 1) / count, spt_min(work / count / 4, LINE_WORK),
                 &part);
        parts->has_carries = parts->has_carries || part.open_entry < part.end_entry;
        parts->each[at] = part;
    }
    return parts->has_carries
               ? spt_reserve_bytes(&instance->memory, SPT_RECORD, (void *)&parts->carries,
                                   (int64_t)count * edge * spt_value_bytes(instance->types.compute))
               : SPT_OK;
}

void spt_parts_multiply(const spt_instance *instance, const spt_operands *operands,
                        const spt_parts *parts, spt_part_product *multiply) {
    if (parts->has_carries) { /* an epilogue must follow them */
        ((spt_spmv_state *)instance->op_state)->epilogue = NULL;
    }
    spt_run_parts(instance, operands, parts->count, multiply);
    const spt_value_type type = instance->types.vector;
    for (int at = 0; parts->has_carries && at < parts->count * parts->edge; at++) {
        const spt_part *part = &parts->each[at / parts->edge];
        const int32_t row = part->end_row * parts->edge + at % parts->edge - parts->shift;
        if (part->open_entry < part->end_entry && row >= 0 && row < instance->rows) {
            const spt_number alpha = spt_value_get(type, operands->alpha, 0);
            const spt_number carry = spt_value_get(instance->types.compute, parts->carries, at);
            spt_number y = spt_value_get(type, operands->y, row);
            y.re += alpha.re * carry.re - alpha.im * carry.im;
            y.im += alpha.re * carry.im + alpha.im * carry.re;
            spt_value_set(type, operands->y, row, y);
        }
    }
}
