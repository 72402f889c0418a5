# Everything lands beside the rngcheck binary, so that the folder can be copied to another machine.
configure_file(zoo.txt ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/zoo.txt COPYONLY)

add_executable(zoo_usual_test baseline/usual_test.cpp)
target_link_libraries(zoo_usual_test PRIVATE rngcheck::contracts)

add_custom_target(zoo)
add_dependencies(zoo rngcheck zoo_usual_test)
add_dependencies(zoo_tests zoo)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
if(RNGCHECK_HAS_CUDA)
  file(GLOB gpu_kernels CONFIGURE_DEPENDS kernels/*.cu)
endif()
foreach(source IN LISTS kernels gpu_kernels)
  cmake_path(GET source STEM stem)
  add_library(zoo_${stem} MODULE ${source})
  set_target_properties(zoo_${stem} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} CXX_VISIBILITY_PRESET hidden)
  target_include_directories(zoo_${stem} PRIVATE
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/contracts/include)
  # The audit has to find these faults, not a sanitizer.
  target_compile_options(zoo_${stem} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O3;-fno-sanitize=all>")
  add_dependencies(zoo zoo_${stem})
endforeach()
