! The calls that take arrays of values, written once for all types. The including module gives the
! arrays' type by an IMPLICIT statement, and has `take` and `put_back`.

private
public :: spt_spmv, spt_spmv_fused, spt_spmm, spt_plan_solve, spt_plan_update_values
public :: spt_solver_solve, spt_solver_eigenpairs, spt_solver_update_values
public :: spt_vec_dot, spt_vec_dotc, spt_vec_nrm2, spt_vec_asum, spt_vec_amax
public :: spt_vec_scal, spt_vec_axy, spt_vec_axpby, spt_vec_axpbypcz

interface spt_spmv; module procedure spmv; end interface
interface spt_spmv_fused; module procedure spmv_fused; end interface
interface spt_spmm; module procedure spmm; end interface
interface spt_plan_solve; module procedure plan_solve; end interface
interface spt_plan_update_values; module procedure plan_update_values; end interface
interface spt_solver_solve; module procedure solver_solve; end interface
interface spt_solver_eigenpairs; module procedure solver_eigenpairs; end interface
interface spt_solver_update_values; module procedure solver_update_values; end interface
interface spt_vec_dot; module procedure vec_dot; end interface
interface spt_vec_dotc; module procedure vec_dotc; end interface
interface spt_vec_nrm2; module procedure vec_nrm2; end interface
interface spt_vec_asum; module procedure vec_asum; end interface
interface spt_vec_amax; module procedure vec_amax; end interface
interface spt_vec_scal; module procedure vec_scal; end interface
interface spt_vec_axy; module procedure vec_axy; end interface
interface spt_vec_axpby; module procedure vec_axpby; end interface
interface spt_vec_axpbypcz; module procedure vec_axpbypcz; end interface

contains

! An absent x leaves `found` with a null address.
subroutine accept(check, name, x, found, length)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  target :: x(..); intent(in) :: x; optional :: x
  type(operand), intent(out), target :: found
  integer(c_int64_t), intent(in), optional :: length

  if (.not. present(x)) return
  call take(x, found)
  call expect(check, name, found, length)
end subroutine

! y = alpha op(A) x + beta y
subroutine spmv(plan, x, y, alpha, beta, stat, errmsg)
  type(spt_plan), intent(in) :: plan
  target :: x(..), y(..); intent(in) :: x; intent(inout) :: y
  class(*), intent(in), optional :: alpha, beta
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(operand), target :: o(2)
  type(scalar) :: s(2)

  check = checks_for(plan%object, 'plan')
  call accept(check, 'x', x, o(1), plan%cols)
  call accept(check, 'y', y, o(2), plan%rows)
  s(1) = scalar_of(check, 'alpha', alpha, 1)
  s(2) = scalar_of(check, 'beta', beta, 0)
  if (check%status == SPT_OK) then
    check%status = c_spmv(plan%handle, s(1), o(1)%address, s(2), o(2)%address)
  end if
  call put_back(o(2), y)
  call finish(check, stat, errmsg)
end subroutine

! y = diagonal (alpha op(A) x + beta b) + gamma u + delta v, and then dot = dotc(w, y).
! An absent b or w is y. The scalar of a vector that is present defaults to 1.
subroutine spmv_fused(plan, x, y, alpha, beta, b, diagonal, gamma, u, delta, v, w, dot, stat, &
                      errmsg)
  type(spt_plan), intent(in) :: plan
  target :: x(..), y(..), b(..), diagonal(..), u(..), v(..), w(..)
  intent(in) :: x, b, diagonal, u, v, w; intent(inout) :: y; optional :: b, diagonal, u, v, w
  class(*), intent(in), optional :: alpha, beta, gamma, delta
  class(*), intent(inout), optional, target :: dot
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(operand), target :: o(7)
  type(scalar), target :: s(4)
  type(c_epilogue) :: terms

  check = checks_for(plan%object, 'plan')
  call accept(check, 'x', x, o(1), plan%cols)
  call accept(check, 'y', y, o(2), plan%rows)
  s(1) = scalar_of(check, 'alpha', alpha, 1)
  s(2) = scalar_of(check, 'beta', beta, merge(1, 0, present(b)))
  s(3) = scalar_of(check, 'gamma', gamma, 1)
  s(4) = scalar_of(check, 'delta', delta, 1)
  call accept(check, 'b', b, o(3), plan%rows)
  call accept(check, 'diagonal', diagonal, o(4), plan%rows)
  call accept(check, 'u', u, o(5), plan%rows)
  call accept(check, 'v', v, o(6), plan%rows)
  call accept(check, 'w', w, o(7), plan%rows)
  terms = c_epilogue(c_sizeof(terms), b=o(3)%address, diagonal=o(4)%address, u=o(5)%address, &
                     v=o(6)%address, w=o(7)%address)
  if (present(gamma) .or. present(u)) terms%gamma = c_loc(s(3))
  if (present(delta) .or. present(v)) terms%delta = c_loc(s(4))
  if (present(dot)) terms%dot = result_address(check, 'dot', dot, check%value_type)
  if (present(dot) .and. .not. present(w)) terms%w = o(2)%address
  if (check%status == SPT_OK) then
    check%status = c_spmv_fused(plan%handle, s(1), o(1)%address, s(2), o(2)%address, terms)
  end if
  call put_back(o(2), y)
  call finish(check, stat, errmsg)
