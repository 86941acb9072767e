! The C functions, and the structs that users never see. c_NAME stands for spt_NAME.

type, bind(C) :: c_dense
  integer(c_int64_t) :: rows, cols, ld
  type(c_ptr) :: values
  integer(c_int) :: order
end type

type, bind(C) :: c_epilogue
  integer(c_size_t) :: size = 0
  type(c_ptr) :: b = c_null_ptr, diagonal = c_null_ptr, gamma = c_null_ptr, u = c_null_ptr
  type(c_ptr) :: delta = c_null_ptr, v = c_null_ptr, w = c_null_ptr, dot = c_null_ptr
end type

type, bind(C) :: c_vectors
  integer(c_int) :: value_type
  integer(c_int64_t) :: length, count, pitch
  integer(c_int) :: scalar_location
end type

type, bind(C) :: c_solver_report
  integer(c_int) :: outcome
  type(c_ptr) :: reason, product, preconditioner, fallback
  integer(c_int64_t) :: iterations, products
  real(c_double) :: rhs_norm, tolerance, true_residual
  type(c_ptr) :: residuals, elapsed_us
end type

! A number of any value type, as C reads it.
type, bind(C) :: scalar
  integer(c_int64_t) :: bits(2)
end type

abstract interface
  type(c_ptr) function get_text(handle) bind(C)
    import
    type(c_ptr), value :: handle
  end function

  integer(c_int64_t) function get_bytes(handle) bind(C)
    import
    type(c_ptr), value :: handle
  end function

  subroutine destroy(handle) bind(C)
    import
    type(c_ptr), value :: handle
  end subroutine

  integer(c_int) function use_file(handle, path) bind(C)
    import
    type(c_ptr), value :: handle
    character(kind=c_char), intent(in) :: path(*)
  end function

  integer(c_int) function update(handle, values, location) bind(C)
    import
    type(c_ptr), value :: handle, values
    integer(c_int), value :: location
  end function

  integer(c_int) function reduce_one(context, shape, x, result) bind(C)
    import
    type(c_ptr), value :: context, x, result
    type(c_vectors), intent(in) :: shape
  end function

  integer(c_int) function reduce_two(context, shape, x, y, result) bind(C)
    import
    type(c_ptr), value :: context, x, y, result
    type(c_vectors), intent(in) :: shape
  end function
end interface

procedure(get_text), bind(C, name='spt_context_device') :: c_context_device
procedure(get_text), bind(C, name='spt_plan_variant') :: c_plan_variant
procedure(get_text), bind(C, name='spt_plan_source') :: c_plan_source
procedure(get_bytes), bind(C, name='spt_plan_bytes') :: c_plan_bytes
procedure(get_bytes), bind(C, name='spt_solver_bytes') :: c_solver_bytes
procedure(destroy), bind(C, name='spt_context_destroy') :: c_context_destroy
procedure(destroy), bind(C, name='spt_plan_destroy') :: c_plan_destroy
procedure(destroy), bind(C, name='spt_solver_destroy') :: c_solver_destroy
procedure(use_file), bind(C, name='spt_context_load_profile') :: c_context_load_profile
procedure(use_file), bind(C, name='spt_plan_save_profile') :: c_plan_save_profile
procedure(update), bind(C, name='spt_plan_update_values') :: c_plan_update_values
procedure(update), bind(C, name='spt_solver_update_values') :: c_solver_update_values
procedure(reduce_one), bind(C, name='spt_vec_nrm2') :: c_vec_nrm2
procedure(reduce_one), bind(C, name='spt_vec_asum') :: c_vec_asum
procedure(reduce_one), bind(C, name='spt_vec_amax') :: c_vec_amax
procedure(reduce_two), bind(C, name='spt_vec_dot') :: c_vec_dot
procedure(reduce_two), bind(C, name='spt_vec_dotc') :: c_vec_dotc

