file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(rngcheck_bench STATIC ${sources})
target_link_libraries(rngcheck_bench
  PUBLIC rngcheck::contracts
  PRIVATE hwy::hwy OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
if(RNGCHECK_HAS_CUDA)
  target_sources(rngcheck_bench PRIVATE store_only.cu thrust_shuffle.cu)
endif()

# Only the peers' loops are timed.
list(FILTER sources EXCLUDE REGEX "/host_peers.cpp")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
