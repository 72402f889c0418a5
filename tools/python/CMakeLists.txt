# The extension module. A build leaves the whole package in build/python, for PYTHONPATH.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "RNGCHECK_PYTHON needs Python 3.10 or later with its headers. "
                      "On Debian or Ubuntu: apt-get install python3-dev")
endif()
if(NOT nanobind_ROOT AND NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "RNGCHECK_PYTHON needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
# A wheel for Python 3.12 or later keeps to the stable ABI.
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(rngcheck_python ${abi} NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(rngcheck_python PRIVATE rngcheck::contracts rngcheck_explain)
target_compile_options(rngcheck_python PRIVATE $<$<CONFIG:Release>:-O1>)
# A framework in the same process has a CUDA runtime of its own, which must not meet ours.
target_link_options(rngcheck_python PRIVATE LINKER:--exclude-libs,ALL)
foreach(runtime nanobind-static nanobind-static-abi3)
  if(TARGET ${runtime})
    target_compile_options(${runtime} PRIVATE -w $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()

set(package ${PROJECT_BINARY_DIR}/python/rngcheck)
set_target_properties(rngcheck_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
# A kernel's file is audited in workers, which are runs of the binary.
add_dependencies(rngcheck_python rngcheck)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/python-with-rngcheck
  CONTENT "#!/bin/sh\nPYTHONPATH='${PROJECT_BINARY_DIR}/python' exec '${Python_EXECUTABLE}' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/rngcheck rngcheck/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/rngcheck/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
