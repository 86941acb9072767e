/* Tuned products and preconditioners for Eigen 3.4, on the CPU; see docs/adapters.md. C++17. */
#ifndef SPARSETUNE_EIGEN_HPP
#define SPARSETUNE_EIGEN_HPP

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>
#include <algorithm>
#include <array>
#include <complex>
#include <memory>
#include <sparsetune.h>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "sparsetune needs Eigen 3.4");

namespace sparsetune {

class Error : public std::runtime_error {
  public:
    Error(spt_status code, const std::string &message)
        : std::runtime_error("sparsetune: " + message), status(code) {}

    spt_status status;
};

template <class Value, class Int = int> class Operator;

namespace detail {

inline void check(spt_status status) {
    if (status != SPT_OK) {
        throw Error(status, spt_last_error());
    }
}

inline void require(bool holds, const char *otherwise) {
    if (!holds) {
        throw Error(SPT_ERROR_INVALID, otherwise);
    }
}

struct Destroy {
    void operator()(spt_context *context) const { spt_context_destroy(context); }
    void operator()(spt_plan *plan) const { spt_plan_destroy(plan); }
};

using Context = std::unique_ptr<spt_context, Destroy>;
using Plan = std::unique_ptr<spt_plan, Destroy>;

inline Context cpu_context() {
    spt_context *context = nullptr;
    check(spt_context_create(&context, "cpu"));
    return Context(context);
}

/* Keeps the text that the options point to. */
class Options {
  public:
    Options(const spt_options &given) : options_(given) {
        require(given.transpose == SPT_NO_TRANSPOSE && given.scalar_location == SPT_HOST,
                "options.transpose and options.scalar_location cannot be set under Eigen");
        variant_ = given.variant != nullptr ? given.variant : "";
    }

    spt_options get() const {
        spt_options options = options_;
        options.variant = options.variant != nullptr ? variant_.c_str() : nullptr;
        return options;
    }

  private:
    spt_options options_;
    std::string variant_;
};

template <class Value> constexpr spt_value_type value_type() {
    using Real = typename Eigen::NumTraits<Value>::Real;
    static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                  "sparsetune takes float, double and their std::complex");
    if constexpr (std::is_same_v<Real, float>) {
        return std::is_same_v<Value, Real> ? SPT_F32 : SPT_C64;
    } else {
        return std::is_same_v<Value, Real> ? SPT_F64 : SPT_C128;
    }
}

template <class Value, class Int> using Csr = Eigen::SparseMatrix<Value, Eigen::RowMajor, Int>;

template <class Matrix> spt_csr csr_of(const Matrix &compressed) {
    constexpr size_t bytes = sizeof(typename Matrix::StorageIndex);
    static_assert(bytes == 4 || bytes == 8, "sparsetune takes indices of 32 or 64 bits");
    return {compressed.rows(),
            compressed.cols(),
            compressed.nonZeros(),
            compressed.outerIndexPtr(),
            compressed.innerIndexPtr(),
            compressed.valuePtr(),
            value_type<typename Matrix::Scalar>(),
            bytes == 4 ? SPT_I32 : SPT_I64,
            0,
            SPT_HOST};
}

/* Whether an spt_dense can describe a block that is in memory. */
template <class Dense> bool has_plain_strides(const Dense &block) {
    return block.innerStride() == 1 &&
           (block.outerSize() <= 1 || block.outerStride() >= block.innerSize());
}

template <class Dense> spt_dense dense_of(const Dense &block) {
    return {block.rows(), block.cols(),
            block.outerSize() > 1 ? block.outerStride() : block.innerSize(),
            const_cast<typename Dense::Scalar *>(block.data()),
            Dense::IsRowMajor ? SPT_ROW_MAJOR : SPT_COL_MAJOR};
}

/* Calls run(B, C) on x and y, or on copies where they are expressions or have other strides. */
template <class Value, class In, class Out, class Run>
void on_arrays(const In &x, Out &y, const Run &run) {
    using Copy = Eigen::Matrix<Value, Eigen::Dynamic, Eigen::Dynamic,
                               In::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor>;
    const Eigen::Ref<const Copy, Eigen::Unaligned, Eigen::OuterStride<>> stored(x);
    Copy packed;
    const spt_dense b = has_plain_strides(stored) ? dense_of(stored) : dense_of(packed = stored);
    if constexpr ((Out::Flags & Eigen::DirectAccessBit) != 0) {
        if (has_plain_strides(y)) {
            check(run(b, dense_of(y)));
            return;
        }
    }
    Copy c = y;
    check(run(b, dense_of(c)));
    y = c;
}

/* Whether B and C are plain vectors that fit the plan, for which it may have a faster kernel. */
inline bool are_vectors(const spt_plan *plan, const spt_dense &b, const spt_dense &c) {
    int64_t rows = 0;
    int64_t cols = 0;
    check(spt_plan_size(plan, &rows, &cols, nullptr));
    const auto is_vector = [](const spt_dense &m, int64_t length) {
        return m.rows == length && m.cols == 1 && (m.order == SPT_COL_MAJOR || m.ld == 1);
    };
    return is_vector(b, cols) && is_vector(c, rows);
}

} // namespace detail

