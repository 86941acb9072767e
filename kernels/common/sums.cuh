// A block's accumulators in shared memory.
#ifndef SPT_KERNELS_COMMON_SUMS_CUH
#define SPT_KERNELS_COMMON_SUMS_CUH

#include "kernels/common/product.cuh"

namespace spt {

template <class R> class SharedSums {
  public:
    // `count` accumulators, after `skipped` others.
    __device__ explicit SharedSums(int32_t count, int32_t skipped = 0)
        : sums(shared_array<R>() + skipped), size(static_cast<uint32_t>(count)) {
#if SPT_ARCH > 0
        // Opaque, or the compiler would work the address out afresh, slowly, for every addition.
        asm volatile("mov.u32 %0, %1;"
                     : "=r"(address)
                     : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(sums))));
#endif
    }

    // The whole block calls it.
    __device__ void clear() const {
        for (uint32_t i = threadIdx.x; i < size; i += blockDim.x) {
            sums[i] = 0;
        }
    }

    // Gives the sum and leaves zero.
    __device__ R take(uint32_t i) const {
        const R sum = sums[i];
        sums[i] = 0;
        return sum;
    }

    __device__ void add(uint32_t i, R term) const {
#if SPT_ARCH > 0
        const uint32_t at = address + i * static_cast<uint32_t>(sizeof(R));
        if constexpr (sizeof(R) == 4) {
            asm volatile("red.shared.add.f32 [%0], %1;" ::"r"(at), "f"(term) : "memory");
        } else {
            asm volatile("red.shared.add.f64 [%0], %1;" ::"r"(at), "d"(term) : "memory");
        }
#else
        atomicAdd(sums + i, term);
#endif
    }

  private:
    R *sums;
    uint32_t size;
    uint32_t address = 0;
};

// Real and imaginary parts lie apart, so that each addition can use every bank.
template <class R> class SharedSums<Complex<R>> {
  public:
    __device__ explicit SharedSums(int32_t count) : re(count), im(count, count) {}

    __device__ void clear() const {
        re.clear();
        im.clear();
    }

    __device__ Complex<R> take(uint32_t i) const { return {re.take(i), im.take(i)}; }

    __device__ void add(uint32_t i, Complex<R> term) const {
        re.add(i, term.re);
        im.add(i, term.im);
    }

  private:
    SharedSums<R> re;
    SharedSums<R> im;
};

} // namespace spt

#endif
