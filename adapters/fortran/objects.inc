! Contexts, matrices, plans and solvers: the calls that take no arrays of values.

type, extends(object) :: spt_context
end type

type, extends(object) :: spt_plan
end type

! Has copies of Fortran arrays, since those may be temporaries; else `csr` has the addresses.
type :: spt_matrix
  type(spt_csr) :: csr
  integer(c_int32_t), allocatable :: row_ptr(:), col_idx(:), values(:)
  type(checks) :: check
end type

interface spt_matrix
  module procedure matrix_at
end interface

! C calls `bridge` with this record's address, and that calls `apply` with arrays.
type :: spt_callback
  type(c_funptr) :: bridge = c_null_funptr, apply = c_null_funptr
  integer(c_int) :: value_type = 0, location = SPT_HOST
  integer(c_int64_t) :: rows = 0
end type

abstract interface
  ! .true. stops the solve.
  logical function monitor_function(iteration, residual)
    import
    integer, intent(in) :: iteration
    real(c_double), intent(in) :: residual
  end function
end interface

type :: callbacks
  type(spt_callback) :: multiply, precondition
  procedure(monitor_function), pointer, nopass :: monitor => null()
end type

type, extends(object) :: spt_solver
  type(callbacks), pointer :: calls => null() ! stays in place when the solver is assigned
  integer(c_int64_t) :: eigenvalues = 1
end type

type :: spt_solver_report
  integer :: outcome = SPT_SOLVE_NOT_CONVERGED
  character(:), allocatable :: reason, product, preconditioner, fallback
  integer(c_int64_t) :: iterations = 0, products = 0
  real(c_double) :: rhs_norm = 0, tolerance = 0, true_residual = 0
  real(c_double), allocatable :: residuals(:), elapsed_us(:) ! (0:iterations); empty before a solve
end type

contains

! Contexts

