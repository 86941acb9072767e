! All that takes Fortran arrays of one type. The including module gives that type by an IMPLICIT
! statement, and its name in C as VALUE_TYPE.

public :: spt_matrix, callback

interface spt_matrix
  module procedure matrix_i32, matrix_i64, matrix_i64_i32
end interface

include 'calls.inc'

! Copies x only if it is not contiguous. With a CONTIGUOUS dummy, gfortran 12 would copy every
! assumed-shape array, and crash on an absent one.
subroutine take(x, found)
  target :: x(..); intent(in) :: x
  type(operand), intent(out), target :: found
  pointer :: values(:)
  integer(c_int64_t) :: extents(rank(x)), length

  extents = shape(x, c_int64_t)
  found%value_type = VALUE_TYPE
  found%location = SPT_HOST
  found%rows = product(extents(:min(rank(x), 1)))
  found%cols = product(extents(2:))
  length = found%rows*found%cols
  if (length <= 0 .or. is_contiguous(x)) then
    found%address = address_of(x)
    return
  end if
  allocate (found%copy(length*VALUE_WORDS(VALUE_TYPE)))
  found%address = c_loc(found%copy)
  call c_f_pointer(found%address, values, [length])
  select rank (x)
  rank (1); values = x
  rank (2); values = reshape(x, [length])
  rank (3); values = reshape(x, [length])
  rank (4); values = reshape(x, [length])
  rank default; found%fault = ' has more than 4 dimensions, and must then be contiguous'
  end select
end subroutine

subroutine put_back(found, x)
  type(operand), intent(in), target :: found
  target :: x(..); intent(inout) :: x
  pointer :: values(:)
  integer(c_int64_t) :: extents(rank(x)) ! also types x before SELECT RANK, as gfortran 12 needs

  if (.not. allocated(found%copy)) return
  extents = shape(x, c_int64_t)
  call c_f_pointer(found%address, values, [product(extents)])
  select rank (x)
  rank (1); x = values
  rank (2); x = reshape(values, shape(x))
  rank (3); x = reshape(values, shape(x))
  rank (4); x = reshape(values, shape(x))
  end select
end subroutine

! Without `cols`, the matrix is square.
type(spt_matrix) function matrix_i32(row_ptr, col_idx, values, cols) result(a)
  integer(c_int32_t), intent(in), contiguous, target :: row_ptr(:), col_idx(:)
  target :: values(:); contiguous :: values; intent(in) :: values
  integer, intent(in), optional :: cols

  call copy_matrix(a, row_ptr, col_idx, values, SPT_I32, VALUE_TYPE, cols)
end function

type(spt_matrix) function matrix_i64(row_ptr, col_idx, values, cols) result(a)
  integer(c_int64_t), intent(in), contiguous, target :: row_ptr(:), col_idx(:)
  target :: values(:); contiguous :: values; intent(in) :: values
  integer, intent(in), optional :: cols

  call copy_matrix(a, row_ptr, col_idx, values, SPT_I64, VALUE_TYPE, cols)
end function

type(spt_matrix) function matrix_i64_i32(row_ptr, col_idx, values, cols) result(a)
  integer(c_int64_t), intent(in), contiguous, target :: row_ptr(:)
  integer(c_int32_t), intent(in), contiguous, target :: col_idx(:)
  target :: values(:); contiguous :: values; intent(in) :: values
  integer, intent(in), optional :: cols

  call copy_matrix(a, row_ptr, col_idx, values, SPT_I64_I32, VALUE_TYPE, cols)
end function

! The interface of a callback. An interface block would not see the IMPLICIT statement.
subroutine identity(x, y, stat)
  dimension :: x(:), y(:); intent(in) :: x; intent(out) :: y
  integer, intent(out) :: stat

  y = x
  stat = 0
end subroutine

type(spt_callback) function callback(apply)
  procedure(identity) :: apply

  callback%bridge = c_funloc(bridge)
  callback%apply = c_funloc(apply)
  callback%value_type = VALUE_TYPE
end function

recursive integer(c_int) function bridge(user, from, to) bind(C, name='')
  type(c_ptr), value :: user, from, to
  type(spt_callback), pointer :: self
  procedure(identity), pointer :: apply
  pointer :: x(:), y(:)
  integer :: stat

  call c_f_pointer(user, self)
  call c_f_procpointer(self%apply, apply)
  call c_f_pointer(from, x, [self%rows])
  call c_f_pointer(to, y, [self%rows])
  call apply(x, y, stat)
  bridge = merge(0, 1, stat == 0)
end function