interface
  integer(c_size_t) function strlen(text) bind(C, name='strlen')
    import
    type(c_ptr), value :: text
  end function

  type(c_ptr) function c_last_error() bind(C, name='spt_last_error')
    import
  end function

  integer(c_int) function c_context_create(context, device) bind(C, name='spt_context_create')
    import
    type(c_ptr), intent(out) :: context
    character(kind=c_char), intent(in) :: device(*)
  end function

  integer(c_int) function c_context_set_stream(context, stream) &
    bind(C, name='spt_context_set_stream')
    import
    type(c_ptr), value :: context, stream
  end function

  integer(c_int) function c_context_set_threads(context, threads) &
    bind(C, name='spt_context_set_threads')
    import
    type(c_ptr), value :: context
    integer(c_int), value :: threads
  end function

  integer(c_int) function c_plan_create(plan, context, matrix, options) &
    bind(C, name='spt_plan_create')
    import
    type(c_ptr), intent(out) :: plan
    type(c_ptr), value :: context
    type(spt_csr), intent(in) :: matrix
    type(spt_options), intent(in) :: options
  end function

  integer(c_int) function c_plan_create_inverse(plan, context, matrix, solve, options) &
    bind(C, name='spt_plan_create_inverse')
    import
    type(c_ptr), intent(out) :: plan
    type(c_ptr), value :: context
    type(spt_csr), intent(in) :: matrix
    type(spt_inverse_options), intent(in) :: solve
    type(spt_options), intent(in) :: options
  end function

  integer(c_int) function c_plan_create_preconditioner(plan, context, matrix, name, options) &
    bind(C, name='spt_plan_create_preconditioner')
    import
    type(c_ptr), intent(out) :: plan
    type(c_ptr), value :: context
    type(spt_csr), intent(in) :: matrix
    character(kind=c_char), intent(in) :: name(*)
    type(spt_options), intent(in) :: options
  end function

  integer(c_int) function c_spmv(plan, alpha, x, beta, y) bind(C, name='spt_spmv')
    import
    type(c_ptr), value :: plan, x, y
    type(scalar), intent(in) :: alpha, beta
  end function

  integer(c_int) function c_spmv_fused(plan, alpha, x, beta, y, epilogue) &
    bind(C, name='spt_spmv_fused')
    import
    type(c_ptr), value :: plan, x, y
    type(scalar), intent(in) :: alpha, beta
    type(c_epilogue), intent(in) :: epilogue
  end function

  integer(c_int) function c_spmm(plan, alpha, op_b, b, beta, c) bind(C, name='spt_spmm')
    import
    type(c_ptr), value :: plan
    type(scalar), intent(in) :: alpha, beta
    integer(c_int), value :: op_b
    type(c_dense), intent(in) :: b, c
  end function

  integer(c_int) function c_plan_solve(plan, alpha, b, x) bind(C, name='spt_plan_solve')
    import
    type(c_ptr), value :: plan, b, x
    type(scalar), intent(in) :: alpha
  end function

  integer(c_int) function c_plan_solve_dense(plan, alpha, b, x) bind(C, name='spt_plan_solve_dense')
    import
    type(c_ptr), value :: plan
    type(scalar), intent(in) :: alpha
    type(c_dense), intent(in) :: b, x
  end function

  integer(c_int) function c_solver_create(solver, context, matrix, settings, options) &
    bind(C, name='spt_solver_create')
    import
    type(c_ptr), intent(out) :: solver
    type(c_ptr), value :: context
    type(spt_csr), intent(in) :: matrix
    type(spt_solver_options), intent(in) :: settings
    type(spt_options), intent(in) :: options
  end function

  integer(c_int) function c_solver_create_matrix_free(solver, context, rows, value_type, multiply, &
    user, settings) bind(C, name='spt_solver_create_matrix_free')
    import
    type(c_ptr), intent(out) :: solver
    type(c_ptr), value :: context, user
    integer(c_int64_t), value :: rows
    integer(c_int), value :: value_type
    type(c_funptr), value :: multiply
    type(spt_solver_options), intent(in) :: settings
  end function

  integer(c_int) function c_solver_solve(solver, b, x0, x) bind(C, name='spt_solver_solve')
    import
    type(c_ptr), value :: solver, b, x0, x
  end function

  integer(c_int) function c_solver_eigenpairs(solver, x0, eigenvalues, x) &
    bind(C, name='spt_solver_eigenpairs')
    import
    type(c_ptr), value :: solver
    type(c_dense), intent(in), optional :: x0
    real(c_double), intent(inout) :: eigenvalues(*)
    type(c_dense), intent(in) :: x
  end function

  type(c_ptr) function c_solver_last_report(solver) bind(C, name='spt_solver_last_report')
    import
    type(c_ptr), value :: solver
  end function

  integer(c_int) function c_solver_set_tolerances(solver, rtol, atol, max_iterations) &
    bind(C, name='spt_solver_set_tolerances')
    import
    type(c_ptr), value :: solver
    real(c_double), value :: rtol, atol
    integer(c_int), value :: max_iterations
  end function

  integer(c_int) function c_vec_scal(context, shape, alpha, x, y) bind(C, name='spt_vec_scal')
    import
    type(c_ptr), value :: context, x, y
    type(c_vectors), intent(in) :: shape
    type(scalar), intent(in) :: alpha
  end function

  integer(c_int) function c_vec_axy(context, shape, alpha, x, y, z) bind(C, name='spt_vec_axy')
    import
    type(c_ptr), value :: context, x, y, z
    type(c_vectors), intent(in) :: shape
    type(scalar), intent(in) :: alpha
  end function

  integer(c_int) function c_vec_axpby(context, shape, alpha, x, beta, y, z) &
    bind(C, name='spt_vec_axpby')
    import
    type(c_ptr), value :: context, x, y, z
    type(c_vectors), intent(in) :: shape
    type(scalar), intent(in) :: alpha, beta
  end function

  integer(c_int) function c_vec_axpbypcz(context, shape, alpha, x, beta, y, gamma, z, w) &
    bind(C, name='spt_vec_axpbypcz')
    import
    type(c_ptr), value :: context, x, y, z, w
    type(c_vectors), intent(in) :: shape
    type(scalar), intent(in) :: alpha, beta, gamma
  end function
end interface
