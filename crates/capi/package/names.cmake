# What the root CMakeLists.txt, the installed packages and `cargo xtask install` must agree on.
# The last reads this file as text, so each list stays on one line.

# The number in the SONAME. It goes up when a program that was linked with the last release would
# break.
set(_spirvana_soversion 0)

# The libraries of SPIRV-Tools beside its core, without their `SPIRV-Tools-`.
set(_spirvana_parts opt link diff lint reduce)
# Its programs, without their `spirv-`.
set(_spirvana_tools as cfg diff dis link lint objdump opt reduce val)

# What Rust's standard library needs in a static link.
set(_spirvana_windows_libraries ntdll userenv ws2_32 dbghelp)
set(_spirvana_android_libraries dl log m)
set(_spirvana_unix_libraries pthread dl m)

if(WIN32)
  set(_spirvana_system_libraries ${_spirvana_windows_libraries})
elseif(ANDROID)
  set(_spirvana_system_libraries ${_spirvana_android_libraries})
else()
  set(_spirvana_system_libraries ${_spirvana_unix_libraries})
endif()
