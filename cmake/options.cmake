# Code that does not loop over voxels gets this option, which saves over a third of its compile time.
set(GPUSEG_LIGHT_OPTIMISATION $<$<NOT:$<CONFIG:Debug>>:-O1>)

add_library(gpuseg_options INTERFACE)
target_include_directories(gpuseg_options INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/host/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(gpuseg_options INTERFACE GPUSEG_VERSION="${PROJECT_VERSION}")

# Neither compiler may fuse a multiplication with an addition unless the source says fmaf: that is what makes
# the labels the same on every processor. Dropping errno and traps changes no value, and lets loops vectorise.
set(cxx_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition -Wall -Wextra -Wshadow)
set(cuda_flags --fmad=false -Xcompiler=-ffp-contract=off -Xptxas=--warn-on-spills)
if(GPUSEG_SIMULATOR)
  list(APPEND cuda_flags --no-compress)  # The simulator reads the PTX from the object files.
endif()
if(GPUSEG_SANITIZE)
  list(APPEND cxx_flags -O1 -g1 -fsanitize=${GPUSEG_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(gpuseg_options INTERFACE -fsanitize=${GPUSEG_SANITIZE})
endif()
if(GPUSEG_WERROR)
  list(APPEND cxx_flags -Werror)
  list(APPEND cuda_flags --Werror=all-warnings)
endif()
target_compile_options(gpuseg_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
