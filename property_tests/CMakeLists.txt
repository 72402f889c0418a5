include(GoogleTest)

# Test code waits for the compiler far longer than it runs.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Og>")

add_library(rngcheck_test_support STATIC support/property.cpp support/buffers.cpp)
target_include_directories(rngcheck_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(rngcheck_test_support PUBLIC RNGCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(rngcheck_test_support PUBLIC rngcheck::impl GTest::gtest GTest::gmock rapidcheck)

# One program from the sources of a folder. A test with "Gpu" in its name gets the label gpu, so
# only those that need one may have it.
function(rngcheck_add_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(RNGCHECK_HAS_CUDA)
    file(GLOB kernels CONFIGURE_DEPENDS ${folder}/*.cu)
  endif()
  add_executable(${folder}_tests ${sources} ${kernels})
  target_link_libraries(${folder}_tests PRIVATE rngcheck_test_support ${ARGN})
  # GoogleTest exits with 0 when its filter matches nothing.
  set(options NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests")
  gtest_discover_tests(${folder}_tests TEST_FILTER "-*Gpu*" ${options} LABELS cpu)
  # A shared GPU makes every subject slow, and a slow subject gets fewer values.
  set(alone "VolumeOnGpu*:Gpu*_billions:Gpu*_rarely_halved")
  gtest_discover_tests(${folder}_tests TEST_FILTER "*Gpu*-${alone}" ${options} LABELS gpu)
  gtest_discover_tests(${folder}_tests TEST_FILTER "${alone}" ${options} LABELS gpu RUN_SERIAL ON)
endfunction()

rngcheck_add_tests(library GTest::gtest_main hwy::hwy OpenMP::OpenMP_CXX)
rngcheck_add_tests(generator GTest::gtest_main)
rngcheck_add_tests(package GTest::gtest_main rngcheck::testing rngcheck::contracts)
rngcheck_add_tests(zoo GTest::gtest_main rngcheck::contracts)
add_subdirectory(zoo)

add_library(rngcheck_command_support STATIC support/command.cpp)
target_link_libraries(rngcheck_command_support PUBLIC rngcheck_test_support rngcheck::contracts)
add_dependencies(rngcheck_command_support rngcheck)
rngcheck_add_tests(contracts GTest::gtest_main rngcheck::contracts ${KISSFFT_LIBRARY})
target_include_directories(contracts_tests SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})
rngcheck_add_tests(machines rngcheck::contracts $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
rngcheck_add_tests(pairs GTest::gtest_main rngcheck::contracts)
rngcheck_add_tests(cli GTest::gtest_main rngcheck_command_support)
rngcheck_add_tests(explain GTest::gtest_main rngcheck_explain)
rngcheck_add_tests(release
  GTest::gtest_main rngcheck_command_support nlohmann_json::nlohmann_json OpenSSL::Crypto)
add_subdirectory(release)
add_subdirectory(fuzz)
