/* The values of B^H, from B's. */
static void TYPED(gather_adjoint)(const void *argument, int part, int parts) {
    const spt_spgemm_state *s = *(const spt_spgemm_state *const *)argument;
    const value *from = s->steps[0].b.values;
    value *to = s->steps[1].a.values;
    const int32_t end = spt_even_share(s->steps[0].b.nnz, part + 1, parts);
    for (int32_t e = spt_even_share(s->steps[0].b.nnz, part, parts); e < end; e++) {
#if IS_COMPLEX
        to[e] = ~from[s->origin[e]];
#else
        to[e] = from[s->origin[e]];
#endif
    }
}
