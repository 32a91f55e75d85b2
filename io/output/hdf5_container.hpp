#pragma once

#include "io/output/container.hpp"

namespace halotile {

std::unique_ptr<Container> make_hdf5_container(const OutputSpec& spec);
std::unique_ptr<Container> make_nexus_container(const OutputSpec& spec);

std::optional<ExistingOutput> inspect_hdf5(const std::filesystem::path& path,
                                           const OutputFile& file);

}  // namespace halotile
