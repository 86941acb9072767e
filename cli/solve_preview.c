#include "cli/solve_preview.h"

#include "kernels/operations/sptrsv.h"
#include "runtime/api/handles.h"
#include "runtime/selector/options.h"

static spt_status save_times(const spt_request *request, spt_measurements *measurements,
                             const char *path) {
    const spt_problem *problem = &request->spec.problem;
    const spt_arguments_text arguments = spt_arguments_format(problem->op, &problem->arguments);
    const spt_profile_entry entry = {.fingerprint = request->explanation->fingerprint,
                                     .device = problem->device->model,
                                     .op = problem->op->name,
                                     .op_args = arguments.text,
                                     .precision = spt_value_type_name(problem->matrix.type),
                                     .threads = problem->device->processors,
                                     .by_loop = true,
                                     .matrix = "",
                                     .candidates = measurements->timed,
                                     .count = measurements->count};
    return path != NULL && entry.count > 0 ? spt_profile_save_entry(&entry, path) : SPT_OK;
}

spt_status cli_preview_solve(spt_context *context, const spt_matrix *matrix, const spt_task *task,
                             const spt_options *options, const char *save, spt_preview *preview) {
    spt_device *device = context->device;
    *preview = (spt_preview){.device = device->model, .type = task->type};
    SPT_CHECK(device->kind == SPT_CPU, SPT_ERROR_INVALID,
              "sptrsv has no kernels for a GPU; use --device cpu");
    SPT_TRY(spt_check_square(matrix));
    spt_request request = {.spec = spt_options_spec(options, device),
                           .options = *options,
                           .explanation = &preview->explanation,
                           .extras = &context->extras};
    spt_problem *problem = &request.spec.problem;
    problem->op = task->op;
    problem->arguments = task->arguments;
    SPT_TRY(spt_matrix_upload(device, matrix, task->type, &problem->matrix));
    spt_choice choice = {0};
    spt_status status = spt_choose(&request, context->profile, &choice);
    if (status == SPT_OK) {
        preview->variant = spt_variant_format(&choice.op->variant);
        preview->source = choice.source;
        preview->bytes = spt_operator_footprint(choice.op).bytes;
        status = save_times(&request, &choice.measurements, save);
    }
    spt_operator_destroy(choice.op);
    spt_matrix_release(device, &problem->matrix);
    return status;
}
