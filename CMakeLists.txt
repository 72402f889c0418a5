cmake_minimum_required(VERSION 3.25)
project(rngcheck VERSION 0.1.0 LANGUAGES C CXX)

option(RNGCHECK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RNGCHECK_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(RNGCHECK_CUDA "Build the CUDA back end if nvcc is found" ON)
option(RNGCHECK_EVERY_GPU "Build for every GPU from sm_75 on, not just this machine's" OFF)
option(RNGCHECK_PYTHON "Build the Python extension (needs nanobind)" OFF)
option(RNGCHECK_WERROR "Treat warnings as errors" OFF)
set(RNGCHECK_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(tools/cmake/Toolchain.cmake)
include(tools/cmake/Dependencies.cmake)
include(tools/cmake/AddAudit.cmake)

add_subdirectory(impl)
add_subdirectory(contracts)
add_subdirectory(tools)

if(RNGCHECK_INSTALL)
  include(tools/cmake/Install.cmake)
endif()

if(RNGCHECK_TESTS)
  enable_testing()
  add_subdirectory(property_tests)
endif()