end subroutine

! C = alpha op(A) op(B) + beta C
subroutine spmm(plan, b, c, alpha, beta, op_b, stat, errmsg)
  type(spt_plan), intent(in) :: plan
  target :: b(..), c(..); intent(in) :: b; intent(inout) :: c
  class(*), intent(in), optional :: alpha, beta
  integer(c_int), intent(in), optional :: op_b
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(operand), target :: o(2)
  type(scalar) :: s(2)
  integer(c_int) :: op

  check = checks_for(plan%object, 'plan')
  call accept(check, 'b', b, o(1))
  call accept(check, 'c', c, o(2))
  s(1) = scalar_of(check, 'alpha', alpha, 1)
  s(2) = scalar_of(check, 'beta', beta, 0)
  op = SPT_NO_TRANSPOSE
  if (present(op_b)) op = op_b
  if (check%status == SPT_OK) then
    check%status = c_spmm(plan%handle, s(1), op, dense_of(o(1)), s(2), dense_of(o(2)))
  end if
  call put_back(o(2), c)
  call finish(check, stat, errmsg)
end subroutine

! x = alpha M^-1 b, for a vector or for each column of a block
subroutine plan_solve(plan, b, x, alpha, stat, errmsg)
  type(spt_plan), intent(in) :: plan
  target :: b(..), x(..); intent(in) :: b; intent(inout) :: x
  class(*), intent(in), optional :: alpha
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(operand), target :: rhs, solution
  type(scalar) :: s

  check = checks_for(plan%object, 'plan')
  call take(b, rhs)
  call take(x, solution)
  s = scalar_of(check, 'alpha', alpha, 1)
  if (rhs%rows == plan%rows .and. rhs%cols /= 1) then
    call expect(check, 'b', rhs)
    call expect(check, 'x', solution)
    if (check%status == SPT_OK) then
      check%status = c_plan_solve_dense(plan%handle, s, dense_of(rhs), dense_of(solution))
    end if
  else
    call expect(check, 'b', rhs, plan%rows)
    call expect(check, 'x', solution, plan%rows)
    if (check%status == SPT_OK) then
      check%status = c_plan_solve(plan%handle, s, rhs%address, solution%address)
    end if
  end if
  call put_back(solution, x)
  call finish(check, stat, errmsg)
end subroutine

subroutine plan_update_values(plan, values, stat, errmsg)
  type(spt_plan), intent(in) :: plan
  target :: values(..); intent(in) :: values
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o

  call take(values, o)
  call update_values(plan%object, 'plan', c_plan_update_values, o, stat, errmsg)
end subroutine

subroutine solver_update_values(solver, values, stat, errmsg)
  type(spt_solver), intent(in) :: solver
  target :: values(..); intent(in) :: values
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o

  call take(values, o)
  call update_values(solver%object, 'solver', c_solver_update_values, o, stat, errmsg)
end subroutine

! Starts from x if `guess` is true, and else from zeros. A callback may solve with another solver.
recursive subroutine solver_solve(solver, b, x, guess, stat, errmsg)
  type(spt_solver), intent(in) :: solver
  target :: b(..), x(..); intent(in) :: b; intent(inout) :: x
  logical, intent(in), optional :: guess
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(operand), target :: o(2)
  type(c_ptr) :: start

  check = checks_for(solver%object, 'solver')
  call accept(check, 'b', b, o(1), solver%rows)
  call accept(check, 'x', x, o(2), solver%rows)
  start = c_null_ptr
  if (present(guess)) start = merge(o(2)%address, c_null_ptr, guess)
  if (check%status == SPT_OK) then
    check%status = c_solver_solve(solver%handle, o(1)%address, start, o(2)%address)
  end if
  call put_back(o(2), x)
  call finish(check, stat, errmsg)
end subroutine

! The k lowest eigenvalues, and their vectors. The guess x0 has up to k columns.
recursive subroutine solver_eigenpairs(solver, eigenvalues, x, x0, stat, errmsg)
  type(spt_solver), intent(in) :: solver
  real(c_double), intent(inout) :: eigenvalues(:)
  target :: x(..), x0(..); intent(inout) :: x; intent(in) :: x0; optional :: x0
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(operand), target :: o(2)

  check = checks_for(solver%object, 'solver')
  call accept(check, 'x0', x0, o(1))
  call accept(check, 'x', x, o(2))
  call find_eigenpairs(solver, check, eigenvalues, o(1), o(2))
  call put_back(o(2), x)
  call finish(check, stat, errmsg)
end subroutine

! Vector operations

subroutine vec_dot(context, x, y, result, stat, errmsg)
  type(spt_context), intent(in) :: context
  target :: x(..), y(..); intent(in) :: x, y
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o(2)

  call take(x, o(1))
  call take(y, o(2))
  call inner_product(context%object, c_vec_dot, o(1), o(2), result, stat, errmsg)
