# Languages, warnings and floating-point rules for every target of the project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # There are none, and Clang would need a further program.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)

# A fused multiply-add happens only where the source asks for one, or back ends would differ.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off;-fno-math-errno;-Wall;-Wextra;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off,-Wall,-Wextra>")
# Designated initialisers leave out members on purpose.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-missing-field-initializers>")

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")  # Notes about GCC 9, which cannot build this.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wno-psabi>")
endif()

if(RNGCHECK_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
endif()

if(RNGCHECK_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${RNGCHECK_SANITIZE};-fno-sanitize-recover=all;-g1>")
  add_link_options(-fsanitize=${RNGCHECK_SANITIZE})
endif()