/* The matrices that an Operator has a plan for: A, its transposes, and its selfadjointViews. */
enum class View { Whole, Transpose, Adjoint, Lower, Upper };

} // namespace sparsetune

namespace Eigen::internal {

template <class Value, class Int>
struct traits<sparsetune::Operator<Value, Int>> : traits<sparsetune::detail::Csr<Value, Int>> {
    enum { Flags = traits<sparsetune::detail::Csr<Value, Int>>::Flags & ~LvalueBit };
};

template <class Value, class Int>
struct evaluator<sparsetune::Operator<Value, Int>>
    : evaluator<SparseCompressedBase<sparsetune::Operator<Value, Int>>> {
    using evaluator<SparseCompressedBase<sparsetune::Operator<Value, Int>>>::evaluator;
};

} // namespace Eigen::internal

namespace sparsetune {

/* A read-only sparse matrix whose products with dense ones are tuned. It has a copy of the entries,
 * which the rest of Eigen reads as it would a SparseMatrix's. One thread may use it at a time. */
template <class Value, class Int>
class Operator : public Eigen::SparseCompressedBase<Operator<Value, Int>> {
    using Base = Eigen::SparseCompressedBase<Operator>;

  public:
    using Nested = const Operator &; /* how expressions hold it */

    template <class Matrix>
    explicit Operator(const Eigen::SparseMatrixBase<Matrix> &matrix,
                      const spt_options &options = SPT_OPTIONS_INIT)
        : entries_(matrix), options_(options), context_(detail::cpu_context()) {
        detail::require(options.triangle == SPT_BOTH_TRIANGLES,
                        "options.triangle cannot be set on an Operator; use its selfadjointView");
        entries_.makeCompressed();
    }

    /* Solvers and expressions refer to it, and its plans to its entries. */
    Operator(const Operator &) = delete;
    Operator &operator=(const Operator &) = delete;

    /* Takes new values from a matrix of the same pattern, and keeps the plans. */
    template <class Matrix> void update(const Eigen::SparseMatrixBase<Matrix> &matrix) {
        detail::Csr<Value, Int> next(matrix);
        next.makeCompressed();
        const Eigen::Index nnz = entries_.nonZeros();
        detail::require(
            next.rows() == rows() && next.cols() == cols() &&
                std::equal(outerIndexPtr(), outerIndexPtr() + rows() + 1, next.outerIndexPtr()) &&
                std::equal(innerIndexPtr(), innerIndexPtr() + nnz, next.innerIndexPtr()),
            "the new matrix has another pattern; make a new Operator");
        std::copy_n(next.valuePtr(), nnz, entries_.valuePtr());
        for (detail::Plan &made : plans_) {
            if (made && spt_plan_update_values(made.get(), valuePtr(), SPT_HOST) != SPT_OK) {
                made.reset(); /* as with constant_values; the next product plans again */
            }
        }
    }

    /* Takes a profile or a number of threads, until the first plan is made. */
    spt_context *context() const { return context_.get(); }

    /* Made on first use, since a solver may want only one triangle's. */
    spt_plan *plan(View view = View::Whole) const {
        detail::Plan &made = plans_.at(static_cast<size_t>(view));
        if (!made) {
            const spt_csr csr = detail::csr_of(entries_);
            const spt_options options = options_for(view);
            spt_plan *created = nullptr;
            detail::check(spt_plan_create(&created, context(), &csr, &options));
            made.reset(created);
        }
        return made.get();
    }

    /* Eigen checks the sizes only by an assertion. */
    template <class Dense> auto operator*(const Eigen::MatrixBase<Dense> &x) const {
        detail::require(x.rows() == cols(), "in A * x, the rows of x must equal the columns of A");
        return Base::operator*(x);
    }
    using Base::operator*;

    /* These hide the overloads that could write. */
    auto transpose() const { return Base::transpose(); }
    template <unsigned UpLo> auto selfadjointView() const {
        return Base::template selfadjointView<UpLo>();
    }

