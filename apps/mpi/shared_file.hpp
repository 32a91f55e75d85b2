#pragma once

#include "io/output.hpp"

namespace halotile {

// Makes an uncompressed output write its pixels through MPI-IO. Each rank opens the file by itself,
// so one that fails to leaves no other waiting. The file is closed when the writer is ended.
void write_through_mpi(OutputWriter& writer, const OutputSpec& spec);

}  // namespace halotile
