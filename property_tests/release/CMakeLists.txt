set(fixtures ${CMAKE_CURRENT_SOURCE_DIR}/0.1.0)

# A kernel that sees the release's subject.h, and not today's.
function(rngcheck_add_frozen_kernel name source)
  add_library(release_${name} MODULE ${fixtures}/kernels/${source})
  target_include_directories(release_${name} PRIVATE ${fixtures}/include)
  target_compile_definitions(release_${name} PRIVATE ${ARGN})
  target_compile_options(release_${name} PRIVATE -O2)  # Also in a sanitizer build.
  set_target_properties(release_${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/0.1.0)
  add_dependencies(release_tests release_${name})
endfunction()

rngcheck_add_frozen_kernel(short_form short_form.c)
rngcheck_add_frozen_kernel(long_form long_form.c)
rngcheck_add_frozen_kernel(faults faults.c)
rngcheck_add_frozen_kernel(fixed_faults faults.c FIXED)

# A target of its own, so that it finds only the headers that a user would.
file(GLOB program CONFIGURE_DEPENDS ${fixtures}/program/*.cpp)
add_library(release_program OBJECT ${program})
target_compile_definitions(release_program PRIVATE FIXTURES="${fixtures}")
target_link_libraries(release_program PRIVATE rngcheck::testing GTest::gtest)
target_link_libraries(release_tests PRIVATE release_program)
