# A project that audits its kernels with rngcheck, either installed or as a subdirectory:
#   cmake -B build -DCMAKE_PREFIX_PATH=PREFIX     or     cmake -B build -DRNGCHECK_CHECKOUT=FOLDER
#   cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(my_kernels LANGUAGES CXX)

set(RNGCHECK_CHECKOUT "" CACHE PATH "rngcheck's source, to build instead of finding it installed")
option(WITH_CUDA "Audit the CUDA kernel too" OFF)

if(NOT CMAKE_BUILD_TYPE)  # An audit draws many millions of numbers.
  set(CMAKE_BUILD_TYPE Release)
endif()
if(WITH_CUDA)
  enable_language(CUDA)
endif()

if(RNGCHECK_CHECKOUT)
  add_subdirectory(${RNGCHECK_CHECKOUT} rngcheck)
else()
  find_package(rngcheck 0.1 REQUIRED)
endif()
enable_testing()

# A ctest test for each kernel. Without a GPU, the CUDA one shows as skipped.
rngcheck_add_audit(NAME uniform SOURCES ../sound.cpp EXPECT uniform OPTIONS --quick)
rngcheck_add_audit(NAME legacy SOURCES ../faulty.cpp EXPECT uniform KNOWN known.txt OPTIONS --quick)
if(WITH_CUDA)
  rngcheck_add_audit(NAME dropout_mask SOURCES ../sound.cu EXPECT dropout:0.25 OPTIONS --quick)
endif()

# The same from GoogleTest, and the library itself.
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(kernel_tests kernel_test.cpp)
target_link_libraries(kernel_tests PRIVATE rngcheck::testing rngcheck::impl GTest::gtest_main)
target_compile_definitions(kernel_tests PRIVATE
  UNIFORM_SOURCE="${PROJECT_SOURCE_DIR}/../sound.cpp" UNIFORM_MODULE="$<TARGET_FILE:uniform>")
add_dependencies(kernel_tests uniform)
gtest_discover_tests(kernel_tests)