    Eigen::Index rows() const { return entries_.rows(); }
    Eigen::Index cols() const { return entries_.cols(); }
    Eigen::Index outerSize() const { return rows(); }
    Eigen::Index innerSize() const { return cols(); }
    const Int *outerIndexPtr() const { return entries_.outerIndexPtr(); }
    const Int *innerIndexPtr() const { return entries_.innerIndexPtr(); }
    const Int *innerNonZeroPtr() const { return nullptr; }
    const Value *valuePtr() const { return entries_.valuePtr(); }
    Value coeff(Eigen::Index row, Eigen::Index col) const { return entries_.coeff(row, col); }
    auto diagonal() const { return entries_.diagonal(); }

  private:
    spt_options options_for(View view) const {
        spt_options options = options_.get();
        options.borrow = 1;
        if (view == View::Transpose || view == View::Adjoint) {
            options.transpose = view == View::Adjoint ? SPT_CONJUGATE_TRANSPOSE : SPT_TRANSPOSE;
        } else if (view != View::Whole) {
            options.symmetry = SPT_HERMITIAN;
            options.triangle = view == View::Lower ? SPT_LOWER_TRIANGLE : SPT_UPPER_TRIANGLE;
        }
        return options;
    }

    detail::Csr<Value, Int> entries_;
    detail::Options options_;
    detail::Context context_;
    mutable std::array<detail::Plan, 5> plans_; /* by View */
};

template <class Matrix, class... Rest>
Operator(const Eigen::SparseMatrixBase<Matrix> &, const Rest &...)
    -> Operator<typename Matrix::Scalar, typename Matrix::StorageIndex>;

/* A named preconditioner, for Eigen's solvers on an Operator or on any sparse matrix. */
template <class Value>
class Preconditioner : public Eigen::SparseSolverBase<Preconditioner<Value>> {
  public:
    using Scalar = Value;
    using StorageIndex = int;
    enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic };

    /* For the next compute. Eigen does not tell a preconditioner which triangle its solver reads,
     * so for a matrix that has only one, set `symmetry` and `triangle`. */
    Preconditioner &select(std::string name, const spt_options &options = SPT_OPTIONS_INIT) {
        options_ = options;
        name_ = std::move(name);
        return *this;
    }

    template <class Matrix> Preconditioner &compute(const Matrix &matrix) {
        using Csr = detail::Csr<Value, typename Matrix::StorageIndex>;
        const Eigen::Ref<const Csr, Eigen::StandardCompressedFormat> entries(matrix);
        const spt_csr csr = detail::csr_of(entries);
        spt_options options = options_.get();
        options.borrow = 0;
        spt_plan *made = nullptr;
        detail::check(
            spt_plan_create_preconditioner(&made, context_.get(), &csr, name_.c_str(), &options));
        plan_.reset(made);
        size_ = csr.rows;
        this->m_isInitialized = true;
        return *this;
    }

    template <class Matrix> Preconditioner &analyzePattern(const Matrix &) { return *this; }
    template <class Matrix> Preconditioner &factorize(const Matrix &m) { return compute(m); }
    Eigen::ComputationInfo info() const { return Eigen::Success; }
    Eigen::Index rows() const { return size_; }
    Eigen::Index cols() const { return size_; }

    template <class In, class Out> void _solve_impl(const In &rhs, Out &solution) const {
        detail::on_arrays<Value>(rhs, solution, [&](const spt_dense &b, const spt_dense &x) {
            const Value one(1);
            return detail::are_vectors(plan_.get(), b, x)
                       ? spt_plan_solve(plan_.get(), &one, b.values, x.values)
                       : spt_plan_solve_dense(plan_.get(), &one, &b, &x);
        });
    }

  private:
    std::string name_ = "jacobi";
    detail::Options options_ = spt_options SPT_OPTIONS_INIT;
    detail::Context context_ = detail::cpu_context();
    detail::Plan plan_;
    Eigen::Index size_ = 0;
};

