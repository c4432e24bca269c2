#include <yoke/core/csr.hpp>
