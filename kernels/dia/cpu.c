#include "kernels/dia/cpu.h"

#include "kernels/common/row_epilogue.h"

/* Threads share out strips of rows, whose sums stay in registers. Every diagonal is a stream, so
 * none may be asked for as far ahead as a single one is. */
enum { DIA_STRIP_VECTORS = 8, DIA_AHEAD_BYTES = 1024 };

#define SPT_BODY "kernels/dia/cpu_body.h"
#include "kernels/common/each_isa.h"

spt_status spt_dia_run_cpu(spt_instance *instance, const spt_operands *operands) {
    spt_run_parts(instance, operands, spt_cpu_threads(instance), SPT_BEST(multiply, instance));
    return SPT_OK;
}
