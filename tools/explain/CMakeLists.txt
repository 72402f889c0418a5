file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(rngcheck_explain STATIC ${sources})
target_link_libraries(rngcheck_explain
  PUBLIC rngcheck::contracts PRIVATE Boost::headers ${LIBZIP_LIBRARY})
target_include_directories(rngcheck_explain SYSTEM PRIVATE ${LIBZIP_INCLUDE_DIR})
target_compile_options(rngcheck_explain PRIVATE $<$<CONFIG:Release>:-O1>)
