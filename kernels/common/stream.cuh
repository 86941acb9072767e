// How kernels read: the matrix once, early and without pushing x out of the caches; x in batches.
#ifndef SPT_KERNELS_COMMON_STREAM_CUH
#define SPT_KERNELS_COMMON_STREAM_CUH

#include <cstdint>
#include <cstring>
#include <cuda_runtime.h>
#include <type_traits>

#include "kernels/common/number.cuh"

#ifdef __CUDA_ARCH__
#define SPT_ARCH __CUDA_ARCH__
#else
#define SPT_ARCH 0
#endif

namespace spt {

// Programmatic dependent launch. A product reads its matrix before it waits here for the kernel
// ahead of it. Only x, y and scratch arrays need the wait, so they must never be read through __ldg
// or __restrict__, which would let the compiler move the read above it.
//
// Only then may the next kernel start, which takes for granted that all before ours have ended. A
// thread that exits releases it too, so at least one thread of every launch must come here.
__device__ inline void await_operands() {
#if SPT_ARCH >= 900
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

enum class Load : uint8_t { once, cached, operand };

#define SPT_LOAD_AS(instruction, shape, into, at, policy_at, exists_at, ...)                       \
    asm volatile("{ .reg .pred p; setp.ne.b32 p, " exists_at ", 0; @p " instruction shape " " into \
                 ", [" at "]" policy_at "; }"                                                      \
                 : __VA_ARGS__                                                                     \
                 : "l"(from), "l"(policy), "r"(static_cast<int>(exists)))

#define SPT_LOAD(shape, into, at, policy_at, exists_at, ...)                                       \
    if constexpr (Kind == Load::once) {                                                            \
        SPT_LOAD_AS("ld.global.nc.L1::no_allocate.L2::cache_hint.", shape, into, at,               \
                    ", " policy_at, exists_at, __VA_ARGS__);                                       \
    } else if constexpr (Kind == Load::cached) {                                                   \
        SPT_LOAD_AS("ld.global.nc.L2::cache_hint.", shape, into, at, ", " policy_at, exists_at,    \
                    __VA_ARGS__);                                                                  \
    } else {                                                                                       \
        SPT_LOAD_AS("ld.global.", shape, into, at, "", exists_at, __VA_ARGS__);                    \
    }

#define SPT_LOAD_ONE(shape, ...) SPT_LOAD(shape, "%0", "%1", "%2", "%3", __VA_ARGS__)
#define SPT_LOAD_TWO(shape, ...) SPT_LOAD(shape, "{%0, %1}", "%2", "%3", "%4", __VA_ARGS__)

// `exists ? *from : value`, as one predicated instruction. Written in C++, it is a load and then a
// move, which waits for the load, and so breaks up a batch of loads that should fly together.
template <Load Kind, class S, class T, std::enable_if_t<!IS_HALF<S>, bool> = true>
__device__ T load_if(const S *from, bool exists, T value, [[maybe_unused]] uint64_t policy) {
#if SPT_ARCH >= 800
    if constexpr (std::is_same_v<S, uint16_t>) {
        SPT_LOAD_ONE("u16", "+r"(value))
    } else if constexpr (std::is_integral_v<T>) {
        SPT_LOAD_ONE("b32", "+r"(value))
    } else if constexpr (std::is_same_v<T, int4>) {
        SPT_LOAD("v4.b32", "{%0, %1, %2, %3}", "%4", "%5", "%6", "+r"(value.x), "+r"(value.y),
                 "+r"(value.z), "+r"(value.w))
    } else if constexpr (std::is_same_v<T, float>) {
        SPT_LOAD_ONE("f32", "+f"(value))
    } else if constexpr (std::is_same_v<T, double>) {
        SPT_LOAD_ONE("f64", "+d"(value))
    } else if constexpr (std::is_same_v<T, Complex<float>>) {
        SPT_LOAD_TWO("v2.f32", "+f"(value.re), "+f"(value.im))
    } else {
        static_assert(std::is_same_v<T, Complex<double>>, "this type needs its load instruction");
        SPT_LOAD_TWO("v2.f64", "+d"(value.re), "+d"(value.im))
    }
    return value;
#else
    return exists ? *from : value;
#endif
}

// The same for a half type, which gives a float. That is 0 if it does not exist.
template <Load Kind, class S, std::enable_if_t<IS_HALF<S>, bool> = true>
__device__ float load_if(const S *from, bool exists, float /*zero*/, uint64_t policy) {
    return widen(S{static_cast<uint16_t>(load_if<Kind>(&from->bits, exists, 0U, policy))});
}

// The same for the bits of anything, into the first of `words`. The others keep theirs.
template <Load Kind, class S, int Words>
__device__ void load_words_if(uint32_t (&words)[Words], const S *from, bool exists,
                              [[maybe_unused]] uint64_t policy) {
#if SPT_ARCH >= 800
    if constexpr (sizeof(S) == 1) {
        SPT_LOAD_ONE("u8", "+r"(words[0]))
    } else if constexpr (sizeof(S) == 2) {
        SPT_LOAD_ONE("u16", "+r"(words[0]))
    } else if constexpr (sizeof(S) == 4) {
        SPT_LOAD_ONE("b32", "+r"(words[0]))
    } else if constexpr (sizeof(S) == 8) {
        SPT_LOAD_TWO("v2.b32", "+r"(words[0]), "+r"(words[1]))
    } else {
        SPT_LOAD("v4.b32", "{%0, %1, %2, %3}", "%4", "%5", "%6", "+r"(words[0]), "+r"(words[1]),
                 "+r"(words[2]), "+r"(words[3]))
    }
#else
    if (exists) {
        const S loaded = *from;
        memcpy(words, &loaded, sizeof loaded);
    }
#endif
}

#undef SPT_LOAD_TWO
#undef SPT_LOAD_ONE
#undef SPT_LOAD
#undef SPT_LOAD_AS

// What a register holds of an array's element.
template <class S>
using Loaded = std::conditional_t<std::is_same_v<S, uint16_t>, uint32_t, Widened<S>>;

// Reads arrays that no running kernel writes. A fraction of their lines stays in L2 like any
// other data, to be found there by the next product; the rest are the first to be evicted.
class Reader {
  public:
    __device__ explicit Reader([[maybe_unused]] float resident) {
#if SPT_ARCH >= 800
        asm("createpolicy.fractional.L2::evict_normal.L2::evict_first.b64 %0, %1;"
            : "=l"(policy)
            : "f"(resident));
#endif
    }

    // For a warp that uses all of the sectors it touches: they take no room in L1.
    template <class S>
    __device__ Loaded<S> once(const S *from, bool exists = true, Loaded<S> otherwise = {}) const {
        return load_if<Load::once>(from, exists, otherwise, policy);
    }

    // For sectors whose other words a later read needs.
    template <class S>
    __device__ Loaded<S> cached(const S *from, bool exists = true, Loaded<S> otherwise = {}) const {
        return load_if<Load::cached>(from, exists, otherwise, policy);
    }

    // As `once`, for `words` that start as zeros.
    template <class S, int Words>
    __device__ void once_into(uint32_t (&words)[Words], const S *from, bool exists) const {
        load_words_if<Load::once>(words, from, exists, policy);
    }

    // Writes 16 aligned bytes of an output too large to stay in L2 unless the matrix does.
    __device__ void write_piece(void *to, const void *from) const {
        int4 words;
        memcpy(&words, from, sizeof words);
#if SPT_ARCH >= 800
        asm volatile("st.global.L2::cache_hint.v4.b32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(to),
                     "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w), "l"(policy)
                     : "memory");
#else
        *static_cast<int4 *>(to) = words;
#endif
    }

  private:
    uint64_t policy = 0;
};

// Starts moving the line at this address into L2.
__device__ inline void prefetch([[maybe_unused]] const void *at) {
#if SPT_ARCH > 0
    asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
#endif
}

} // namespace spt

#endif
