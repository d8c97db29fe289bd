find_package(doctest REQUIRED)
# clang-tidy looks for its settings beside the compiled file, which for a unit lies in the build folder.
configure_file(.clang-tidy ${PROJECT_BINARY_DIR}/unity/tests/.clang-tidy COPYONLY)

add_library(gpuseg_reference STATIC EXCLUDE_FROM_ALL reference/network.cpp reference/papers.cpp reference/shapes.cpp)
target_link_libraries(gpuseg_reference PUBLIC gpuseg_options)

file(GLOB case_sources CONFIGURE_DEPENDS main.cpp kernels/*.cpp host/*.cpp)
add_library(gpuseg_cases OBJECT EXCLUDE_FROM_ALL ${case_sources})
target_link_libraries(gpuseg_cases PUBLIC gpuseg_reference gpuseg_engine doctest::doctest)
target_compile_options(gpuseg_cases PRIVATE ${GPUSEG_LIGHT_OPTIMISATION})
# The test data is built in, because the GPU bundle runs the tests on machines without the sources.
gpuseg_embed(gpuseg_cases stored/head/scan.nii.gz head_scan)
gpuseg_embed(gpuseg_cases stored/head/labels.nii.gz head_labels)

add_executable(gpuseg-tests EXCLUDE_FROM_ALL)
target_link_libraries(gpuseg-tests PRIVATE gpuseg_cases gpuseg_engine ${GPUSEG_RUNTIME})
add_dependencies(gpuseg-tests gpuseg)
add_custom_target(tests DEPENDS gpuseg-tests)

add_test(NAME kernels COMMAND gpuseg-tests --source-file=*/kernels/*)
# These tests choose devices, and so differ in a build without CUDA. CI runs the rest of tests/host only once.
set(interfaces */api_test.cpp,*/batch_test.cpp,*/cli_test.cpp)
add_test(NAME interfaces COMMAND gpuseg-tests --source-file=${interfaces})
add_test(NAME host COMMAND gpuseg-tests --source-file=*/host/* --source-file-exclude=${interfaces})
if(GPUSEG_SIMULATOR)
  add_subdirectory(simulator)
endif()

if(GPUSEG_PYTHON)
  add_dependencies(tests python_site)
  # These tests take longer than all the others together, so they run as two halves side by side.
  foreach(letters a-r s-z)
    file(GLOB files CONFIGURE_DEPENDS python/test_[${letters}]*.py)
    add_test(NAME python-${letters} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${files})
    set_tests_properties(python-${letters} PROPERTIES COST 100
                         ENVIRONMENT "GPUSEG=$<TARGET_FILE:gpuseg>;PYTHONPATH=${PROJECT_BINARY_DIR}/site")
  endforeach()
endif()

# tests/python builds the example against an installed library. This target only lets clang-tidy check it.
add_library(gpuseg_example OBJECT EXCLUDE_FROM_ALL ../examples/label_tooth/main.cpp)
target_link_libraries(gpuseg_example PRIVATE gpuseg::gpuseg)

# fuzz/run.sh builds the fuzzer with clang. This target only keeps it compiling, and lets clang-tidy check it.
add_library(gpuseg_fuzz_targets OBJECT EXCLUDE_FROM_ALL fuzz/fuzz.cpp)
target_link_libraries(gpuseg_fuzz_targets PRIVATE gpuseg_engine)
add_dependencies(tests gpuseg_fuzz_targets)
