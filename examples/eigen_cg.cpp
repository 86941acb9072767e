/* Eigen's conjugate gradients on a tuned product: a membrane on springs that stiffen, under a load
 * whose displacement is known.
 *
 *     c++ -O2 eigen_cg.cpp $(pkg-config --cflags --libs sparsetune eigen3) */
#include <cstdio>
#include <cstdlib>
#include <sparsetune_eigen.hpp>

namespace {

constexpr int SIDE = 40;
constexpr int NODES = SIDE * SIDE;

Eigen::SparseMatrix<double> membrane(double spring) {
    Eigen::SparseMatrix<double> a(NODES, NODES);
    a.reserve(Eigen::VectorXi::Constant(NODES, 5));
    for (int node = 0; node < NODES; node++) {
        a.insert(node, node) = 4 + spring;
        if (node % SIDE > 0) {
            a.insert(node, node - 1) = -1;
            a.insert(node - 1, node) = -1;
        }
        if (node >= SIDE) {
            a.insert(node, node - SIDE) = -1;
            a.insert(node - SIDE, node) = -1;
        }
    }
    return a;
}

} // namespace

int main() try {
    const Eigen::VectorXd expected = Eigen::VectorXd::LinSpaced(NODES, 1, 2);
    sparsetune::Operator<double> a(membrane(0));
    Eigen::ConjugateGradient<sparsetune::Operator<double>> cg;
    cg.setTolerance(1e-12);

    for (const double spring : {0.0, 0.1, 1.0}) {
        const Eigen::SparseMatrix<double> stiffness = membrane(spring);
        a.update(stiffness); /* the same pattern, so the plan stays */
        const Eigen::VectorXd load = stiffness * expected;
        const Eigen::VectorXd x = cg.compute(a).solve(load);
        const double error = (x - expected).norm() / expected.norm();
        std::printf("spring %.1f: %ld iterations, error %.1e\n", spring, cg.iterations(), error);
        if (cg.info() != Eigen::Success || !(error < 1e-8)) {
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
}
