cmake_minimum_required(VERSION 3.22)
project(gpuseg VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Labels the tissues in CT scans of teeth and T1 MRI scans of brains")

option(GPUSEG_CUDA "Build the CUDA kernels if nvcc is found" ON)
option(GPUSEG_ALL_GPUS "Build code for every GPU generation, as packages do" OFF)
option(GPUSEG_PYTHON "Build the Python module; it needs nanobind" OFF)
option(GPUSEG_TESTS "Define the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(GPUSEG_SANITIZE "" CACHE STRING "Sanitizers for all the C++, such as address,undefined or thread")
option(GPUSEG_WERROR "Treat warnings and register spills as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/cuda.cmake)
include(CMakeDependentOption)
cmake_dependent_option(GPUSEG_SIMULATOR "Define the CUDA simulator and its tests" ON
                       "GPUSEG_TESTS;GPUSEG_WITH_CUDA;NOT GPUSEG_ALL_GPUS" OFF)
include(cmake/dependencies.cmake)
include(cmake/options.cmake)

# Makes a text file into a C++ string literal.
function(gpuseg_embed source name)
  file(READ ${source} text)
  file(CONFIGURE OUTPUT generated/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()
gpuseg_embed(host/brain/built_in_model.json built_in_model)
gpuseg_embed(host/report/page.html report_html)
gpuseg_embed(host/report/page.js report_script)

# The engine is compiled once. It is linked with NVIDIA's CUDA runtime, or in the tests with the simulator's.
file(GLOB_RECURSE portable_sources CONFIGURE_DEPENDS kernels/*.cpp host/*.cpp)
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS kernels/*.cu host/device/cuda/*.cpp)
list(FILTER portable_sources EXCLUDE REGEX "/host/device/(cuda/|no_gpu)|/dicom/helper/|/make_built_in_model")
add_library(gpuseg_engine OBJECT ${portable_sources})
target_link_libraries(gpuseg_engine PUBLIC gpuseg_options gpuseg_dependencies ${CMAKE_DL_LIBS})
target_compile_definitions(gpuseg_engine PUBLIC GPUSEG_WITH_CUDA=$<BOOL:${GPUSEG_WITH_CUDA}>)
set_source_files_properties(host/api/build.cpp PROPERTIES COMPILE_DEFINITIONS GPUSEG_GPU_SUPPORT="${GPUSEG_GPU_SUPPORT}")
if(GPUSEG_WITH_CUDA)
  target_sources(gpuseg_engine PRIVATE ${cuda_sources})
  target_link_libraries(gpuseg_engine PRIVATE CUDA::toolkit)
  set(GPUSEG_RUNTIME CUDA::cudart_static)
else()
  target_sources(gpuseg_engine PRIVATE host/device/no_gpu.cpp)
endif()

# The one library under the program, the Python module and other people's programs. Those see include/ alone.
function(gpuseg_add_library name runtime)
  add_library(${name} SHARED)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME gpuseg EXPORT_NAME gpuseg)
  if(NOT SKBUILD)  # a wheel cannot hold links
    set_target_properties(${name} PROPERTIES
      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/host/include>)
  target_compile_features(${name} INTERFACE cxx_std_20)
  target_link_libraries(${name} PRIVATE gpuseg_engine ${runtime})
  # Its CUDA runtime must not meet another in the same process, such as CuPy's or PyTorch's.
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions,--exclude-libs=ALL)
endfunction()
gpuseg_add_library(gpuseg_library "${GPUSEG_RUNTIME}")
add_library(gpuseg::gpuseg ALIAS gpuseg_library)

add_library(gpuseg_internals INTERFACE)
target_link_libraries(gpuseg_internals INTERFACE gpuseg_library gpuseg_options gpuseg_dependencies)
target_compile_definitions(gpuseg_internals INTERFACE GPUSEG_WITH_CUDA=$<BOOL:${GPUSEG_WITH_CUDA}>)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(gpuseg_cli OBJECT ${cli_sources})
target_link_libraries(gpuseg_cli PUBLIC gpuseg_options gpuseg_dependencies CLI11::CLI11)
target_compile_definitions(gpuseg_cli PRIVATE GPUSEG_WITH_CUDA=0)
# Parsing a command line is not worth the compiler's time.
target_compile_options(gpuseg_cli PRIVATE -O1)
add_executable(gpuseg)
target_link_libraries(gpuseg PRIVATE gpuseg_cli gpuseg_library)

# From an archive, the helper takes only the few objects that it needs.
add_library(gpuseg_archive STATIC $<TARGET_OBJECTS:gpuseg_engine>)
set_target_properties(gpuseg_archive PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(gpuseg_archive INTERFACE gpuseg_options gpuseg_dependencies ${CMAKE_DL_LIBS})
file(GLOB helper_sources CONFIGURE_DEPENDS host/io/formats/dicom/helper/*.cpp)
add_executable(gpuseg-dicom ${helper_sources})
target_include_directories(gpuseg-dicom SYSTEM PRIVATE ${GDCM_INCLUDE_DIR})
target_link_libraries(gpuseg-dicom PRIVATE gpuseg_archive ${GDCM_LIBRARIES})
set_target_properties(gpuseg-dicom PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gpuseg-helpers)
add_dependencies(gpuseg gpuseg-dicom)
add_custom_target(programs DEPENDS gpuseg)

add_executable(gpuseg-make-model EXCLUDE_FROM_ALL host/brain/training/make_built_in_model.cpp)
target_link_libraries(gpuseg-make-model PRIVATE gpuseg_internals)

include(cmake/install.cmake)
if(GPUSEG_PYTHON)
  add_subdirectory(python)
endif()
if(GPUSEG_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
