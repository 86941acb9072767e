// The accessors for coded values. A kernel reads the mode as it begins, and then takes its copy of
// the loop for that coding, or for plain values. With one copy that branched for each batch, the
// compiler moved registers after the loads, and so waited for them.
#ifndef SPT_KERNELS_CODES_CODED_CUH
#define SPT_KERNELS_CODES_CODED_CUH

#include "kernels/codes/gpu_codes.h"
#include "kernels/common/product.cuh"

namespace spt {

// The arrays of an spt_encoder that products read.
template <class T> struct CodeArrays {
    const void *codes;
    const T *dictionary;
    const int32_t *first_exception;
    const T *exceptions;
};

// Has the members of Values that work on batches.
template <class T, spt_coding Coding> struct Codes {
    static constexpr int PARTS = IS_COMPLEX<T> ? 2 : 1;
    static constexpr int BYTES = Coding == SPT_AS_F32     ? 4 * PARTS
                                 : Coding == SPT_AS_BF16  ? 2 * PARTS
                                 : Coding == SPT_CODES_16 ? 2
                                                          : 1;
    using Code = std::conditional_t<BYTES <= 2, std::conditional_t<BYTES == 1, uint8_t, uint16_t>,
                                    std::conditional_t<BYTES == 4, uint32_t, uint2>>;

    struct Raw {
        uint32_t words[(BYTES + 3) / 4];
    };

    CodeArrays<T> arrays;
    uint32_t slot;

    template <class I> __device__ Codes operator+(I slots) const {
        return {arrays, slot + static_cast<uint32_t>(slots)};
    }
    template <class I> __device__ void operator+=(I slots) { slot += static_cast<uint32_t>(slots); }

    template <int N, class Place, class Exists>
    __device__ void fetch(Raw (&raw)[N], const Reader &reader, Place place, Exists exists) const {
#pragma unroll
        for (int i = 0; i < N; i++) {
            raw[i] = {};
            reader.once_into(raw[i].words, code() + place(i), exists(i));
        }
    }

    template <int N, class Place>
    __device__ void decode(T (&values)[N], const Raw (&raw)[N], Place place) const {
        const uint32_t first_escape = spt_first_escape(Coding, BYTES);
        uint32_t greatest = 0;
#pragma unroll
        for (int i = 0; i < N; i++) {
            values[i] = value_of(raw[i].words);
            greatest = max(greatest, raw[i].words[0]);
        }
        // Each lane takes its own next exception, so a warp seldom goes round more than once.
        for (int end = N; greatest >= first_escape;) {
            int found = -1;
            uint32_t at = 0;
            uint32_t rank = 0;
            greatest = 0;
#pragma unroll
            for (int i = 0; i < N; i++) {
                if (raw[i].words[0] >= first_escape && i < end) {
                    greatest = found >= 0 ? first_escape : 0;
                    found = i;
                    at = static_cast<uint32_t>(place(i));
                    rank = raw[i].words[0] - first_escape;
                }
            }
            const int32_t first = read_only(arrays.first_exception + (slot + at) / SPT_CODE_GROUP);
            const T value = read_only(arrays.exceptions + (first + rank));
#pragma unroll
            for (int i = 0; i < N; i++) {
                values[i] = i == found ? value : values[i];
            }
            end = found;
        }
    }

  private:
    __device__ const Code *code() const { return static_cast<const Code *>(arrays.codes) + slot; }

    __device__ T value_of(const uint32_t *words) const {
        if constexpr (Coding == SPT_CODES_8 || Coding == SPT_CODES_16) {
            return read_only(arrays.dictionary + words[0]);
        } else if constexpr (PARTS == 1) {
            return __uint_as_float(Coding == SPT_AS_F32 ? words[0] : words[0] << 16);
        } else if constexpr (Coding == SPT_AS_F32) {
            return {__uint_as_float(words[0]), __uint_as_float(words[1])};
        } else {
            return {__uint_as_float(words[0] << 16), __uint_as_float(words[0] >> 16 << 16)};
        }
    }
};

// Likewise. Fill and slots that do not exist have the value too, and must meet an x of 0.
template <class T> struct OneValue {
    struct Raw {};

    T value;

    template <class I> __device__ OneValue operator+(I /*slots*/) const { return *this; }
    template <class I> __device__ void operator+=(I /*slots*/) {}

    template <class... Arguments> __device__ void fetch(const Arguments &.../*unused*/) const {}

    template <int N, class Place>
    __device__ void decode(T (&values)[N], const Raw (& /*raw*/)[N], Place /*place*/) const {
#pragma unroll
        for (T &one : values) {
            one = value;
        }
    }
};

// A Product's values, in whichever coding the last update left them.
template <class Types> struct CodedValues {
    using T = typename Types::Compute;
    static_assert(std::is_same_v<T, typename Types::Storage>);
    static constexpr bool IS_CODED = true;

    Values<Types> plain;
    CodeArrays<T> arrays;
    const int32_t *mode;
    int32_t coding;

    __device__ void begin() { coding = __ldg(mode); }

    // Calls `use` with the accessor for slot 0. `MasksFill` is as the format told its codes.
    template <bool MasksFill, class Use> __device__ void visit(Use use) const {
        if (coding == SPT_CODES_8) {
            use(Codes<T, SPT_CODES_8>{arrays, 0});
        } else if (coding == SPT_CODES_16) {
            use(Codes<T, SPT_CODES_16>{arrays, 0});
        } else if (coding == SPT_AS_BF16) {
            use(Codes<T, SPT_AS_BF16>{arrays, 0});
        } else if (MasksFill && coding == SPT_ONE_VALUE) {
            use(OneValue<T>{read_only(arrays.dictionary + SPT_FIRST_VALUE_CODE)});
        } else if (sizeof(T) > Codes<T, SPT_AS_F32>::BYTES && coding == SPT_AS_F32) {
            use(Codes<T, SPT_AS_F32>{arrays, 0});
        } else {
            use(plain);
        }
    }
};

template <class Types> using CodedProduct = Product<Types, CodedValues<Types>>;

// with_product, for a kernel that is compiled for both accessors.
template <class F>
spt_status with_any_product(const spt_instance *instance, const spt_operands *operands, F run) {
    const spt_gpu_codes *codes = spt_gpu_codes_of(instance);
    if (codes == nullptr) {
        return with_product(instance, operands, run);
    }
    return with_types(instance->types, [&](auto types) {
        using Types = decltype(types);
        using T = typename Types::Compute;
        const spt_encoder &e = codes->encoder;
        const CodedValues<Types> values{Values<Types>::at(instance->values.array),
                                        {e.codes, static_cast<const T *>(e.dictionary),
                                         e.first_exception, static_cast<const T *>(e.exceptions)},
                                        instance->compression.mode,
                                        SPT_NOT_CODED};
        return run(product_with<Types>(instance, operands, values,
                                       instance->values.slots * (codes->slot_bytes + 2)));
    });
}

} // namespace spt

#endif
