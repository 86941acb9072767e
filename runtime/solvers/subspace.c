#include "runtime/solvers/subspace.h"

#include <math.h>
#include <string.h>

#include "runtime/operators/vectors.h"

/* SpMM takes this many columns in about the time of MIN_TILE taken singly. */
enum { PRODUCT_TILE = 8, MIN_TILE = 3 };

/* A vector that seems to depend on the others gets the first passes to show what else is in it. */
enum { LENIENT_PASSES = 2, MAX_PASSES = 4 };

/* Shares of a vector's squared norm that a projection leaves. With the first, the result is
 * orthogonal to working precision. Under so many roundings, a Gram matrix cannot tell the share. */
static const double SAFE_SHARE = 0.5;
static const double LOST_ROUNDINGS = 1000;

int spt_product_width(int vectors) {
    if (vectors % PRODUCT_TILE >= MIN_TILE) {
        return (int)spt_round_up(vectors, PRODUCT_TILE);
    }
    return vectors < MIN_TILE ? 0 : vectors;
}

spt_status spt_subspace_open(spt_subspace *s, spt_workspace *memory, spt_operator *a,
                             bool takes_dense, int block, int capacity) {
    const int width = takes_dense ? spt_product_width(block) : 0;
    spt_small *const smalls[] = {&s->projection, &s->gram, &s->coefficients};
    *s = (spt_subspace){.a = a};
    spt_workspace *host = a->device->kind == SPT_CPU ? memory : &s->host;
    SPT_TRY(host != memory ? spt_device_open(&host->device, "cpu") : SPT_OK);
    SPT_TRY(spt_tall_open(&s->tall, memory, host, a->types.vector, a->rows, capacity));
    SPT_TRY(spt_tall_take(&s->tall, memory, capacity, &s->basis));
    SPT_TRY(spt_tall_take(&s->tall, memory, capacity + (int)spt_max(width - block, 0), &s->images));
    SPT_TRY(width > 0 ? spt_tall_take(&s->tall, memory, width, &s->packed) : SPT_OK);
    for (int at = 0; at < SPT_COUNT(smalls); at++) {
        smalls[at]->ld = capacity;
        SPT_TRY(SPT_TAKE(host, SPT_KEPT, smalls[at]->values, (int64_t)capacity * capacity));
    }
    return SPT_TAKE(host, SPT_KEPT, s->work, spt_eigenvectors_work(capacity));
}

void spt_subspace_close(spt_subspace *s) {
    spt_workspace_free(&s->host);
    spt_device_close(s->host.device);
}

static spt_columns vectors_from(const spt_subspace *s, int first, int count) {
    return (spt_columns){spt_basis_vector(s, first), count};
}

spt_status spt_subspace_multiply(const spt_subspace *s, int count) {
    const int width = s->packed != NULL ? spt_product_width(count) : 0;
    spt_operands operands = {SPT_REAL(s->a, s->factor), s->packed, SPT_REAL(s->a, 0),
                             spt_basis_image(s, s->size), SPT_VECTOR_SHAPE};
    if (width > 0) {
        const int64_t pitch = s->tall.pitch_bytes / spt_value_bytes(s->tall.type);
        SPT_TRY(spt_tall_pack(&s->tall, vectors_from(s, s->size, count), width, s->packed));
        operands.dense = (spt_dense_shape){width, {width, 1}, {1, pitch}, false};
        return spt_operator_apply(s->a, &operands);
    }
    for (int at = s->size; at < s->size + count; at++) {
        operands.x = spt_basis_vector(s, at);
        operands.y = spt_basis_image(s, at);
        SPT_TRY(spt_operator_apply(s->a, &operands));
    }
    return SPT_OK;
}

/* gram = [S W]'V, for the `count` vectors W after the basis. Leaves none if that is not finite. */
static spt_status find_gram(spt_subspace *s, int *count, void *v) {
    double sum = 0;
    SPT_TRY(*count > 0 ? spt_tall_gram(&s->tall, vectors_from(s, 0, s->size + *count),
                                       (spt_columns){v, *count}, s->gram)
                       : SPT_OK);
    for (int j = 0; j < *count; j++) {
        const double complex *column = spt_small_column(s->gram, j);
        sum += creal(spt_small_dot(s->size + *count, column, column));
    }
    s->is_finite = s->is_finite && isfinite(sum);
    *count = isfinite(sum) ? *count : 0;
    return SPT_OK;
}

/* One pass of Gram-Schmidt over the `count` vectors W after the basis, worked out from their Gram
 * matrix as coefficients of [S W]. Gives how many it keeps, and whether they need no other pass. */
