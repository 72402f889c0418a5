# The component `program` is all that an audit needs; `library` adds what C++ code links.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The binary looks for its store at ../share/rngcheck, so these two are not for the user to move.
set(program_folder bin)
set(data_folder share/rngcheck)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/rngcheck)

foreach(name subject impl contracts testing)
  set_target_properties(rngcheck_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
set_target_properties(rngcheck PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS rngcheck rngcheck_subject EXPORT rngcheckProgram
  RUNTIME DESTINATION ${program_folder} COMPONENT program
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY contracts/include/ TYPE INCLUDE COMPONENT program)
install(DIRECTORY golden DESTINATION ${data_folder} COMPONENT program)
if(NOT SKBUILD)  # A wheel has it in the package.
  install(DIRECTORY tools/python/rngcheck/_recorder DESTINATION ${data_folder} COMPONENT program
    PATTERN __pycache__ EXCLUDE)
endif()
install(EXPORT rngcheckProgram NAMESPACE rngcheck:: DESTINATION ${package_folder} COMPONENT program)

configure_file(tools/cmake/rngcheckConfig.cmake.in package/rngcheckConfig.cmake @ONLY)
write_basic_package_version_file(package/rngcheckConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder} COMPONENT program)
install(FILES tools/cmake/AddAudit.cmake DESTINATION ${package_folder} COMPONENT program)

install(TARGETS rngcheck_impl rngcheck_contracts rngcheck_testing EXPORT rngcheckLibrary
  ARCHIVE COMPONENT library
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY impl/include/ ${PROJECT_BINARY_DIR}/impl/include/ tools/testing/include/
  TYPE INCLUDE COMPONENT library)
install(EXPORT rngcheckLibrary NAMESPACE rngcheck:: DESTINATION ${package_folder} COMPONENT library)

# In a wheel the prefix is the Python package's folder.
if(SKBUILD)
  install(TARGETS rngcheck_python LIBRARY DESTINATION . COMPONENT python)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Notices.cmake)
rngcheck_install_notices(${data_folder}/notices)
