# Defines the target spirvana-stage, which runs cargo and installs the result below the build
# folder. It also sets these:
#
#   stage        That installation's prefix
#   libdir       Its folder of libraries
#   archive      The static library's file name
#   placeholder  A source file that is written again whenever the stage is
#   object       The whole static library as one input for an archiver, or nothing

include("${CMAKE_CURRENT_LIST_DIR}/rust-target.cmake")

# An IDE often starts without rustup's folder on its path.
find_program(SPIRVANA_CARGO cargo NO_CMAKE_FIND_ROOT_PATH
             PATHS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin")
if(NOT SPIRVANA_CARGO)
  message(FATAL_ERROR
    "Spirvana is built with Rust. Install it, or set SPIRVANA_CARGO to cargo's path.")
endif()
execute_process(COMMAND "${SPIRVANA_CARGO}" --version --verbose OUTPUT_VARIABLE cargo_version
                WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*host: ([^\r\n]+).*" "\\1" host "${cargo_version}")

# ---- The profile ----

get_property(is_multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
set(stage_folder "${PROJECT_BINARY_DIR}/stage")
if(SPIRVANA_CARGO_PROFILE)
  set(profile "${SPIRVANA_CARGO_PROFILE}")
  string(REGEX REPLACE "^dev$" debug profile_folder "${profile}")
elseif(XCODE)
  # Xcode does not let a target's sources differ between configurations.
  set(profile release)
  set(profile_folder release)
else()
  set(profile "$<IF:$<CONFIG:Debug>,dev,release>")
  set(profile_folder "$<IF:$<CONFIG:Debug>,debug,release>")
  if(is_multi_config)
    string(APPEND stage_folder "/$<CONFIG>")
  endif()
endif()

# ---- The target ----

if(SPIRVANA_CARGO_TARGET)
  set(triple "${SPIRVANA_CARGO_TARGET}")
elseif(CMAKE_CROSSCOMPILING OR WIN32 OR APPLE OR CMAKE_SIZEOF_VOID_P EQUAL 4)
  spirvana_rust_target(triple)
else()
  set(triple "${host}")
endif()

# What tells the C compiler which system to link for.
set(system_flags "")
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES "Clang")
  list(APPEND system_flags "--target=${CMAKE_C_COMPILER_TARGET}")
endif()
if(CMAKE_SYSROOT)
  list(APPEND system_flags "--sysroot=${CMAKE_SYSROOT}")
endif()
if(triple MATCHES "^i686-")
  list(APPEND system_flags -m32)
endif()

get_filename_component(target_folder "${SPIRVANA_CARGO_TARGET_DIR}" ABSOLUTE
                       BASE_DIR "${CMAKE_BINARY_DIR}")
set(cargo_options --locked --target-dir "${target_folder}")
set(build_options --profile ${profile})
set(built "${target_folder}/${profile_folder}")
if(NOT triple STREQUAL host)
  list(APPEND build_options --target ${triple})
  set(built "${target_folder}/${triple}/${profile_folder}")
  # rustc finds the linkers of Microsoft and Apple by itself.
  if(NOT triple MATCHES "-msvc$|-apple-")
    list(TRANSFORM system_flags REPLACE "(.+)" "'-Clink-arg=\\1'" OUTPUT_VARIABLE rust_flags)
    list(JOIN rust_flags "," rust_flags)
    list(APPEND build_options
      --config "target.${triple}.linker='${CMAKE_C_COMPILER}'"
      --config "target.${triple}.rustflags=[${rust_flags}]")
  endif()
endif()

# ---- Building ----

if(triple MATCHES "-msvc$")
  set(archive spirvana.lib)
else()
  set(archive libspirvana.a)
endif()
set(products "${built}/${archive}")
set(install_options --target ${triple})
if(NOT BUILD_SHARED_LIBS)
  list(APPEND install_options --prefer-static)
endif()
if(SPIRV_SKIP_EXECUTABLES)
  list(APPEND build_options --package spirvana-capi)
  list(APPEND install_options --no-programs)
else()
  list(APPEND products "${built}/spirvana${CMAKE_EXECUTABLE_SUFFIX}")
endif()

# It runs in every build, since only cargo knows what is out of date.
add_custom_target(spirvana-cargo
  COMMAND "${SPIRVANA_CARGO}" build ${cargo_options} ${build_options}
  BYPRODUCTS ${products}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building Spirvana with cargo"
  USES_TERMINAL VERBATIM)

# ---- Staging ----

set(stage "${stage_folder}/prefix")
set(placeholder "${stage_folder}/placeholder.c")
set(libdir "${CMAKE_INSTALL_LIBDIR}")
if(IS_ABSOLUTE "${libdir}")
  set(libdir lib)
endif()

set(object "")
set(extract_object "")
if(triple MATCHES "-msvc$")
  # Microsoft's archiver merges the archives that it is given.
  set(object "${stage}/${libdir}/${archive}")
elseif(NOT triple MATCHES "-windows-|-apple-|-android")
  set(object "${stage_folder}/spirvana.o")
  set(extract_object COMMAND "${CMAKE_COMMAND}" -E chdir "${stage_folder}"
                     "${CMAKE_AR}" x "${stage}/${libdir}/${archive}" spirvana.o)
endif()

list(TRANSFORM system_flags REPLACE "(.+)" "'\\1'" OUTPUT_VARIABLE c_flags)
list(JOIN c_flags " " c_flags)
file(GLOB installer_inputs
  CHANGES include/spirv-tools/* crates/capi/package/* xtask/src/install/*)
add_custom_command(
  OUTPUT "${placeholder}" ${object}
  COMMAND "${CMAKE_COMMAND}" -E rm -rf "${stage}"
  COMMAND "${CMAKE_COMMAND}" -E env
          "CC='${CMAKE_C_COMPILER}' ${CMAKE_C_COMPILER_ARG1}" "CFLAGS=${c_flags}"
          "AR='${CMAKE_AR}'" "OBJCOPY='${CMAKE_OBJCOPY}'"
          "${SPIRVANA_CARGO}" run --quiet ${cargo_options} --package xtask --no-default-features --
          install "${stage}" "${built}" --libdir "${libdir}" ${install_options}
  ${extract_object}
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_LIST_DIR}/placeholder.c" "${placeholder}"
  DEPENDS ${products} ${installer_inputs}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Staging Spirvana's libraries"
  VERBATIM)
add_custom_target(spirvana-stage DEPENDS "${placeholder}")
add_dependencies(spirvana-stage spirvana-cargo)
