# The part of columnar that needs no PostgreSQL, with its tests, kernel benchmarks and fuzzers.
# The Makefile builds the extension.
cmake_minimum_required(VERSION 3.22)
project(columnar LANGUAGES CXX)

option(UNITY "Compile each folder as one translation unit" OFF)
option(SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FUZZ "Build the libFuzzer targets; needs clang" OFF)
set(CORE_OBJECTS "" CACHE STRING "The extension's own objects, in place of compiling them again")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The same dialect as in the extension. Assertions stay on.
add_compile_options(-g1 -Wall -Wextra -fno-strict-aliasing -fwrapv)
add_compile_definitions(COLUMNAR_ASSERTIONS_START_ON=true)
if(SANITIZE)
  add_compile_options(-O1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
else()
  add_compile_options(-O2)
endif()

function(sources_under result)
  set(sources)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(UNITY AND found)
      execute_process(COMMAND scripts/unity-sources ${folder} COMMAND_ERROR_IS_FATAL ANY
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
      string(REPLACE "\n" ";" found "${found}")
    endif()
    list(APPEND sources ${found})
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

if(CORE_OBJECTS)
  separate_arguments(core_sources UNIX_COMMAND ${CORE_OBJECTS})
else()
  sources_under(core_sources src/base src/encoding src/segment src/parse src/summary src/text
    src/vector src/pack)
  sources_under(engine_sources src/engine)
  list(APPEND core_sources ${engine_sources})
  if(SANITIZE)
    # Optimizing it would take minutes, and save its tests no time.
    set_source_files_properties(${engine_sources} PROPERTIES COMPILE_OPTIONS -O0)
  endif()
endif()
add_library(columnar_core STATIC ${core_sources})
set_target_properties(columnar_core PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(columnar_core PUBLIC src INTERFACE . test)
target_link_libraries(columnar_core PUBLIC zstd lz4 hwy xxhash re2 icuuc)

# What needs neither libpq nor the network of columnar-ingest.
sources_under(ingest_sources ingest/records ingest/streams ingest/formats ingest/protocols)
add_library(ingest_core STATIC ${ingest_sources} ingest/database/series_cache.cpp
  ingest/serve/listener.cpp)
target_include_directories(ingest_core PUBLIC .)
target_compile_options(ingest_core PRIVATE -O0)
target_link_libraries(ingest_core PUBLIC simdjson snappy z zstd lzma xxhash re2 cctz)

find_package(GTest REQUIRED)
sources_under(unit_sources test/unit)
add_executable(unit_tests ${unit_sources})
# Optimizing GoogleTest's macros takes longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE columnar_core ingest_core GTest::gmock GTest::gtest_main)
enable_testing()
add_test(NAME unit_tests COMMAND unit_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

find_package(benchmark REQUIRED)
sources_under(kernel_sources bench/kernels)
add_executable(kernel_benchmarks ${kernel_sources})
target_link_libraries(kernel_benchmarks PRIVATE columnar_core benchmark::benchmark_main)

if(FUZZ)
  target_compile_options(columnar_core PRIVATE -fsanitize=fuzzer-no-link)
  target_compile_options(ingest_core PRIVATE -fsanitize=fuzzer-no-link)
  add_custom_target(fuzzers)
  file(GLOB fuzzer_sources CONFIGURE_DEPENDS test/fuzz/*.cpp)
  foreach(source IN LISTS fuzzer_sources)
    cmake_path(GET source STEM fuzzer)
    add_executable(${fuzzer} ${source})
    set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzzers)
    target_compile_options(${fuzzer} PRIVATE -O0 -fsanitize=fuzzer)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${fuzzer} PRIVATE columnar_core ingest_core)
    add_dependencies(fuzzers ${fuzzer})
  endforeach()
endif()
