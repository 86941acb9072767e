! The Fortran 2018 module `sparsetune`; see docs/adapters.md. Compile this file with your program,
! and link libsparsetune. The other modules here are its parts, and no interface for users.

module sparsetune_types
  use, intrinsic :: iso_c_binding
  implicit none
  include 'types.inc'

  ! A vector or a column-major block that is known by its address, such as one on a GPU.
  type :: spt_array
    type(c_ptr) :: address
    integer(c_int) :: value_type
    integer(c_int64_t) :: rows
    integer(c_int64_t) :: cols = 1
  end type
end module

module sparsetune_bindings
  use sparsetune_types
  implicit none
  include 'bindings.inc'
end module

module sparsetune_checks
  use sparsetune_bindings
  implicit none
  include 'checks.inc'
end module

module sparsetune_objects
  use sparsetune_checks
  implicit none
  include 'objects.inc'
end module

! Each type of array has its own specific procedures. With class(*) one set would do, but gfortran
! 12 passes a section such as nodes%u to that with the wrong address and stride.

module sparsetune_f32
  use sparsetune_objects
  implicit real(c_float) (b-d, u-z)
  integer(c_int), parameter :: VALUE_TYPE = SPT_F32
  include 'arrays.inc'
end module

module sparsetune_f64
  use sparsetune_objects
  implicit real(c_double) (b-d, u-z)
  integer(c_int), parameter :: VALUE_TYPE = SPT_F64
  include 'arrays.inc'
end module

module sparsetune_c64
  use sparsetune_objects
  implicit complex(c_float) (b-d, u-z)
  integer(c_int), parameter :: VALUE_TYPE = SPT_C64
  include 'arrays.inc'
end module

module sparsetune_c128
  use sparsetune_objects
  implicit complex(c_double) (b-d, u-z)
  integer(c_int), parameter :: VALUE_TYPE = SPT_C128
  include 'arrays.inc'
end module

module sparsetune_addresses
  use sparsetune_objects
  implicit type(spt_array) (b-d, u-z)
  public :: callback

  abstract interface
    subroutine apply_function(x, y, stat)
      import
      type(spt_array), intent(in) :: x
      type(spt_array), intent(inout) :: y
      integer, intent(out) :: stat
    end subroutine
  end interface

  include 'calls.inc'

  subroutine take(x, found)
    type(spt_array), intent(in) :: x(..)
    type(operand), intent(out) :: found

    select rank (x)
    rank (0); found = operand(x%address, x%value_type, SPT_DEVICE, x%rows, x%cols)
    rank default; found%fault = ' must be one spt_array, and not an array of them'
    end select
  end subroutine

  ! Nothing was copied. The statement only keeps compilers from warning of unused arguments.
  subroutine put_back(found, x)
    type(operand), intent(in) :: found
    type(spt_array), intent(in) :: x(..)

    if (rank(x) == 0 .and. allocated(found%copy)) continue
  end subroutine

  type(spt_callback) function callback(apply, value_type)
    procedure(apply_function) :: apply
    integer(c_int), intent(in) :: value_type

    callback%bridge = c_funloc(bridge)
    callback%apply = c_funloc(apply)
    callback%value_type = value_type
    callback%location = SPT_DEVICE
  end function

  recursive integer(c_int) function bridge(user, from, to) bind(C, name='')
    type(c_ptr), value :: user, from, to
    type(spt_callback), pointer :: self
    procedure(apply_function), pointer :: apply
    type(spt_array) :: y
    integer :: stat

    call c_f_pointer(user, self)
    call c_f_procpointer(self%apply, apply)
    y = spt_array(to, self%value_type, self%rows)
    call apply(spt_array(from, self%value_type, self%rows), y, stat)
    bridge = merge(0, 1, stat == 0)
  end function
end module

module sparsetune
  use sparsetune_types
  use sparsetune_objects, only: spt_context, spt_context_create, spt_context_device, &
    spt_context_set_stream, spt_context_set_threads, spt_context_load_profile, &
    spt_context_destroy, spt_matrix, spt_plan, spt_plan_create, spt_plan_create_inverse, &
    spt_plan_create_preconditioner, spt_plan_variant, spt_plan_source, spt_plan_bytes, &
    spt_plan_save_profile, spt_plan_destroy, spt_callback, spt_solver, spt_solver_create, &
    spt_solver_create_matrix_free, spt_solver_set_tolerances, spt_solver_report, &
    spt_solver_last_report, spt_solver_bytes, spt_solver_destroy
  use sparsetune_f32, spt_callback_f32 => callback
  use sparsetune_f64, spt_callback_f64 => callback
  use sparsetune_c64, spt_callback_c64 => callback
  use sparsetune_c128, spt_callback_c128 => callback
  use sparsetune_addresses, spt_callback_array => callback
  implicit none
end module
