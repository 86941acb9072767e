/* Householder's reflections make the matrix tridiagonal, and QR steps with Wilkinson's shift make
 * that diagonal. */
#include "kernels/dense/hermitian.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* What is smaller counts as zero, so that no square underflows. */
static const double NEGLIGIBLE = 1e-100;

/* An eigenvalue takes about two steps. */
enum { MAX_STEPS = 60 };

/* A real symmetric one, and the product of the rotations so far. */
typedef struct tridiagonal {
    int order;
    double *diagonal;
    double *below;
    double *rotations;
} tridiagonal;

double complex spt_small_dot(int count, const double complex *x, const double complex *y) {
    double complex sum = 0;
    for (int at = 0; at < count; at++) {
        sum += conj(x[at]) * y[at];
    }
    return sum;
}

void spt_small_axpy(int count, double complex alpha, const double complex *x, double complex *y) {
    for (int at = 0; at < count; at++) {
        y[at] += alpha * x[at];
    }
}

void spt_small_scale(int count, double complex alpha, double complex *x) {
    for (int at = 0; at < count; at++) {
        x[at] *= alpha;
    }
}

/* a = (I - v v') a (I - v v') */
static void reflect(int order, spt_small a, const double complex *v, double complex *room) {
    memset(room, 0, (size_t)order * sizeof *room);
    for (int j = 0; j < order; j++) {
        spt_small_axpy(order, v[j], spt_small_column(a, j), room);
    }
    spt_small_axpy(order, -creal(spt_small_dot(order, v, room)) / 2, v, room);
    for (int j = 0; j < order; j++) {
        spt_small_axpy(order, -conj(room[j]), v, spt_small_column(a, j));
        spt_small_axpy(order, -conj(v[j]), room, spt_small_column(a, j));
    }
}

/* Leaves each reflection's v below a's diagonal, and on it the phases that make `t` real. */
static void reduce(spt_small a, const tridiagonal *t, double complex *room) {
    double complex phase = 1;
    for (int j = 0; j < t->order; j++) {
        double complex *column = spt_small_column(a, j);
        double complex *v = column + j + 1;
        const int rest = t->order - j - 1;
        const double norm = sqrt(creal(spt_small_dot(rest, v, v)));
        t->diagonal[j] = creal(column[j]);
        t->below[j] = norm;
        column[j] = phase;
        if (norm < NEGLIGIBLE) {
            spt_small_scale(rest, 0, v);
            continue;
        }
        const double first = cabs(v[0]);
        const double complex sign = first >= DBL_MIN ? v[0] / first : 1;
        v[0] += sign * norm;
        spt_small_scale(rest, 1 / sqrt(norm * (norm + first)), v);
        reflect(rest, (spt_small){v + a.ld, a.ld}, v, room);
        phase *= -sign;
    }
}

static void rotate(int count, double c, double s, double *restrict x, double *restrict y) {
    for (int at = 0; at < count; at++) {
        const double sum = c * x[at] + s * y[at];
        y[at] = c * y[at] - s * x[at];
        x[at] = sum;
    }
}

/* Chases a bulge from row `first` down to row `last`. */
static void qr_step(const tridiagonal *t, int first, int last) {
    double *d = t->diagonal;
    double *e = t->below;
    const double half = (d[last - 1] - d[last]) / 2;
    const double shift =
        d[last] - e[last - 1] * e[last - 1] / (half + copysign(hypot(half, e[last - 1]), half));
    double x = d[first] - shift;
    double bulge = e[first];
    for (int i = first; i < last; i++) {
        const double quick = sqrt(x * x + bulge * bulge);
        const double r = quick > NEGLIGIBLE ? quick : hypot(x, bulge);
        const double c = r >= DBL_MIN ? x / r : 1;
        const double s = r >= DBL_MIN ? bulge / r : 0;
        const double change = s * (d[i + 1] - d[i]) + 2 * c * e[i];
        if (i > first) {
            e[i - 1] = r;
        }
        d[i] += s * change;
        d[i + 1] -= s * change;
        x = e[i] = c * change - e[i];
        bulge = s * e[i + 1];
        e[i + 1] *= c;
        double *column = t->rotations + (int64_t)i * t->order;
        rotate(t->order, c, s, column, column + t->order);
    }
}

static bool splits_after(const tridiagonal *t, int row) {
    const double neighbours = fabs(t->diagonal[row]) + fabs(t->diagonal[row + 1]);
    return fabs(t->below[row]) <= DBL_EPSILON / 4 * neighbours + NEGLIGIBLE;
}

static void diagonalise(const tridiagonal *t) {
    for (int64_t at = 0; at < (int64_t)t->order * t->order; at++) {
        t->rotations[at] = at % (t->order + 1) == 0;
    }
    for (int last = t->order - 1; last > 0; last--) {
        for (int step = 0; step < MAX_STEPS && !splits_after(t, last - 1); step++) {
            int first = last - 1;
            while (first > 0 && !splits_after(t, first - 1)) {
                first--;
            }
            qr_step(t, first, last);
        }
    }
}

/* The place of the lowest eigenvalue that has not been taken. */
static int take_lowest(const tridiagonal *t) {
    int lowest = 0;
    for (int at = 1; at < t->order; at++) {
        lowest = t->diagonal[at] < t->diagonal[lowest] ? at : lowest;
    }
    t->diagonal[lowest] = INFINITY;
    return lowest;
}

void spt_lowest_eigenvectors(int order, spt_small a, int count, spt_small vectors, double *work) {
    double *below = work + order;
    const tridiagonal t = {order, work, below, below + order};
    reduce(a, &t, vectors.values);
    diagonalise(&t);
    for (int j = 0; j < count; j++) {
        const double *real = t.rotations + (int64_t)take_lowest(&t) * order;
        double complex *x = spt_small_column(vectors, j);
        for (int i = order - 1; i >= 0; i--) {
            const double complex *v = spt_small_column(a, i) + i + 1;
            const int rest = order - i - 1;
            x[i] = v[-1] * real[i];
            spt_small_axpy(rest, -spt_small_dot(rest, v, x + i + 1), v, x + i + 1);
        }
    }
}
