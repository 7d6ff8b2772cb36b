// Memory for the short life of a forked process.
//
// After a fork, malloc fills the gaps in the parent's pages, and each page that it touches must first be copied.
// Fresh huge pages cost a tenth as much for each byte.
#pragma once

namespace kgen::eval {

// From here on, `new` takes fresh memory until that runs out, and `delete` leaves the parent's alone. The process must
// have one thread. Before, and in every other process, they are malloc and free.
void start_trial_heap();

}  // namespace kgen::eval