end subroutine

subroutine vec_dotc(context, x, y, result, stat, errmsg)
  type(spt_context), intent(in) :: context
  target :: x(..), y(..); intent(in) :: x, y
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o(2)

  call take(x, o(1))
  call take(y, o(2))
  call inner_product(context%object, c_vec_dotc, o(1), o(2), result, stat, errmsg)
end subroutine

subroutine vec_nrm2(context, x, result, stat, errmsg)
  type(spt_context), intent(in) :: context
  target :: x(..); intent(in) :: x
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o

  call take(x, o)
  call norm(context%object, c_vec_nrm2, o, result, stat, errmsg)
end subroutine

subroutine vec_asum(context, x, result, stat, errmsg)
  type(spt_context), intent(in) :: context
  target :: x(..); intent(in) :: x
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o

  call take(x, o)
  call norm(context%object, c_vec_asum, o, result, stat, errmsg)
end subroutine

subroutine vec_amax(context, x, result, stat, errmsg)
  type(spt_context), intent(in) :: context
  target :: x(..); intent(in) :: x
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(operand), target :: o

  call take(x, o)
  call norm(context%object, c_vec_amax, o, result, stat, errmsg)
end subroutine

! y = alpha x
subroutine vec_scal(context, alpha, x, y, stat, errmsg)
  type(spt_context), intent(in) :: context
  class(*), intent(in) :: alpha
  target :: x(..), y(..); intent(in) :: x; intent(inout) :: y
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(c_vectors) :: form
  type(operand), target :: o(2)
  type(scalar) :: s

  call take(x, o(1))
  call begin_vectors(context%object, o(1), check, form)
  call accept(check, 'y', y, o(2), form%length)
  s = scalar_of(check, 'alpha', alpha, 1)
  if (check%status == SPT_OK) then
    check%status = c_vec_scal(context%handle, form, s, o(1)%address, o(2)%address)
  end if
  call put_back(o(2), y)
  call finish(check, stat, errmsg)
end subroutine

! z = alpha x y, elementwise
subroutine vec_axy(context, alpha, x, y, z, stat, errmsg)
  type(spt_context), intent(in) :: context
  class(*), intent(in) :: alpha
  target :: x(..), y(..), z(..); intent(in) :: x, y; intent(inout) :: z
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(c_vectors) :: form
  type(operand), target :: o(3)
  type(scalar) :: s

  call take(x, o(1))
  call begin_vectors(context%object, o(1), check, form)
  call accept(check, 'y', y, o(2), form%length)
  call accept(check, 'z', z, o(3), form%length)
  s = scalar_of(check, 'alpha', alpha, 1)
  if (check%status == SPT_OK) then
    check%status = c_vec_axy(context%handle, form, s, o(1)%address, o(2)%address, o(3)%address)
  end if
  call put_back(o(3), z)
  call finish(check, stat, errmsg)
end subroutine

! z = alpha x + beta y
subroutine vec_axpby(context, alpha, x, beta, y, z, stat, errmsg)
  type(spt_context), intent(in) :: context
  class(*), intent(in) :: alpha, beta
  target :: x(..), y(..), z(..); intent(in) :: x, y; intent(inout) :: z
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(c_vectors) :: form
  type(operand), target :: o(3)
  type(scalar) :: s(2)

  call take(x, o(1))
  call begin_vectors(context%object, o(1), check, form)
  call accept(check, 'y', y, o(2), form%length)
  call accept(check, 'z', z, o(3), form%length)
  s(1) = scalar_of(check, 'alpha', alpha, 1)
  s(2) = scalar_of(check, 'beta', beta, 1)
  if (check%status == SPT_OK) then
    check%status = c_vec_axpby(context%handle, form, s(1), o(1)%address, s(2), o(2)%address, &
                               o(3)%address)
  end if
  call put_back(o(3), z)
  call finish(check, stat, errmsg)
end subroutine

! w = alpha x + beta y + gamma z
subroutine vec_axpbypcz(context, alpha, x, beta, y, gamma, z, w, stat, errmsg)
  type(spt_context), intent(in) :: context
  class(*), intent(in) :: alpha, beta, gamma
  target :: x(..), y(..), z(..), w(..)
  intent(in) :: x, y, z; intent(inout) :: w
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(c_vectors) :: form
  type(operand), target :: o(4)
  type(scalar) :: s(3)

  call take(x, o(1))
  call begin_vectors(context%object, o(1), check, form)
  call accept(check, 'y', y, o(2), form%length)
  call accept(check, 'z', z, o(3), form%length)
  call accept(check, 'w', w, o(4), form%length)
  s(1) = scalar_of(check, 'alpha', alpha, 1)
  s(2) = scalar_of(check, 'beta', beta, 1)
  s(3) = scalar_of(check, 'gamma', gamma, 1)
  if (check%status == SPT_OK) then
    check%status = c_vec_axpbypcz(context%handle, form, s(1), o(1)%address, s(2), o(2)%address, &
                                  s(3), o(3)%address, o(4)%address)
  end if
  call put_back(o(4), w)
  call finish(check, stat, errmsg)
end subroutine
