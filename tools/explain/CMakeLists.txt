file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(rngcheck_explain STATIC ${sources})
target_link_libraries(rngcheck_explain PUBLIC rngcheck::contracts PRIVATE Boost::headers)
target_compile_options(rngcheck_explain PRIVATE $<$<CONFIG:Release>:-O1>)
