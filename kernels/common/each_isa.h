/* Like each_type.h, but includes SPT_BODY for each instruction set too, and gives it simd.h.
 * SPT_BEST_COPY, in cpu.h, picks the copy to call. It has no include guard on purpose.
 * SPT_UP_TO_AVX2 leaves out AVX-512, for a body that would gain nothing by it.
 *
 * Only a body's own functions get the wider instructions, so the program still starts on any
 * processor. Keep parallel regions outside the body: not every compiler passes the target on. */
#include <string.h>

#include "kernels/common/cpu.h"

#define SPT_WITH_SIMD

#define ISA 0
#define WITH_ISA(name) name##_plain
#include "kernels/common/one_isa.h"

#ifdef __x86_64__
#include <immintrin.h>

SPT_BEGIN_TARGET("avx2,fma,popcnt")
#define ISA 2
#define WITH_ISA(name) name##_avx2
#include "kernels/common/one_isa.h"
SPT_END_TARGET

#ifndef SPT_UP_TO_AVX2
SPT_BEGIN_TARGET("avx2,fma,popcnt,avx512f,avx512vl,avx512dq,avx512bw")
#define ISA 512
#define WITH_ISA(name) name##_avx512
#include "kernels/common/one_isa.h"
SPT_END_TARGET
#endif
#endif

#undef SPT_WITH_SIMD
#undef SPT_BODY
