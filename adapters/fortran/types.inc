! The constants and structs of the C headers, which document them. Each has its C name, and each
! default is that of the struct's _INIT. The module sets `size`.

enum, bind(C)
  enumerator :: SPT_OK = 0, SPT_ERROR_INVALID = 1, SPT_ERROR_DECLINED = 2, SPT_ERROR_MEMORY = 3
  enumerator :: SPT_ERROR_DEVICE = 4, SPT_ERROR_IO = 5, SPT_ERROR_NOT_CONVERGED = 6
  enumerator :: SPT_F32 = 1, SPT_F64 = 2, SPT_C64 = 3, SPT_C128 = 4, SPT_F16 = 5, SPT_BF16 = 6
  enumerator :: SPT_I32 = 0, SPT_I64 = 1, SPT_I64_I32 = 2
  enumerator :: SPT_HOST = 0, SPT_DEVICE = 1
  enumerator :: SPT_NO_TRANSPOSE = 0, SPT_TRANSPOSE = 1, SPT_CONJUGATE_TRANSPOSE = 2
  enumerator :: SPT_ROW_MAJOR = 0, SPT_COL_MAJOR = 1
  enumerator :: SPT_EFFORT_PREDICT = 0, SPT_EFFORT_MEASURE = 1
  enumerator :: SPT_GENERAL = 0, SPT_SYMMETRIC = 1, SPT_HERMITIAN = 2
  enumerator :: SPT_BOTH_TRIANGLES = 0, SPT_LOWER_TRIANGLE = 1, SPT_UPPER_TRIANGLE = 2
  enumerator :: SPT_STORE_AS_GIVEN = 0, SPT_STORE_F32 = 1, SPT_STORE_BF16 = 2
  enumerator :: SPT_TRIANGULAR = 0, SPT_ILU = 1, SPT_IC = 2
  enumerator :: SPT_INVERSE_EXACT = 0, SPT_INVERSE_JACOBI = 1, SPT_INVERSE_ISAI = 2
  enumerator :: SPT_NATURAL_ORDER = 0, SPT_MULTICOLOUR_ORDER = 1
  enumerator :: SPT_CG = 0, SPT_BICGSTAB = 1, SPT_GMRES = 2, SPT_LOBPCG = 3
  enumerator :: SPT_MAX_EIGENVALUES = 256
  enumerator :: SPT_SOLVE_CONVERGED = 0, SPT_SOLVE_NOT_CONVERGED = 1, SPT_SOLVE_BREAKDOWN = 2
  enumerator :: SPT_SOLVE_INACCURATE = 3
end enum

! Only for arrays that are known by their addresses; see spt_matrix.
type, bind(C) :: spt_csr
  integer(c_int64_t) :: rows = 0, cols = 0, nnz = 0
  type(c_ptr) :: row_ptr = c_null_ptr, col_idx = c_null_ptr, values = c_null_ptr
  integer(c_int) :: value_type = 0
  integer(c_int) :: index_type = SPT_I32
  integer(c_int) :: index_base = 1
  integer(c_int) :: location = SPT_DEVICE
end type

type, bind(C) :: spt_options
  integer(c_size_t) :: size = 0
  integer(c_int) :: effort = SPT_EFFORT_PREDICT
  integer(c_int64_t) :: expected_calls = 0
  type(c_ptr) :: variant = c_null_ptr ! the calls take it as a string
  integer(c_int) :: exclude_vendor = 0
  integer(c_int) :: deterministic = 0
  integer(c_int64_t) :: memory_limit = 0
  integer(c_int) :: borrow = 0
  integer(c_int) :: scalar_location = SPT_HOST ! the only place that the module takes
  integer(c_int) :: transpose = SPT_NO_TRANSPOSE
  integer(c_int) :: dense_order = SPT_COL_MAJOR ! unlike C's default
  integer(c_int64_t) :: dense_cols = 0
  integer(c_int) :: readable = 0
  integer(c_int) :: reserved = 0
  integer(c_int) :: blocks_only = 0
  integer(c_int) :: constant_values = 0
  integer(c_int) :: symmetry = SPT_GENERAL
  integer(c_int) :: triangle = SPT_BOTH_TRIANGLES
  integer(c_int) :: storage = SPT_STORE_AS_GIVEN
  integer(c_int) :: reserved_2 = 0
end type

type, bind(C) :: spt_inverse_options
  integer(c_size_t) :: size = 0
  integer(c_int) :: kind = SPT_TRIANGULAR
  integer(c_int) :: triangle = SPT_LOWER_TRIANGLE
  integer(c_int) :: unit_diagonal = 0
  integer(c_int) :: method = SPT_INVERSE_EXACT
  integer(c_int) :: steps = 0
  integer(c_int) :: fill_level = 0
  integer(c_int) :: sweeps = 0
  integer(c_int) :: ordering = SPT_NATURAL_ORDER
  real(c_double) :: shift = 0
end type

! The calls take the preconditioner as a string, and the callbacks as procedures.
type, bind(C) :: spt_solver_options
  integer(c_size_t) :: size = 0
  integer(c_int) :: method = SPT_CG
  integer(c_int) :: restart = 0
  type(c_ptr) :: preconditioner = c_null_ptr
  real(c_double) :: rtol = -1
  real(c_double) :: atol = 0
  integer(c_int) :: max_iterations = 10000
  integer(c_int) :: check_every = 0
  integer(c_int64_t) :: expected_solves = 1
  type(c_funptr) :: precondition = c_null_funptr
  type(c_ptr) :: precondition_user = c_null_ptr
  type(c_funptr) :: monitor = c_null_funptr
  type(c_ptr) :: monitor_user = c_null_ptr
  integer(c_int) :: eigenvalues = 0
  integer(c_int) :: reserved = 0
end type
