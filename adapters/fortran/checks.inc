! Checking a call's arguments, and reporting its failure. C sees only addresses, so the kinds and
! sizes of arrays are checked here.

character(*), parameter :: TYPE_NAMES(4) = [character(17) :: 'real(c_float)', 'real(c_double)', &
                                            'complex(c_float)', 'complex(c_double)']
integer, parameter :: VALUE_WORDS(4) = [1, 2, 2, 4] ! of 32 bits

! An array argument. One of a higher rank has all but its first dimension in `cols`.
type :: operand
  type(c_ptr) :: address = c_null_ptr
  integer(c_int) :: value_type = 0, location = SPT_DEVICE
  integer(c_int64_t) :: rows = 0, cols = 0
  integer(c_int32_t), allocatable :: copy(:) ! of a section, which `address` then points to
  character(:), allocatable :: fault
end type

! What the arguments of one call must be, and its first failure.
type :: checks
  integer(c_int) :: value_type = 0
  logical :: on_gpu = .false.
  integer(c_int) :: status = SPT_OK
  character(:), allocatable :: message
end type

! `value_type`, `rows`, `cols` and `nnz` are those of a plan's op(A), or of a solver's matrix. nnz
! counts the values that were given.
type :: object
  type(c_ptr) :: handle = c_null_ptr
  logical :: on_gpu = .false.
  integer(c_int) :: value_type = 0
  integer(c_int64_t) :: rows = 0, cols = 0, nnz = 0
end type

! Lends its address to empty arrays, which have none.
complex(c_double), target :: nothing

contains

! Of a contiguous array.
type(c_ptr) function address_of(x)
  type(*), intent(in), target :: x(..)

  address_of = c_loc(nothing)
  if (size(x, kind=c_int64_t) /= 0) address_of = c_loc(x)
end function

subroutine copy_text(address, text)
  type(c_ptr), intent(in) :: address
  character(:), allocatable, intent(out) :: text
  character(kind=c_char), pointer :: letters(:)

  text = ''
  if (.not. c_associated(address)) return
  call c_f_pointer(address, letters, [strlen(address)])
  text = transfer(letters, repeat(' ', size(letters)))
end subroutine

subroutine refuse(check, message)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: message

  if (check%status /= SPT_OK) return
  check%status = SPT_ERROR_INVALID
  check%message = message
end subroutine

! As in ALLOCATE, a failure without `stat` stops the program, and a success leaves `errmsg` alone.
subroutine finish(check, stat, errmsg)
  type(checks), intent(inout) :: check
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg

  if (present(stat)) stat = check%status
  if (check%status == SPT_OK) return
  if (.not. allocated(check%message)) call copy_text(c_last_error(), check%message)
  if (.not. present(stat)) error stop 'sparsetune: '//check%message
  if (present(errmsg)) errmsg = check%message
end subroutine

