#pragma once

namespace mylna::report {

// While this is above 0, the calling thread's errors are neither shown nor counted.
inline thread_local constinit int errors_disabled = 0;

}  // namespace mylna::report
