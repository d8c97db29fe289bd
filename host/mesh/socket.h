// Prepares a tooth's mesh image for tetrahedra: adds its socket, and removes specks.
#pragma once

#include "host/mesh/element_mesh.h"
#include "host/mesh/mesh_image.h"

namespace gpuseg::mesh {

/// Puts a ligament around the root, in a block of bone that stands along the tooth's axis. The image, whose
/// world must be the tooth's frame, grows to hold the block.
void add_socket(MeshImage& image, const Zones& zones);

/// Turns bone that touches the tooth, even by a corner, into ligament. Returns whether there was any.
bool keep_bone_off_tooth(MeshImage& image);

/// Gives each piece of under `min_voxels` voxels, background included, the label of the voxel before it in x.
void remove_specks(MeshImage& image, int min_voxels, Executor& threads);

}  // namespace gpuseg::mesh
