# `audit` compiles kernels against this header wherever the binary is copied to.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  include/rngcheck/subject.h subjects/launch_shim.cpp.in)
file(READ include/rngcheck/subject.h SUBJECT_HEADER)
file(READ subjects/launch_shim.cpp.in LAUNCH_SHIM)
configure_file(subjects/subject_header.hpp.in generated/subject_header.hpp @ONLY)

# All that a user's kernel needs.
add_library(rngcheck_subject INTERFACE)
add_library(rngcheck::subject ALIAS rngcheck_subject)
target_include_directories(rngcheck_subject
  INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(RNGCHECK_HAS_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS device/*.cu)
  set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS --extended-lambda)
  list(FILTER sources EXCLUDE REGEX "/device/absent.cpp$")
endif()
add_library(rngcheck_contracts STATIC ${sources} ${kernels})
add_library(rngcheck::contracts ALIAS rngcheck_contracts)
target_include_directories(rngcheck_contracts
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
         $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(rngcheck_contracts
  PUBLIC rngcheck::impl $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PRIVATE $<BUILD_INTERFACE:Boost::headers> OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
if(RNGCHECK_HAS_CUDA)
  target_link_libraries(rngcheck_contracts PRIVATE CUDA::cudart_static)
endif()

# Only the loops over samples repay the time that -O3 takes.
set(hot_sources ${sources})
list(FILTER hot_sources INCLUDE REGEX "/(statistics|laws)/")
set_source_files_properties(${hot_sources} PROPERTIES
  COMPILE_OPTIONS "-fno-semantic-interposition;-fno-trapping-math")
list(FILTER sources EXCLUDE REGEX "/(statistics|laws)/")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
