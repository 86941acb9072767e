# A user's Fortran project.
cmake_minimum_required(VERSION 3.22)
project(poisson LANGUAGES Fortran)

add_compile_options(-std=f2018 -Wall -Wextra -pedantic -Werror)
find_package(sparsetune 0.1 REQUIRED)
add_executable(poisson ${EXAMPLES}/poisson.f90)
target_link_libraries(poisson PRIVATE sparsetune::fortran)
