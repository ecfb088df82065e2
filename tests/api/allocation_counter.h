#pragma once

namespace soundmark {

/// How often this process has asked the C library for memory so far, or -1 where a sanitizer has taken that over.
long allocations();

}  // namespace soundmark
