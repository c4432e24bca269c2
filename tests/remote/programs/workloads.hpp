#pragma once

#include "support.hpp"

namespace programs {

// Each prints a line once it has state on the GPU. It carries that state from round to round, and
// checks it on the host in every one.
void sort_keys(Rounds rounds);
void multiply_matrices(Rounds rounds);
void relink_list(Rounds rounds);
void share_among_threads(Rounds rounds);
void pass_between_devices(Rounds rounds);

// These hold addresses that a migration would change.
void call_virtual_functions(Rounds rounds);
void keep_symbol_address(Rounds rounds);
void store_variable_address(Rounds rounds);

}  // namespace programs