namespace detail {

/* The expressions of an Operator that have a plan. */
template <class A> using Transposed = Eigen::Transpose<const A>;

template <class A, class Value = typename A::Scalar>
using Adjoint = Eigen::CwiseUnaryOp<Eigen::internal::scalar_conjugate_op<Value>, Transposed<A>>;

template <class A, class Constant, class Value = typename A::Scalar>
using Scaled = Eigen::CwiseBinaryOp<
    Eigen::internal::scalar_product_op<Value, Value>,
    const Eigen::CwiseNullaryOp<Eigen::internal::scalar_constant_op<Value>, Constant>, const A>;

template <class V, class N> auto plan_of(const Operator<V, N> &a) {
    return std::pair(a.plan(), V(1));
}

template <class V, class N> auto plan_of(const Transposed<Operator<V, N>> &a) {
    return std::pair(a.nestedExpression().plan(View::Transpose), V(1));
}

template <class V, class N> auto plan_of(const Adjoint<Operator<V, N>, V> &a) {
    return std::pair(a.nestedExpression().nestedExpression().plan(View::Adjoint), V(1));
}

template <class V, class N, class C> auto plan_of(const Scaled<Operator<V, N>, C, V> &a) {
    return std::pair(a.rhs().plan(), a.lhs().functor()());
}

template <class V, class N, unsigned UpLo>
auto plan_of(const Eigen::SparseSelfAdjointView<const Operator<V, N>, UpLo> &a) {
    return std::pair(a.matrix().plan((UpLo & Eigen::Lower) != 0 ? View::Lower : View::Upper), V(1));
}

/* y = alpha A x + beta y, under the names that Eigen calls. */
template <class Value> struct Product {
    template <class Y, class A, class X>
    static void run(Y &y, const A &a, const X &x, Value alpha, Value beta) {
        static_assert(std::is_same_v<typename X::Scalar, Value>,
                      "x must have the Operator's scalar type; use x.cast<>()");
        const auto planned = plan_of(a);
        spt_plan *const plan = planned.first;
        alpha *= planned.second;
        on_arrays<Value>(x, y, [&](const spt_dense &b, const spt_dense &c) {
            return are_vectors(plan, b, c)
                       ? spt_spmv(plan, &alpha, b.values, &beta, c.values)
                       : spt_spmm(plan, &alpha, SPT_NO_TRANSPOSE, &b, &beta, &c);
        });
    }

    template <class Y, class A, class X> static void evalTo(Y &y, const A &a, const X &x) {
        run(y, a, x, Value(1), Value(0));
    }
    template <class Y, class A, class X> static void addTo(Y &y, const A &a, const X &x) {
        run(y, a, x, Value(1), Value(1));
    }
    template <class Y, class A, class X> static void subTo(Y &y, const A &a, const X &x) {
        run(y, a, x, Value(-1), Value(1));
    }
    template <class Y, class A, class X>
    static void scaleAndAddTo(Y &y, const A &a, const X &x, const Value &alpha) {
        run(y, a, x, alpha, Value(1));
    }
};

} // namespace detail
} // namespace sparsetune

namespace Eigen::internal {

template <class V, class N, class X, int Kind>
struct generic_product_impl<sparsetune::Operator<V, N>, X, SparseShape, DenseShape, Kind>
    : sparsetune::detail::Product<V> {};

template <class V, class N, class X, int Kind>
struct generic_product_impl<sparsetune::detail::Transposed<sparsetune::Operator<V, N>>, X,
                            SparseShape, DenseShape, Kind> : sparsetune::detail::Product<V> {};

template <class V, class N, class X, int Kind>
struct generic_product_impl<sparsetune::detail::Adjoint<sparsetune::Operator<V, N>, V>, X,
                            SparseShape, DenseShape, Kind> : sparsetune::detail::Product<V> {};

template <class V, class N, class C, class X, int Kind>
struct generic_product_impl<sparsetune::detail::Scaled<sparsetune::Operator<V, N>, C, V>, X,
                            SparseShape, DenseShape, Kind> : sparsetune::detail::Product<V> {};

template <class V, class N, unsigned UpLo, class X, int Kind>
struct generic_product_impl<SparseSelfAdjointView<const sparsetune::Operator<V, N>, UpLo>, X,
                            SparseSelfAdjointShape, DenseShape, Kind>
    : sparsetune::detail::Product<V> {};

/* A solver refers to an Operator as to a matrix-free one, and not through a Ref, which would lose
 * the plans. Yet it may take a triangle's view, as ConjugateGradient does by default. */
template <class V, class N> struct is_ref_compatible<sparsetune::Operator<V, N>> {
    enum { value = false };
};

template <class V, class N> class generic_matrix_wrapper<sparsetune::Operator<V, N>, true> {
  public:
    using ActualMatrixType = sparsetune::Operator<V, N>;
    template <int UpLo> struct ConstSelfAdjointViewReturnType {
        using Type = SparseSelfAdjointView<const ActualMatrixType, UpLo>;
    };
    enum { MatrixFree = false };

    generic_matrix_wrapper() = default;
    generic_matrix_wrapper(const ActualMatrixType &a) : a_(&a) {}
    void grab(const ActualMatrixType &a) { a_ = &a; }
    const ActualMatrixType &matrix() const { return *a_; }

  private:
    const ActualMatrixType *a_ = nullptr;
};

} // namespace Eigen::internal

#endif
