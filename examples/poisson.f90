! Solves a Poisson problem on a square by preconditioned conjugate gradients, and checks the answer.
!
!     gfortran $(pkg-config --variable=fortran sparsetune) poisson.f90 \
!         $(pkg-config --libs sparsetune)
program poisson
  use, intrinsic :: iso_fortran_env, only: real64
  use sparsetune
  implicit none
  integer, parameter :: side = 40, n = side*side
  real(real64), parameter :: angle = acos(-1.0_real64)/(side + 1)
  integer :: row_ptr(n + 1), col_idx(5*n), nnz, i, j
  real(real64) :: values(5*n), expected(side, side), f(side, side), u(side, side), error
  type(spt_context) :: context
  type(spt_solver) :: solver
  type(spt_solver_report) :: report

  nnz = 0
  row_ptr(1) = 1
  do j = 1, side
    do i = 1, side
      call couple(i, j - 1, -1)
      call couple(i - 1, j, -1)
      call couple(i, j, 4)
      call couple(i + 1, j, -1)
      call couple(i, j + 1, -1)
      row_ptr(node(i, j) + 1) = nnz + 1
      ! A product of sines is an eigenvector of this stencil.
      expected(i, j) = sin(i*angle)*sin(2*j*angle)
    end do
  end do
  f = (4 - 2*cos(angle) - 2*cos(2*angle))*expected

  ! Without stat=, a call that fails stops the program with its message.
  call spt_context_create(context, 'cpu')
  call spt_solver_create(solver, context, spt_matrix(row_ptr, col_idx(:nnz), values(:nnz)), &
                         spt_solver_options(rtol=1e-10_real64), preconditioner='ic0')
  call spt_solver_solve(solver, f, u)
  report = spt_solver_last_report(solver)
  call spt_solver_destroy(solver)
  call spt_context_destroy(context)

  error = maxval(abs(u - expected))
  print '(i0, " iterations with ", a, ", error ", es7.1)', report%iterations, &
    report%preconditioner, error
  if (.not. error < 1e-8_real64) error stop 'the solution is wrong'

contains

  integer function node(i, j)
    integer, intent(in) :: i, j

    node = i + (j - 1)*side
  end function

  ! Adds an entry to the present row, unless (i, j) is on the boundary.
  subroutine couple(i, j, weight)
    integer, intent(in) :: i, j, weight

    if (min(i, j) < 1 .or. max(i, j) > side) return
    nnz = nnz + 1
    col_idx(nnz) = node(i, j)
    values(nnz) = weight
  end subroutine
end program
