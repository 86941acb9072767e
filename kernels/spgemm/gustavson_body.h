static void TYPED(multiply_rows)(const void *argument, int part, int parts) {
    const gustavson_job *job = argument;
    const spt_spgemm_step s = *job->step;
    const value *a = s.a.values;
    const value *b = s.b.values;
    value *c = s.c.values;
    value *sums = (value *)job->rows + (int64_t)part * s.c.cols;
    const int32_t end = spt_weighed_share(s.a.row_ptr, s.a.rows, part + 1, parts);
    for (int32_t row = spt_weighed_share(s.a.row_ptr, s.a.rows, part, parts); row < end; row++) {
        for (int32_t e = s.c.row_ptr[row]; e < s.c.row_ptr[row + 1]; e++) {
            sums[s.c.col_idx[e]] = 0;
        }
        for (int32_t e = s.a.row_ptr[row]; e < s.a.row_ptr[row + 1]; e++) {
            const int32_t k = s.a.col_idx[e];
            const value factor = a[e];
            for (int32_t f = s.b.row_ptr[k]; f < s.b.row_ptr[k + 1]; f++) {
                sums[s.b.col_idx[f]] += factor * b[f];
            }
        }
        for (int32_t e = s.c.row_ptr[row]; e < s.c.row_ptr[row + 1]; e++) {
            c[e] = sums[s.c.col_idx[e]];
        }
    }
}
