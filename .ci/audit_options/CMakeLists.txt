# Each argument of rngcheck_add_audit reaches the audit. Build pinned_update_golden before ctest.
cmake_minimum_required(VERSION 3.25)
project(audit_options LANGUAGES CXX)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(rngcheck REQUIRED)
enable_testing()

function(expect_output name pattern)
  rngcheck_add_audit(NAME ${name} SOURCES ../../examples/sound.cpp ${ARGN} OPTIONS --quick)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

expect_output(pinned "pass +golden" STORE "${PROJECT_BINARY_DIR}/the store")
expect_output(normal "FAIL +normal: distribution" EXPECT normal)
expect_output(like "FAIL +like: agreement" LIKE torch-cuda:uniform OPTIONS --gpu a100)
expect_output(required "--require backward was given" REQUIRE offset backward)
