#pragma once

namespace yoke {

/// About how long the first use of a GPU would keep this process waiting, for a program that
/// chooses its device by the size of a job. It is 0 once Yoke has opened one. This makes no call to
/// CUDA.
double seconds_to_start_gpu();

}  // namespace yoke
