// From the tables in core/value_types.h to C++ types, and the one way to read the matrix's values.
#ifndef SPT_KERNELS_COMMON_TYPES_CUH
#define SPT_KERNELS_COMMON_TYPES_CUH

#include "core/value.h"
#include "kernels/common/stream.cuh"
#include "kernels/common/warp.cuh"

namespace spt {

template <spt_value_type> struct TypeOf;
// NOLINTBEGIN(bugprone-macro-parentheses): `part` is a type
#define SPT_TYPE_OF(NAME, name, part, parts, ...)                                                  \
    template <> struct TypeOf<SPT_##NAME> {                                                        \
        using Type = std::conditional_t<parts == 2, Complex<part>, part>;                          \
    };
// NOLINTEND(bugprone-macro-parentheses)
SPT_EACH_VALUE_TYPE(SPT_TYPE_OF)
#undef SPT_TYPE_OF

template <class S, class V = S, class C = V> struct TypeTriple {
    using Storage = S;
    using Vector = V;
    using Compute = C;
};

template <spt_value_type S, spt_value_type V, spt_value_type C>
using TypeTripleOf =
    TypeTriple<typename TypeOf<S>::Type, typename TypeOf<V>::Type, typename TypeOf<C>::Type>;

// Calls `run` with the TypeTriple for `types`, and compiles it for each one in the list.
#define SPT_RUN_IF(name, S, V, C, types, run)                                                      \
    spt_types_are(types, SPT_##S, SPT_##V, SPT_##C)                                                \
        ? (run)(spt::TypeTripleOf<SPT_##S, SPT_##V, SPT_##C>{})                                    \
        :
#define SPT_WITH_TYPES(LIST, types, run)                                                           \
    (LIST(SPT_RUN_IF, types, run)                                                                  \
         SPT_FAIL(SPT_ERROR_DECLINED, "it is not compiled for these types"))

// For SPT_STANDARD_TYPES, or with `Halves` for SPT_ALL_TYPES.
template <bool Halves = false, class F> spt_status with_types(spt_types types, F run) {
    if constexpr (Halves) {
        return SPT_WITH_TYPES(SPT_ALL_TYPES, types, run);
    } else {
        return SPT_WITH_TYPES(SPT_STANDARD_TYPES, types, run);
    }
}

// For work on vectors alone: calls `run` with a zero of their type.
template <class F> spt_status with_value_type(spt_value_type type, F run) {
    return with_types(spt_types_of(type),
                      [&](auto types) { return run(typename decltype(types)::Vector{}); });
}

// A place among the matrix's values. It moves by slots, like a pointer, and gives the compute type.
template <class Types> struct Values {
    using T = typename Types::Compute;
    using Stored = typename Types::Storage;

    using Raw = T;
    static constexpr bool IS_CODED = false;

    const Stored *slot;

    __host__ __device__ static Values at(const void *array) {
        return {static_cast<const Stored *>(array)};
    }

    template <class I> __device__ Values operator+(I slots) const { return {slot + slots}; }
    template <class I> __device__ void operator+=(I slots) { slot += slots; }

    // The value, or 0; see Reader.
    __device__ T once(const Reader &reader, bool exists = true) const {
        return reader.once(slot, exists);
    }
    __device__ T cached(const Reader &reader, bool exists = true) const {
        return reader.cached(slot, exists);
    }
    __device__ T plain() const { return widen(*slot); }

    // A kernel that reads only through the rest can also read coded values; see coded.cuh. `visit`
    // gives it the accessor, `fetch` starts loading the slots that are place(i) ahead of that, and
    // `decode` gives their values.
    __device__ void begin() const {}

    template <bool MasksFill, class Use> __device__ void visit(Use use) const { use(*this); }

    template <int N, class Place, class Exists>
    __device__ void fetch(Raw (&raw)[N], const Reader &reader, Place place, Exists exists) const {
#pragma unroll
        for (int i = 0; i < N; i++) {
            raw[i] = (*this + place(i)).once(reader, exists(i));
        }
    }

    template <int N, class Place>
    __device__ void decode(T (&values)[N], const Raw (&raw)[N], Place /*place*/) const {
#pragma unroll
        for (int i = 0; i < N; i++) {
            values[i] = raw[i];
        }
    }

    __device__ void prefetch() const { spt::prefetch(slot); }
};

// The places of a lane's slots, where a warp reads whole rows of them.
struct WarpSteps {
    __device__ ptrdiff_t operator()(int i) const { return ptrdiff_t{i} * WARP; }
};

} // namespace spt

#endif
