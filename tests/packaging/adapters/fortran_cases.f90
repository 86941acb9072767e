! The Fortran module against MATMUL and the other intrinsics. `fortran_cases NAME` runs one case.
module cases
  use, intrinsic :: iso_c_binding
  use sparsetune
  implicit none
  integer, parameter :: sp = c_float, dp = c_double, i8 = c_int64_t

  ! Small whole numbers, so that products are exact. `wide` is 3 x 4, and `square` is tridiagonal
  ! and positive definite.
  real(dp), parameter :: wide(3, 4) = reshape([1, 0, 4, 2, 0, 0, 0, 3, 5, 0, 0, 6], [3, 4])
  integer, parameter :: wide_ptr(4) = [1, 3, 4, 7], wide_idx(6) = [1, 2, 3, 1, 3, 4]
  real(dp), parameter :: wide_values(6) = [1, 2, 3, 4, 5, 6]
  real(dp), parameter :: square(3, 3) = reshape([4, 1, 0, 1, 8, 2, 0, 2, 16], [3, 3])
  integer, parameter :: square_ptr(4) = [1, 3, 6, 8], square_idx(7) = [1, 2, 1, 2, 3, 2, 3]
  real(dp), parameter :: square_values(7) = [4, 1, 1, 8, 2, 2, 16]
  real(dp), parameter :: x4(4) = [1, 10, 100, 1000], x3(3) = [3, -5, 7]

  type(spt_context) :: context
  type(spt_plan) :: plan
  type(spt_solver) :: solver, inner
  integer :: stat, heard = 0
  character(300) :: errmsg = ''

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) error stop 'wrong: '//what
  end subroutine

  subroutine refused(words)
    character(*), intent(in) :: words

    call expect(stat /= SPT_OK .and. index(errmsg, words) > 0, words//', but: '//trim(errmsg))
    errmsg = ''
  end subroutine

  logical function near(x, y)
    real(dp), intent(in) :: x(:), y(:)

    near = all(abs(x - y) < 1e-6_dp)
  end function

  type(spt_matrix) function wide_matrix()
    wide_matrix = spt_matrix(wide_ptr, wide_idx, wide_values, cols=4)
  end function

  type(spt_matrix) function square_matrix()
    square_matrix = spt_matrix(square_ptr, square_idx, square_values)
  end function

  subroutine kinds()
    complex(dp), parameter :: z = (1, 2), alpha = (0, 3)
    real(sp) :: s(3)
    complex(sp) :: c(3)
    complex(dp) :: w(3)

    call spt_plan_create(plan, context, spt_matrix(wide_ptr, wide_idx, real(wide_values, sp), 4))
    s = 1
    call spt_spmv(plan, real(x4, sp), s, alpha=0.5_dp, beta=2_i8)
    call expect(all(s == matmul(wide, x4)/2 + 2), 'f32')
    call spt_plan_destroy(plan)

    call spt_plan_create(plan, context, spt_matrix(int(wide_ptr, i8), int(wide_idx, i8), &
                                                   cmplx(z*wide_values, kind=sp), 4))
    call spt_spmv(plan, cmplx(x4, kind=sp), c, alpha)
    call expect(all(c == alpha*z*matmul(wide, x4)), 'c64')
    call spt_plan_destroy(plan)

    call spt_plan_create(plan, context, spt_matrix(int(wide_ptr, i8), wide_idx, z*wide_values, 4))
    call spt_spmv(plan, z*x4, w, cmplx(alpha, kind=sp))
    call expect(all(w == alpha*z*z*matmul(wide, x4)), 'c128')
  end subroutine

  subroutine sections()
    type :: node
      integer :: col
      real(dp) :: u, v
    end type
    type(node) :: nodes(6)
    real(dp) :: grid(3, 3), long(8), cube(2, 3, 2), deep(2, 3, 1, 1, 1)

    nodes%col = wide_idx
    nodes%v = wide_values
    nodes%u = -1
    call spt_plan_create(plan, context, spt_matrix(wide_ptr, nodes%col, nodes%v, 4))
    long = 0
    long(8:1:-2) = x4
    grid = -1
    call spt_spmv(plan, long(8:1:-2), grid(2, :))
    call expect(all(grid(2, :) == matmul(wide, x4)) .and. all(grid(1:3:2, :) == -1), 'strides')
    call spt_spmv(plan, nodes(:4)%v, nodes(4:)%u, beta=1)
    call expect(all(nodes(4:)%u == matmul(wide, wide_values(:4)) - 1), 'components')
    call expect(all(nodes%v == wide_values) .and. all(nodes(:3)%u == -1), 'their neighbours')
    call spt_spmv(plan, reshape(x4, [2, 2]), grid(:, 1))
    call expect(all(grid(:, 1) == matmul(wide, x4)), 'a field as a vector')
    cube = -1
    cube(:, 1:3:2, 1) = reshape(x4, [2, 2])
    call spt_spmv(plan, cube(:, 1:3:2, 1:1), cube(2:2, :, 2:2))
    call expect(all(cube(2, :, 2) == matmul(wide, x4)) .and. all(cube(1, :, 2) == -1), 'rank 3')
    call spt_spmv(plan, x4, deep(1:1, :, :, :, :), stat=stat, errmsg=errmsg)
    call refused('y has more than 4 dimensions')
    call spt_plan_update_values(plan, nodes(6:1:-1)%v)
    call spt_spmv(plan, x4, grid(:, 1))
    call expect(all(grid(:, 1) == [56, 400, 1203]), 'new values')
  end subroutine

  subroutine blocks()
    real(dp) :: b(5, 2), c(4, 3), y(4)
    integer :: i

    b = reshape([(i, i=1, 10)], [5, 2])
    c = -1
    call spt_plan_create(plan, context, wide_matrix(), spt_options(dense_cols=2))
    call spt_spmm(plan, b(2:, :), c(:3, 1:3:2))
    call expect(all(c(:3, 1:3:2) == matmul(wide, b(2:, :))), 'a block')
    call expect(all(c(4, :) == -1) .and. all(c(:, 2) == -1), 'its gaps')
    call spt_spmm(plan, transpose(b(2:, :)), c(:3, 1:3:2), 2, 1, SPT_TRANSPOSE)
    call expect(all(c(:3, 1:3:2) == 3*matmul(wide, b(2:, :))), 'op_b')
    call spt_spmm(plan, b, c(:3, :2), stat=stat, errmsg=errmsg)
    call refused('op(B) is 5 x 2')
    call spt_plan_destroy(plan)

    call spt_plan_create(plan, context, wide_matrix(), spt_options(transpose=SPT_TRANSPOSE), &
                         'coo  ')
    call spt_spmv(plan, x3, y)
    call expect(all(y == matmul(x3, wide)) .and. plan%rows == 4, 'a transpose')
    call expect(index(spt_plan_variant(plan), 'coo') == 1, 'the variant')
    call expect(spt_plan_source(plan) == 'forced' .and. spt_plan_bytes(plan) > 0, 'the source')
  end subroutine

  subroutine forward(x, y, diagonal)
    real(dp), intent(in) :: x(:)
    real(dp), intent(inout) :: y(:)
    real(dp), intent(in), optional :: diagonal(:)

    call spt_spmv_fused(plan, x, y, diagonal=diagonal, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine epilogues()
    real(dp) :: y(3), dot, others(4, 3)
    integer :: i

    others = reshape([(i, i=1, 12)], [4, 3])
    call spt_plan_create(plan, context, wide_matrix())
    call spt_spmv_fused(plan, x4, y, alpha=-1, b=x3, dot=dot)
    call expect(all(y == x3 - matmul(wide, x4)) .and. dot == sum(y**2), 'a residual')
    call spt_spmv_fused(plan, x4, y, 2, 3, x3, others(1, :), 5, others(2, :), v=others(3, :), &
                        w=others(4, :), dot=dot)
    call expect(all(y == others(1, :)*(2*matmul(wide, x4) + 3*x3) + 5*others(2, :) + &
                    others(3, :)), 'every term')
    call expect(dot == dot_product(others(4, :), y), 'w')
    call forward(x4, y)
    call expect(stat == SPT_OK .and. all(y == matmul(wide, x4)), 'an absent argument')
    call forward(others(:, 1), others(2:, 1)) ! only C sees this, so neither was copied
    call refused('overlap')
    call forward(x4, y, x4)
    call refused('diagonal has 4 elements, and must have 3')
  end subroutine

  subroutine vectors()
    complex(sp), parameter :: p(2) = [(3, 4), (0, -12)], q(2) = [(1, 1), (2, 0)]
    complex(sp) :: z, r(2)
    real(sp) :: size
    real(dp) :: y(6), dot

    call spt_vec_dot(context, p, q, z)
    call expect(z == sum(p*q), 'dot')
    call spt_vec_dotc(context, p, q, z)
    call expect(z == dot_product(p, q), 'dotc')
    call spt_vec_nrm2(context, p, size)
    call expect(abs(size - 13) < 1e-5, 'nrm2')
    call spt_vec_asum(context, p, size)
    call expect(abs(size - 17) < 1e-5, 'asum')
    call spt_vec_amax(context, p, size)
    call expect(abs(size - 12) < 1e-5, 'amax')
    call spt_vec_scal(context, (0, 1), p, r)
    call expect(all(r == (0, 1)*p), 'scal')
    call spt_vec_axy(context, 2, p, q, r)
    call expect(all(r == 2*p*q), 'axy')
    call spt_vec_axpbypcz(context, 2, p, 3, q, 5, p*q, r)
    call expect(all(r == 2*p + 3*q + 5*p*q), 'axpbypcz')
    y = 1
    call spt_vec_axpby(context, 2, x3, -3, y(::2), y(::2))
    call expect(all(y(::2) == 2*x3 - 3) .and. all(y(2::2) == 1), 'axpby in place')
    call spt_vec_dot(context, y(:0), x3(:0), dot)
    call expect(dot == 0, 'no elements')
    call spt_vec_dot(context, x3, x4, dot, stat, errmsg)
    call refused('y has 4 elements, and must have 3')
    call spt_vec_nrm2(context, x3, size, stat, errmsg)
    call refused('result is real(c_float), and must be real(c_double)')
  end subroutine

  subroutine inverses()
    real(dp) :: upper(3, 3), x(3), both(3, 2)

    upper = square
    upper(2, 1) = 0
    upper(3, 2) = 0
    call spt_plan_create_inverse(plan, context, square_matrix(), &
                                 spt_inverse_options(triangle=SPT_UPPER_TRIANGLE))
    call spt_plan_solve(plan, matmul(upper, x3), x, alpha=2)
    call expect(near(x, 2*x3), 'a triangle')
    call spt_plan_destroy(plan)

    ! A tridiagonal matrix's incomplete factors are exact.
    call spt_plan_create_inverse(plan, context, square_matrix(), spt_inverse_options(kind=SPT_ILU))
    call spt_plan_solve(plan, matmul(square, wide(:, :2)), both)
    call expect(near([both], [wide(:, :2)]), 'a block')
    call spt_plan_solve(plan, both, x, stat=stat, errmsg=errmsg)
    call refused('X is 3 x 1')
    call spt_plan_destroy(plan)

    call spt_plan_create_preconditioner(plan, context, square_matrix(), 'jacobi   ')
    call spt_plan_update_values(plan, 2*square_values)
    call spt_plan_solve(plan, x3, x)
    call expect(near(x, x3/[8, 16, 32]), 'a preconditioner')
  end subroutine

  logical function listen(iteration, residual)
    integer, intent(in) :: iteration
    real(dp), intent(in) :: residual

    call expect(iteration == heard, 'the order of iterations')
    if (iteration == 0) call expect(near([residual], [norm2(x3)]), 'the first residual')
    heard = heard + 1
    listen = iteration == 1
  end function

  subroutine solvers()
    type(spt_solver_report) :: report
    real(dp) :: x(2, 3)

    call spt_solver_create(solver, context, square_matrix(), spt_solver_options(method=SPT_GMRES), &
                           'jacobi  ', variant='coo')
    report = spt_solver_last_report(solver)
    call expect(size(report%residuals) == 0 .and. index(report%product, 'coo') == 1, 'no solve')
    call spt_solver_solve(solver, matmul(square, x3), x(2, :))
    report = spt_solver_last_report(solver)
    call expect(near(x(2, :), x3) .and. report%outcome == SPT_SOLVE_CONVERGED, 'the solution')
    call expect(report%preconditioner == 'jacobi' .and. len(report%reason) == 0, 'the names')
    call expect(report%iterations == 3 .and. ubound(report%elapsed_us, 1) == 3, 'the count')
    call expect(near([report%residuals(0), report%rhs_norm], &
                     spread(norm2(matmul(square, x3)), 1, 2)), 'the norms')
    call spt_solver_update_values(solver, 2*square_values)
    call spt_solver_solve(solver, 2*matmul(square, x3), x(2, :), guess=.true.)
    report = spt_solver_last_report(solver)
    call expect(near(x(2, :), x3) .and. report%iterations == 0, 'a guess')
    call spt_solver_set_tolerances(solver, 1e-12_dp, 0.0_dp, 1)
    call spt_solver_solve(solver, x3, x(2, :), stat=stat, errmsg=errmsg)
    call expect(stat == SPT_ERROR_NOT_CONVERGED .and. spt_solver_bytes(solver) > 0, 'the status')
    call spt_solver_destroy(solver)

    call spt_solver_create(solver, context, square_matrix(), monitor=listen)
    call spt_solver_solve(solver, x3, x(1, :), stat=stat, errmsg=errmsg)
    call refused('monitor')
    call expect(heard == 2, 'the monitor')
  end subroutine

  ! The second difference on n points has the eigenvalues 2 - 2 cos(k pi / (n + 1)).
  subroutine eigenpairs()
    integer, parameter :: n = 20
    real(dp) :: x(n + 1, 2), lowest(4), angles(2)
    type(spt_solver_report) :: report
    integer :: i

    angles = [1, 2]*acos(-1.0_dp)/(n + 1)
    call spt_solver_create(solver, context, spt_matrix([1, (3*i, i=1, n - 1), 3*n - 1], &
      [1, (i + 1, i, i + 1, i=1, n - 1)], [2.0_dp, (-1.0_dp, -1.0_dp, 2.0_dp, i=1, n - 1)]), &
      spt_solver_options(method=SPT_LOBPCG, eigenvalues=2))
    call spt_solver_eigenpairs(solver, lowest(::2), x(:n, :))
    call expect(near(lowest(::2), 2 - 2*cos(angles)), 'the eigenvalues')
    call expect(near(x(:n, 2)/x(1, 2), sin([(i, i=1, n)]*angles(2))/sin(angles(2))), 'a vector')
    call spt_solver_eigenpairs(solver, lowest(:2), x(:n, :), x0=(x(:n, :)))
    report = spt_solver_last_report(solver)
    call expect(report%iterations <= 1, 'a guess')
    call spt_solver_eigenpairs(solver, lowest(:1), x(:n, :), stat=stat, errmsg=errmsg)
    call refused('eigenvalues has 1 elements, and must have 2')
  end subroutine

  subroutine multiply(x, y, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: y(:)
    integer, intent(out) :: stat

    y = matmul(square, x)
    stat = heard
  end subroutine

  subroutine invert(x, y, stat)
    type(spt_array), intent(in) :: x
    type(spt_array), intent(inout) :: y
    integer, intent(out) :: stat

    call spt_solver_solve(inner, x, y, stat=stat)
  end subroutine

  subroutine callbacks()
    type(spt_solver_report) :: report
    real(dp) :: x(3)

    call spt_solver_create(inner, context, square_matrix(), preconditioner='ic0')
    call spt_solver_create_matrix_free(solver, context, 3, spt_callback_f64(multiply), &
                                       precondition=spt_callback_array(invert, SPT_F64))
    call spt_solver_solve(solver, matmul(square, x3), x)
    report = spt_solver_last_report(solver)
    call expect(near(x, x3) .and. report%iterations == 1, 'an exact preconditioner')
    heard = 7
    call spt_solver_solve(solver, x3, x, stat=stat)
    call expect(stat == SPT_ERROR_INVALID, 'a callback that fails')
    call spt_solver_destroy(solver)
    call spt_solver_create(solver, context, square_matrix(), &
                           precondition=spt_callback_array(invert, SPT_C64), stat=stat, &
                           errmsg=errmsg)
    call refused('precondition is complex(c_float), and must be real(c_double)')
  end subroutine

  ! On a CPU, the device's memory is the host's.
  subroutine addresses()
    integer(c_int32_t), target :: row_ptr(4), col_idx(6)
    real(dp), target :: values(6), x(4), y(3)
    type(spt_array) :: at_y

    row_ptr = wide_ptr
    col_idx = wide_idx
    values = wide_values
    x = x4
    at_y = spt_array(c_loc(y), SPT_F64, 3)
    call spt_plan_create(plan, context, &
      spt_matrix(spt_csr(3, 4, 6, c_loc(row_ptr), c_loc(col_idx), c_loc(values), SPT_F64)))
    values = -values
    call spt_plan_update_values(plan, spt_array(c_loc(values), SPT_F64, 6))
    call spt_spmv(plan, spt_array(c_loc(x), SPT_F64, 4), at_y, 2)
    call expect(all(y == -2*matmul(wide, x4)), 'addresses')
    call spt_spmv(plan, spt_array(c_null_ptr, SPT_F64, 4), at_y, stat=stat, errmsg=errmsg)
    call refused('x is NULL')
    plan%on_gpu = .true. ! as a GPU's context makes it
    call spt_plan_update_values(plan, values)
    call spt_spmv(plan, x, y, stat=stat, errmsg=errmsg)
    call refused('x is a host array')
    call spt_plan_destroy(plan)
    call spt_plan_create(plan, context, &
      spt_matrix(spt_csr(3, 4, 6, c_loc(row_ptr), c_loc(col_idx), c_loc(values), SPT_F16)), &
      stat=stat, errmsg=errmsg)
    call refused('the matrix is of a half type')
    call spt_vec_scal(context, 2, spt_array(c_loc(x), SPT_BF16, 4), at_y, stat=stat, errmsg=errmsg)
    call refused('x is not real or complex')
  end subroutine

  subroutine multiply_assumed_size(x)
    real(dp), intent(in) :: x(*)
    real(dp) :: y(3)

    call spt_spmv(plan, x, y, stat=stat, errmsg=errmsg)
  end subroutine

  subroutine errors()
    type(spt_context) :: other
    type(spt_solver_report) :: report
    real(dp) :: y(3)
    real(sp) :: s(3)

    y = -1
    call spt_spmv(plan, x4, y, stat=stat, errmsg=errmsg)
    call refused('the plan has not been created')
    report = spt_solver_last_report(solver)
    call expect(len(spt_plan_variant(plan)//spt_context_device(other)//report%reason) == 0, 'none')
    call spt_context_create(other, 'abacus', stat, errmsg)
    call refused('abacus')
    call spt_context_load_profile(context, 'absent.json  ', stat, errmsg)
    call refused('absent.json')
    call spt_plan_create(plan, context, spt_matrix(wide_ptr, wide_idx(:5), wide_values, 4), &
                         stat=stat, errmsg=errmsg)
    call refused('col_idx has 5 elements, and must have 6')
    call spt_plan_create(plan, context, spt_matrix(wide_ptr, wide_idx(:5), wide_values(:5), 4), &
                         stat=stat, errmsg=errmsg)
    call refused('nnz')
    call spt_plan_create(plan, context, spt_matrix(wide_ptr(:0), wide_idx, wide_values), &
                         stat=stat, errmsg=errmsg)
    call refused('row_ptr is empty')
    call spt_plan_create(plan, context, spt_matrix(wide_ptr, wide_idx - 1, wide_values, 4), &
                         stat=stat, errmsg=errmsg)
    call refused('col_idx')

    call spt_plan_create(plan, context, wide_matrix())
    call spt_spmv(plan, x3, y, stat=stat, errmsg=errmsg)
    call refused('x has 3 elements, and must have 4')
    call spt_spmv(plan, x4, y(:2), stat=stat, errmsg=errmsg)
    call refused('y has 2 elements')
    call spt_spmv(plan, real(x4, sp), s, stat=stat, errmsg=errmsg)
    call refused('x is real(c_float), and must be real(c_double)')
    call spt_spmv(plan, x4, y, (0, 1), stat=stat, errmsg=errmsg)
    call refused('alpha has an imaginary part')
    call spt_spmv(plan, x4, y, beta='2', stat=stat, errmsg=errmsg)
    call refused('beta is not a number')
    call multiply_assumed_size(x4)
    call refused('x has no known size')
    call spt_plan_update_values(plan, x4, stat, errmsg)
    call refused('values has 4 elements, and must have 6')
    call spt_plan_save_profile(plan, 'profile.json', stat, errmsg)
    call refused('measured')
    call spt_context_set_threads(context, 1, stat, errmsg)
    call refused('plans')
    call spt_spmv(plan, x4, y, alpha=0, beta=1, stat=stat, errmsg=errmsg)
    call expect(stat == SPT_OK .and. errmsg == '' .and. all(y == -1), 'nothing was written')
  end subroutine

  subroutine empty()
    real(dp) :: y(2)

    y = 1
    call spt_plan_create(plan, context, spt_matrix([1, 1, 1], wide_idx(:0), x4(:0), cols=0))
    call spt_spmv(plan, x4(:0), y)
    call expect(all(y == 0), 'no entries')
  end subroutine
end module

program fortran_cases
  use cases
  implicit none
  character(20) :: name

  call get_command_argument(1, name)
  call spt_context_create(context)
  call spt_context_set_threads(context, 2)
  call spt_context_set_stream(context, c_null_ptr)
  call expect(spt_context_device(context) == 'cpu', 'the default device')
  select case (name)
  case ('kinds'); call kinds()
  case ('sections'); call sections()
  case ('blocks'); call blocks()
  case ('epilogues'); call epilogues()
  case ('vectors'); call vectors()
  case ('inverses'); call inverses()
  case ('solvers'); call solvers()
  case ('eigenpairs'); call eigenpairs()
  case ('callbacks'); call callbacks()
  case ('addresses'); call addresses()
  case ('errors'); call errors()
  case ('empty'); call empty()
  case ('no_stat'); call spt_plan_create(plan, context, wide_matrix(), variant='nonesuch')
  case default; error stop 'no such case'
  end select
  call spt_plan_destroy(plan)
  call spt_solver_destroy(solver)
  call spt_solver_destroy(inner)
  call spt_context_destroy(context)
end program