type(checks) function checks_for(self, name) result(check)
  type(object), intent(in) :: self
  character(*), intent(in) :: name

  check%value_type = self%value_type
  check%on_gpu = self%on_gpu
  if (.not. c_associated(self%handle)) then
    call refuse(check, 'the '//name//' has not been created, or has been destroyed')
  end if
end function

subroutine expect_type(check, name, found, wanted)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  integer(c_int), intent(in) :: found, wanted

  if (check%status /= SPT_OK) return
  if (found < 1 .or. found > size(TYPE_NAMES)) then
    call refuse(check, name//' is not real or complex, of the kind c_float or c_double')
  else if (found /= wanted) then
    call refuse(check, name//' is '//trim(TYPE_NAMES(found))//', and must be '// &
                trim(TYPE_NAMES(wanted)))
  end if
end subroutine

subroutine expect_size(check, name, found, wanted)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  integer(c_int64_t), intent(in) :: found, wanted
  character(100) :: sizes

  if (found < 0) then
    call refuse(check, name//' has no known size; pass a section of an assumed-size array')
  else if (found /= wanted) then
    write (sizes, '(" has ", i0, " elements, and must have ", i0)') found, wanted
    call refuse(check, name//trim(sizes))
  end if
end subroutine

! An array that the device reads or writes. Without `length`, the library checks its shape.
subroutine expect(check, name, x, length)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  type(operand), intent(in) :: x
  integer(c_int64_t), intent(in), optional :: length

  if (allocated(x%fault)) call refuse(check, name//x%fault)
  call expect_type(check, name, x%value_type, check%value_type)
  if (present(length)) call expect_size(check, name, x%rows*x%cols, length)
  if (check%on_gpu .and. x%location == SPT_HOST) then
    call refuse(check, name//' is a host array, and the context is a GPU''s; pass an spt_array')
  end if
end subroutine

type(c_dense) function dense_of(x)
  type(operand), intent(in) :: x

  dense_of = c_dense(x%rows, x%cols, x%rows, x%address, SPT_COL_MAJOR)
end function

! Converts any number to the call's value type. An absent one is `default`.
type(scalar) function scalar_of(check, name, given, default)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  class(*), intent(in), optional :: given
  integer, intent(in) :: default
  complex(c_double) :: number

  number = default
  if (present(given)) then
    select type (given)
    type is (integer(c_int32_t)); number = given
    type is (integer(c_int64_t)); number = real(given, c_double)
    type is (real(c_float)); number = given
    type is (real(c_double)); number = given
    type is (complex(c_float)); number = given
    type is (complex(c_double)); number = given
    class default; call refuse(check, name//' is not a number of a kind that C has')
    end select
  end if
  if (abs(aimag(number)) > 0 .and. any(check%value_type == [SPT_F32, SPT_F64])) then
    call refuse(check, name//' has an imaginary part, and the arrays are real')
  end if
  ! A real number is laid out as the start of a complex one.
  if (any(check%value_type == [SPT_F32, SPT_C64])) then
    scalar_of%bits = transfer(cmplx(number, kind=c_float), 0_c_int64_t)
  else
    scalar_of%bits = transfer(number, scalar_of%bits)
  end if
end function

! Where C writes a result of the given value type.
type(c_ptr) function result_address(check, name, variable, value_type) result(address)
  type(checks), intent(inout) :: check
  character(*), intent(in) :: name
  class(*), intent(inout), target :: variable
  integer(c_int), intent(in) :: value_type
  integer(c_int) :: found

  select type (variable)
  type is (real(c_float)); found = SPT_F32; address = c_loc(variable)
  type is (real(c_double)); found = SPT_F64; address = c_loc(variable)
  type is (complex(c_float)); found = SPT_C64; address = c_loc(variable)
  type is (complex(c_double)); found = SPT_C128; address = c_loc(variable)
  class default; found = 0; address = c_null_ptr
  end select
  call expect_type(check, name, found, value_type)
end function

! The first vector of a vector operation sets the type and length of the others.
subroutine begin_vectors(context, x, check, form)
  type(object), intent(in) :: context
  type(operand), intent(in) :: x
  type(checks), intent(out) :: check
  type(c_vectors), intent(out) :: form

  check = checks_for(context, 'context')
  check%value_type = x%value_type
  form = c_vectors(x%value_type, x%rows*x%cols, 1, 0, SPT_HOST)
  call expect(check, 'x', x, form%length)
end subroutine

subroutine inner_product(context, reduce, x, y, result, stat, errmsg)
  type(object), intent(in) :: context
  procedure(reduce_two) :: reduce
  type(operand), intent(in) :: x, y
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(c_vectors) :: form
  type(c_ptr) :: to

  call begin_vectors(context, x, check, form)
  call expect(check, 'y', y, form%length)
  to = result_address(check, 'result', result, x%value_type)
  if (check%status == SPT_OK) check%status = reduce(context%handle, form, x%address, y%address, to)
  call finish(check, stat, errmsg)
end subroutine

subroutine norm(context, reduce, x, result, stat, errmsg)
  type(object), intent(in) :: context
  procedure(reduce_one) :: reduce
  type(operand), intent(in) :: x
  class(*), intent(inout), target :: result
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check
  type(c_vectors) :: form
  type(c_ptr) :: to

  call begin_vectors(context, x, check, form)
  to = result_address(check, 'result', result, &
                      merge(SPT_F32, SPT_F64, any(x%value_type == [SPT_F32, SPT_C64])))
  if (check%status == SPT_OK) check%status = reduce(context%handle, form, x%address, to)
  call finish(check, stat, errmsg)
end subroutine

! Unlike vectors, new values may be on the host of a GPU.
subroutine update_values(self, name, write_values, values, stat, errmsg)
  type(object), intent(in) :: self
  character(*), intent(in) :: name
  procedure(update) :: write_values
  type(operand), intent(in) :: values
  integer, intent(out), optional :: stat
  character(*), intent(inout), optional :: errmsg
  type(checks) :: check

  check = checks_for(self, name)
  check%on_gpu = .false.
  call expect(check, 'values', values, self%nnz)
  if (check%status == SPT_OK) then
    check%status = write_values(self%handle, values%address, values%location)
  end if
  call finish(check, stat, errmsg)
end subroutine
