# The licences of others' work that is compiled into the binaries or bundled with them.

# For a notice whose one copy is at the top of a header.
function(rngcheck_install_opening_comment header name)
  file(READ ${header} text)
  if(NOT text MATCHES "(Copyright[^#]*(SUCH DAMAGE|SOFTWARE)\\.\n)")
    message(FATAL_ERROR "${header} has lost its copyright notice")
  endif()
  string(REGEX REPLACE "\n(//| \\*) ?" "\n" notice "${CMAKE_MATCH_1}")
  file(WRITE ${PROJECT_BINARY_DIR}/${name} "${notice}")
  install(FILES ${PROJECT_BINARY_DIR}/${name} ${ARGN})
endfunction()

function(rngcheck_install_notices folder)
  set(place DESTINATION ${folder} COMPONENT program)
  install(FILES THIRD_PARTY.md ${place})

  rngcheck_install_opening_comment(impl/base/mtgp32_parameters.hpp mtgp32.txt ${place})
  if(SKBUILD)
    file(GLOB licence ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
    install(FILES ${licence} RENAME nanobind.txt ${place})
    rngcheck_install_opening_comment(${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h
                                     robin-map.txt ${place})
  endif()

  # Those of the very versions that were linked, where the system keeps them as Debian does.
  foreach(package nlohmann-json3-dev libhwy-dev libssl-dev libgomp1 libzip-dev
                  libbz2-1.0)
    file(REAL_PATH /usr/share/doc/${package}/copyright copyright)
    install(FILES ${copyright} RENAME ${package}.txt ${place} OPTIONAL)
  endforeach()
  foreach(licence Apache-2.0 GPL-3)
    install(FILES /usr/share/common-licenses/${licence} ${place} OPTIONAL)
  endforeach()
endfunction()
