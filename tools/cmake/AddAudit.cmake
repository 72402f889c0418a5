include_guard(GLOBAL)

# Builds SOURCES into a module and registers the test NAME, which runs `rngcheck audit` on it.
#
#   rngcheck_add_audit(NAME name SOURCES file... [LIBRARIES target...]
#                      [EXPECT law] [LIKE profile:op] [STORE folder] [KNOWN file] [DEVICE cuda]
#                      [REQUIRE contract...] [REQUIRE_GPU] [OPTIONS word...])
#
# The module is the target NAME. With STORE, the target NAME_update_golden adds its cases there.
function(rngcheck_add_audit)
  cmake_parse_arguments(PARSE_ARGV 0 audit
    "REQUIRE_GPU" "NAME;EXPECT;LIKE;STORE;KNOWN;DEVICE" "SOURCES;LIBRARIES;REQUIRE;OPTIONS")
  if(DEFINED audit_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "rngcheck_add_audit: unknown arguments: ${audit_UNPARSED_ARGUMENTS}; "
                        "options of `rngcheck audit` go after OPTIONS")
  elseif(DEFINED audit_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "rngcheck_add_audit: ${audit_KEYWORDS_MISSING_VALUES} needs a value")
  elseif(NOT DEFINED audit_NAME OR NOT DEFINED audit_SOURCES)
    message(FATAL_ERROR "rngcheck_add_audit: give both NAME and SOURCES")
  endif()
  # CMake would leave such a file out of the module without a word.
  if(audit_SOURCES MATCHES "\\.cu(;|$)" AND NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "rngcheck_add_audit: ${audit_NAME} has a .cu file; "
                        "call enable_language(CUDA) first")
  endif()

  add_library(${audit_NAME} MODULE ${audit_SOURCES})
  target_link_libraries(${audit_NAME} PRIVATE rngcheck::subject ${audit_LIBRARIES})
  # The file's stem names the subject, and the audit looks its functions up by name.
  set_target_properties(${audit_NAME} PROPERTIES PREFIX "" DEBUG_POSTFIX ""
    C_VISIBILITY_PRESET default CXX_VISIBILITY_PRESET default CUDA_VISIBILITY_PRESET default)
  add_dependencies(${audit_NAME} rngcheck::rngcheck)
  set(module $<TARGET_FILE:${audit_NAME}>)

  foreach(keyword STORE KNOWN)
    if(DEFINED audit_${keyword})
      cmake_path(ABSOLUTE_PATH audit_${keyword})
    endif()
  endforeach()
  set(device "")
  if(DEFINED audit_DEVICE)
    set(device --device ${audit_DEVICE})
  endif()
  set(options ${audit_OPTIONS} ${device})
  foreach(keyword EXPECT LIKE STORE KNOWN REQUIRE)
    string(TOLOWER ${keyword} option)
    foreach(value IN LISTS audit_${keyword})
      list(APPEND options --${option} "${value}")
    endforeach()
  endforeach()
  if(audit_REQUIRE_GPU)
    list(APPEND options --require-gpu)
  endif()

  add_test(NAME ${audit_NAME} COMMAND rngcheck::rngcheck audit ${module} ${options})
  set_tests_properties(${audit_NAME} PROPERTIES SKIP_RETURN_CODE 77 LABELS rngcheck)
  if(DEFINED audit_STORE)
    add_custom_target(${audit_NAME}_update_golden
      COMMAND rngcheck::rngcheck golden update ${module} --store "${audit_STORE}" ${device}
      VERBATIM)
  endif()
endfunction()
