add_library(gpuseg_options INTERFACE)
target_include_directories(gpuseg_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/host/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(gpuseg_options INTERFACE GPUSEG_VERSION="${PROJECT_VERSION}")

# Neither compiler may fuse a multiplication with an addition unless the source says fmaf: that is what makes
# the labels the same on every processor. Dropping errno and traps changes no value, and lets loops vectorise.
set(cxx_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition -Wall -Wextra -Wshadow)
set(cuda_flags --fmad=false -Xcompiler=-ffp-contract=off -Xptxas=--warn-on-spills)
if(GPUSEG_SIMULATOR)
  list(APPEND cuda_flags --no-compress)  # the simulator reads the PTX in the objects
endif()
if(GPUSEG_SANITIZE)
  list(APPEND cxx_flags -O1 -g1 -fsanitize=${GPUSEG_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(gpuseg_options INTERFACE -fsanitize=${GPUSEG_SANITIZE})
endif()
if(GPUSEG_WERROR)
  list(APPEND cxx_flags -Werror)
  list(APPEND cuda_flags --Werror=all-warnings)
endif()
# Most of a source file's time would go into parsing these headers.
function(gpuseg_precompile target)
  foreach(header algorithm array chrono cmath filesystem functional map memory mutex numeric optional span
                 stop_token string variant vector fmt/format.h fmt/ranges.h ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
target_compile_options(gpuseg_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
