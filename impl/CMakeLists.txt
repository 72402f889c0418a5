configure_file(config.hpp.in include/rngcheck/config.hpp)
list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
configure_file(cuda/build_facts.hpp.in generated/build_facts.hpp @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  profiles/*.cpp api/*.cpp reference/*.cpp cpu/*.cpp shared/*.cpp base/*.cpp)
add_library(rngcheck_impl STATIC ${sources})
add_library(rngcheck::impl ALIAS rngcheck_impl)
target_compile_features(rngcheck_impl PUBLIC cxx_std_20)
target_include_directories(rngcheck_impl
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(rngcheck_impl PRIVATE hwy::hwy OpenMP::OpenMP_CXX Threads::Threads)

if(RNGCHECK_HAS_CUDA)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS cuda/*.cu)
  target_sources(rngcheck_impl PRIVATE ${kernels} cuda/runtime.cpp)
  target_link_libraries(rngcheck_impl PRIVATE CUDA::cudart_static)
else()
  target_sources(rngcheck_impl PRIVATE cuda/runtime_absent.cpp)
endif()
