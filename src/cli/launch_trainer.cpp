#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "base/error.h"
#include "cli/train.h"

namespace soundmark {

ExitStatus run_training(const TrainingRequest& /*request*/, Context& context) {
  const Path trainer =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "libexec/soundmark/soundmark-train";
  // Huge pages for the heap, which can only be asked for before a process starts, spare the TLB on large tensors.
  setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 0);
  // The arguments that main received end with a null pointer.
  execv(trainer.c_str(), context.command_line.data());
  throw Error("the trainer {} cannot be started: {}. Build with SOUNDMARK_TRAINER=ON, and keep libexec/ beside bin/",
              trainer, std::generic_category().message(errno));
}

}  // namespace soundmark
