static void TYPED(scale_x)(const void *argument, int part, int parts) {
    const pass *p = argument;
    const spt_factors f = *p->factors;
    const value *x = p->operands->x;
    const int32_t end = spt_even_share(f.lines, part + 1, parts);
    for (int32_t col = spt_even_share(f.lines, part, parts); col < end; col++) {
        ((value *)f.scaled)[col] = value_at((const stored *)f.factors, col) * x[col];
    }
}

static void TYPED(scale_y)(const void *argument, int part, int parts) {
    const pass *given = argument;
    const spt_factors f = *given->factors;
    const TYPED(product) p = TYPED(product_of)(given->instance, given->operands);
    const __typeof__(__real__ p.alpha) per_unit = (__typeof__(per_unit))(1 / f.check->unit);
    const int32_t end = spt_even_share(f.lines, part + 1, parts);
    for (int32_t row = spt_even_share(f.lines, part, parts); row < end; row++) {
        const value factor = value_at((const stored *)f.factors, row) * per_unit;
        TYPED(epilogue)(&p, row, factor * ((const value *)f.scaled)[row]);
    }
}
