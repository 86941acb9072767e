/* The Eigen adapter against Eigen's dense algebra. `eigen_cases NAME` runs one case. */
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <sparsetune_eigen.hpp>
#include <unsupported/Eigen/IterativeSolvers>

using Eigen::MatrixXd;
using Eigen::VectorXd;
using sparsetune::Operator;
using sparsetune::View;
using Complex = std::complex<double>;
using Sparse = Eigen::SparseMatrix<double>;

#define EXPECT(condition) expect((condition), #condition, __LINE__)
#define EXPECT_ERROR(words, statement) EXPECT(says(words, [&] { statement; }))

namespace {

void expect(bool holds, const char *condition, int line) {
    if (!holds) {
        throw std::logic_error("line " + std::to_string(line) + ": " + condition);
    }
}

template <class Call> bool says(const char *words, const Call &call) {
    try {
        call();
    } catch (const sparsetune::Error &error) {
        std::puts(error.what());
        return std::string(error.what()).find(words) != std::string::npos;
    }
    return false;
}

/* Small whole numbers, so that every product is exact. About a third are zero. */
template <class Value = double> Eigen::MatrixX<Value> drawn(int rows, int cols) {
    static std::mt19937 random(1);
    Eigen::MatrixX<Value> m(rows, cols);
    for (Eigen::Index at = 0; at < m.size(); at++) {
        m(at) = Value(static_cast<float>(random() % 3) - 1);
        if constexpr (Eigen::NumTraits<Value>::IsComplex) {
            m(at) *= Value(static_cast<float>(random() % 3), 1);
        }
    }
    return m;
}

template <class Matrix> Matrix sparse_of(const Eigen::MatrixX<typename Matrix::Scalar> &dense) {
    Matrix a(dense.rows(), dense.cols());
    a.reserve(Eigen::VectorXi::Constant(a.outerSize(), static_cast<int>(a.innerSize())));
    for (Eigen::Index at = 0; at < dense.size(); at++) {
        if (dense(at) != typename Matrix::Scalar(0)) {
            a.insert(at % dense.rows(), at / dense.rows()) = dense(at);
        }
    }
    return a; /* not compressed */
}

/* Eigen's loops would give the same answers. A variant that no plan can have shows who ran. */
spt_options unplannable() {
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = "nonesuch";
    return options;
}

template <class Value, int Order, class Int> void multiplies() {
    const Eigen::MatrixX<Value> dense = drawn<Value>(7, 5);
    const Eigen::VectorX<Value> x = drawn<Value>(5, 1);
    const auto given = sparse_of<Eigen::SparseMatrix<Value, Order, Int>>(dense);
    const Operator a(given);
    Eigen::VectorX<Value> y(7);
    y.noalias() = a * x;
    EXPECT(!given.isCompressed() && y == dense.lazyProduct(x));
}

void types() {
    multiplies<float, Eigen::RowMajor, int>();
    multiplies<double, Eigen::ColMajor, int>();
    multiplies<std::complex<float>, Eigen::RowMajor, long>();
    multiplies<Complex, Eigen::ColMajor, int>();
}

void maps() {
    const int starts[] = {0, 1, 3};
    const int indices[] = {0, 0, 1};
    const double values[] = {1, 2, 3};
    const Operator a(Eigen::Map<const Sparse>(2, 2, 3, starts, indices, values));
    VectorXd x(2);
    x << 10, 100;
    const VectorXd y = a * x;
    EXPECT(y(0) == 210 && y(1) == 300 && a.coeff(0, 1) == 2 && a.diagonal()(1) == 3);
    Sparse swapped; /* as Eigen's incomplete factorisations do */
    swapped = a.twistedBy(Eigen::PermutationMatrix<Eigen::Dynamic>(Eigen::Vector2i(1, 0)));
    EXPECT(swapped.coeff(1, 0) == 2);

    for (const int rows : {0, 3}) {
        const Operator empty{Sparse(rows, 3 - rows)};
        x.setOnes(3 - rows);
        const VectorXd zeros = empty * x;
        EXPECT(zeros.size() == rows && zeros.isZero());
    }
}

void expressions() {
    const MatrixXd dense = drawn(6, 6);
    const Operator a(sparse_of<Sparse>(dense));
    const VectorXd x = drawn(6, 1);
    const VectorXd ax = dense.lazyProduct(x);
    VectorXd y = VectorXd::Constant(6, std::nan(""));
    EXPECT((y.noalias() = a * x) == ax);
    EXPECT((y += 2 * (a * x)) == 3 * ax);
    EXPECT((y.noalias() -= a * (x + x)) == ax);
    EXPECT((y.noalias() = x - a * x) == x - ax);
    EXPECT((y = a * (a * x)) == dense.lazyProduct(ax));
    y = x;
    EXPECT((y = a * y) == ax);
    y = x;
    EXPECT((y = x - a * y) == x - ax);

    const Operator wide(sparse_of<Sparse>(dense.topRows(2)));
    y = x;
    EXPECT((y = wide * y) == ax.head(2));
}

void blocks() {
    const MatrixXd dense = drawn(6, 6);
    const Operator a(sparse_of<Sparse>(dense));
    MatrixXd b = drawn(6, 6);
    const MatrixXd ab = dense.lazyProduct(b);
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows = b;
    MatrixXd c = MatrixXd::Zero(8, 8);
    c.block(1, 2, 6, 6).noalias() = a * rows;
    EXPECT(c.block(1, 2, 6, 6) == ab && c.cwiseAbs().sum() == ab.cwiseAbs().sum());
    rows.col(1).noalias() = a * rows.col(4); /* both are strided */
    EXPECT(rows.col(1) == ab.col(4) && rows.col(2) == b.col(2));
    rows.noalias() = a * b;
    EXPECT(rows == ab);
    const Eigen::Map<MatrixXd, 0, Eigen::OuterStride<>> backwards(&b(0, 1), 6, 2, -6);
    EXPECT((c = a * backwards).col(1) == ab.col(0));
    EXPECT((b = a * b) == ab);
}

void views() {
    Eigen::MatrixXcd dense = drawn<Complex>(6, 6);
    dense.diagonal().setOnes();
    const auto given = sparse_of<Eigen::SparseMatrix<Complex>>(dense);
    const Eigen::VectorXcd x = drawn<Complex>(6, 1);
    Eigen::VectorXcd y;
    Operator a(given);
    Operator never(given, unplannable());
    const auto agrees = [&](const auto &view, const auto &unplanned, const Eigen::MatrixXcd &m) {
        return (y.noalias() = view * x) == m.lazyProduct(x) &&
               says("nonesuch", [&] { y.noalias() = unplanned * x; });
    };
    EXPECT(agrees(a, never, dense));
    EXPECT(agrees(a.transpose(), never.transpose(), dense.transpose()));
    EXPECT(agrees(a.adjoint(), never.adjoint(), dense.adjoint()));
    EXPECT(agrees(Complex(2, 1) * a, Complex(2, 1) * never, Complex(2, 1) * dense));
    EXPECT(agrees(a.selfadjointView<Eigen::Lower>(), never.selfadjointView<Eigen::Lower>(),
                  dense.selfadjointView<Eigen::Lower>()));
    EXPECT(agrees(a.selfadjointView<Eigen::Upper>(), never.selfadjointView<Eigen::Upper>(),
                  dense.selfadjointView<Eigen::Upper>()));
}

void updates() {
    const MatrixXd dense = drawn(6, 6);
    const VectorXd x = VectorXd::LinSpaced(6, 1, 6);
    for (const int constant : {0, 1}) {
        spt_options options = SPT_OPTIONS_INIT;
        options.constant_values = constant;
        Operator a(sparse_of<Sparse>(dense), options);
        VectorXd y = a * x;
        y = a.transpose() * x;
        const MatrixXd next = x.asDiagonal() * dense;
        a.update(sparse_of<Sparse>(next));
        EXPECT_ERROR("another pattern", a.update(sparse_of<Sparse>(dense.transpose())));
        EXPECT_ERROR("another pattern", a.update(Sparse(7, 6)));
        EXPECT((y = a * x) == next.lazyProduct(x) && a.toDense() == next);
        EXPECT((y = a.transpose() * x) == next.transpose().lazyProduct(x));
    }
}

void errors() {
    const auto given = sparse_of<Sparse>(drawn(6, 6));
    const Operator a(given);
    VectorXd y = VectorXd::Ones(6);
    EXPECT_ERROR("rows of x", y = a * VectorXd(5));
    EXPECT_ERROR("overlap", y.noalias() = a * y);
    EXPECT(y.isOnes());
    spt_options options = SPT_OPTIONS_INIT;
    options.transpose = SPT_TRANSPOSE;
    EXPECT_ERROR("options.transpose", (void)Operator(given, options));
    sparsetune::Preconditioner<double> m;
    EXPECT_ERROR("no preconditioner 'ilu9'", m.select("ilu9").compute(given));
    EXPECT_ERROR("row", m.select("jacobi").compute(Sparse(3, 3)));
}

/* A Laplacian with rows and columns scaled over four orders, which a diagonal undoes. */
MatrixXd scaled_laplacian() {
    const int n = 40;
    MatrixXd m = MatrixXd::Zero(n, n);
    const auto scale = [](int i) { return std::pow(1.125, i); };
    for (int i = 0; i < n; i++) {
        m(i, i) = 4 * scale(i) * scale(i);
        if (i > 0) {
            m(i, i - 1) = m(i - 1, i) = -scale(i) * scale(i - 1);
        }
    }
    return m;
}

/* Gives the iterations that it took to find a known solution. */
template <class Solver, class Matrix> Eigen::Index solves(Solver &&solver, const Matrix &a) {
    const VectorXd expected = VectorXd::LinSpaced(a.cols(), 1, 2);
    const VectorXd b = scaled_laplacian().lazyProduct(expected);
    const VectorXd x = solver.setTolerance(1e-13).setMaxIterations(2000).compute(a).solve(b);
    EXPECT(solver.info() == Eigen::Success && (x - expected).norm() < 1e-4);
    return solver.iterations();
}

void solvers() {
    using A = Operator<double>;
    const auto whole = sparse_of<Sparse>(scaled_laplacian());
    const A a(whole);
    const A lower(whole.triangularView<Eigen::Lower>());
    /* Without the diagonal, these take 40 or more. */
    EXPECT(solves(Eigen::ConjugateGradient<A>(), a) < 30);
    EXPECT(solves(Eigen::ConjugateGradient<A>(), lower) < 30);
    EXPECT(solves(Eigen::ConjugateGradient<A, Eigen::Lower | Eigen::Upper>(), a) < 30);
    EXPECT(solves(Eigen::BiCGSTAB<A>(), a) < 30);
    EXPECT(solves(Eigen::GMRES<A>(), a) < 30);
    solves(Eigen::MINRES<A>(), lower);
    solves(Eigen::LeastSquaresConjugateGradient<A>(), a);
    EXPECT_ERROR("nonesuch", solves(Eigen::ConjugateGradient<A>(), A(whole, unplannable())));
    EXPECT_ERROR("nonesuch", solves(Eigen::BiCGSTAB<A>(), A(whole, unplannable())));
}

/* A tridiagonal matrix's incomplete factors are exact. */
void preconditioners() {
    const auto whole = sparse_of<Sparse>(scaled_laplacian());
    Eigen::ConjugateGradient<Operator<double>, Eigen::Lower, sparsetune::Preconditioner<double>> cg;
    EXPECT(solves(cg, Operator(whole)) > 5);
    cg.preconditioner().select("ic0");
    EXPECT(solves(cg, Operator(whole)) <= 1);

    sparsetune::Preconditioner<double> m;
    const MatrixXd expected = drawn(40, 3);
    MatrixXd x = scaled_laplacian().lazyProduct(expected);
    x = m.select("ilu0").compute(whole).solve(x);
    EXPECT((x - expected).norm() < 1e-10);
}

} // namespace

int main(int argc, char **argv) try {
    const std::map<std::string, void (*)()> cases = {
        {"types", types},   {"maps", maps},       {"expressions", expressions},
        {"blocks", blocks}, {"views", views},     {"updates", updates},
        {"errors", errors}, {"solvers", solvers}, {"preconditioners", preconditioners}};
    cases.at(argc == 2 ? argv[1] : "")();
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
