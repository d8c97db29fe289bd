# The simulator takes the place of NVIDIA's CUDA runtime. It is never shipped, so it is built for this processor.
file(GLOB sources CONFIGURE_DEPENDS machine/*.cpp ptx/*.cpp runtime/*.cpp)
gpuseg_unite_by_folder(sources ${sources})
add_library(gpuseg_simulator OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(gpuseg_simulator PUBLIC gpuseg_options CUDA::toolkit fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(gpuseg_simulator PRIVATE -march=native -fwrapv
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprefer-vector-width=512>)

# This is the library linked with the simulator. With its folder in LD_LIBRARY_PATH, the Python package uses it too.
set(folder ${PROJECT_BINARY_DIR}/simulated)
gpuseg_add_library(gpuseg_simulated_library gpuseg_simulator)
set_target_properties(gpuseg_simulated_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} EXCLUDE_FROM_ALL ON)
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK ../gpuseg-helpers ${folder}/gpuseg-helpers SYMBOLIC)

add_executable(gpuseg-simulated EXCLUDE_FROM_ALL)
target_link_libraries(gpuseg-simulated PRIVATE gpuseg_cli gpuseg_simulated_library)
add_dependencies(gpuseg-simulated gpuseg-dicom)
add_dependencies(programs gpuseg-simulated)

file(GLOB cases CONFIGURE_DEPENDS tests/*.cpp tests/*.cu)
add_executable(gpuseg-simulated-tests EXCLUDE_FROM_ALL ${cases})
target_link_libraries(gpuseg-simulated-tests PRIVATE gpuseg_cases gpuseg_engine gpuseg_simulator)
target_compile_options(gpuseg-simulated-tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
add_dependencies(tests gpuseg-simulated gpuseg-simulated-tests)

# Each run of the suite `cuda` writes its counts of launches. A later test checks that they name every kernel.
function(add_simulated_test name order files)
  add_test(NAME simulated-${name} COMMAND gpuseg-simulated-tests --test-suite=cuda --source-file=${files})
  set_tests_properties(simulated-${name} PROPERTIES FIXTURES_SETUP counts ENVIRONMENT
    "GPUSEG_SIMULATOR_SETTINGS={\"order\":\"${order}\"};GPUSEG_SIMULATOR_COUNTS=${folder}/${name}.json")
endfunction()
foreach(order forwards backwards shuffled)
  add_simulated_test(kernels-${order} ${order} */kernels/*)
endforeach()
add_simulated_test(pipelines shuffled */host/*)
add_simulated_test(arrays forwards */gpu_arrays_test.cpp)

# The U-Nets and the perceptron use one `mma` instruction for 7.5 and another for later GPUs. This program tests the later
# one, whatever the build's architecture. Its objects come before the archive, and so take the place of the engine's.
add_executable(gpuseg-simulated-mma-tests EXCLUDE_FROM_ALL
               "$<FILTER:$<TARGET_OBJECTS:gpuseg_cases>,INCLUDE,/(main|network_test|perceptron_test)[.]cpp>"
               ${PROJECT_SOURCE_DIR}/kernels/nn/convolution.cu ${PROJECT_SOURCE_DIR}/kernels/brain/perceptron.cu)
set_target_properties(gpuseg-simulated-mma-tests PROPERTIES CUDA_ARCHITECTURES 90-virtual)
target_compile_definitions(gpuseg-simulated-mma-tests PRIVATE GPUSEG_WITH_CUDA=1)
target_link_libraries(gpuseg-simulated-mma-tests PRIVATE gpuseg_simulator gpuseg_archive gpuseg_reference doctest::doctest)
add_dependencies(tests gpuseg-simulated-mma-tests)
add_test(NAME simulated-mma COMMAND gpuseg-simulated-mma-tests --test-suite=cuda --need-gpu)

find_package(Python REQUIRED COMPONENTS Interpreter)
add_test(NAME every-kernel-is-launched COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/unlaunched_kernels.py
         $<TARGET_FILE:gpuseg-simulated> ${folder}/kernels-shuffled.json ${folder}/pipelines.json ${folder}/arrays.json)
set_tests_properties(every-kernel-is-launched PROPERTIES FIXTURES_REQUIRED counts)

add_test(NAME simulator COMMAND gpuseg-simulated-tests --test-suite=simulator)
add_test(NAME simulated-failures COMMAND gpuseg-simulated-tests --test-suite=failures)
