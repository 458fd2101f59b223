# Builds every program under cmd/ with Go, against the Fast DDS and, if it has one, the zenoh-c
# of the sourced ROS 2 release.
cmake_minimum_required(VERSION 3.16)
project(prodr C CXX)

# Go is asked inside the module, so that one which can switch to the toolchain in go.mod does so.
file(STRINGS go.mod go_required REGEX "^go ")
string(REPLACE "go " "" go_required "${go_required}")
find_program(GO go PATHS /usr/local/go/bin)
set(go_found "none is on the PATH")
if(GO)
  execute_process(COMMAND ${GO} version WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    OUTPUT_VARIABLE go_stdout ERROR_VARIABLE go_stderr ERROR_STRIP_TRAILING_WHITESPACE)
  set(go_found "${GO} failed (${go_stderr})")
  if(go_stdout MATCHES "go([0-9]+\\.[0-9.]+)")
    set(go_version ${CMAKE_MATCH_1})
    set(go_found "${GO} is ${go_version}")
  endif()
endif()
if(NOT go_version OR go_version VERSION_LESS go_required)
  unset(GO CACHE) # look again next time, once a newer Go is installed
  message(FATAL_ERROR "prodr needs Go ${go_required} or later, but ${go_found}. "
    "Install it (https://go.dev/doc/install), put it first on the PATH and build again.")
endif()

find_package(ament_cmake REQUIRED)
find_package(fastdds QUIET)
set(dds fastdds)
if(NOT fastdds_FOUND)
  find_package(fastrtps REQUIRED)
  set(dds fastrtps)
endif()
set(tags cmake)
set(libraries ${dds} fastcdr)

find_package(zenoh_cpp_vendor QUIET) # puts ROS's zenoh-c on the search path
find_package(zenohc 1.4 QUIET)
if(TARGET zenohc::shared)
  string(APPEND tags ",zenoh")
  list(APPEND libraries zenohc::shared)
else()
  message(STATUS "zenoh-c was not found, so the nodes will not support rmw_zenoh_cpp")
endif()

foreach(library ${libraries})
  string(APPEND cppflags " '-I$<JOIN:$<TARGET_PROPERTY:${library},INTERFACE_INCLUDE_DIRECTORIES>,' '-I>'")
  string(APPEND ldflags " '$<TARGET_LINKER_FILE:${library}>'")
endforeach()

file(STRINGS package.xml version REGEX "<version>")
string(REGEX MATCH "[0-9.]+" version "${version}")

# Go knows what is out of date, so the target always runs.
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs/)
add_custom_target(go_build ALL VERBATIM WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} -E env CGO_ENABLED=1
    "CGO_CPPFLAGS=${cppflags}" "CGO_LDFLAGS=${ldflags}"
    ${GO} build -tags ${tags} -buildvcs=false "-ldflags=-X main.version=v${version}" -o ${programs} ./cmd/...)

install(DIRECTORY ${programs} DESTINATION lib/${PROJECT_NAME} USE_SOURCE_PERMISSIONS)
install(PROGRAMS ${programs}prodr DESTINATION bin)
install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME}
  PATTERN "*.go" EXCLUDE PATTERN "__pycache__" EXCLUDE)
ament_package()
