add_subdirectory(bench)
add_subdirectory(explain)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(rngcheck ${sources})
add_executable(rngcheck::rngcheck ALIAS rngcheck)
target_link_libraries(rngcheck
  PRIVATE rngcheck::contracts rngcheck_bench rngcheck_explain Boost::program_options)
target_compile_options(rngcheck PRIVATE $<$<COMPILE_LANGUAGE:CXX>:$<$<CONFIG:Release>:-O1>>)
set_source_files_properties(cli/default_store.cpp PROPERTIES
  COMPILE_DEFINITIONS RNGCHECK_GOLDEN_DIR="${PROJECT_SOURCE_DIR}/golden")

set_source_files_properties(cli/trace.cpp PROPERTIES
  COMPILE_DEFINITIONS RNGCHECK_RECORDER_DIR="${CMAKE_CURRENT_SOURCE_DIR}/python/rngcheck/_recorder")

add_subdirectory(testing)

add_executable(search_extreme_seeds EXCLUDE_FROM_ALL maintenance/search_extreme_seeds.cpp)
target_include_directories(search_extreme_seeds PRIVATE ${PROJECT_SOURCE_DIR})

if(RNGCHECK_PYTHON)
  add_subdirectory(python)
endif()
