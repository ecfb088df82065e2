#include "train/team.h"

#include <mpi.h>

#include <cstdlib>
#include <tuple>
#include <utility>

namespace soundmark {
namespace {

std::pair<Index, Index> rank_and_size(MPI_Comm communicator) {
  int rank = 0;
  int size = 1;
  MPI_Comm_rank(communicator, &rank);
  MPI_Comm_size(communicator, &size);
  return {rank, size};
}

}  // namespace

Team Team::launched() {
  Team team;
  // Starting MPI takes time and opens sockets, so it is left alone unless a launcher is there.
  if (!std::getenv("OMPI_COMM_WORLD_SIZE") && !std::getenv("PMIX_RANK") && !std::getenv("PMI_SIZE")) return team;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  std::tie(team.rank_, team.size_) = rank_and_size(MPI_COMM_WORLD);
  std::tie(team.local_rank_, team.local_size_) = rank_and_size(machine);
  MPI_Comm_free(&machine);
  team.joined_ = true;
  return team;
}

void Team::finish() const {
  if (joined_) MPI_Finalize();
}

Team Team::solo() const {
  Team alone;
  alone.local_rank_ = local_rank_;
  alone.local_size_ = local_size_;
  return alone;
}

void Team::sum(std::span<float> values) const {
  if (size_ > 1)
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

bool Team::any(bool yes) const {
  float count = yes ? 1 : 0;
  sum({&count, 1});
  return count > 0;
}

}  // namespace soundmark
