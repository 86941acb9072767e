// The kernels of resident.h. They take the steps of bicgstab.c and gmres.c, and give the iterates
// of cg.c, with the same updates of the scalars.
#define SPT_MEETS_HALVES 0
#include "runtime/solvers/resident_block.cuh"

namespace spt {
namespace {

// CG with one reduction in an iteration (Chronopoulos and Gear, 1989): it multiplies z instead of
// p, and has A p and p'A p from recurrences. While all numbers are ordinary, every thread finds
// alpha and beta itself, and none waits for the state. Otherwise the usual updates decide.
template <class T> struct Cg {
    static constexpr double SMALLEST = sizeof(T) == sizeof(Wide<T>) ? DBL_MIN : FLT_MIN;
    enum : uint8_t { KEPT_R, KEPT_P, KEPT_Q };

    Block<T> &b;
    spt_solver_state &state = *b.scalars.state;
    double rho = state.rho.re;
    double curvature = state.curvature;
    // Squared norms above this have neither converged nor settled, however they are rounded.
    double floor = 1.001 * fmax(state.progress.tolerance, state.settled) *
                   fmax(state.progress.tolerance, state.settled);
    bool is_running = state.progress.stop == SPT_RUNNING;
    bool goes_on = b.goes_on();

    static __device__ bool is_ordinary(double a) {
        return fabs(a) > SMALLEST && fabs(a) < 1 / SMALLEST;
    }
    static __device__ double real_dot(T u, T v) {
        return as_number(conjugate(widened(u)) * widened(v)).re;
    }

    template <class Update> __device__ double decide(double dot, int coefficient, Update update) {
        __syncthreads();
        b.update_state([&] {
            spt_value_set(b.scalars.settings.type, state.dots, 0, {dot, 0});
            update();
        });
        is_running = state.progress.stop == SPT_RUNNING;
        goes_on = b.goes_on();
        rho = state.rho.re;
        return as_number(widened(b.coefficient(coefficient))).re;
    }

    __device__ double find_alpha() {
        const double alpha = rho / curvature;
        if (!is_running || !is_ordinary(curvature) || !is_ordinary(alpha)) {
            return decide(curvature, 0, [&] { cg_alpha_body(&b.scalars); });
        }
        if (b.keeps_state()) {
            state.progress.products++;
            state.progress.indefinite |= curvature < 0 ? 1 : 0;
            state.progress.has_stepped_back |= alpha < 0 ? 1 : 0;
        }
        return alpha;
    }

    __device__ double find_beta(double squares, double next_rho) {
        const double beta = next_rho / rho;
        rho = next_rho;
        if (!is_running || !(squares > floor) || !is_ordinary(squares) || !is_ordinary(rho) ||
            !is_ordinary(beta)) {
            return decide(rho, 2, [&] {
                note_norm(b.scalars, squares);
                cg_beta_body(&b.scalars);
            });
        }
        if (b.keeps_state()) {
            state.progress.recent[++state.progress.iterations % SPT_MAX_CHECK_EVERY] =
                sqrt(squares);
            state.rho = {rho, 0};
        }
        return beta;
    }

    __device__ void begin() {
        const bool is_first = state.progress.iterations == 0;
        b.each_row([&](int32_t i) {
            b.at(R, i) = b.kept(KEPT_R, i);
            b.at(P, i) = b.kept(KEPT_P, i);
            b.at(V, i) = is_first ? T{} : b.kept(KEPT_Q, i);
        });
        if (is_first) {
            double sums[1] = {};
            b.offer([&](int32_t i) { return b.at(P, i); });
            b.multiply([&](int32_t i, T y) { sums[0] += real_dot(b.at(P, i), b.at(V, i) = y); });
            b.add_up(sums);
            curvature = sums[0];
        }
        __syncthreads();
    }

    // As a + k b, without reading b if k is 0.
    static __device__ T step(T a, double k, T b) { return k == 0 ? a : a + times_real(b, k); }

    __device__ void iterate() {
        const double alpha = find_alpha();
        double sums[3] = {}; // r'r, r'z and z'A z
        b.offer([&](int32_t i) {
            b.at(R, i) = step(b.at(R, i), -alpha, b.at(V, i));
            return b.at(SHADOW, i) = b.preconditioned(R, i);
        });
        b.each_row([&](int32_t i) {
            b.at(X, i) = step(b.at(X, i), alpha, b.at(P, i));
            sums[0] += real_dot(b.at(R, i), b.at(R, i));
            sums[1] += real_dot(b.at(R, i), b.at(SHADOW, i));
        });
        const double per_alpha = 1 / alpha;
        b.multiply(
            [&](int32_t i, T y) { sums[2] += real_dot(b.at(SHADOW, i), b.at(T_VECTOR, i) = y); });
        b.add_up(sums);
        const double beta = find_beta(sums[0], sums[1]);
        curvature = sums[2] - beta * rho * per_alpha;
        b.each_row([&](int32_t i) {
            b.at(P, i) = step(b.at(SHADOW, i), beta, b.at(P, i));
            b.at(V, i) = step(b.at(T_VECTOR, i), beta, b.at(V, i));
        });
    }

    __device__ void run() {
        begin();
        for (int done = 0; done < b.run.iterations && goes_on; done++) {
            iterate();
        }
        b.each_row([&](int32_t i) {
            b.kept(KEPT_R, i) = b.at(R, i);
            b.kept(KEPT_P, i) = b.at(P, i);
            b.kept(KEPT_Q, i) = b.at(V, i);
        });
        if (b.keeps_state()) {
            state.curvature = curvature;
        }
    }
};

template <class T> __device__ void first_half_step(Block<T> &b) {
    Sums<T> sums;
    b.offer([&](int32_t i) {
        b.at(P, i) =
            moved(moved(b.at(R, i), b.coefficient(0), b.at(P, i)), b.coefficient(1), b.at(V, i));
        return b.preconditioned(P, i);
    });
    b.multiply([&](int32_t i, T y) { sums.add_product(b.at(SHADOW, i), b.at(V, i) = y); });
    b.reduce(sums, [&](double) { bicgstab_alpha_body(&b.scalars); });
}

// The norm of s waits for the reduction after its product.
template <class T> __device__ void second_half_step(Block<T> &b) {
    Sums<T> s;
    Sums<T> sums;
    b.offer([&](int32_t i) {
        s.add_square(b.at(R, i) = moved(b.at(R, i), b.coefficient(0), b.at(V, i)));
        return b.preconditioned(R, i);
    });
    b.multiply([&](int32_t i, T y) {
        sums.add_product(b.at(R, i), b.at(T_VECTOR, i) = y);
        sums.add_square(y);
    });
    double both[Sums<T>::PARTS + 1];
    memcpy(both, &sums, sizeof sums);
    both[Sums<T>::PARTS] = s.parts[0];
    b.add_up(both);
    b.update_state([&] {
        memcpy(&sums.parts, both, sizeof sums);
        sums.note_dots(b.scalars);
        note_norm(b.scalars, both[Sums<T>::PARTS]);
        bicgstab_omega_body(&b.scalars);
    });
    sums = {};
    b.each_row([&](int32_t i) {
        b.at(X, i) = moved(moved(b.at(X, i), b.coefficient(0), b.preconditioned(P, i)),
                           b.coefficient(1), b.preconditioned(R, i));
        const T r = b.at(R, i) = moved(b.at(R, i), b.coefficient(2), b.at(T_VECTOR, i));
        sums.add_product(b.at(SHADOW, i), r);
        sums.add_square(r);
    });
    b.reduce(sums, [&](double squares) {
        note_norm(b.scalars, squares);
        bicgstab_beta_body(&b.scalars);
    });
}

template <class T> __device__ void iterate_bicgstab(Block<T> &b) {
    b.each_row([&](int32_t i) {
        for (const Vector vector : {R, P, V}) {
            b.at(vector, i) = b.kept(vector, i);
        }
    });
    for (int done = 0; done < b.run.iterations && b.goes_on(); done++) {
        first_half_step(b);
        second_half_step(b);
    }
    b.each_row([&](int32_t i) {
        for (const Vector vector : {R, P, V}) {
            b.kept(vector, i) = b.at(vector, i);
        }
    });
}

// A block's copy of what GMRES's updates read. All blocks write the same triangle.
struct LeastSquares {
    static constexpr int ROWS = SPT_RESIDENT_RESTART + 1;
    spt_number sines[ROWS];
    spt_number rhs[ROWS];
    double cosines[ROWS];
    Complex<double> passes[2][ROWS];
};

__device__ void copy_rotations(const spt_least_squares &to, const spt_least_squares &from,
                               int columns) {
    copy_words(to.sines, from.sines, columns);
    copy_words(to.cosines, from.cosines, columns);
    copy_words(to.rhs, from.rhs, columns + 1);
}

// The passes of arnoldi.cu on the new column, which is T. Leaves its squared norm after the
// projections.
template <class T> __device__ void orthogonalise(Block<T> &b, const Basis<T> &basis) {
    constexpr int PARTS = IS_COMPLEX<T> ? 2 : 1;
    auto *sums = reinterpret_cast<Wide<T> *>(b.totals);
    const T *h = nullptr;
#pragma unroll 1
    for (int pass = 0; pass < 3; pass++) {
        if (threadIdx.x <= static_cast<unsigned>(basis.count)) {
            sums[threadIdx.x] = {};
        }
        if (pass > 0) {
            b.each_row(
                [&](int32_t i) { b.at(T_VECTOR, i) = basis.subtracted(i, b.at(T_VECTOR, i), h); });
        }
        __syncthreads();
        basis.project(&b.at(T_VECTOR, 0), sums);
        __syncthreads();
        const int count = (basis.count + 1) * PARTS;
        const double own = threadIdx.x < static_cast<unsigned>(count) ? b.totals[threadIdx.x] : 0;
        b.add_across_blocks(count, [&](int /*j*/) { return own; });
        const bool goes_on = pass == 0 || (pass == 1 && needs_second_pass<T>(sums, basis.count));
        if (pass < 2) {
            note_projections<T>(b.scalars, pass > 0, sums, basis.count, goes_on);
            h = static_cast<const T *>(pass > 0 ? b.scalars.gmres.passes[1]
                                                : b.scalars.gmres.passes[0]);
        }
        if (!goes_on) {
            return;
        }
    }
}

template <class T> __device__ void iterate_gmres(Block<T> &b) {
    __shared__ LeastSquares own;
    const spt_least_squares &kept = b.run.scalars.gmres;
    const int32_t &columns = b.scalars.state->progress.columns;
    const spt_least_squares copy = {
        kept.triangle, own.sines, own.cosines, own.rhs, {own.passes[0], own.passes[1]}};
    b.scalars.gmres = copy;
    copy_rotations(copy, kept, columns);
    b.each_row([&](int32_t i) { b.at(T_VECTOR, i) = b.kept(columns, i); });
    for (int done = 0; done < b.run.iterations && b.goes_on(); done++) {
        const Basis<T> basis{&b.kept(0, 0), b.run.pitch, columns + 1, b.rows};
        b.offer([&](int32_t i) { return b.preconditioned(T_VECTOR, i); });
        b.multiply([&](int32_t i, T y) { b.at(T_VECTOR, i) = y; });
        orthogonalise(b, basis);
        if (threadIdx.x == 0) {
            note_norm(b.scalars,
                      as_number(reinterpret_cast<const Wide<T> *>(b.totals)[basis.count]).re);
            gmres_update_hessenberg_body(&b.scalars);
        }
        __syncthreads();
        b.each_row([&](int32_t i) {
            b.kept(basis.count, i) = b.at(T_VECTOR, i) =
                moved(T{}, b.coefficient(0), b.at(T_VECTOR, i));
        });
    }
    if (blockIdx.x == 0) {
        copy_rotations(kept, copy, columns);
    }
}

template <spt_value_type Type>
__global__ void __launch_bounds__(SPT_RESIDENT_THREADS)
    iterate(const spt_resident resident, const spt_resident_run run) {
    using T = typename TypeOf<Type>::Type;
    __shared__ spt_solver_state state;
    __shared__ Complex<double> totals[SPT_RESIDENT_RESTART + 1];
    __shared__ double warp_sums[Sums<T>::PARTS + 1][WARPS];
    Block<T> b{resident, run, run.scalars, reinterpret_cast<double *>(totals), warp_sums};
    b.scalars.state = &state;
    b.scalars.settings.type = Type; // so that the updates compile for it alone
    b.load();
    if (run.scalars.settings.method == SPT_CG) {
        Cg<T>{b}.run();
    } else if (run.scalars.settings.method == SPT_BICGSTAB) {
        iterate_bicgstab(b);
    } else {
        iterate_gmres(b);
    }
    b.store();
}

using Kernel = void (*)(spt_resident, spt_resident_run);

Kernel kernel_for(spt_value_type type) {
    Kernel kernel = nullptr;
    (void)with_solver_type(type, [&](auto constant) {
        kernel = iterate<constant()>;
        return SPT_OK;
    });
    return kernel;
}

} // namespace
} // namespace spt

