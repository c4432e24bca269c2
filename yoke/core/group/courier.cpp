#include <yoke/core/error.hpp>
#include <yoke/core/group/courier.hpp>

namespace yoke::detail {

#if !YOKE_HAS_CUDA
std::unique_ptr<Courier> make_courier(const Device& /*gpu*/) {
  throw DeviceError("this build of Yoke has no GPU code");
}
#endif

}  // namespace yoke::detail
