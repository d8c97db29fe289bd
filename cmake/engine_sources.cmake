# Sorts the engine's sources by how they are compiled, and sets `engine_sources` to the files to compile.
file(GLOB_RECURSE remaining CONFIGURE_DEPENDS kernels/*.cpp kernels/*.cu host/*.cpp)
list(FILTER remaining EXCLUDE REGEX "/dicom/helper/|/make_built_in_model")

# Moves the remaining sources whose paths in the project match `pattern` into the list `group`.
function(gpuseg_take group pattern)
  set(taken "")
  foreach(source IN LISTS remaining)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    if(path MATCHES "${pattern}")
      list(APPEND taken ${source})
      list(REMOVE_ITEM remaining ${source})
    endif()
  endforeach()
  set(${group} ${taken} PARENT_SCOPE)
  set(remaining ${remaining} PARENT_SCOPE)
endfunction()

# These CUDA files share a unit, because each would spend seconds on CUB's headers.
gpuseg_take(cuda_loops "/(loops|programs|bias_fit|gfrls)\\.cu$")
gpuseg_take(cuda_kernels "\\.cu$")
gpuseg_take(cuda_host "^host/device/cuda/")
gpuseg_take(without_cuda "^host/device/no_gpu")
gpuseg_take(json "_json\\.cpp$|^host/brain/model_file|^host/study/(sidecar|bids|folder_index|review_marks)")
gpuseg_take(study "^host/study/")
gpuseg_take(machine "^host/api/machine")  # This file has a compile definition of its own.

gpuseg_unite_by_folder(optimised ${remaining})
gpuseg_unite(json json ${json})
gpuseg_unite_by_folder(study ${study})
set_property(SOURCE ${json} ${study} APPEND PROPERTY COMPILE_OPTIONS ${GPUSEG_LIGHT_OPTIMISATION})

# The order matters. Of the copies of an inline function, the linker keeps the first, so the fully optimised files
# come first. Ninja also starts them in this order, and the long units should not start last.
set(engine_sources ${optimised} ${machine} ${json} ${study})
if(GPUSEG_WITH_CUDA)
  gpuseg_unite(cuda_loops cuda_loops ${cuda_loops})
  gpuseg_unite_by_folder(cuda_host ${cuda_host})
  set(engine_sources ${cuda_loops} ${engine_sources} ${cuda_kernels} ${cuda_host})
else()
  list(APPEND engine_sources ${without_cuda})
endif()
