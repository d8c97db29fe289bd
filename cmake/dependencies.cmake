find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_library(STB_LIBRARY NAMES libstb.a stb REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp REQUIRED)
# Debian's CMake packages for GDCM and nifti_clib name files that they do not install.
find_path(GDCM_INCLUDE_DIR gdcmReader.h PATH_SUFFIXES gdcm-3.0 gdcm-3.2 REQUIRED)
foreach(part MSFF DSED Common)
  find_library(GDCM_${part}_LIBRARY gdcm${part} REQUIRED)
  list(APPEND GDCM_LIBRARIES ${GDCM_${part}_LIBRARY})
endforeach()
find_library(NIFTI_LIBRARY nifti2 REQUIRED)
find_path(NIFTI_INCLUDE_DIR nifti2_io.h PATH_SUFFIXES nifti REQUIRED)

add_library(gpuseg_dependencies INTERFACE)
target_include_directories(gpuseg_dependencies SYSTEM INTERFACE ${NIFTI_INCLUDE_DIR} ${NANOFLANN_INCLUDE_DIR}
  ${XXHASH_INCLUDE_DIR} ${UTFCPP_INCLUDE_DIR})
target_link_libraries(gpuseg_dependencies INTERFACE
  Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json PNG::PNG pugixml::pugixml TBB::tbb TIFF::TIFF ZLIB::ZLIB
  ${STB_LIBRARY} ${ISAL_LIBRARY} ${NIFTI_LIBRARY} ${TURBOJPEG_LIBRARY} ${MINIZIP_LIBRARY})
# Eigen's order of summation must not depend on the processor.
target_compile_definitions(gpuseg_dependencies INTERFACE EIGEN_DONT_VECTORIZE EIGEN_NO_CPUID)
