# The licences of others' work that is compiled into the binaries or bundled with them.
function(rngcheck_install_notices folder)
  set(place DESTINATION ${folder} COMPONENT program)
  install(FILES THIRD_PARTY.md ${place})

  # The header's opening comment is the one copy of this notice.
  file(READ impl/core/mtgp32_parameters.hpp header)
  if(NOT header MATCHES "// (Copyright.*SUCH DAMAGE\\.\n)")
    message(FATAL_ERROR "impl/core/mtgp32_parameters.hpp has lost its copyright notice")
  endif()
  string(REGEX REPLACE "\n// ?" "\n" notice "${CMAKE_MATCH_1}")
  file(WRITE ${PROJECT_BINARY_DIR}/mtgp32.txt "${notice}")
  install(FILES ${PROJECT_BINARY_DIR}/mtgp32.txt ${place})

  # Those of the very versions that were linked, where the system keeps them as Debian does.
  foreach(package nlohmann-json3-dev libhwy-dev libkissfft-dev libssl-dev libgomp1)
    file(REAL_PATH /usr/share/doc/${package}/copyright copyright)
    install(FILES ${copyright} RENAME ${package}.txt ${place} OPTIONAL)
  endforeach()
  foreach(licence Apache-2.0 GPL-3)
    install(FILES /usr/share/common-licenses/${licence} ${place} OPTIONAL)
  endforeach()
endfunction()
