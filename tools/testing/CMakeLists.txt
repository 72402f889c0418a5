add_library(rngcheck_testing STATIC audit.cpp)
add_library(rngcheck::testing ALIAS rngcheck_testing)
target_include_directories(rngcheck_testing
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(rngcheck_testing
  PUBLIC rngcheck::subject rngcheck::impl
  PRIVATE rngcheck::contracts)
target_compile_options(rngcheck_testing PRIVATE $<$<CONFIG:Release>:-O1>)

# Workers are runs of the binary, whose path is known only where the package is used.
target_compile_definitions(rngcheck_testing
  INTERFACE RNGCHECK_PROGRAM="$<TARGET_FILE:rngcheck::rngcheck>")
add_dependencies(rngcheck_testing rngcheck)
