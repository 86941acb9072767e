/* Includes SPT_BODY once for each value type; see cpu.h. It has no include guard on purpose. */
#include "kernels/common/cpu.h"

#define value float
#define TYPED(name) name##_f32
#include "kernels/common/one_type.h"

#define value double
#define TYPED(name) name##_f64
#include "kernels/common/one_type.h"

#define value float _Complex
#define TYPED(name) name##_c64
#include "kernels/common/one_type.h"

#define value double _Complex
#define TYPED(name) name##_c128
#include "kernels/common/one_type.h"

#undef SPT_BODY