spt_status spt_resident_allow_cuda(const spt_device *device, const spt_resident *resident,
                                   int *blocks) {
    const spt::Kernel kernel = spt::kernel_for(resident->a.type);
    cudaFuncAttributes attributes{};
    int cooperates = 0;
    SPT_TRY(SPT_CUDA_CALL(cudaFuncGetAttributes(&attributes, kernel)));
    SPT_TRY(SPT_CUDA_CALL(cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
        static_cast<int>(static_cast<size_t>(device->shared_bytes) - attributes.sharedSizeBytes))));
    SPT_TRY(SPT_CUDA_CALL(
        cudaDeviceGetAttribute(&cooperates, cudaDevAttrCooperativeLaunch, device->ordinal)));
    *blocks = cooperates != 0 ? device->processors : 0;
    return SPT_OK;
}

spt_status spt_resident_iterate_cuda(spt_device *device, const spt_resident *resident,
                                     const spt_resident_run *run) {
    void *arguments[] = {const_cast<spt_resident *>(resident), const_cast<spt_resident_run *>(run)};
    return spt_cuda_status(cudaLaunchCooperativeKernel(spt::kernel_for(resident->a.type),
                                                       resident->blocks, SPT_RESIDENT_THREADS,
                                                       static_cast<void **>(arguments),
                                                       static_cast<size_t>(resident->shared_bytes),
                                                       static_cast<cudaStream_t>(device->stream)),
                           "launching a solver's iterations");
}