static int plan_pass(const spt_subspace *s, int count, int pass, bool *is_safe) {
    const int order = s->size + count;
    const double lost =
        pass + 1 < MAX_PASSES ? LOST_ROUNDINGS * spt_unit_roundoff(s->tall.type) : SAFE_SHARE;
    double *is_unit = s->work;
    int kept = 0;
    *is_safe = true;
    for (int j = 0; j < count && s->size + kept < s->tall.rows; j++) {
        const double complex *g = spt_small_column(s->gram, j);
        double complex *c = spt_small_column(s->coefficients, kept);
        const double whole = creal(g[s->size + j]);
        double left = whole - creal(spt_small_dot(s->size, g, g));
        for (int i = 0; i < order; i++) {
            c[i] = i < s->size ? -g[i] : i == s->size + j;
        }
        for (int i = 0; i < kept; i++) {
            const double complex *earlier = spt_small_column(s->coefficients, i);
            const double complex along = is_unit[i] * spt_small_dot(order, earlier, g);
            spt_small_axpy(order, -along, earlier, c);
            left -= spt_squared_modulus(along);
        }
        if (whole > 0 && (left > lost * whole || pass < LENIENT_PASSES)) {
            spt_small_scale(order, 1 / sqrt(fmax(left, lost * whole)), c);
            is_unit[kept++] = left > lost * whole;
            *is_safe = *is_safe && left > SAFE_SHARE * whole;
        }
    }
    return kept;
}

static spt_status orthonormalise(spt_subspace *s, int *count) {
    bool is_safe = false;
    for (int pass = 0; *count > 0 && !is_safe; pass++) {
        SPT_TRY(find_gram(s, count, spt_basis_vector(s, s->size)));
        const int kept = plan_pass(s, *count, pass, &is_safe);
        SPT_TRY(kept > 0 ? spt_tall_combine(&s->tall, vectors_from(s, 0, s->size + *count),
                                            s->coefficients, vectors_from(s, s->size, kept))
                         : SPT_OK);
        *count = kept;
    }
    return SPT_OK;
}

static void set_projection(const spt_subspace *s, int i, int j, double complex value) {
    spt_small_column(s->projection, j)[i] = value;
    spt_small_column(s->projection, i)[j] = i == j ? creal(value) : conj(value);
}

spt_status spt_subspace_extend(spt_subspace *s, int count) {
    SPT_TRY(orthonormalise(s, &count));
    SPT_TRY(spt_subspace_multiply(s, count));
    SPT_TRY(find_gram(s, &count, spt_basis_image(s, s->size)));
    for (int j = 0; j < count; j++, s->size++) {
        for (int i = 0; i <= s->size; i++) {
            set_projection(s, i, s->size, spt_small_column(s->gram, j)[i]);
        }
    }
    return SPT_OK;
}

/* Makes column `at` of the coefficients orthonormal to those before it, if it has anything new. */
static bool orthonormalise_coefficients(const spt_subspace *s, int at) {
    double complex *c = spt_small_column(s->coefficients, at);
    for (int pass = 0; pass < LENIENT_PASSES; pass++) {
        const double whole = creal(spt_small_dot(s->size, c, c));
        for (int i = 0; i < at; i++) {
            const double complex *earlier = spt_small_column(s->coefficients, i);
            spt_small_axpy(s->size, -spt_small_dot(s->size, earlier, c), earlier, c);
        }
        const double left = creal(spt_small_dot(s->size, c, c));
        if (left > SAFE_SHARE * whole && isnormal(left)) {
            spt_small_scale(s->size, 1 / sqrt(left), c);
            return true;
        }
    }
    return false;
}

/* S = S C and H = C'H C, for the first `count` columns C of the coefficients. */
static spt_status change_basis(spt_subspace *s, int count) {
    for (int j = 0; j < count; j++) {
        double complex *product = spt_small_column(s->gram, j);
        memset(product, 0, (size_t)s->size * sizeof *product);
        for (int i = 0; i < s->size; i++) {
            spt_small_axpy(s->size, spt_small_column(s->coefficients, j)[i],
                           spt_small_column(s->projection, i), product);
        }
    }
    for (int j = 0; j < count; j++) {
        for (int i = 0; i <= j; i++) {
            set_projection(s, i, j,
                           spt_small_dot(s->size, spt_small_column(s->coefficients, i),
                                         spt_small_column(s->gram, j)));
        }
    }
    char *const arrays[] = {s->basis, s->images};
    for (int at = 0; at < SPT_COUNT(arrays); at++) {
        SPT_TRY(spt_tall_combine(&s->tall, (spt_columns){arrays[at], s->size}, s->coefficients,
                                 (spt_columns){arrays[at], count}));
    }
    s->size = count;
    return SPT_OK;
}

spt_status spt_subspace_contract(spt_subspace *s, int count) {
    int kept = count;
    memcpy(s->gram.values, s->projection.values,
           sizeof *s->gram.values * (size_t)(s->size * s->gram.ld));
    spt_lowest_eigenvectors(s->size, s->gram, count, s->coefficients, s->work);
    for (int at = 0; at < count && kept < s->size; at++) {
        const double complex *ritz = spt_small_column(s->coefficients, at);
        for (int i = 0; i < s->size; i++) {
            spt_small_column(s->coefficients, kept)[i] = i < count ? 0 : ritz[i];
        }
        kept += orthonormalise_coefficients(s, kept);
    }
    return change_basis(s, kept);
}