subroutine spt_context_create(context, device, stat, errmsg)
  type(spt_context), intent(out) :: context
  character(*), intent(in), optional :: device
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  character(:), allocatable :: name

  name = 'cpu'
  if (present(device)) name = trim(device)
  check%status = c_context_create(context%handle, name//c_null_char)
  context%on_gpu = name /= 'cpu'
  call finish(check, stat, errmsg)
end subroutine

function spt_context_device(context) result(text)
  type(spt_context), intent(in) :: context
  character(:), allocatable :: text

  call copy_text(c_context_device(context%handle), text)
end function

subroutine spt_context_set_stream(context, stream, stat, errmsg)
  type(spt_context), intent(in) :: context
  type(c_ptr), intent(in) :: stream
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check

  check%status = c_context_set_stream(context%handle, stream)
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_context_set_threads(context, threads, stat, errmsg)
  type(spt_context), intent(in) :: context
  integer, intent(in) :: threads
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check

  check%status = c_context_set_threads(context%handle, int(threads, c_int))
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_context_load_profile(context, path, stat, errmsg)
  type(spt_context), intent(in) :: context
  character(*), intent(in) :: path
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check

  check%status = c_context_load_profile(context%handle, trim(path)//c_null_char)
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_context_destroy(context)
  type(spt_context), intent(inout) :: context

  call c_context_destroy(context%handle)
  context%object = object()
end subroutine

! Matrices

type(spt_matrix) function matrix_at(csr) result(a)
  type(spt_csr), intent(in) :: csr

  a%csr = csr
end function

subroutine copy_matrix(a, row_ptr, col_idx, values, index_type, value_type, cols)
  type(spt_matrix), intent(out) :: a
  type(*), intent(in), target :: row_ptr(..), col_idx(..), values(..)
  integer(c_int), intent(in) :: index_type, value_type
  integer, intent(in), optional :: cols
  integer(c_int64_t) :: rows, nnz

  rows = size(row_ptr, kind=c_int64_t) - 1
  nnz = size(values, kind=c_int64_t)
  a%csr = spt_csr(rows, rows, nnz, value_type=value_type, index_type=index_type, location=SPT_HOST)
  if (present(cols)) a%csr%cols = cols
  if (rows < 0) call refuse(a%check, 'row_ptr is empty, and must have rows + 1 elements')
  call expect_size(a%check, 'col_idx', size(col_idx, kind=c_int64_t), nnz)
  if (a%check%status /= SPT_OK) return
  call copy(address_of(row_ptr), (rows + 1)*merge(1, 2, index_type == SPT_I32), a%row_ptr)
  call copy(address_of(col_idx), nnz*merge(2, 1, index_type == SPT_I64), a%col_idx)
  call copy(address_of(values), nnz*VALUE_WORDS(value_type), a%values)
contains
  subroutine copy(address, count, words)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: count
    integer(c_int32_t), allocatable, intent(out) :: words(:)
    integer(c_int32_t), pointer, contiguous :: source(:)
    integer :: failed

    call c_f_pointer(address, source, [count])
    allocate (words, source=source, stat=failed)
    if (failed /= 0) a%check = checks(status=SPT_ERROR_MEMORY, message='no room to copy the matrix')
  end subroutine
end subroutine

! What all that is made from a matrix begins with. `name` keeps the variant's letters.
subroutine prepare(made, context, a, options, variant, check, csr, chosen, name)
  type(object), intent(out) :: made
  type(spt_context), intent(in) :: context
  type(spt_matrix), intent(in), target :: a
  type(spt_options), intent(in), optional :: options
  character(*), intent(in), optional :: variant
  type(checks), intent(out) :: check
  type(spt_csr), intent(out) :: csr
  type(spt_options), intent(out) :: chosen
  character(:, c_char), allocatable, intent(out), target :: name

  check = checks_for(context%object, 'context')
  if (a%check%status /= SPT_OK) check = a%check
  csr = a%csr
  if (check%status == SPT_OK .and. allocated(a%row_ptr)) then
    csr%row_ptr = address_of(a%row_ptr)
    csr%col_idx = address_of(a%col_idx)
    csr%values = address_of(a%values)
  end if
  if (present(options)) chosen = options
  chosen%size = c_sizeof(chosen)
  if (present(variant)) then
    name = trim(variant)//c_null_char
    chosen%variant = c_loc(name)
  end if
  if (chosen%scalar_location /= SPT_HOST) then
    call refuse(check, 'scalar_location must be SPT_HOST in Fortran')
  end if
  if (any(csr%value_type == [SPT_F16, SPT_BF16])) then
    call refuse(check, 'the matrix is of a half type, which the Fortran module does not take')
  end if
  made = object(c_null_ptr, context%on_gpu, csr%value_type, csr%rows, csr%cols, csr%nnz)
  if (chosen%transpose /= SPT_NO_TRANSPOSE) then
    made%rows = csr%cols
    made%cols = csr%rows
  end if
end subroutine

! Plans

subroutine spt_plan_create(plan, context, a, options, variant, stat, errmsg)
  type(spt_plan), intent(out) :: plan
  type(spt_context), intent(in) :: context
  type(spt_matrix), intent(in), target :: a
  type(spt_options), intent(in), optional :: options
  character(*), intent(in), optional :: variant
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(spt_csr) :: csr
  type(spt_options) :: chosen
  character(:, c_char), allocatable, target :: letters

  call prepare(plan%object, context, a, options, variant, check, csr, chosen, letters)
  if (check%status == SPT_OK) then
    check%status = c_plan_create(plan%handle, context%handle, csr, chosen)
  end if
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_plan_create_inverse(plan, context, a, solve, options, variant, stat, errmsg)
  type(spt_plan), intent(out) :: plan
  type(spt_context), intent(in) :: context
  type(spt_matrix), intent(in), target :: a
  type(spt_inverse_options), intent(in), optional :: solve
  type(spt_options), intent(in), optional :: options
  character(*), intent(in), optional :: variant
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(spt_csr) :: csr
  type(spt_options) :: chosen
  type(spt_inverse_options) :: how
  character(:, c_char), allocatable, target :: letters

  call prepare(plan%object, context, a, options, variant, check, csr, chosen, letters)
  if (present(solve)) how = solve
  how%size = c_sizeof(how)
  if (check%status == SPT_OK) then
    check%status = c_plan_create_inverse(plan%handle, context%handle, csr, how, chosen)
  end if
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_plan_create_preconditioner(plan, context, a, name, options, stat, errmsg)
  type(spt_plan), intent(out) :: plan
  type(spt_context), intent(in) :: context
  type(spt_matrix), intent(in), target :: a
  character(*), intent(in) :: name
  type(spt_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(spt_csr) :: csr
  type(spt_options) :: chosen
  character(:, c_char), allocatable, target :: letters

  call prepare(plan%object, context, a, options, check=check, csr=csr, chosen=chosen, name=letters)
  if (check%status == SPT_OK) then
    check%status = c_plan_create_preconditioner(plan%handle, context%handle, csr, &
                                                trim(name)//c_null_char, chosen)
  end if
  call finish(check, stat, errmsg)
end subroutine

function spt_plan_variant(plan) result(text)
  type(spt_plan), intent(in) :: plan
  character(:), allocatable :: text

  call copy_text(c_plan_variant(plan%handle), text)
end function

function spt_plan_source(plan) result(text)
  type(spt_plan), intent(in) :: plan
  character(:), allocatable :: text

  call copy_text(c_plan_source(plan%handle), text)
end function

integer(c_int64_t) function spt_plan_bytes(plan)
  type(spt_plan), intent(in) :: plan

  spt_plan_bytes = c_plan_bytes(plan%handle)
end function

subroutine spt_plan_save_profile(plan, path, stat, errmsg)
  type(spt_plan), intent(in) :: plan
  character(*), intent(in) :: path
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check

  check%status = c_plan_save_profile(plan%handle, trim(path)//c_null_char)
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_plan_destroy(plan)
  type(spt_plan), intent(inout) :: plan

  call c_plan_destroy(plan%handle)
  plan%object = object()
end subroutine

! Solvers

recursive integer(c_int) function call_monitor(user, iteration, residual) bind(C, name='')
  type(c_ptr), value :: user
  integer(c_int64_t), value :: iteration
  real(c_double), value :: residual
  type(callbacks), pointer :: calls

  call c_f_pointer(user, calls)
  call_monitor = merge(1, 0, calls%monitor(int(iteration), residual))
end function

! Gives the solver its callbacks, and `chosen` their addresses.
subroutine connect(solver, settings, precondition, monitor, check, chosen)
  type(spt_solver), intent(inout) :: solver
  type(spt_solver_options), intent(in), optional :: settings
  type(spt_callback), intent(in), optional :: precondition
  procedure(monitor_function), optional :: monitor
  type(checks), intent(inout) :: check
  type(spt_solver_options), intent(out) :: chosen

  allocate (solver%calls)
  if (present(settings)) chosen = settings
  chosen%size = c_sizeof(chosen)
  solver%eigenvalues = max(chosen%eigenvalues, 1)
  if (present(precondition)) then
    call expect_callback(check, 'precondition', precondition, solver%object)
    solver%calls%precondition = precondition
    solver%calls%precondition%rows = solver%rows
    chosen%precondition = precondition%bridge
    chosen%precondition_user = c_loc(solver%calls%precondition)
  end if
  if (present(monitor)) then
    solver%calls%monitor => monitor
    chosen%monitor = c_funloc(call_monitor)
    chosen%monitor_user = c_loc(solver%calls)
  end if
end subroutine

subroutine spt_solver_create(solver, context, a, settings, preconditioner, precondition, monitor, &
                             options, variant, stat, errmsg)
  type(spt_solver), intent(out) :: solver
  type(spt_context), intent(in) :: context
  type(spt_matrix), intent(in), target :: a
  type(spt_solver_options), intent(in), optional :: settings
  character(*), intent(in), optional :: preconditioner, variant
  type(spt_callback), intent(in), optional :: precondition
  procedure(monitor_function), optional :: monitor
  type(spt_options), intent(in), optional :: options
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(spt_csr) :: csr
  type(spt_options) :: chosen
  type(spt_solver_options) :: how
  character(:, c_char), allocatable, target :: letters, name

  call prepare(solver%object, context, a, options, variant, check, csr, chosen, letters)
  call connect(solver, settings, precondition, monitor, check, how)
  if (present(preconditioner)) then
    name = trim(preconditioner)//c_null_char
    how%preconditioner = c_loc(name)
  end if
  if (check%status == SPT_OK) then
    check%status = c_solver_create(solver%handle, context%handle, csr, how, chosen)
  end if
  if (check%status /= SPT_OK) deallocate (solver%calls)
  call finish(check, stat, errmsg)
end subroutine

subroutine spt_solver_create_matrix_free(solver, context, rows, multiply, settings, precondition, &
                                         monitor, stat, errmsg)
  type(spt_solver), intent(out) :: solver
  type(spt_context), intent(in) :: context
  integer, intent(in) :: rows
  type(spt_callback), intent(in) :: multiply
  type(spt_solver_options), intent(in), optional :: settings
  type(spt_callback), intent(in), optional :: precondition
  procedure(monitor_function), optional :: monitor
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(spt_solver_options) :: how

  check = checks_for(context%object, 'context')
  solver%object = object(c_null_ptr, context%on_gpu, multiply%value_type, rows, rows, 0)
  call expect_callback(check, 'multiply', multiply, solver%object)
  call connect(solver, settings, precondition, monitor, check, how)
  solver%calls%multiply = multiply
  solver%calls%multiply%rows = rows
  if (check%status == SPT_OK) then
    check%status = c_solver_create_matrix_free(solver%handle, context%handle, &
      solver%rows, multiply%value_type, multiply%bridge, c_loc(solver%calls%multiply), how)
  end if
  if (check%status /= SPT_OK) deallocate (solver%calls)
  call finish(check, stat, errmsg)
end subroutine

subroutine expect_callback(check, name, callback, solver)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  type(spt_callback), intent(in) :: callback
  type(object), intent(in) :: solver

  call expect_type(check, name, callback%value_type, solver%value_type)
  if (solver%on_gpu .and. callback%location == SPT_HOST) then
    call refuse(check, name//' takes host arrays, and the context is a GPU''s; '// &
                'use spt_callback_array')
  end if
end subroutine

recursive subroutine find_eigenpairs(solver, check, eigenvalues, x0, x)
  type(spt_solver), intent(in) :: solver
  type(checks), intent(inout) :: check
  real(c_double), intent(inout) :: eigenvalues(:)
  type(operand), intent(in) :: x0, x
  type(c_dense), allocatable :: guess ! unallocated, it is absent, which C sees as NULL

  call expect_size(check, 'eigenvalues', size(eigenvalues, kind=c_int64_t), solver%eigenvalues)
  if (check%status /= SPT_OK) return
  if (x0%value_type /= 0) guess = dense_of(x0)
  check%status = c_solver_eigenpairs(solver%handle, guess, eigenvalues, dense_of(x))
end subroutine

subroutine spt_solver_set_tolerances(solver, rtol, atol, max_iterations, stat, errmsg)
  type(spt_solver), intent(in) :: solver
  real(c_double), intent(in) :: rtol, atol
  integer, intent(in) :: max_iterations
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check

  check%status = c_solver_set_tolerances(solver%handle, rtol, atol, int(max_iterations, c_int))
  call finish(check, stat, errmsg)
end subroutine

type(spt_solver_report) function spt_solver_last_report(solver) result(report)
  type(spt_solver), intent(in) :: solver
  type(c_solver_report), target :: none
  type(c_solver_report), pointer :: last

  none = c_solver_report(SPT_SOLVE_NOT_CONVERGED, c_null_ptr, c_null_ptr, c_null_ptr, c_null_ptr, &
                         0, 0, 0, 0, 0, c_null_ptr, c_null_ptr)
  last => none
  if (c_associated(solver%handle)) call c_f_pointer(c_solver_last_report(solver%handle), last)
  report%outcome = last%outcome
  report%iterations = last%iterations
  report%products = last%products
  report%rhs_norm = last%rhs_norm
  report%tolerance = last%tolerance
  report%true_residual = last%true_residual
  call copy_text(last%reason, report%reason)
  call copy_text(last%product, report%product)
  call copy_text(last%preconditioner, report%preconditioner)
  call copy_text(last%fallback, report%fallback)
  call copy_history(last%residuals, report%residuals)
  call copy_history(last%elapsed_us, report%elapsed_us)
contains
  subroutine copy_history(address, history)
    type(c_ptr), intent(in) :: address
    real(c_double), allocatable, intent(out) :: history(:)
    real(c_double), pointer :: source(:)

    if (c_associated(address)) then
      call c_f_pointer(address, source, [last%iterations + 1])
      allocate (history(0:last%iterations), source=source)
    else
      allocate (history(0))
    end if
  end subroutine
end function

integer(c_int64_t) function spt_solver_bytes(solver)
  type(spt_solver), intent(in) :: solver

  spt_solver_bytes = c_solver_bytes(solver%handle)
end function

subroutine spt_solver_destroy(solver)
  type(spt_solver), intent(inout) :: solver

  call c_solver_destroy(solver%handle)
  solver%object = object()
  if (associated(solver%calls)) deallocate (solver%calls)
end subroutine
